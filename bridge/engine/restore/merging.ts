import type { Change } from "../../../core/changes.ts";
import {
  type ByteSource,
  type ContentId,
  contentOf,
  type FileState,
  fileState,
  isFolder,
  kindOf,
  modeOf,
} from "../../../core/file-state.ts";
import { MB } from "../../../core/settings.ts";
import { missingContent } from "../../../core/store/blobs.ts";
import type { Store } from "../../../core/store/store.ts";
import { revertAllInto } from "../../../core/text/merge.ts";
import type { Conflict } from "../../../core/text/three-way.ts";
import { printable } from "../../../core/words.ts";
import type { Intent } from "./intent.ts";
import { droppedVersions, lowerFirst, NotRestored } from "./refusals.ts";

export interface Contents {
  /** Undefined if the content is too large to merge. */
  get(id: ContentId): Buffer | undefined;
  put(source: ByteSource): ContentId;
}

/** A merge holds its three versions in memory, so a larger file is not merged. */
export const MERGE_LIMIT = 20 * MB;

export function bytesToMerge({ contents }: Store, id: ContentId): Buffer | undefined {
  const size = contents.size(id);
  if (size !== undefined) return size > MERGE_LIMIT ? undefined : contents.get(id);
  if (contents.lists.wasDropped(id)) throw new Error(droppedVersions("a large file"));
  throw missingContent(id);
}

export function conflict(
  { title }: Intent,
  path: string,
  where?: Pick<Conflict, "line" | "isTooComplex">,
): NotRestored {
  const edits = `later edits to ${printable(path)}`;
  const why = where?.isTooComplex ? `merging it with the ${edits} would take too long` : `${edits} conflict with it`;
  const message = `Cannot ${lowerFirst(title)}: ${why}. No file was changed.`;
  return new NotRestored({ kind: "conflict", message, path, line: where?.line ?? 0 });
}

/** What a path must hold so that `parts`, each meant for its own `before`, are made to `current` instead. */
export function mergeChanges(
  intent: Intent,
  parts: readonly Change[],
  current: FileState,
  contents: Contents,
): FileState {
  const [newest, ...older] = parts;
  if (!newest) return current;
  const { path, before: expected, after: target } = newest;
  const lines = intent.merge?.lines;
  const isFile = (state: FileState) => kindOf(state) === "file";
  const next = (state: FileState) => mergeChanges(intent, lines ? [] : older, state, contents);
  if (![current, expected, target].every(isFile)) {
    if (current === expected || current === target) return next(target);
    if (isFolder(current) && isFolder(target)) return next(current);
    if (isFolder(current) && isFolder(expected)) return next(target);
    throw conflict(intent, path);
  }
  if (current === expected && !lines) return next(target);
  const bytesOf = (state: FileState) => {
    const bytes = contents.get(contentOf(state) ?? "");
    if (!bytes) throw conflict(intent, path, { line: 0, isTooComplex: true });
    return bytes;
  };
  // A hunk's lines may have come from any of the parts.
  const edits = (lines ? parts : [newest])
    .filter(({ before, after }) => isFile(before) && isFile(after))
    .map(({ before, after }) => ({ before: bytesOf(after), after: bytesOf(before) }));
  const merge = revertAllInto(bytesOf(current), edits.reverse(), lines);
  if (merge.kind === "conflict") throw conflict(intent, path, merge);
  const keepsMode = lines !== undefined || modeOf(current) !== modeOf(expected);
  return next(fileState(modeOf(keepsMode ? current : target), contents.put(merge.bytes)));
}
