// A file's pending changes as the surfaces see them, and the ways to pick some of them.
import { hash } from "node:crypto";
import type { Change, FileChange } from "../changes.ts";
import type { Picked } from "../protocol.ts";
import { countLines } from "../text/diff.ts";
import { type Hunk, overlap, type Range, sizeOf, touch } from "../text/hunks.ts";
import { listNames } from "../words.ts";
import { displayed, HEADER_LINES, isTextFile, MODE_LINE, NAME_LINE, type Version, versionOf } from "./lines.ts";
import {
  currentLines,
  hunksOf,
  isMarked,
  type MarkedLines,
  marksOf,
  type PromptName,
  reviewedLines,
  textsOf,
} from "./marked-lines.ts";

/** Something that is kept or rejected as one. */
export interface PendingItem {
  /** It changes with the item's lines, and stays when other items are rejected. */
  id: string;
  /** Oldest first. */
  prompts: PromptName[];
  /** We cannot tell whether Pi made it. The text is the command that was running; show it with `changedWhile`. */
  unsure: string | undefined;
  /** Someone has edited inside it, so rejecting it saves the file in the recovered edits. */
  isEdited: boolean;
}

/** `before` is in the reviewed text and `after` in the current text. */
export interface PendingHunk extends PendingItem, Hunk {
  /** The lines at `before`, decoded and without their line ends. */
  removed: string[];
}

export interface PendingFile
  extends Pick<FileChange, "path" | "kind" | "named">,
    Pick<PendingItem, "prompts" | "unsure"> {
  /** The reviewed text. Its path is the old name of a renamed file. */
  readonly reviewed: Version;
  current: Version;
  /** The only item of an added, deleted or binary file, or of a link. */
  whole: PendingItem | undefined;
  rename: PendingItem | undefined;
  mode: PendingItem | undefined;
  /** Empty if there is a `whole`. */
  hunks: PendingHunk[];
  /** Undefined for a binary file. */
  counts: { added: number; removed: number } | undefined;
  /** For this folder's own use. */
  marked: MarkedLines;
}

function itemOf(place: string | number, lines: MarkedLines): PendingItem {
  const marks = marksOf(lines);
  const texts = [place, textsOf(reviewedLines(lines)), textsOf(currentLines(lines))];
  return {
    id: hash("sha1", JSON.stringify(texts)).slice(0, 16),
    ...authorsOf(marks.map(({ prompt, unsure }) => ({ prompts: [prompt], unsure }))),
    isEdited: lines.some(({ edit }) => edit),
  };
}

function authorsOf(parts: readonly Pick<PendingItem, "prompts" | "unsure">[]): Pick<PendingItem, "prompts" | "unsure"> {
  const prompts = new Map(parts.flatMap((part) => part.prompts).map((prompt) => [prompt.key, prompt]));
  const unsure = parts.find((part) => part.unsure !== undefined)?.unsure;
  return { prompts: [...prompts.values()].sort((a, b) => a.time - b.time), unsure };
}

export const moved = ({ start, end }: Range, by: number): Range => ({ start: start + by, end: end + by });

function firstTexts(marked: MarkedLines, without: "added" | "removed"): string[] {
  const texts: string[] = [];
  for (const line of marked) if (!line[without] && texts.push(line.text) > HEADER_LINES) break;
  return texts;
}

