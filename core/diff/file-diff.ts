// This folder turns one file's change into what a reader sees, for the Diff Viewer and for /timeline in the terminal.
// This file finds the hunks and words what text does not show, and layout.ts adds context, folds and word marks.

import type { FileChange } from "../changes.ts";
import {
  type ContentId,
  contentOf,
  type FileState,
  gapOf,
  kindOf,
  modeOf,
  NOT_STORED,
  octalMode,
} from "../file-state.ts";
import type { Author } from "../history/authors.ts";
import { countLines, diffContents } from "../text/diff.ts";
import { type Hunk, lineBefore } from "../text/hunks.ts";
import { bomOf, decodeText, encodingOf, type Lines, splitLines } from "../text/text.ts";
import { count, printable } from "../words.ts";
import { type DiffExtent, type FileDiff, layOut } from "./layout.ts";
import { type Reverted, revertedHunks } from "./reverts.ts";

/** No view reads a larger file. */
export const SIZE_LIMIT = 4 * 1024 * 1024;

export interface ShownChange extends FileChange {
  author?: Author;
  reverted?: Reverted | undefined;
  /** The hunks to draw, if they are known. Those of a pending file must be the ones that can be kept. */
  hunks?: readonly Hunk[] | undefined;
}

interface ContentReader {
  size(id: ContentId): number | undefined;
  get(id: ContentId): Buffer | undefined;
}

function stored<T>(value: T | undefined): T {
  if (value === undefined) throw new Error(NOT_STORED);
  return value;
}

const isFile = (state: FileState) => kindOf(state) === "file";
const isExecutable = (state: FileState) => (modeOf(state) & 0o100) !== 0;

/**
 * Returns what a view shows of one change.
 * Throws if a content cannot be read, with a message that can be shown.
 */
export function diffFile(contents: ContentReader, change: ShownChange, extent: DiffExtent): FileDiff {
  const read = (state: FileState) => stored(contents.get(contentOf(state) ?? ""));
  const notes = describeStates(change, (state) => printable(decodeText(read(state))));
  const only = (...more: string[]) => ({ notes: [...notes, ...more], blocks: [] });
  const states = [change.before, change.after];
  const files = states.filter(isFile);
  const isSameContent = files.length === 2 && contentOf(change.before) === contentOf(change.after);
  if (isSameContent) return only(change.from ? "Renamed, with the same content." : "The content is the same.");
  if (files.length === 0 || states.some(gapOf)) return only();

  const sizes = files.map((state) => stored(contents.size(contentOf(state) ?? "")));
  const size = sizes.map((bytes) => count(bytes, "byte")).join(" → ");
  if (sizes.some((bytes) => bytes > SIZE_LIMIT)) return only(`This file is too large to show here (${size}).`);
  if (sizes.every((bytes) => bytes === 0)) return only("An empty file.");
  const bytes = states.map((state) => (isFile(state) ? read(state) : Buffer.alloc(0))) as [Buffer, Buffer];
  const diff = diffContents(...bytes);
  if (diff.kind === "binary") return only(`A binary file (${size}).`);

  const [before, after] = bytes.map(readVersion);
  if (diff.kind !== "text" || !before || !after)
    return only(`Comparing this file line by line would take too long (${size}).`);
  const hunks = change.hunks ?? diff.hunks;
  const hidden = describeHidden(before, after, hunks);
  if (hunks.length + hidden.length === 0) return only(`Only bytes that do not show as text changed (${size}).`);
  // An added or deleted file is reverted as one, and someone else's hunks are never reverted.
  const reverted = files.length === 2 && change.author === "pi" ? change.reverted : undefined;
  const gone = reverted?.isWhole ? new Set(hunks) : revertedHunks({ ...diff, hunks }, reverted?.lines ?? []);
  const marked = hunks.map((hunk) => (gone.has(hunk) ? { ...hunk, isReverted: true } : hunk));
  return {
    notes: [...notes, ...hidden],
    counts: countLines(hunks),
    hasHunks: change.kind === "modified" && files.length === 2 && before.encoding === after.encoding,
    ...layOut(before.texts, after.texts, marked, extent),
  };
}

