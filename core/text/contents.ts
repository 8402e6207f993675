import { diffLines } from "./diff.ts";
import { readingsOf, sniff } from "./encodings.ts";
import { countsOf, type Hunk } from "./hunks.ts";
import { decodeText, isBinary, isUtf16, type Lines, markedAs, splitLines } from "./text.ts";

/** Why two contents have no line diff. "too complex" is past the time limit, or a million lines. */
type NoDiff = { kind: "binary" } | { kind: "too complex" };

export type LineCounts = { kind: "text"; added: number; removed: number } | NoDiff;

/** The lines to show, numbered as the hunks are. */
export const linesOf = (bytes: Buffer): Lines | undefined => splitLines(decodeText(bytes));

/** Lines that are equal only if their bytes and their ends are, whatever the encoding. */
function exactLines(bytes: Buffer): string[] | undefined {
  const narrow = isUtf16(markedAs(bytes)) ? Buffer.from(`\ufeff${decodeText(bytes)}`) : bytes;
  const lines = splitLines(narrow.toString("latin1"));
  return lines?.texts.map((text, at) => text + lines.ends[at]);
}

/** An absent file is an empty buffer. As in git, a line whose end changed is a changed line. */
export function diffContents(
  before: Buffer,
  after: Buffer,
  timeLimit?: number,
): { kind: "text"; hunks: Hunk[] } | NoDiff {
  if (isBinary(before) || isBinary(after)) return { kind: "binary" };
  if (before.equals(after)) return { kind: "text", hunks: [] };
  const [a, b] = [exactLines(before), exactLines(after)];
  const hunks = a && b && diffLines(a, b, timeLimit);
  return hunks ? { kind: "text", hunks } : { kind: "too complex" };
}

export function countLines(before: Buffer, after: Buffer): LineCounts {
  const diff = diffContents(before, after);
  return diff.kind === "text" ? { kind: "text", ...countsOf(diff.hunks) } : diff;
}

/** Compares text alone: a line whose end or encoding changed is the same line. Undefined if there is no line diff. */
export function diffTexts(a: Buffer, b: Buffer): { before: string[]; after: string[]; hunks: Hunk[] } | undefined {
  if (isBinary(a) || isBinary(b)) return undefined;
  const [first, second] = [sniff(a), sniff(b)];
  const unicode = [first, second].find(({ encoding }) => encoding !== "legacy");
  const [reading] = readingsOf([first, second], unicode ?? first);
  const texts = !reading || (reading.isBlind && unicode) ? [a, b].map(decodeText) : [first, second].map(reading.read);
  const [before, after] = texts.map((text) => splitLines(text)?.texts);
  const hunks = before && after && diffLines(before, after);
  return before && after && hunks && { before, after, hunks };
}
