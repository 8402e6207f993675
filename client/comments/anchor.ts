// Finds the lines that a comment is about, in a text that may have been edited since, also while no editor had it open.
import { crc32 } from "node:zlib";
import { diffLines } from "../../core/text/diff.ts";
import { type Range, rangeBefore, sizeOf, within } from "../../core/text/hunks.ts";

/** The comparison runs on the extension host's thread, so it gets this many milliseconds. */
const TIME_LIMIT = 100;

/** Some lines of a text as it was. It never changes, so taking an edit back also takes a comment back to its place. */
export interface Anchor {
  lines: Range;
  code: string;
  /** A checksum of each line of the text, so that the editor's storage holds no copy of the file. */
  checksums: string;
}

export interface LocatedLines {
  /** Where the lines are now. If they are gone, this is the gap that they left. */
  lines: Range;
  /** Their text now, unless they are gone. */
  code: string | undefined;
}

const checksumsOf = (text: readonly string[]) => text.map((line) => crc32(line).toString(36));

export const anchorAt = (text: readonly string[], lines: Range): Anchor => ({
  lines,
  code: within(text, lines).join("\n"),
  checksums: checksumsOf(text).join(" "),
});

export function locate(anchor: Anchor, text: readonly string[]): LocatedLines {
  const hunks = diffLines(checksumsOf(text), anchor.checksums.split(" "), TIME_LIMIT);
  if (!hunks) return { lines: { start: anchor.lines.start, end: anchor.lines.start }, code: undefined };
  // Where a run of lines was replaced by as many, as by a change of indentation, each is taken to have kept its place.
  const pieces = hunks.filter(({ before, after }) => sizeOf(before) !== sizeOf(after));
  const lines = rangeBefore(pieces, anchor.lines);
  return { lines, code: sizeOf(lines) > 0 ? within(text, lines).join("\n") : undefined };
}
