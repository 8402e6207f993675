import { type Hunk, type Range, sizeOf, within } from "../../core/text/hunks.ts";
import type { Block, Extent, FileDiff } from "./messages.ts";
import { LINE_LIMIT, markWords, plainLine } from "./word-marks.ts";

const CONTEXT = 3;
/** A fold takes a row itself, so it never stands for fewer lines than this. */
const LEAST_FOLDED = 3;

/** How many rows are laid out at first, and after each request for more. */
const ROWS = [400, 2000, 5000, 10_000];
const ROW_LENGTH = 120;

/** For all the word marks of one file, in milliseconds. */
const MARKING_TIME = 1000;

/** A long line wraps, so it counts as several rows. */
const rowsOf = (line = "") => 1 + Math.floor(Math.min(line.length, LINE_LIMIT) / ROW_LENGTH);
const rowsIn = (lines: readonly string[], range: Range) =>
  within(lines, range).reduce((sum, line) => sum + rowsOf(line), 0);

/** As many of a range's first lines as it takes to fill these rows. */
function firstOf(lines: readonly string[], range: Range, rows: number): Range {
  let end = range.start;
  for (let left = rows; left > 0 && end < range.end; end++) left -= rowsOf(lines[end]);
  return { start: range.start, end };
}

const linesIn = (hunks: readonly Hunk[]) =>
  hunks.reduce((sum, { before, after }) => sum + sizeOf(before) + sizeOf(after), 0);

/** Turns hunks into the blocks that the page draws: changes with word marks, their context, and folds between. */
export function layOut(
  before: readonly string[],
  after: readonly string[],
  hunks: readonly Hunk[],
  { more, unfolded }: Extent,
): Pick<FileDiff, "blocks" | "rest"> {
  const deadline = Date.now() + MARKING_TIME;
  const blocks: Block[] = [];
  const shown: Hunk[] = [];
  let rows = ROWS[Math.min(more, ROWS.length - 1)] ?? 0;

  /** The unchanged lines between two hunks; a missing hunk is an end of the file. */
  function addGap(above: Hunk | undefined, below: Hunk | undefined): void {
    const [start, end] = [above?.before.end ?? 0, below?.before.start ?? before.length];
    const shift = (above?.after.end ?? 0) - start;
    const add = (kind: "same" | "fold", range: Range) => {
      if (sizeOf(range) === 0) return;
      const place = { before: range, after: { start: range.start + shift, end: range.end + shift } };
      blocks.push(
        kind === "fold" ? { kind, ...place } : { kind, ...place, lines: within(before, range).map(plainLine) },
      );
    };
    let next = start;
    const inner = { start: above ? start + CONTEXT : start, end: below ? end - CONTEXT : end };
    for (const fold of without(inner, unfolded)) {
      add("same", { start: next, end: fold.start });
      add("fold", fold);
      next = fold.end;
    }
    add("same", { start: next, end });
  }

  for (const hunk of hunks) {
    if (rows <= 0) break;
    addGap(shown.at(-1), hunk);
    const part = { before: firstOf(before, hunk.before, rows), after: firstOf(after, hunk.after, rows) };
    const lines = markWords(within(before, part.before), within(after, part.after), deadline);
    blocks.push({ kind: "change", ...hunk, ...lines });
    shown.push(part);
    const withContext = { start: Math.max(part.before.start - CONTEXT, 0), end: part.before.end + CONTEXT };
    rows -= Math.max(rowsIn(before, withContext), rowsIn(after, part.after));
  }
  const lines = linesIn(hunks) - linesIn(shown);
  if (lines > 0) return { blocks, rest: { lines, canShow: more < ROWS.length - 1 } };
  if (hunks.length > 0) addGap(hunks.at(-1), undefined);
  return { blocks };
}

/** The parts of a range that are outside all the holes and long enough to fold. */
function without(range: Range, holes: readonly Range[]): Range[] {
  const parts: Range[] = [];
  let { start } = range;
  for (const hole of holes.toSorted((a, b) => a.start - b.start)) {
    parts.push({ start, end: Math.min(hole.start, range.end) });
    start = Math.max(start, hole.start, hole.end);
  }
  return [...parts, { start, end: range.end }].filter((part) => sizeOf(part) >= LEAST_FOLDED);
}
