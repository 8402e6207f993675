import type { Stats } from "node:fs";
import { type FileState, isObserved } from "../../../core/file-state.ts";
import { childPath } from "../../../core/paths.ts";
import type { SnapshotEntry, SnapshotId, Snapshots } from "../../../core/store/snapshots.ts";
import { stampOf } from "../fs/disk.ts";
import type { IgnoreRules } from "./ignore-rules.ts";

export const IGNORED = "unobserved:ignored";
export const NOT_DOWNLOADED = "unobserved:not downloaded";
/** A file's `lstat` does not change when its lock is given up, so each look tries to read it again. */
export const IN_USE = "unobserved:in use";

/** What was last seen at a path, with enough of its `lstat` to tell whether it has changed since. */
export class Entry {
  state: FileState;
  /** NaN, which equals nothing, where the path must be read again to be sure. */
  stamp: number;
  size: number;
  inode: number;
  /** The ignore rules leave it out of snapshots. If it has a state all the same, it is guarded. */
  isIgnored: boolean;

  constructor(state: FileState, stat: Pick<Stats, "size" | "ino"> | undefined, stamp: number) {
    this.state = state;
    this.stamp = stamp;
    this.size = stat?.size ?? 0;
    this.inode = stat?.ino ?? 0;
    this.isIgnored = state === IGNORED;
  }

  matches(stat: Stats): boolean {
    return this.stamp === stampOf(stat) && this.size === stat.size && this.inode === stat.ino;
  }
}

/** A folder that is looked into. One that is not is a plain `Entry`, unobserved. */
export class Folder extends Entry {
  /** The id of its stored listing, until something below it changes. */
  listing: SnapshotId | undefined;
  /** The rules from above, and those with the folder's own added. A named or guarded folder has none. */
  inherited: IgnoreRules | undefined;
  rules: IgnoreRules | undefined;
  readonly children = new Map<string, Entry>();

  /** The entry at a path below this folder, or else at its nearest ancestor that has one. */
  nearest(path: string): [path: string, entry: Entry] {
    let found: [string, Entry] = ["", this];
    for (const name of path === "" ? [] : path.split("/")) {
      const child = found[1] instanceof Folder ? found[1].children.get(name) : undefined;
      if (!child) break;
      found = [childPath(found[0], name), child];
    }
    return found;
  }

  /** Stores the listings that have changed, and returns this folder's. */
  save(snapshots: Snapshots): SnapshotId {
    if (this.listing) return this.listing;
    const listing: SnapshotEntry[] = [];
    for (const [name, child] of this.children) {
      if (child.isIgnored) listing.push([name, IGNORED]);
      else listing.push(child instanceof Folder ? [name, child.state, child.save(snapshots)] : [name, child.state]);
    }
    this.listing = snapshots.put(listing.sort((a, b) => (a[0] < b[0] ? -1 : 1)));
    return this.listing;
  }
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

/** The states of an entry and of all below it, as far as they were observed. */
export function observedStates(path: string, entry: Entry): [path: string, state: FileState][] {
  return [...walk(path, entry)].flatMap(([inner, { state }]) => (isObserved(state) ? [[inner, state]] : []));
}
