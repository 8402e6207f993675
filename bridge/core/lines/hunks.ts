import { diffArrays } from "diff";

/** Lines from 0, end excluded. An empty range is the gap above line `start`. */
export interface Range {
  start: number;
  end: number;
}

/** A run of changed lines, without context. At least one unchanged line lies between two hunks. */
export interface Hunk {
  before: Range;
  after: Range;
}

/** How long one comparison may take, in milliseconds. */
const TIME_LIMIT = 2000;

/** The search for a shortest diff is quadratic in the lines that moved. Past this many, it is cut into pieces. */
const MOST_MOVED = 1000;

export const sizeOf = (range: Range) => range.end - range.start;
export const within = <T>(lines: readonly T[], range: Range) => lines.slice(range.start, range.end);
export const overlap = (a: Range, b: Range) => a.start < b.end && b.start < a.end;
export const touch = (a: Range, b: Range) => a.start <= b.end && b.start <= a.end;
/** Whether two ranges share a line, or one is a gap in or beside the other. */
const isAt = (a: Range, b: Range) => (sizeOf(a) > 0 && sizeOf(b) > 0 ? overlap(a, b) : touch(a, b));

const hunkOf = (beforeStart: number, beforeEnd: number, afterStart: number, afterEnd: number): Hunk => ({
  before: { start: beforeStart, end: beforeEnd },
  after: { start: afterStart, end: afterEnd },
});

/** The hunks from one list of lines to another, always the same for the same lines. Undefined if time runs out. */
export function diffLines(
  before: readonly string[],
  after: readonly string[],
  timeLimit = TIME_LIMIT,
): Hunk[] | undefined {
  const deadline = Date.now() + timeLimit;
  const middle = trim(before, after, hunkOf(0, before.length, 0, after.length));
  const ids = new Map<string, number>();
  const intern = (line: string) => ids.get(line) ?? ids.set(line, ids.size).size - 1;
  const [a, b] = [within(before, middle.before).map(intern), within(after, middle.after).map(intern)];
  const [inA, inB] = [tally(a, ids.size), tally(b, ids.size)];
  // The library sets aside the lines that the other side lacks, at no cost.
  const unmatched = a.filter((id) => !inB[id]).length + b.filter((id) => !inA[id]).length;
  const hunks: Hunk[] = [];

  const search = (piece: Hunk, maxEditLength = Infinity): boolean => {
    const options = { maxEditLength, timeout: deadline - Date.now() };
    const parts = diffArrays(within(a, piece.before), within(b, piece.after), options);
    let [x, y] = [middle.before.start + piece.before.start, middle.after.start + piece.after.start];
    for (const { added, removed, count } of parts ?? []) {
      const part = hunkOf(x, added ? x : x + count, y, removed ? y : y + count);
      if (added || removed) append(hunks, part);
      [x, y] = [part.before.end, part.after.end];
    }
    return parts !== undefined;
  };

  const isFound =
    search(hunkOf(0, a.length, 0, b.length), unmatched + MOST_MOVED) ||
    piecesBetweenAnchors(a, b, (id) => inA[id] === 1 && inB[id] === 1).every((piece) => search(piece));
  return isFound ? settle(before, after, hunks) : undefined;
}

/** Leaves out the lines that both sides start and end with. */
function trim(before: readonly string[], after: readonly string[], { before: a, after: b }: Hunk): Hunk {
  const most = Math.min(sizeOf(a), sizeOf(b));
  let [head, tail] = [0, 0];
  while (head < most && before[a.start + head] === after[b.start + head]) head++;
  while (head + tail < most && before[a.end - tail - 1] === after[b.end - tail - 1]) tail++;
  return hunkOf(a.start + head, a.end - tail, b.start + head, b.end - tail);
}

function tally(ids: readonly number[], distinct: number): Uint32Array {
  const counts = new Uint32Array(distinct);
  for (const id of ids) counts[id] = (counts[id] ?? 0) + 1;
  return counts;
}

/** Joins a hunk to the last one if no line lies between them. */
function append(hunks: Hunk[], hunk: Hunk): void {
  const last = hunks.at(-1);
  if (last?.before.end !== hunk.before.start) hunks.push(hunk);
  else hunks[hunks.length - 1] = hunkOf(last.before.start, hunk.before.end, last.after.start, hunk.after.end);
}

