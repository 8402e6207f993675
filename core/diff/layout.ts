// Lays out the hunks of a file as the blocks that a view draws, with the changed words marked.
import { diffLines } from "../text/diff.ts";
import { type Hunk, type Range, sizeOf, within } from "../text/hunks.ts";
import { count } from "../words.ts";

/**
 * A part of a line: text that is the same on both sides, text that changed, or a few words in place of omitted text.
 */
export type LinePiece = [kind: "plain" | "marked" | "omitted", text: string];
export type DiffLine = LinePiece[];

/** `before` and `after` are the block's lines in the old and the new file. */
export type DiffBlock = { before: Range; after: Range } & (
  | { kind: "same"; lines: DiffLine[] }
  | { kind: "fold" }
  /** `item` is the id of a pending hunk. */
  | { kind: "change"; removed: DiffLine[]; added: DiffLine[]; isReverted?: boolean; item?: string }
);

export interface FileDiff {
  /** Sentences on the differences that text does not show, or on why there is no text. */
  notes: string[];
  counts?: { added: number; removed: number };
  blocks: DiffBlock[];
  /** The changed lines past the last block. */
  rest?: { lines: number; canShow: boolean };
  /** Whether each change is a hunk that can be reverted alone. */
  hasHunks?: boolean;
}

/** How much of a file's diff to lay out. */
export interface DiffExtent {
  /** How many times the reader has asked for more changes. */
  more: number;
  /** The unchanged lines to show. They are numbered in the old file, which stays the same while a prompt runs. */
  unfolded: Range[];
}

const CONTEXT = 3;
/** A fold takes a row itself, so it never stands for fewer lines than this. */
const MIN_FOLDED_LINES = 3;

/** How many rows are laid out at first, and after each request for more. */
const ROWS = [400, 2000, 5000, 10_000];
const ROW_LENGTH = 120;

/** The time allowed for marking the changed words of one file, in milliseconds. */
const MARKING_TIME = 1000;

/** A long line wraps, so it counts as several rows. */
const rowsOf = (line = "") => 1 + Math.floor(Math.min(line.length, LINE_LIMIT) / ROW_LENGTH);
const rowsIn = (lines: readonly string[], range: Range) =>
  within(lines, range).reduce((sum, line) => sum + rowsOf(line), 0);

/** Returns as many of a range's first lines as it takes to fill these rows. */
function firstOf(lines: readonly string[], range: Range, rows: number): Range {
  let end = range.start;
  for (let left = rows; left > 0 && end < range.end; end++) left -= rowsOf(lines[end]);
  return { start: range.start, end };
}

const linesIn = (hunks: readonly Hunk[]) =>
  hunks.reduce((sum, { before, after }) => sum + sizeOf(before) + sizeOf(after), 0);

