import type { Stats } from "node:fs";
import type { ByteSource, ContentId, FileState } from "../../../core/file-state.ts";
import { baseName, childPath } from "../../../core/paths.ts";
import type { PausableWork } from "../../../core/scheduling.ts";
import { stampOf } from "../fs/disk.ts";
import type { IgnoreRules } from "./ignore-rules.ts";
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
export type KnownState = (path: string, stat: Stats, rules: IgnoreRules | undefined) => FileState | undefined;

/** The first look at a folder. Listing comes before any reading, so that one that is too big is refused quickly. */
export class FirstScan {
  readonly unread: Unread[] = [];
  files = 0;
  readonly #context: ScanContext;
  readonly #mostFiles: number;

  constructor(context: ScanContext, mostFiles: number) {
    this.#context = context;
    this.#mostFiles = mostFiles;
  }

  get unreadBytes(): number {
    return this.unread.reduce((sum, { size }) => sum + size, 0);
  }

  /** Fills the folder. Stops early once it has seen more than `mostFiles`. */
  *list(
    top: Folder,
    topPath: string,
    topStat: Stats,
    knownState?: KnownState,
  ): PausableWork<"done" | "too large" | "unreadable"> {
    const context = this.#context;
    const { disk } = context;
    const waiting: [string, Folder, Stats, Folder?][] = [[topPath, top, topStat]];
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const [path, folder, folderStat, parent] = next;
      watchFolder(context, folder, path, folderStat);
      const names = disk.list(path);
      if (!names) {
        if (!parent) return "unreadable";
        parent.children.set(baseName(path), unobserved("unobserved:unreadable", folderStat));
        continue;
      }
      this.files += names.length;
      if (this.files > this.#mostFiles) return "too large";
      loadRules(context, folder, path, names);
      for (const name of names) {
        const inner = childPath(path, name);
        const stat = isHidden(context, inner) ? "absent" : disk.stat(inner);
        if (stat === "absent") continue;
        const entry = this.#entry(folder, name, inner, stat, knownState);
        folder.children.set(name, entry);
        if (entry instanceof Folder && stat !== "unreadable") waiting.push([inner, entry, stat, folder]);
      }
      yield;
    }
    return "done";
  }

  #entry(parent: Folder, name: string, path: string, stat: Stats | "unreadable", knownState?: KnownState): Entry {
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
    keep: (source: ByteSource, path: string) => ContentId = (source) => this.#context.keep.put(source),
    onRead?: (path: string, entry: Entry) => void,
  ): PausableWork {
    const { disk } = this.#context;
    for (const { parent, path } of this.unread) {
      const entry = readEntry(disk, path, disk.stat(path), { put: (source) => keep(source, path) });
      if (entry) parent.children.set(baseName(path), entry);
      else parent.children.delete(baseName(path));
      if (entry) onRead?.(path, entry);
      yield;
    }
  }
}