interface Anchor {
  x: number;
  y: number;
  previous: Anchor | undefined;
}

/** Cuts both sides at the longest series of unique lines that kept their order, as a patience diff does. */
function piecesBetweenAnchors(a: number[], b: number[], isUnique: (id: number) => boolean): Hunk[] {
  const placeInB = new Map(b.map((id, y) => [id, y]));
  const piles: Anchor[] = [];
  for (const [x, id] of a.entries()) {
    if (!isUnique(id)) continue;
    const y = placeInB.get(id) as number;
    const pile = firstWhere(piles, (top) => top.y > y);
    piles[pile] = { x, y, previous: piles[pile - 1] };
  }
  const pieces: Hunk[] = [];
  const end: Anchor = { x: a.length, y: b.length, previous: piles.at(-1) };
  for (let anchor: Anchor | undefined = end; anchor; anchor = anchor.previous) {
    const { x = -1, y = -1 } = anchor.previous ?? {};
    if (x + 1 < anchor.x || y + 1 < anchor.y) pieces.push(hunkOf(x + 1, anchor.x, y + 1, anchor.y));
  }
  return pieces.reverse();
}

/** The index of the first item that passes a test which all later ones pass too; else the length. */
function firstWhere<T>(items: readonly T[], passes: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const half = (low + high) >>> 1;
    if (passes(items[half] as T)) high = half;
    else low = half + 1;
  }
  return low;
}

/** Among repeated lines, a plain insertion or removal fits in several places. This is how far it can move. */
function slack(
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

/** The lines of one side that a hunk covers, and those above that it might just as well have been drawn at. */
export function reachOf(
  before: readonly string[],
  after: readonly string[],
  hunks: readonly Hunk[],
  at: number,
  side: keyof Hunk,
): Range {
  const hunk = hunks[at] as Hunk;
  return { start: hunk[side].start - slack(before, after, hunk, "up", hunks[at - 1]), end: hunk[side].end };
}

/** The hunks at some lines of one side; or else those that another diff program may have drawn there. */
export function hunksAt<H extends Hunk>(
  before: readonly string[],
  after: readonly string[],
  hunks: readonly H[],
  side: keyof Hunk,
  lines: Range,
): H[] {
  const exact = hunks.filter((hunk) => isAt(hunk[side], lines));
  return exact.length > 0 ? exact : hunks.filter((_, at) => isAt(reachOf(before, after, hunks, at, side), lines));
}

/** Moves each hunk as far down as it goes, so that one edit gives one hunk whatever else has changed. */
function settle(before: readonly string[], after: readonly string[], hunks: readonly Hunk[]): Hunk[] {
  const settled: Hunk[] = [];
  for (const [at, found] of hunks.entries()) {
    append(settled, found);
    const hunk = trim(before, after, settled.pop() as Hunk);
    if (sizeOf(hunk.before) + sizeOf(hunk.after) === 0) continue;
    const by = slack(before, after, hunk, "down", hunks[at + 1]);
    settled.push(hunkOf(hunk.before.start + by, hunk.before.end + by, hunk.after.start + by, hunk.after.end + by));
  }
  return settled;
}

/** Where a line of `after` was in `before`. Undefined if it is in a hunk. */
export function lineBefore(hunks: readonly Hunk[], line: number): number | undefined {
  const above = hunks[firstWhere(hunks, (hunk) => hunk.after.start > line) - 1];
  if (!above) return line;
  return line < above.after.end ? undefined : line - above.after.end + above.before.end;
}

export const flip = (hunks: readonly Hunk[]): Hunk[] =>
  hunks.map(({ before, after }) => ({ before: after, after: before }));

/** Where lines of `after` were in `before`. A hunk that holds one of their ends counts whole. */
export function rangeBefore(hunks: readonly Hunk[], range: Range): Range {
  const holding = (line: number) => hunks[firstWhere(hunks, (hunk) => hunk.after.end > line)] as Hunk;
  const start = lineBefore(hunks, range.start) ?? holding(range.start).before.start;
  if (sizeOf(range) === 0) return { start, end: start };
  const last = lineBefore(hunks, range.end - 1);
  return { start, end: last === undefined ? holding(range.end - 1).before.end : last + 1 };
}
