// The files of one scope in /timeline, and the diff of each. The review calculates them; this file only reshapes them,
// so that no file's bytes travel to Pi's thread.
import { describeChanges, type FileChange } from "../../../core/changes.ts";
import { diffFile, type ShownChange } from "../../../core/diff/file-diff.ts";
import type { DiffExtent, FileDiff } from "../../../core/diff/layout.ts";
import { type Revert, revertedAt } from "../../../core/diff/reverts.ts";
import { contentOf } from "../../../core/file-state.ts";
import type { Picked } from "../../../core/protocol.ts";
import { hasContent } from "../../../core/review/lines.ts";
import { type PendingFile, type PendingItem, pick } from "../../../core/review/pending.ts";
import type { Store } from "../../../core/store/store.ts";
import { messageOf } from "../../../core/words.ts";
import type { KnownPrompt } from "./prompt-rows.ts";

export interface FileRow extends Pick<FileChange, "path" | "kind" | "from" | "unsure"> {
  counts: PendingFile["counts"];
  /** All that it has pending. */
  picked: Picked | undefined;
  isReverted: boolean;
}

/** A file's diff, with the review's items for it. `hunks` has one for each block that is a change, in order. */
export interface FileView extends FileDiff {
  items: (Pick<PendingFile, "whole" | "rename" | "mode"> & { hunks: PendingItem[] }) | undefined;
}

export interface FileInScope {
  change: ShownChange;
  /** Absent for what the review does not compare. */
  file?: PendingFile;
}

export function listed(file: PendingFile, reverts: readonly Revert[] = []): FileInScope {
  const { path, kind, unsure, reviewed, current, whole, hunks } = file;
  const change: ShownChange = {
    path,
    kind,
    ...(kind === "renamed" && { from: reviewed.path }),
    before: reviewed.state,
    after: current.state,
    unsure,
    author: "pi",
    reverted: revertedAt(path, reverts),
    hunks: whole ? undefined : hunks.map(({ before, after }) => ({ before, after })),
  };
  return { change, file };
}

/** What a prompt did that has no content on either side, such as making an empty folder. */
export const withoutContent = ({ changes }: KnownPrompt): FileInScope[] =>
  describeChanges(changes)
    .filter(({ before, after }) => !hasContent(before) && !hasContent(after))
    .map((change) => ({ change }));

export function fileRowOf({ change: { path, kind, from, unsure, reverted }, file }: FileInScope): FileRow {
  const isReverted = reverted?.isWhole === true;
  return { path, kind, ...(from && { from }), unsure, counts: file?.counts, picked: file && pick(file), isReverted };
}

export function fileViewOf({ change, file }: FileInScope, extent: DiffExtent, { contents }: Store): FileView {
  // The reviewed text and the user's latest edits are not in the store.
  const held = (id: string) => [file?.reviewed, file?.current].find((one) => one && contentOf(one.state) === id)?.bytes;
  const reader = {
    size: (id: string) => held(id)?.length ?? contents.size(id),
    get: (id: string) => held(id) ?? contents.get(id),
  };
  const items = file && {
    whole: file.whole,
    rename: file.rename,
    mode: file.mode,
    hunks: file.hunks.map(({ id, prompts, unsure, isEdited }) => ({ id, prompts, unsure, isEdited })),
  };
  try {
    return { ...diffFile(reader, change, extent), items };
  } catch (error) {
    return { notes: [`This diff cannot be shown: ${messageOf(error)}.`], blocks: [], items };
  }
}
