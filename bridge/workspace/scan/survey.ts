import type { Stats } from "node:fs";
import { join } from "node:path";
import { type ContentId, type FileState, folderState } from "../../core/file-state.ts";
import { baseName, childPath } from "../../core/paths.ts";
import { type Disk, type Found, isTemporary, readOptional, settledStamp, stampOf } from "../disk.ts";
import { Repository } from "../git/repository.ts";
import type { Work } from "../slices.ts";
import type { IgnoreRules } from "./ignore-rules.ts";
import { Entry, Folder } from "./tree.ts";
import type { Watcher } from "./watcher.ts";

/** What scanning needs, for the workspace or for a named path. */
export interface Ground {
  disk: Disk;
  watcher: Watcher | undefined;
  /** The workspace's own repository, if it has one. */
  repository: Repository | undefined;
  /** Stored paths that are never looked at: the store and Pi's session files. */
  excluded: ReadonlySet<string>;
  /** Puts bytes in the store. */
  keep(bytes: Buffer): ContentId;
}

export interface Budget {
  files: number;
  bytes: number;
}

export const IGNORE_FILE = ".gitignore";

/** Whether a name is no part of the tree at all. */
export const isHidden = (ground: Ground, path: string) => ground.excluded.has(path) || isTemporary(path);

export function unobserved(state: FileState, stat: Found): Entry {
  return typeof stat === "string" ? new Entry(state, undefined, 0) : new Entry(state, stat, stampOf(stat));
}

/** A folder with nothing in it yet, or an unobserved entry if the rules leave it out. */
export function openFolder(rules: IgnoreRules | undefined, name: string, path: string, stat: Stats): Entry {
  const inherited = rules?.enter(path);
  if (name === ".git" || (rules && !inherited)) return unobserved("unobserved:ignored", stat);
  const folder = new Folder(folderState(stat.mode), stat, Number.NaN);
  folder.inherited = inherited;
  return folder;
}

/** Adds the folder's own ignore file and repository to the rules that it inherits. */
export function loadRules(ground: Ground, folder: Folder, path: string, names: readonly string[]): void {
  let rules = folder.inherited;
  if (rules && names.includes(".git")) {
    const repository = (path === "" && ground.repository) || Repository.at(join(ground.disk.root, path));
    if (repository) rules = rules.withRepository(path, repository);
  }
  if (rules && names.includes(IGNORE_FILE)) {
    rules = rules.withPatterns(path, readOptional(ground.disk.locate(childPath(path, IGNORE_FILE))) ?? "");
  }
  folder.rules = rules;
}

/** Watches a folder, then lists it. Undefined if it cannot be read. */
export function listFolder(ground: Ground, folder: Folder, path: string, stat: Stats): string[] | undefined {
  ground.watcher?.add(path, stat.dev);
  folder.stamp = settledStamp(stat);
  folder.size = stat.size;
  folder.inode = stat.ino;
  return ground.disk.list(path);
}

/** A file that has an entry in the tree and no state yet. */
export interface Unread {
  parent: Folder;
  path: string;
  size: number;
}

/** Lets the baseline skip work for the files of one folder. */
export interface Shortcut {
  isTracked(name: string): boolean;
  /** The file's state, if that is known without reading it. */
  recall(name: string, path: string, stat: Stats): FileState | undefined;
}

/** The first look at a folder. Listing comes before any reading, so that one that is too big is refused quickly. */
export class Survey {
  readonly unread: Unread[] = [];
  files = 0;
  readonly #ground: Ground;

  constructor(ground: Ground) {
    this.#ground = ground;
  }

  get unreadBytes(): number {
    return this.unread.reduce((sum, { size }) => sum + size, 0);
  }

  /** Fills the folder. Stops early once it has seen more than `mostFiles`. */
  *list(
    top: Folder,
    topPath: string,
    topStat: Stats,
    mostFiles: number,
    shortcuts?: (folder: string) => Shortcut,
  ): Work<"done" | "too large" | "unreadable"> {
    const ground = this.#ground;
    const stack: { folder: Folder; path: string; stat: Stats; parent?: Folder }[] = [];
    stack.push({ folder: top, path: topPath, stat: topStat });
    for (let next = stack.pop(); next; next = stack.pop()) {
      const { folder, path, parent } = next;
      const names = listFolder(ground, folder, path, next.stat);
      if (!names) {
        if (!parent) return "unreadable";
        parent.children.set(baseName(path), unobserved("unobserved:unreadable", next.stat));
        continue;
      }
      this.files += names.length;
      if (this.files > mostFiles) return "too large";
      loadRules(ground, folder, path, names);
      const shortcut = shortcuts?.(path);
      const entries: [string, Entry][] = [];
      for (const name of names) {
        const inner = childPath(path, name);
        const stat = isHidden(ground, inner) ? "absent" : ground.disk.stat(inner);
        if (stat === "absent") continue;
        const entry = this.#entry(folder, name, inner, stat, shortcut);
        entries.push([name, entry]);
        if (entry instanceof Folder && typeof stat !== "string") {
          stack.push({ folder: entry, path: inner, stat, parent: folder });
        }
      }
      folder.pack(entries);
      yield;
    }
    return "done";
  }

  #entry(parent: Folder, name: string, path: string, stat: Stats | "unreadable", shortcut?: Shortcut): Entry {
    if (stat === "unreadable") return unobserved("unobserved:unreadable", stat);
    if (stat.isDirectory()) return openFolder(parent.rules, name, path, stat);
    if (!shortcut?.isTracked(name) && parent.rules?.ignoresFile(path)) return unobserved("unobserved:ignored", stat);
    if (stat.size > this.#ground.disk.maxFileBytes) return unobserved("unobserved:too large", stat);
    const known = shortcut?.recall(name, path, stat);
    const entry = new Entry(known ?? "unobserved:unreadable", stat, stampOf(stat));
    if (!known) this.unread.push({ parent, path, size: stat.size });
    return entry;
  }

  /** Gives each unread file its state. `keep` may know that a content needs no copy. */
  *read(
    keep: (bytes: Buffer, path: string) => ContentId = this.#ground.keep,
    onRead?: (path: string, entry: Entry) => void,
  ): Work {
    const { disk } = this.#ground;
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

/** Reads a file or a link. Undefined if it is gone. */
export function readEntry(disk: Disk, path: string, stat: Found, keep: Ground["keep"]): Entry | undefined {
  if (stat === "unreadable") return unobserved("unobserved:unreadable", stat);
  if (stat === "absent") return undefined;
  if (stat.isDirectory()) return new Entry("unobserved:unreadable", stat, Number.NaN);
  const stamp = settledStamp(stat);
  const state = disk.read(path, stat, keep);
  if (state === "absent") return undefined;
  return state.startsWith("unobserved:") ? unobserved(state, stat) : new Entry(state, stat, stamp);
}