/** Turns hunks into the blocks that a view draws: changes with word marks, their context, and folds between. */
export function layOut(
  before: readonly string[],
  after: readonly string[],
  hunks: readonly Hunk[],
  { more, unfolded }: DiffExtent,
): Pick<FileDiff, "blocks" | "rest"> {
  const deadline = Date.now() + MARKING_TIME;
  const blocks: DiffBlock[] = [];
  const shown: Hunk[] = [];
  let rows = ROWS[Math.min(more, ROWS.length - 1)] ?? 0;

  /** Adds the unchanged lines between two hunks. An undefined hunk stands for the start or the end of the file. */
  function addGap(above: Hunk | undefined, below: Hunk | undefined): void {
    const [start, end] = [above?.before.end ?? 0, below?.before.start ?? before.length];
    const shift = (above?.after.end ?? 0) - start;
    const add = (kind: "same" | "fold", range: Range) => {
      if (sizeOf(range) === 0) return;
      const ranges = { before: range, after: { start: range.start + shift, end: range.end + shift } };
      blocks.push(
        kind === "fold" ? { kind, ...ranges } : { kind, ...ranges, lines: within(before, range).map(plainLine) },
      );
    };
    let next = start;
    const inner = { start: above ? start + CONTEXT : start, end: below ? end - CONTEXT : end };
    for (const fold of foldableParts(inner, unfolded)) {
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

/** Returns the lines of each side that the blocks draw. */
export function linesShown(blocks: readonly DiffBlock[]): Record<keyof Hunk, Range[]> {
  const rangesOf = (side: keyof Hunk) =>
    blocks.flatMap((block) => {
      if (block.kind === "fold") return [];
      const lines = block.kind === "same" ? block.lines : side === "before" ? block.removed : block.added;
      return [{ start: block[side].start, end: block[side].start + lines.length }];
    });
  return { before: rangesOf("before"), after: rangesOf("after") };
}

/** Returns the parts of a range that are outside the excluded ranges and long enough to fold. */
function foldableParts(range: Range, excluded: readonly Range[]): Range[] {
  const parts: Range[] = [];
  let { start } = range;
  for (const part of excluded.toSorted((a, b) => a.start - b.start)) {
    parts.push({ start, end: Math.min(part.start, range.end) });
    start = Math.max(start, part.start, part.end);
  }
  return [...parts, { start, end: range.end }].filter((part) => sizeOf(part) >= MIN_FOLDED_LINES);
}

/** Matches a word, a run of spaces or one character. Languages without spaces are compared by character. */
const TOKEN = /(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}_])+|[ \t]+|.\p{M}*/gsu;

/** The eye cannot find a change inside a longer token than this. */
const LONG_TOKEN = 64;

/** Two texts that share less than this are a rewrite, where marks would only be noise. */
const MIN_SHARED = 0.3;

/** A longer line is shortened: each long run of it keeps only its two ends. */
const LINE_LIMIT = 2000;
const END_KEPT = 200;

const visibleLength = (tokens: readonly string[]) => tokens.join("").replace(/\s+/g, "").length;

const plainLine = (text: string): DiffLine => shorten([["plain", text]]);

/**
 * Cuts each long token where it starts and stops differing from its counterpart. Marked as one word it would hide its
 * change, most of all once the line is shortened.
 */
function splitLongTokens(before: string[], after: string[]): [string[], string[]] {
  const longOnes = (tokens: string[]) => tokens.flatMap((token, at) => (token.length > LONG_TOKEN ? [at] : []));
  const [inBefore, inAfter] = [longOnes(before), longOnes(after)];
  const [old, fresh] = [before.map((token) => [token]), after.map((token) => [token])];
  for (const [index, at] of inBefore.slice(0, inAfter.length).entries()) {
    const other = inAfter[index] as number;
    const [a, b] = [Array.from(before[at] ?? ""), Array.from(after[other] ?? "")];
    const shorter = Math.min(a.length, b.length);
    let [head, tail] = [0, 0];
    while (head < shorter && a[head] === b[head]) head++;
    while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
    const cut = (characters: string[]) => {
      const end = characters.length - tail;
      const parts = [characters.slice(0, head), characters.slice(head, end), characters.slice(end)];
      return parts.map((part) => part.join("")).filter(Boolean);
    };
    [old[at], fresh[other]] = [cut(a), cut(b)];
  }
  return [old.flat(), fresh.flat()];
}

/** Marks the words that differ in the lines of a hunk. After the deadline, the lines are left unmarked. */
function markWords(removed: string[], added: string[], deadline: number): { removed: DiffLine[]; added: DiffLine[] } {
  if (removed.length > 1 && removed.length === added.length) {
    const pairs = removed.map((line, at) => markWords([line], added.slice(at, at + 1), deadline));
    return { removed: pairs.flatMap((pair) => pair.removed), added: pairs.flatMap((pair) => pair.added) };
  }
  const unmarked = () => ({ removed: removed.map(plainLine), added: added.map(plainLine) });
  if (removed.length === 0 || added.length === 0 || Date.now() > deadline) return unmarked();
  const tokensOf = (lines: string[]) => lines.join("\n").match(TOKEN) ?? [];
  const [before, after] = splitLongTokens(tokensOf(removed), tokensOf(added));
  const hunks = diffLines(before, after, deadline - Date.now());
  if (!hunks) return unmarked();
  const [old, fresh] = [hunks.map((hunk) => hunk.before), hunks.map((hunk) => hunk.after)];
  const shared = visibleLength(before) - visibleLength(old.flatMap((range) => within(before, range)));
  if (shared < MIN_SHARED * Math.min(visibleLength(before), visibleLength(after))) return unmarked();
  return { removed: toLines(before, old), added: toLines(after, fresh) };
}

function toLines(tokens: readonly string[], ranges: readonly Range[]): DiffLine[] {
  const marked = new Uint8Array(tokens.length);
  for (const { start, end } of ranges) {
    // Whole lines that are new take their own indentation, not that of the line below.
    const by = Number(tokens[end - 2] === "\n" && tokens[start - 1] === tokens[end - 1] && !marked[start - 1]);
    marked.fill(1, start - by, end - by);
  }
  let line: DiffLine = [];
  const lines = [line];
  for (const [at, token] of tokens.entries()) {
    if (token === "\n") {
      line = [];
      lines.push(line);
      continue;
    }
    // A space between two marked words joins them into one mark.
    const kind = marked[at] || (token === " " && marked[at - 1] && marked[at + 1]) ? "marked" : "plain";
    const last = line.at(-1);
    if (last?.[0] === kind) last[1] += token;
    else line.push([kind, token]);
  }
  return lines.map(shorten);
}

const lengthOf = (line: DiffLine) => line.reduce((sum, [, text]) => sum + text.length, 0);
const omitted = (length: number): LinePiece => ["omitted", count(length, "more character")];

function shorten(line: DiffLine): DiffLine {
  if (lengthOf(line) <= LINE_LIMIT) return line;
  const short: DiffLine = [];
  for (const [at, [kind, text]] of line.entries()) {
    if (lengthOf(short) > LINE_LIMIT) return [...short, omitted(lengthOf(line.slice(at)))];
    if (text.length <= 3 * END_KEPT) {
      short.push([kind, text]);
      continue;
    }
    const cut = (index: number) => index + Number((text.codePointAt(index - 1) ?? 0) > 0xffff);
    const [head, tail] = [cut(END_KEPT), cut(text.length - END_KEPT)];
    short.push([kind, text.slice(0, head)], omitted(tail - head), [kind, text.slice(tail)]);
  }
  return short;
}