/** Describes changes to the kind of file, to its mode and to a link's target. */
function describeStates({ before, after, from }: FileChange, targetOf: (link: FileState) => string): string[] {
  const noun = (state: FileState) => {
    if (kindOf(state) === "link") return `a symbolic link to ${targetOf(state)}`;
    return gapOf(state) ? `a file that is not covered (${gapOf(state)})` : `a ${kindOf(state)}`;
  };
  if (before === "absent" && isFile(after))
    return isExecutable(after) ? [`Executable (mode ${octalMode(after)}).`] : [];
  if (before === "absent") return [`Added ${noun(after)}.`];
  if (after === "absent") return isFile(before) ? [] : [`Deleted ${noun(before)}.`];
  if (kindOf(before) !== kindOf(after) || gapOf(after)) return [`Changed from ${noun(before)} to ${noun(after)}.`];
  if (kindOf(after) === "link") {
    if (from && before === after) return [`Renamed ${noun(after)}.`];
    return [`The link's target changed from ${targetOf(before)} to ${targetOf(after)}.`];
  }
  if (modeOf(before) === modeOf(after)) return [];
  const hasFlipped = isFile(after) && isExecutable(before) !== isExecutable(after);
  const effect = hasFlipped ? `: it is ${isExecutable(after) ? "now" : "no longer"} executable` : "";
  return [`The ${kindOf(after)}'s mode changed from ${octalMode(before)} to ${octalMode(after)}${effect}.`];
}

/** One version of a text file: its lines, and its encoding in words. */
interface TextVersion extends Lines {
  encoding: string;
  isEmpty: boolean;
}

const NOT_UNICODE = "an encoding other than UTF-8";
const BOM_NAMES = { "utf-8": "UTF-8 with a byte order mark", "utf-16le": "UTF-16 LE", "utf-16be": "UTF-16 BE" };
const END_NAMES = { "\n": "LF", "\r\n": "CRLF", "\r": "CR" };

/** Returns undefined for more than a million lines. */
function readVersion(bytes: Buffer): TextVersion | undefined {
  const [lines, bom] = [splitLines(decodeText(bytes)), bomOf(bytes)];
  const encoding = encodingOf(bytes) === "unknown" ? NOT_UNICODE : bom ? BOM_NAMES[bom.encoding] : "UTF-8";
  return lines && { ...lines, encoding, isEmpty: bytes.length === 0 };
}

function endsOf({ ends }: Lines): string {
  const names = Object.entries(END_NAMES).flatMap(([end, name]) => (ends.includes(end) ? [name] : []));
  return names.length > 1 ? `a mix of ${names.join(" and ")}` : (names[0] ?? "");
}

/** Describes the differences that the lines do not show. An absent file counts as an empty one. */
function describeHidden(before: TextVersion, after: TextVersion, hunks: readonly Hunk[]): string[] {
  const notes: string[] = [];
  if (before.encoding !== after.encoding && !before.isEmpty && !after.isEmpty) {
    notes.push(`The encoding changed from ${before.encoding} to ${after.encoding}.`);
  }
  if ([before, after].some(({ encoding }) => encoding === NOT_UNICODE)) {
    notes.push("Bytes that are not UTF-8 are shown as \ufffd.");
  }
  const [oldEnds, newEnds] = [endsOf(before), endsOf(after)];
  if (oldEnds && newEnds && oldEnds !== newEnds) notes.push(`Line ends changed from ${oldEnds} to ${newEnds}.`);
  else if (oldEnds.startsWith("a mix")) {
    const changed = after.ends.flatMap((end, line) => {
      const old = before.ends[lineBefore(hunks, line) ?? -1];
      return old && end && old !== end ? [line + 1] : [];
    });
    if (changed.length > 0)
      notes.push(`Line ends changed on ${count(changed.length, "line")}, from line ${changed[0]}.`);
  }
  const [hadNewline, hasNewline] = [before, after].map(({ ends }) => ends.at(-1) !== "");
  if (before.texts.length > 0 && after.texts.length > 0 && hadNewline !== hasNewline) {
    notes.push(`The newline at the end of the file was ${hasNewline ? "added" : "removed"}.`);
  }
  return notes;
}
