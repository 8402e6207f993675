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
import type { ConflictingFile } from "../../../core/protocol.ts";
import { MB } from "../../../core/settings.ts";
import { missingContent } from "../../../core/store/blobs.ts";
import type { Store } from "../../../core/store/store.ts";
import { revertAllInto } from "../../../core/text/merge.ts";
import { isBinary } from "../../../core/text/text.ts";
import type { Intent } from "./intent.ts";
import { droppedVersions } from "./refusals.ts";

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

export type MergeFailure = Pick<ConflictingFile, "reason" | "line">;

const TOO_COMPLEX: MergeFailure = { reason: "too complex", line: 0 };

/** What a path must hold so that `parts`, each meant for its own `before`, are made to `current` instead. */
export function mergeChanges(
  intent: Intent,
  parts: readonly Change[],
  current: FileState,
  contents: Contents,
): FileState | MergeFailure {
  const [newest, ...older] = parts;
  if (!newest) return current;
  const { before: expected, after: target } = newest;
  const lines = intent.merge?.lines;
  const isFile = (state: FileState) => kindOf(state) === "file";
  const next = (state: FileState) => mergeChanges(intent, lines ? [] : older, state, contents);
  if (![current, expected, target].every(isFile)) {
    if (current === expected || current === target) return next(target);
    if (isFolder(current) && isFolder(target)) return next(current);
    if (isFolder(current) && isFolder(expected)) return next(target);
    const isEdited = isFile(current) && isFile(expected) && target === "absent";
    return { reason: current === "absent" ? "gone" : isEdited ? "to be removed" : "replaced", line: 0 };
  }
  if (current === expected && !lines) return next(target);
  const bytesOf = (state: FileState) => contents.get(contentOf(state) ?? "");
  const bytes = bytesOf(current);
  const edits: { before: Buffer; after: Buffer }[] = [];
  // A hunk's lines may have come from any of the parts.
  for (const part of (lines ? parts : [newest]).filter(({ before, after }) => isFile(before) && isFile(after))) {
    const [before, after] = [bytesOf(part.after), bytesOf(part.before)];
    if (!before || !after) return TOO_COMPLEX;
    edits.unshift({ before, after });
  }
  if (!bytes) return TOO_COMPLEX;
  const merge = revertAllInto(bytes, edits, lines);
  if (merge.kind === "conflict") {
    const hasBinary = [bytes, ...edits.flatMap(({ before, after }) => [before, after])].some(isBinary);
    return merge.isTooComplex ? TOO_COMPLEX : { reason: hasBinary ? "binary" : "lines", line: merge.line };
  }
  const keepsMode = lines !== undefined || modeOf(current) !== modeOf(expected);
  return next(fileState(modeOf(keepsMode ? current : target), contents.put(merge.bytes)));
}
