// A version of a file as one list of lines, so that its name, its mode and its text are all reviewed by the same rules.
// The list starts with a header of four lines, and is empty if the file is absent. Text is held one byte to a character.
import { contentId, contentOf, type FileState, modeOf } from "../file-state.ts";
import { MB } from "../settings.ts";
import { bomOf, isBinary } from "../text/text.ts";

/** One version of a file. `bytes` is undefined if it is absent, too large to compare, or not in the store. */
export interface Version {
  path: string;
  state: FileState;
  bytes: Buffer | undefined;
}

/** A larger file is reviewed whole. */
export const TEXT_LIMIT = 5 * MB;

/** Starts each line that is not text. No byte gives this character. */
const NOT_TEXT = "\u0100";

export const NAME_LINE = 0;
export const MODE_LINE = 2;
/** Two of them never change, and keep the name, the mode and the text in separate hunks. */
export const HEADER_LINES = 4;

export const isText = (line: string) => !line.startsWith(NOT_TEXT);

export const hasContent = (state: FileState) => contentOf(state) !== undefined;

/** Anything but a file or a link counts as absent. Content that has no lines is one line, which holds its id. */
export function linesOf({ path, state, bytes }: Version): string[] {
  const id = contentOf(state);
  if (id === undefined) return [];
  const header = [path, "\0", state.slice(0, -id.length), "\0\0"].map((value) => NOT_TEXT + value);
  const hasLines = bytes && state.startsWith("file:") && !isBinary(bytes) && !bomOf(bytes)?.encoding.includes("16");
  return header.concat(
    hasLines ? (bytes.toString("latin1").match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? []) : NOT_TEXT + id,
  );
}

/** Whether the lines are those of a file with text, as opposed to a link, a binary file or no file. */
export const isTextFile = (lines: readonly string[]) => lines.length > 0 && isText(lines[HEADER_LINES] ?? "");

/** Reverses `linesOf`. `path` is used if the file is absent, and `read` for content that has no lines. */
export function versionOf(lines: readonly string[], path: string, read: (id: string) => Buffer | undefined): Version {
  if (lines.length === 0) return { path, state: "absent", bytes: undefined };
  const valueAt = (line: number) => (lines[line] ?? "").slice(NOT_TEXT.length);
  const body = lines.slice(HEADER_LINES);
  // A line that once ended the file may now have others after it.
  const lineEnd = body[0]?.endsWith("\r\n") ? "\r\n" : "\n";
  const ended = (line: string, at: number) => (at === body.length - 1 || hasLineEnd(line) ? line : line + lineEnd);
  const text = isTextFile(lines) ? Buffer.from(body.map(ended).join(""), "latin1") : undefined;
  const id = text ? contentId(text) : valueAt(HEADER_LINES);
  return { path: valueAt(NAME_LINE), state: (valueAt(MODE_LINE) + id) as FileState, bytes: text ?? read(id) };
}

/** git records only whether a file can be run. Returns the first of the others' mode lines that agrees on that. */
export function modeLineLike(committed: readonly string[], others: readonly (readonly string[])[]): string {
  const canRun = (line: string) => (modeOf(line.slice(NOT_TEXT.length) as FileState) & 0o100) !== 0;
  const own = committed[MODE_LINE] ?? "";
  return others.map((lines) => lines[MODE_LINE]).find((line) => line && canRun(line) === canRun(own)) ?? own;
}

const hasLineEnd = (line: string) => line.endsWith("\n") || line.endsWith("\r");

export function withoutLineEnd(line: string): string {
  return hasLineEnd(line) ? line.slice(0, line.endsWith("\r\n") ? -2 : -1) : line;
}

/** The line end that all the lines have, if they agree on one. */
export function commonLineEnd(lines: readonly string[]): string | undefined {
  const ends = new Set(lines.slice(HEADER_LINES).map((line) => line.slice(withoutLineEnd(line).length)));
  ends.delete("");
  return ends.size === 1 ? [...ends][0] : undefined;
}

const UTF_8 = new TextDecoder();

/** A line of text as it is shown: decoded as UTF-8, without its line end. */
export const displayed = (line: string) => UTF_8.decode(Buffer.from(withoutLineEnd(line), "latin1"));