/** Undefined if nothing is pending. `read` gives stored content. */
export function pendingFileOf(
  marked: MarkedLines,
  current: Version,
  named: Change["named"],
  read: (id: string) => Buffer | undefined,
): PendingFile | undefined {
  const all = hunksOf(marked);
  if (all.length === 0) return undefined;
  // The header and the first line of text say what kind of file each side is.
  const sides = [firstTexts(marked, "added"), firstTexts(marked, "removed")] as const;
  let reviewed: Version | undefined;
  const whole = sides.every(isTextFile) ? undefined : itemOf("whole", marked.filter(isMarked));
  const parts = whole ? [] : all;
  const [rename, mode] = [NAME_LINE, MODE_LINE].map((line) => {
    const hunk = parts.find(({ after }) => after.start === line);
    return hunk && itemOf("header", hunk.lines);
  });
  const hunks = parts
    .filter(({ after }) => after.start >= HEADER_LINES)
    .map(({ before, after, lines }) => ({
      ...itemOf(before.start, lines),
      before: moved(before, -HEADER_LINES),
      after: moved(after, -HEADER_LINES),
      removed: textsOf(reviewedLines(lines)).map(displayed),
    }));
  const countOf = ({ length }: MarkedLines) => Math.max(0, length - HEADER_LINES);
  const countAll = () => ({ added: countOf(currentLines(marked)), removed: countOf(reviewedLines(marked)) });
  const hasText = sides.every((side) => side.length === 0 || isTextFile(side));
  const changed = sides[0][NAME_LINE] === sides[1][NAME_LINE] ? "modified" : "renamed";
  const items = { whole, rename, mode, hunks };
  return {
    path: current.path,
    kind: sides[0].length === 0 ? "added" : sides[1].length === 0 ? "deleted" : changed,
    ...(named && { named }),
    ...authorsOf(itemsOf(items)),
    ...items,
    get reviewed() {
      reviewed ??= versionOf(textsOf(reviewedLines(marked)), current.path, read);
      return reviewed;
    },
    current,
    counts: whole ? (hasText ? countAll() : undefined) : countLines(hunks),
    marked,
  };
}

export function itemsOf({ whole, rename, mode, hunks }: Pick<PendingFile, "whole" | "rename" | "mode" | "hunks">) {
  return [whole, rename, mode, ...hunks].filter((item) => item !== undefined);
}

/** Whether a file is ignored or outside the workspace. Such a file enters a patch only when it is asked for by name. */
export const isPrivate = ({ named }: Pick<Change, "named">) => named === "ignored" || named === "outside";

/** Picks some items of a file, or all that it has now. */
export const pick = (file: PendingFile, items: readonly PendingItem[] = itemsOf(file)): Picked => ({
  path: file.path,
  items: items.map(({ id }) => id),
});

/** Names what was picked, for a sentence: "a change to a.ts", or "the changes to a.ts, b.ts and 3 more". */
export function describePicks(picks: readonly { file: PendingFile; picked?: Picked | undefined }[]): string {
  const names = listNames(
    picks.map(({ file }) => file.path),
    2,
  );
  const isPartial = picks.some(({ file, picked }) => picked && (picked.lines || rangesOf(file, picked)));
  if (!isPartial) return `the changes to ${names}`;
  return `${picks.length === 1 && picks[0]?.picked?.items.length === 1 ? "a change" : "some changes"} to ${names}`;
}

/** The hunks at some lines of the current text. One that only removes is at the lines on both sides of it. */
export function hunksAtLines(hunks: readonly PendingHunk[], lines: Range): PendingHunk[] {
  return hunks.filter(({ after }) => (sizeOf(after) === 0 ? touch(after, lines) : overlap(after, lines)));
}

/** Picks only these lines of the current text, or a file that is reviewed whole. Undefined if none is pending. */
export function pickLines(file: PendingFile, lines: Range): Picked | undefined {
  if (file.whole) return pick(file);
  const hunks = hunksAtLines(file.hunks, lines);
  const first = hunks[0];
  return first && { ...pick(file, hunks), lines: moved(lines, -first.after.start) };
}

/** The ranges for `linesAt` that a pick stands for, which are undefined for the whole file. */
export function rangesOf(file: PendingFile, { items, lines }: Picked): Range[] | undefined | "stale" {
  const ids = new Set(items);
  const all = itemsOf(file);
  if (ids.size === 0 || all.filter(({ id }) => ids.has(id)).length < ids.size) return "stale";
  if (file.whole || (ids.size === all.length && !lines)) return undefined;
  const header = [file.rename, undefined, file.mode].flatMap((item, start) =>
    item && ids.has(item.id) ? [{ start, end: start + 1 }] : [],
  );
  const ranges = file.hunks.filter(({ id }) => ids.has(id)).map(({ after }) => moved(after, HEADER_LINES));
  const only = lines && moved(lines, ranges[0]?.start ?? 0);
  const narrowed = (range: Range) =>
    only && sizeOf(range) > 0
      ? { start: Math.max(range.start, only.start), end: Math.min(range.end, only.end) }
      : range;
  return [...header, ...ranges.map(narrowed)];
}
