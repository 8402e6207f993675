import { isAbsolute } from "node:path";
import { type Change, describeChanges, overlay } from "../../core/changes.ts";
import { bytesOf, contentId, contentOf, type FileState, isObserved } from "../../core/file-state.ts";
import type { Item, Prompt } from "../../core/history/history.ts";
import { baseName, encodePath, parentOf, toAbsolutePath } from "../../core/paths.ts";
import { readState, statOf } from "../../core/read-state.ts";
import type { SnapshotEntry, SnapshotId } from "../../core/store/snapshots.ts";
import type { Store } from "../../core/store/store.ts";
import { factsOf } from "./contents.ts";
import { type ContentFacts, DIFF_SIZE_LIMIT } from "./sides.ts";

function readWorkingFile(workspace: string, path: string): { state: FileState; facts?: ContentFacts } {
  const file = encodePath(toAbsolutePath(workspace, path));
  let size: number | undefined;
  let bytes: Buffer = Buffer.alloc(0);
  const state = readState(file, statOf(file), {
    put(source) {
      size = source.length;
      if (size > DIFF_SIZE_LIMIT) return contentId(source);
      bytes = bytesOf(source);
      return contentId(bytes);
    },
  });
  return size === undefined ? { state } : { state, facts: factsOf(state, size, () => bytes) };
}

/** Looks up many paths in one snapshot, reading each folder once. An uncovered path gives undefined. */
function statesIn(store: Store, snapshot: SnapshotId | undefined): (path: string) => FileState | undefined {
  const folders = new Map<string, Map<string, SnapshotEntry> | undefined>();
  const listedAt = (path: string): SnapshotEntry | undefined => {
    if (path === "") return snapshot ? ["", "absent", snapshot] : undefined;
    const parent = parentOf(path);
    if (!folders.has(parent)) {
      const [, state, listing] = listedAt(parent) ?? [];
      const names = listing ? store.snapshots.listing(listing) : [];
      folders.set(parent, state && isObserved(state) ? new Map(names.map((listed) => [listed[0], listed])) : undefined);
    }
    const folder = folders.get(parent);
    return folder && (folder.get(baseName(path)) ?? ["", "absent"]);
  };
  return (path) => listedAt(path)?.[1];
}

/**
 * Compares the end of a prompt with the working files, for when no Pi can take a snapshot. It covers only the paths
 * that the branch's steps and restores changed. `onDisk` describes the states that were read from the disk.
 */
export function compareToDisk(store: Store, workspace: string, items: readonly Item[], prompt: Prompt) {
  const end = items.findIndex((item) => item.key === prompt.key) + 1;
  const netOf = (part: readonly Item[]) => overlay(part.flatMap((item) => item.sequence));
  const [earlier, later] = [netOf(items.slice(0, end)), netOf(items.slice(end))];
  const stateAt = statesIn(store, prompt.after);
  const changes: Change[] = [];
  const onDisk = new Map<FileState, ContentFacts>();
  for (const { path, named, before: first } of new Map([...earlier, ...later]).values()) {
    const inSnapshot = named || isAbsolute(path) ? undefined : stateAt(path);
    const before = inSnapshot && isObserved(inSnapshot) ? inSnapshot : (earlier.get(path)?.after ?? first);
    const { state: after, facts } = readWorkingFile(workspace, path);
    if (before === after) continue;
    changes.push({ path, before, after });
    if (facts) onDisk.set(after, facts);
  }
  return {
    files: describeChanges(
      changes,
      items.slice(end).flatMap((item) => item.sequence),
      store.contents,
    ),
    onDisk,
  };
}

/** Returns the paths whose content on disk is still that of their change's `before`. */
export function stillAsBefore(workspace: string, changes: readonly Change[]): string[] {
  return changes
    .filter(({ path, before }) => contentOf(readWorkingFile(workspace, path).state) === contentOf(before))
    .map(({ path }) => path);
}
