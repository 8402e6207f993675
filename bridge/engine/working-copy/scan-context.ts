import type { Stats } from "node:fs";
import { join } from "node:path";
import { type FileState, folderState } from "../../../core/file-state.ts";
import { childPath } from "../../../core/paths.ts";
import type { ContentSink, StatResult } from "../../../core/read-state.ts";
import { type Disk, isTemporary, readOptional, settledStamp, stampOf } from "../fs/disk.ts";
import { Repository } from "../git/repository.ts";
import type { IgnoreRules } from "./ignore-rules.ts";
import { Entry, Folder } from "./tree.ts";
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
  /** Puts bytes in the store. */
  keep: ContentSink;
}

export interface Budget {
  files: number;
  bytes: number;
}

export const IGNORE_FILE = ".gitignore";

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
export function openFolder(rules: IgnoreRules | undefined, name: string, path: string, stat: Stats): Entry {
  const inherited = rules?.enter(path);
  if (name === ".git" || (rules && !inherited)) return unobserved("unobserved:ignored", stat);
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

/** Reads a file or a link. Undefined if it is gone. */
export function readEntry(disk: Disk, path: string, stat: StatResult, keep: ScanContext["keep"]): Entry | undefined {
  if (stat === "unreadable") return unobserved("unobserved:unreadable", stat);
  if (stat === "absent") return undefined;
  if (stat.isDirectory()) return new Entry("unobserved:unreadable", stat, Number.NaN);
  const stamp = settledStamp(stat);
  const state = disk.read(path, stat, keep);
  if (state === "absent") return undefined;
  return state.startsWith("unobserved:") ? unobserved(state, stat) : new Entry(state, stat, stamp);
}
