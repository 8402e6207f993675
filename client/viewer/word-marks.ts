import { diffLines } from "../../core/text/diff.ts";
import { type Range, within } from "../../core/text/hunks.ts";
import { count } from "../../core/words.ts";
import type { Line, Piece } from "./messages.ts";

/** Scripts without spaces are compared character by character. */
const TOKEN = /(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}_])+|[ \t]+|.\p{M}*/gsu;

/** Two texts that share less than this are a rewrite, where marks would only be noise. */
const LEAST_SHARED = 0.3;

/** A longer line is shortened: each long run of it keeps only its two ends. */
export const LINE_LIMIT = 2000;
const END_KEPT = 200;

const ink = (tokens: readonly string[]) => tokens.join("").replace(/\s+/g, "").length;

export const plainLine = (text: string): Line => shorten([["plain", text]]);

/** The lines of a hunk, with the words that differ marked. Past the deadline they are left unmarked. */
export function markWords(removed: string[], added: string[], deadline: number): { removed: Line[]; added: Line[] } {
  if (removed.length > 1 && removed.length === added.length) {
    const pairs = removed.map((line, at) => markWords([line], added.slice(at, at + 1), deadline));
    return { removed: pairs.flatMap((pair) => pair.removed), added: pairs.flatMap((pair) => pair.added) };
  }
  const unmarked = () => ({ removed: removed.map(plainLine), added: added.map(plainLine) });
  if (removed.length === 0 || added.length === 0 || Date.now() > deadline) return unmarked();
  const tokensOf = (lines: string[]) => lines.join("\n").match(TOKEN) ?? [];
  const [before, after] = [tokensOf(removed), tokensOf(added)];
  const hunks = diffLines(before, after, deadline - Date.now());
  if (!hunks) return unmarked();
  const [old, fresh] = [hunks.map((hunk) => hunk.before), hunks.map((hunk) => hunk.after)];
  const shared = ink(before) - ink(old.flatMap((range) => within(before, range)));
  if (shared < LEAST_SHARED * Math.min(ink(before), ink(after))) return unmarked();
  return { removed: toLines(before, old), added: toLines(after, fresh) };
}

function toLines(tokens: readonly string[], ranges: readonly Range[]): Line[] {
  const marked = new Uint8Array(tokens.length);
  for (const { start, end } of ranges) {
    // Whole lines that are new take their own indentation, not that of the line below.
    const by = Number(tokens[end - 2] === "\n" && tokens[start - 1] === tokens[end - 1] && !marked[start - 1]);
    marked.fill(1, start - by, end - by);
  }
  let line: Line = [];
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

const lengthOf = (line: Line) => line.reduce((sum, [, text]) => sum + text.length, 0);
const omitted = (length: number): Piece => ["omitted", count(length, "more character")];

function shorten(line: Line): Line {
  if (lengthOf(line) <= LINE_LIMIT) return line;
  const short: Line = [];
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
