import { contentOf, type FileState, type Gap, isFolder, isKnownByInode } from "./file-state.ts";
import { parentOf } from "./paths.ts";
import { type ContentReader, findRenames } from "./renames.ts";

/** One path going from one state to another. Only `after` can be unobserved, as when a file outgrows the limit. */
export interface Change {
  /** Relative to the workspace with "/" between names; absolute outside it. */
  path: string;
  before: FileState;
  after: FileState;
  /** Snapshots leave the path out. It is covered because it is guarded, or because a call named it. */
  named?: "ignored" | "outside" | "unscanned";
  /** It is an ignored file that was covered before any call named it. */
  isGuarded?: true;
  /** We cannot tell whether Pi made the change. The text is the command that was running. */
  unsure?: string | undefined;
  /** `after` may hold work of the user's too, as the call or hook took long or the file may have been moved in. */
  mayHoldEdits?: true;
  /** The file had several names, and was changed in place. */
  hardLinks?: { inode: number; count: number } | undefined;
  /** The file came from somewhere not observed, so this may be its only copy. */
  movedIn?: true;
  /**
   * A version that the user saved while a call that named the path was running. In drift, it is the last between two
   * steps. In a restore's record, it is the unsaved text that a merge started from.
   */
  usersVersion?: FileState;
}

/** A path that a call changed, or may have, and that no restore can put back. */
export interface Uncovered {
  path: string;
  /** A "live" file is one that another program was writing. */
  why: Gap | "live";
  /** The call deleted it, or moved it away. */
  isGone?: true;
}

/** A change as users see it. */
export interface FileChange extends Change {
  kind: "added" | "modified" | "deleted" | "renamed";
  /** The old path of a renamed file; `before` is what was there. */
  from?: string;
}

/** The net effect of changes made one after another, with one change a path. Keeps those that cancel out. */
export function overlay(sequence: Iterable<readonly Change[]>): Map<string, Change> {
  const net = new Map<string, Change>();
  for (const changes of sequence) {
    for (const change of changes) {
      const earlier = net.get(change.path);
      // If something uncovered was renamed, and was then covered and changed, it is restored under its new name.
      const follows = earlier && (!isKnownByInode(earlier.after) || isKnownByInode(change.before));
      const merged = follows ? { ...earlier, ...change, before: earlier.before } : change;
      if (follows && change.hardLinks && change.hardLinks.inode !== earlier.hardLinks?.inode) delete merged.hardLinks;
      net.set(change.path, merged);
    }
  }
  return net;
}

/** The net effect of changes made one after another. */
export function compose(sequence: Iterable<readonly Change[]>): Change[] {
  return [...overlay(sequence).values()].filter((change) => change.before !== change.after);
}

export function invert(changes: readonly Change[]): Change[] {
  return changes.map((change) => ({ ...change, before: change.after, after: change.before }));
}

/** Leaves out each unsure change, and with it the earlier changes to its path, which could not be undone without it. */
export function withoutUnsure(sequence: readonly (readonly Change[])[]): Change[][] {
  const unsure = new Set<string>();
  const isKept = (change: Change) => {
    if (change.unsure !== undefined) unsure.add(change.path);
    return !unsure.has(change.path);
  };
  return sequence
    .toReversed()
    .map((changes) => changes.toReversed().filter(isKept).reverse())
    .reverse();
}

/** The versions that someone else made between two of these changes, or during one. Oldest first. */
export function othersVersions(sequence: readonly (readonly Change[])[]): { path: string; state: FileState }[] {
  const latest = new Map<string, FileState>();
  return sequence.flat().flatMap(({ path, before, after, usersVersion }) => {
    const isGap = (latest.get(path) ?? before) !== before && !isKnownByInode(before);
    latest.set(path, after);
    return [...(isGap ? [before] : []), ...(usersVersion ? [usersVersion] : [])].map((state) => ({ path, state }));
  });
}

/** Follows renames through a sequence, so that a file that was moved and then edited keeps its origin. */
function renamesAcross(sequence: readonly (readonly Change[])[], contents?: ContentReader): Map<string, string> {
  const origins = new Map<string, string>();
  for (const changes of sequence) {
    for (const [{ path }, { path: from }] of findRenames(changes, contents)) {
      origins.set(path, origins.get(from) ?? from);
      origins.delete(from);
    }
  }
  return origins;
}

/**
 * Turns net changes into the rows that users see, sorted by path: renames are paired, and a folder is listed only
 * if nothing inside it is. `sequence` holds the smaller changes that led there, if they are known. Without
 * `contents`, a file that one change both moved and edited is listed as deleted and added.
 */
export function describeChanges(
  changes: readonly Change[],
  sequence: readonly (readonly Change[])[] = [],
  contents?: ContentReader,
): FileChange[] {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const origins = new Map<string, Change>();
  const moved = new Set<string>();
  const pair = (path: string, from: string) => {
    const [source, target] = [byPath.get(from), byPath.get(path)];
    if (origins.has(path) || moved.has(from) || source?.after !== "absent" || !contentOf(source.before)) return;
    if (target?.before !== "absent" || !contentOf(target.after)) return;
    origins.set(path, source);
    moved.add(from);
  };
  for (const [path, from] of renamesAcross(sequence, contents)) pair(path, from);
  // The net change of a single call has nothing more to show.
  const isSearched = sequence.length === 1 && changes.every((change, at) => change === sequence[0]?.[at]);
  const unpaired = isSearched ? [] : changes.filter(({ path }) => !origins.has(path) && !moved.has(path));
  for (const [arrival, source] of findRenames(unpaired, contents)) pair(arrival.path, source.path);
  const parents = new Set(changes.map((change) => parentOf(change.path)));
  const rows: FileChange[] = [];
  for (const change of changes) {
    const { path, before, after } = change;
    const onlyFolder = (isFolder(before) && after === "absent") || (before === "absent" && isFolder(after));
    if (moved.has(path) || isKnownByInode(before) || isKnownByInode(after) || (onlyFolder && parents.has(path)))
      continue;
    const source = origins.get(path);
    if (source) rows.push({ ...change, kind: "renamed", from: source.path, before: source.before });
    else rows.push({ ...change, kind: before === "absent" ? "added" : after === "absent" ? "deleted" : "modified" });
  }
  return rows.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Sorts versions, given newest first, into sets that hold one version of a path each. The first has the newest. */
export function inSetsByAge(newestFirst: readonly Change[]): Change[][] {
  const sets: Change[][] = [];
  for (const versions of Map.groupBy(newestFirst, (change) => change.path).values()) {
    const distinct = versions.filter((version, at) => versions.findIndex((v) => v.before === version.before) === at);
    for (const [age, version] of distinct.entries()) {
      sets[age] ??= [];
      sets[age].push(version);
    }
  }
  return sets;
}
