import { diffArrays } from "diff";
import { firstWhere, type Hunk, sizeOf, slideDistance, within } from "./hunks.ts";
import { decodeText, encodingOf, isBinary, splitLines, toRawText } from "./text.ts";

/** How long one comparison may take, in milliseconds. */
const TIME_LIMIT = 2000;

/** The search for a shortest diff is quadratic in the lines that moved, so beyond this many it is done in pieces. */
const MAX_MOVED_LINES = 1000;

/** Says why two contents have no line diff. "too complex" means over the time limit, or over a million lines. */
type NoDiff = { kind: "binary" } | { kind: "too complex" };

/** `before` and `after` are the lines as they were compared, which may be raw text. */
export type ContentDiff = { kind: "text"; before: string[]; after: string[]; hunks: Hunk[] } | NoDiff;

export type LineCounts = ({ kind: "text" } & ReturnType<typeof countLines>) | NoDiff;

/**
 * Compares two versions of a file; an absent file is an empty buffer. Every view counts and draws these hunks.
 * As in VS Code's diff editor, a different line end or byte order mark does not make a line a changed one.
 */
export function diffContents(oldBytes: Buffer, newBytes: Buffer, timeLimit?: number): ContentDiff {
  const versions = [oldBytes, newBytes];
  if (versions.some(isBinary)) return { kind: "binary" };
  // Decoding would turn all invalid bytes into U+FFFD, and so make different lines equal.
  const toText = versions.map(encodingOf).includes("unknown") ? toRawText : decodeText;
  const [before, after] = versions.map((bytes) => splitLines(toText(bytes))?.texts);
  const hunks = before && after && diffLines(before, after, timeLimit);
  return hunks ? { kind: "text", before, after, hunks } : { kind: "too complex" };
}

export function countLines(hunks: readonly Hunk[]): { added: number; removed: number } {
  const total = (side: keyof Hunk) => hunks.reduce((sum, hunk) => sum + sizeOf(hunk[side]), 0);
  return { added: total("after"), removed: total("before") };
}

const hunkOf = (beforeStart: number, beforeEnd: number, afterStart: number, afterEnd: number): Hunk => ({
  before: { start: beforeStart, end: beforeEnd },
  after: { start: afterStart, end: afterEnd },
});

/** Compares two lists of lines. The same lines always give the same hunks. Returns undefined if time runs out. */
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
  const [inA, inB] = [countOccurrences(a, ids.size), countOccurrences(b, ids.size)];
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
    search(hunkOf(0, a.length, 0, b.length), unmatched + MAX_MOVED_LINES) ||
    piecesBetweenAnchors(a, b, (id) => inA[id] === 1 && inB[id] === 1).every((piece) => search(piece));
  return isFound ? slideDown(before, after, hunks) : undefined;
}

/** Leaves out the lines that both sides start and end with. */
function trim(before: readonly string[], after: readonly string[], { before: a, after: b }: Hunk): Hunk {
  const most = Math.min(sizeOf(a), sizeOf(b));
  let [head, tail] = [0, 0];
  while (head < most && before[a.start + head] === after[b.start + head]) head++;
  while (head + tail < most && before[a.end - tail - 1] === after[b.end - tail - 1]) tail++;
  return hunkOf(a.start + head, a.end - tail, b.start + head, b.end - tail);
}

function countOccurrences(ids: readonly number[], distinct: number): Uint32Array {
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
  const lineInB = new Map(b.map((id, y) => [id, y]));
  const piles: Anchor[] = [];
  for (const [x, id] of a.entries()) {
    if (!isUnique(id)) continue;
    const y = lineInB.get(id) as number;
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

/** Moves each hunk as far down as it goes, so that one edit gives one hunk whatever else has changed. */
function slideDown(before: readonly string[], after: readonly string[], hunks: readonly Hunk[]): Hunk[] {
  const moved: Hunk[] = [];
  for (const [at, found] of hunks.entries()) {
    append(moved, found);
    const hunk = trim(before, after, moved.pop() as Hunk);
    if (sizeOf(hunk.before) + sizeOf(hunk.after) === 0) continue;
    const by = slideDistance(before, after, hunk, "down", hunks[at + 1]);
    moved.push(hunkOf(hunk.before.start + by, hunk.before.end + by, hunk.after.start + by, hunk.after.end + by));
  }
  return moved;
}
