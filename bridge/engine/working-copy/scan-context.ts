import type { Stats } from "node:fs";
import { join } from "node:path";
import { type FileState, folderState } from "../../../core/file-state.ts";
import { baseName, childPath } from "../../../core/paths.ts";
import type { ContentSink, StatResult } from "../../../core/read-state.ts";
import type { Blobs } from "../../../core/store/blobs.ts";
import { type Disk, isTemporary, readOptional, settledStamp, stampOf } from "../fs/disk.ts";
import { Repository } from "../git/repository.ts";
import { IGNORE_FILE, isGenerated } from "./ignore-rules.ts";
import type { TemporaryCopies } from "./temporary-copies.ts";
import { Entry, Folder, IGNORED, walk } from "./tree.ts";
import type { Watcher } from "./watcher.ts";

// The steps that the first look at a folder and each later one have in common.

/** What scanning needs, for the workspace or for a named path. */
export interface ScanContext {
  disk: Disk;
  watcher: Watcher | undefined;
  /** The workspace's own repository, if it has one. */
  repository: Repository | undefined;
  /** Stored paths that are never looked at: the store and Pi's session files. */
  excluded: ReadonlySet<string>;
  /** Where the bytes of the files that are read go. */
  contents: Blobs;
  /** Where those of guarded files go, so that they need not outlive Pi. */
  temporary: TemporaryCopies;
  /** Whether to read a file that a cloud drive must first download. */
  downloads?: boolean;
  /** Paths that need more than the watcher, gathered as they are met. Each may be out of date. */
  noted: { ignored: Set<string>; links: Set<string>; hardLinked: Set<string> };
}

export interface Budget {
  files: number;
  bytes: number;
}

/** Whether a name is no part of the tree at all. */
export function isHidden(context: ScanContext, path: string): boolean {
  // There are only a few, and comparing with each is quicker than hashing the path.
  for (const excluded of context.excluded) if (excluded === path) return true;
  return isTemporary(path);
}

export function unobserved(state: FileState, stat: StatResult): Entry {
  return typeof stat === "string" ? new Entry(state, undefined, 0) : new Entry(state, stat, stampOf(stat));
}

/** A folder with nothing in it yet, or an unobserved entry if the rules leave it out. */
export function openFolder({ rules, isIgnored }: Folder, name: string, path: string, stat: Stats): Entry {
  const inherited = rules?.enter(path);
  if (name === ".git" || isIgnored || (rules && !inherited)) return unobserved(IGNORED, stat);
  const folder = new Folder(folderState(stat.mode), stat, Number.NaN);
  folder.inherited = inherited;
  return folder;
}

/** Adds the folder's own ignore file and repository to the rules that it inherits. */
export function loadRules(context: ScanContext, folder: Folder, path: string, names: readonly string[]): void {
  let rules = folder.inherited;
  if (rules && names.includes(".git")) {
    const repository = (path === "" && context.repository) || Repository.at(join(context.disk.root, path));
    if (repository) rules = rules.withRepository(path, repository);
  }
  if (rules && names.includes(IGNORE_FILE)) {
    rules = rules.withPatterns(path, readOptional(context.disk.locate(childPath(path, IGNORE_FILE))) ?? "");
  }
  folder.rules = rules;
}

/** Call it before listing the folder, so that no change can fall between the two. */
export function watchFolder(context: ScanContext, folder: Folder, path: string, stat: Stats): void {
  context.watcher?.add(path, stat.dev);
  folder.stamp = settledStamp(stat);
  folder.size = stat.size;
  folder.inode = stat.ino;
}

export const noNotedPaths = (): ScanContext["noted"] => ({
  ignored: new Set(),
  links: new Set(),
  hardLinked: new Set(),
});

/** Notes a path that may be worth guarding, or through which a file can change without the watcher's knowledge. */
export function notePath({ noted }: ScanContext, parent: Folder, path: string, entry: Entry, stat: Stats): void {
  if (entry.isIgnored) {
    if (!parent.isIgnored && !isGenerated(baseName(path), stat.isDirectory())) noted.ignored.add(path);
  } else if (stat.isSymbolicLink()) noted.links.add(path);
  else if (stat.nlink > 1 && stat.isFile()) noted.hardLinked.add(path);
}

export function unwatch({ watcher }: ScanContext, path: string, entry: Entry): void {
  if (!(entry instanceof Folder) || !watcher) return;
  for (const [inner, below] of walk(path, entry)) if (below instanceof Folder) watcher.remove(inner);
}

/** Reads a file or a link. Undefined if it is gone. */
export function readEntry(disk: Disk, path: string, stat: StatResult, contents: ContentSink): Entry | undefined {
  if (stat === "unreadable") return unobserved("unobserved:unreadable", stat);
  if (stat === "absent") return undefined;
  if (stat.isDirectory()) return new Entry("unobserved:unreadable", stat, Number.NaN);
  const stamp = settledStamp(stat);
  const state = disk.read(path, stat, contents);
  if (state === "absent") return undefined;
  return state.startsWith("unobserved:") ? unobserved(state, stat) : new Entry(state, stat, stamp);
}
