import type { Stats } from "node:fs";
import type { ByteSource, ContentId, FileState } from "../../../core/file-state.ts";
import { baseName, childPath, isAtOrBelow } from "../../../core/paths.ts";
import type { PausableWork } from "../../../core/scheduling.ts";
import { stampOf } from "../fs/disk.ts";
import type { IgnoreRules } from "./ignore-rules.ts";
import {
  isHidden,
  loadRules,
  notePath,
  openFolder,
  readEntry,
  type ScanContext,
  unobserved,
  unwatch,
  watchFolder,
} from "./scan-context.ts";
import { Entry, Folder, IGNORED, NOT_DOWNLOADED } from "./tree.ts";

/** A file that has an entry in the tree and no state yet. */
export interface Unread {
  parent: Folder;
  path: string;
  size: number;
}

/** A file's state, if it is covered and need not be read. */
export type KnownState = (path: string, stat: Stats, rules: IgnoreRules | undefined) => FileState | undefined;

interface Unlisted {
  path: string;
  folder: Folder;
  stat: Stats;
  parent?: Folder;
}

/** The first look at a folder. Listing comes before any reading, so that nothing is copied in vain. */
export class FirstScan {
  unread: Unread[] = [];
  files = 0;
  /** What was left out to keep within a budget. */
  readonly leftOut: string[] = [];
  readonly notDownloaded: string[] = [];
  readonly #context: ScanContext;
  readonly #mostFiles: number;
  readonly #whenTooLarge: "give up" | "leave out the largest";
  #unlisted: Unlisted[] = [];

  constructor(context: ScanContext, mostFiles: number, whenTooLarge: "give up" | "leave out the largest") {
    this.#context = context;
    this.#mostFiles = mostFiles;
    this.#whenTooLarge = whenTooLarge;
  }

  get unreadBytes(): number {
    return this.unread.reduce((sum, { size }) => sum + size, 0);
  }

  /** Fills the folder with at most `mostFiles` files and folders. */
  *list(
    top: Folder,
    topPath: string,
    topStat: Stats,
    knownState?: KnownState,
  ): PausableWork<"done" | "too large" | "unreadable"> {
    const context = this.#context;
    let listed = 0;
    this.#unlisted = [{ path: topPath, folder: top, stat: topStat }];
    for (let next = this.#unlisted.pop(); next; next = this.#unlisted.pop()) {
      const { path, folder, parent } = next;
      // A disk can hold any number of files, so the listing has an end even where folders are being left out.
      if (parent && listed > Math.max(2 * this.#mostFiles, 100_000)) {
        this.#leaveOut(parent, path);
        continue;
      }
      watchFolder(context, folder, path, next.stat);
      const names = context.disk.list(path);
      if (!names) {
        if (!parent) return "unreadable";
        parent.children.set(baseName(path), unobserved("unobserved:unreadable", next.stat));
        continue;
      }
      const fits = this.files + names.length <= this.#mostFiles;
      if (!fits && (!parent || this.#whenTooLarge === "give up")) return "too large";
      if (parent && !fits && names.length > this.#mostFiles / 2) this.#leaveOut(parent, path);
      else {
        this.#fill(folder, path, names, knownState);
        listed += names.length;
        if (!fits) this.#leaveOutLargestFolders(top, topPath);
      }
      yield;
    }
    return "done";
  }

  #fill(folder: Folder, path: string, names: string[], knownState?: KnownState): void {
    const context = this.#context;
    this.files += names.length;
    loadRules(context, folder, path, names);
    for (const name of names) {
      const inner = childPath(path, name);
      const stat = isHidden(context, inner) ? "absent" : context.disk.stat(inner);
      if (stat === "absent") continue;
      const entry = this.#entry(folder, name, inner, stat, knownState);
      folder.children.set(name, entry);
      if (stat === "unreadable") continue;
      notePath(context, folder, inner, entry, stat);
      if (entry instanceof Folder) this.#unlisted.push({ path: inner, folder: entry, stat, parent: folder });
    }
  }

  /** Frees a quarter of the budget, so that the next few folders do not each cause this work. */
  #leaveOutLargestFolders(top: Folder, topPath: string): void {
    const subfolders = (folder: Folder, path: string) =>
      [...folder.children]
        .flatMap(([name, child]) => (child instanceof Folder ? [{ child, path: childPath(path, name) }] : []))
        .map((subfolder) => ({ ...subfolder, files: countBelow(subfolder.child) }))
        .sort((a, b) => b.files - a.files);
    let [parent, largestFirst] = [top, subfolders(top, topPath)];
    // Where one folder deep inside holds most of the files, that folder goes, and what is around it stays.
    for (let [largest] = largestFirst; largest; [largest] = largestFirst) {
      const inner = subfolders(largest.child, largest.path);
      if ((inner[0]?.files ?? 0) <= this.files / 2) break;
      [parent, largestFirst] = [largest.child, inner];
    }
    for (const { path, files } of largestFirst) {
      if (this.files <= this.#mostFiles * 0.75 || files === 0) break;
      this.files -= files;
      this.#leaveOut(parent, path);
    }
    const leftOut = new Set(this.leftOut);
    this.#unlisted = this.#unlisted.filter(({ path }) => !isAtOrBelow(path, leftOut));
    this.unread = this.unread.filter(({ path }) => !isAtOrBelow(path, leftOut));
  }

  /** Leaves out the largest unread files until the cost of copying the rest is at most `bytes`. */
  leaveOutLargestFiles(bytes: number, costOf: (file: Unread) => number): void {
    const costs = this.unread.map((file) => ({ file, cost: costOf(file) }));
    let total = costs.reduce((sum, { cost }) => sum + cost, 0);
    if (total <= bytes) return;
    this.unread = costs
      .sort((a, b) => b.cost - a.cost)
      .flatMap(({ file, cost }) => {
        if (total <= bytes) return [file];
        total -= cost;
        this.#leaveOut(file.parent, file.path);
        return [];
      });
  }

  #leaveOut(parent: Folder, path: string): void {
    const entry = parent.children.get(baseName(path)) as Entry;
    unwatch(this.#context, path, entry);
    parent.children.set(
      baseName(path),
      new Entry("unobserved:too large", { size: entry.size, ino: entry.inode }, entry.stamp),
    );
    this.leftOut.push(path);
  }

  #entry(parent: Folder, name: string, path: string, stat: Stats | "unreadable", knownState?: KnownState): Entry {
    if (stat === "unreadable") return unobserved("unobserved:unreadable", stat);
    if (stat.isDirectory()) return openFolder(parent, name, path, stat);
    const isTooLarge = stat.size > this.#context.disk.maxFileBytes;
    const known = isTooLarge ? undefined : knownState?.(path, stat, parent.rules);
    if (known) return new Entry(known, stat, stampOf(stat));
    if (parent.rules?.ignoresFile(path)) return unobserved(IGNORED, stat);
    if (isTooLarge) return unobserved("unobserved:too large", stat);
    if (!this.#context.downloads && this.#context.disk.isPlaceholder(stat)) {
      this.notDownloaded.push(path);
      return unobserved(NOT_DOWNLOADED, stat);
    }
    this.unread.push({ parent, path, size: stat.size });
    return unobserved("unobserved:unreadable", stat);
  }

  /** Gives each unread file its state. `keep` may know that a content needs no copy. */
  *read(
    keep: (source: ByteSource, path: string) => ContentId = (source) => this.#context.contents.put(source),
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

function countBelow(folder: Folder): number {
  let count = folder.children.size;
  for (const child of folder.children.values()) if (child instanceof Folder) count += countBelow(child);
  return count;
}
