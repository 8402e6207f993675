/** A range of lines, counted from 0, without its end. An empty range is the gap above line `start`. */
export interface Range {
  start: number;
  end: number;
}

/** A run of changed lines, without context. At least one unchanged line lies between two hunks. */
export interface Hunk {
  before: Range;
  after: Range;
}

export const sizeOf = (range: Range) => range.end - range.start;
export const within = <T>(lines: readonly T[], range: Range) => lines.slice(range.start, range.end);
export const overlap = (a: Range, b: Range) => a.start < b.end && b.start < a.end;
export const touch = (a: Range, b: Range) => a.start <= b.end && b.start <= a.end;
/** Whether two ranges share a line, or one is a gap in or beside the other. */
const isAt = (a: Range, b: Range) => (sizeOf(a) > 0 && sizeOf(b) > 0 ? overlap(a, b) : touch(a, b));

/**
 * Finds by binary search the first item that passes a test which all later ones pass too. Returns the length if none
 * does.
 */
export function firstWhere<T>(items: readonly T[], passes: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const half = (low + high) >>> 1;
    if (passes(items[half] as T)) high = half;
    else low = half + 1;
  }
  return low;
}

/** Among repeated lines, a pure insertion or removal fits in several places. Returns how many lines it can move. */
export function slideDistance(
  before: readonly string[],
  after: readonly string[],
  hunk: Hunk,
  direction: "up" | "down",
  neighbour: Hunk | undefined,
): number {
  if (sizeOf(hunk.before) > 0 && sizeOf(hunk.after) > 0) return 0;
  const [lines, { start, end }] = sizeOf(hunk.before) > 0 ? [before, hunk.before] : [after, hunk.after];
  let by = 0;
  if (direction === "up") {
    const room = hunk.after.start - (neighbour?.after.end ?? 0);
    while (by < room && lines[start - by - 1] === lines[end - by - 1]) by++;
  } else {
    const room = (neighbour?.after.start ?? after.length) - hunk.after.end;
    while (by < room && lines[start + by] === lines[end + by]) by++;
  }
  return by;
}

/** Returns the lines of one side that a hunk covers, with those above it where it could equally have been placed. */
export function possibleRangeOf(
  before: readonly string[],
  after: readonly string[],
  hunks: readonly Hunk[],
  at: number,
  side: keyof Hunk,
): Range {
  const hunk = hunks[at] as Hunk;
  return { start: hunk[side].start - slideDistance(before, after, hunk, "up", hunks[at - 1]), end: hunk[side].end };
}

/**
 * Finds the hunks at some lines of one side. If there are none, finds those that another diff program may place there.
 */
export function hunksAt<H extends Hunk>(
  before: readonly string[],
  after: readonly string[],
  hunks: readonly H[],
  side: keyof Hunk,
  lines: Range,
): H[] {
  const exact = hunks.filter((hunk) => isAt(hunk[side], lines));
  return exact.length > 0
    ? exact
    : hunks.filter((_, at) => isAt(possibleRangeOf(before, after, hunks, at, side), lines));
}

/** Maps a line of `after` to its number in `before`. Returns undefined if the line is in a hunk. */
export function lineBefore(hunks: readonly Hunk[], line: number): number | undefined {
  const above = hunks[firstWhere(hunks, (hunk) => hunk.after.start > line) - 1];
  if (!above) return line;
  return line < above.after.end ? undefined : line - above.after.end + above.before.end;
}

export const flip = (hunks: readonly Hunk[]): Hunk[] =>
  hunks.map(({ before, after }) => ({ before: after, after: before }));

/** Maps lines of `after` to `before`. If the range starts or ends inside a hunk, that whole hunk is included. */
export function rangeBefore(hunks: readonly Hunk[], range: Range): Range {
  const holding = (line: number) => hunks[firstWhere(hunks, (hunk) => hunk.after.end > line)] as Hunk;
  const start = lineBefore(hunks, range.start) ?? holding(range.start).before.start;
  if (sizeOf(range) === 0) return { start, end: start };
  const last = lineBefore(hunks, range.end - 1);
  return { start, end: last === undefined ? holding(range.end - 1).before.end : last + 1 };
}
