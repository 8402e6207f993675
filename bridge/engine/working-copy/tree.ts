import type { Stats } from "node:fs";
import type { FileState } from "../../../core/file-state.ts";
import { childPath } from "../../../core/paths.ts";
import type { SnapshotEntry, SnapshotId, Snapshots } from "../../../core/store/snapshots.ts";
import { stampOf } from "../fs/disk.ts";
import type { IgnoreRules } from "./ignore-rules.ts";

/** What was last seen at a path, with enough of its `lstat` to tell whether it has changed since. */
export class Entry {
  state: FileState;
  /** NaN, which equals nothing, where the path must be read again to be sure. */
  stamp: number;
  size: number;
  inode: number;

  constructor(state: FileState, stat: Pick<Stats, "size" | "ino"> | undefined, stamp: number) {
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
  /** The id of its stored listing, until something below it changes. */
  listing: SnapshotId | undefined;
  /** The rules from above, and those with the folder's own added. A named folder has none. */
  inherited: IgnoreRules | undefined;
  rules: IgnoreRules | undefined;
  #children: Map<string, Entry> | undefined;
  /** Names and states in one string, three numbers an entry, and the subfolders in their order. */
  #packed: { text: string; numbers: number[]; folders: Folder[] } | undefined;

  /** To change the folder, or to look up a name. Unpacks it. */
  get children(): Map<string, Entry> {
    this.#children ??= new Map(this.entries());
    this.#packed = undefined;
    return this.#children;
  }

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

  /** To read the folder through. An entry that is not a folder may be a copy. */
  entries(): [string, Entry][] {
    if (!this.#packed) return [...(this.#children ?? [])];
    const { text, numbers, folders } = this.#packed;
    const parts = text.split("\0");
    const entries: [string, Entry][] = [];
    for (let at = 0, number = 0, folder = 0; at + 1 < parts.length; at += 2) {
      const state = parts[at + 1] as FileState | "";
      const entry =
        state === ""
          ? (folders[folder++] as Folder)
          : new Entry(state, { size: numbers[number++] ?? 0, ino: numbers[number++] ?? 0 }, numbers[number++] ?? 0);
      entries.push([parts[at] as string, entry]);
    }
    return entries;
  }

  /** Stores the listings that have changed, and returns this folder's. */
  save(snapshots: Snapshots): SnapshotId {
    if (this.listing) return this.listing;
    const listing: SnapshotEntry[] = [];
    const add = (name: string, child: Folder | FileState) =>
      listing.push(typeof child === "string" ? [name, child] : [name, child.state, child.save(snapshots)]);
    if (this.#packed) {
      const parts = this.#packed.text.split("\0");
      const folders = this.#packed.folders.values();
      for (let at = 0; at + 1 < parts.length; at += 2) {
        add(parts[at] as string, (parts[at + 1] as FileState | "") || (folders.next().value as Folder));
      }
    }
    for (const [name, child] of this.#children ?? []) add(name, child instanceof Folder ? child : child.state);
    this.listing = snapshots.put(listing.sort((a, b) => (a[0] < b[0] ? -1 : 1)));
    return this.listing;
  }

  /** Keeps the entries, or these new ones, in a third of the memory until the folder is next changed. */
  pack(entries: Iterable<[string, Entry]> | undefined = this.#children): void {
    if (!entries) return;
    const [parts, numbers, folders]: [string[], number[], Folder[]] = [[], [], []];
    for (const [name, entry] of entries) {
      parts.push(name, entry instanceof Folder ? "" : entry.state);
      if (entry instanceof Folder) folders.push(entry);
      else numbers.push(entry.size, entry.inode, entry.stamp);
    }
    this.#packed = { text: parts.join("\0"), numbers: numbers.slice(), folders: folders.slice() };
    this.#children = undefined;
  }
}

/** An entry and all below it, parents first. */
export function* walk(path: string, entry: Entry): Generator<[string, Entry]> {
  const stack: [string, Entry][] = [[path, entry]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    yield next;
    const [folderPath, folder] = next;
    if (folder instanceof Folder) {
      for (const [name, child] of folder.entries()) stack.push([childPath(folderPath, name), child]);
    }
  }
}
