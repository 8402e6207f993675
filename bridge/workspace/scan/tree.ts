import type { Stats } from "node:fs";
import type { FileState } from "../../core/file-state.ts";
import { childPath } from "../../core/paths.ts";
import type { Listed, SnapshotId, Snapshots } from "../../core/store/snapshots.ts";
import { stampOf } from "../disk.ts";
import type { IgnoreRules } from "./ignore-rules.ts";

/** What was last seen at a path, with enough of its `lstat` to tell whether it has changed since. */
export class Entry {
  state: FileState;
  /** NaN, which equals nothing, where the path must be read again to be sure. */
  stamp: number;
  size: number;
  inode: number;

  constructor(state: FileState, stat: Stats | undefined, stamp: number) {
    this.state = state;
    this.stamp = stamp;
    this.size = stat?.size ?? 0;
    this.inode = stat?.ino ?? 0;
  }

  matches(stat: Stats): boolean {
    return this.stamp === stampOf(stat) && this.size === stat.size && this.inode === stat.ino;
  }
}

/** A folder that is looked into. One that is not is a plain `Entry`, unobserved. */
export class Folder extends Entry {
  readonly children = new Map<string, Entry>();
  /** The id of its stored listing, until something below it changes. */
  listing: SnapshotId | undefined;
  /** The rules from above, and those with the folder's own added. A named folder has none. */
  inherited: IgnoreRules | undefined;
  rules: IgnoreRules | undefined;
}

/** An entry and all below it, parents first. */
export function* walk(path: string, entry: Entry): Generator<[string, Entry]> {
  const stack: [string, Entry][] = [[path, entry]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    yield next;
    const [folderPath, folder] = next;
    if (folder instanceof Folder) {
      for (const [name, child] of folder.children) stack.push([childPath(folderPath, name), child]);
    }
  }
}

/** Stores the listings that have changed, and returns the folder's. */
export function saveListing(folder: Folder, snapshots: Snapshots): SnapshotId {
  folder.listing ??= snapshots.put(
    [...folder.children.keys()].sort().map((name): Listed => {
      const child = folder.children.get(name) as Entry;
      return child instanceof Folder ? [name, child.state, saveListing(child, snapshots)] : [name, child.state];
    }),
  );
  return folder.listing;
}
