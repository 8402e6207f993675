import type { ContentId, FileState } from "../../../core/file-state.ts";
import { baseName, childPath } from "../../../core/paths.ts";
import type { PausableWork } from "../../../core/scheduling.ts";
import { type Stat, stampOf } from "../fs/disk.ts";
import type { IgnoreRules } from "./ignore-rules.ts";
import { Lister } from "./lister.ts";
import { statIn } from "./listing.ts";
import {
  isHidden,
  loadRules,
  openFolder,
  readEntry,
  type ScanContext,
  unobserved,
  watchFolder,
} from "./scan-context.ts";
import { Entry, Folder } from "./tree.ts";

/** A file that has an entry in the tree and no state yet. */
export interface Unread {
  parent: Folder;
  path: string;
  size: number;
}

/** A file's state, if it is covered and need not be read. */
export type KnownState = (path: string, stat: Stat, rules: IgnoreRules | undefined) => FileState | undefined;

interface OpenFolder {
  folder: Folder;
  stat: Stat;
  parent: Folder | undefined;
}

/** The first look at a folder. Listing comes before any reading, so that one that is too big is refused quickly. */
export class FirstScan {
  readonly unread: Unread[] = [];
  readonly lister: Lister;
  files = 0;
  readonly #context: ScanContext;
  readonly #mostFiles: number;
  /** The folders that are watched, and not listed yet. */
  readonly #open = new Map<string, OpenFolder>();

  constructor(context: ScanContext, mostFiles: number) {
    this.#context = context;
    this.#mostFiles = mostFiles;
    this.lister = new Lister(context.disk, mostFiles);
  }

  get unreadBytes(): number {
    return this.unread.reduce((sum, { size }) => sum + size, 0);
  }

  /** Fills the folder. Stops early once it has seen more than `mostFiles`. */
  *list(
    top: Folder,
    topPath: string,
    topStat: Stat,
    knownState?: KnownState,
  ): PausableWork<"done" | "too large" | "unreadable"> {
    const context = this.#context;
    this.#enter(top, topPath, topStat, undefined);
    for (let next = this.lister.next(); next; next = this.lister.next()) {
      const [path, listing] = next;
      const { folder, stat: folderStat, parent } = this.#open.get(path) as OpenFolder;
      this.#open.delete(path);
      if (!listing) {
        if (!parent) return "unreadable";
        parent.children.set(baseName(path), unobserved("unobserved:unreadable", folderStat));
        continue;
      }
      const { names } = listing;
      this.files += names.length;
      if (this.files > this.#mostFiles) return "too large";
      loadRules(context, folder, path, names);
      const entries: [string, Entry][] = [];
      for (let at = 0; at < names.length; at++) {
        const name = names[at] as string;
        const inner = childPath(path, name);
        const stat = isHidden(context, inner) ? "absent" : statIn(listing, at);
        if (stat === "absent") continue;
        const entry = this.#entry(folder, name, inner, stat, knownState);
        entries.push([name, entry]);
        if (entry instanceof Folder && stat !== "unreadable") this.#enter(entry, inner, stat, folder);
      }
      folder.pack(entries);
      yield;
    }
    return "done";
  }

  #enter(folder: Folder, path: string, stat: Stat, parent: Folder | undefined): void {
    watchFolder(this.#context, folder, path, stat);
    this.#open.set(path, { folder, stat, parent });
    this.lister.add(path);
  }

  #entry(parent: Folder, name: string, path: string, stat: Stat | "unreadable", knownState?: KnownState): Entry {
    if (stat === "unreadable") return unobserved("unobserved:unreadable", stat);
    if (stat.isDirectory()) return openFolder(parent.rules, name, path, stat);
    const isTooLarge = stat.size > this.#context.disk.maxFileBytes;
    const known = isTooLarge ? undefined : knownState?.(path, stat, parent.rules);
    if (known) return new Entry(known, stat, stampOf(stat));
    if (parent.rules?.ignoresFile(path)) return unobserved("unobserved:ignored", stat);
    if (isTooLarge) return unobserved("unobserved:too large", stat);
    this.unread.push({ parent, path, size: stat.size });
    return unobserved("unobserved:unreadable", stat);
  }

  /** Gives each unread file its state. `keep` may know that a content needs no copy. */
  *read(
    keep: (bytes: Buffer, path: string) => ContentId = this.#context.keep,
    onRead?: (path: string, entry: Entry) => void,
  ): PausableWork {
    const { disk } = this.#context;
    for (const [parent, files] of Map.groupBy(this.unread, (file) => file.parent)) {
      for (const { path } of files) {
        const entry = readEntry(disk, path, disk.stat(path), (bytes) => keep(bytes, path));
        if (entry) parent.children.set(baseName(path), entry);
        else parent.children.delete(baseName(path));
        if (entry) onRead?.(path, entry);
        yield;
      }
      parent.pack();
    }
  }
}
