// This folder works on the contents of files, and knows nothing of stores or sessions. This file turns bytes into
// text and lines, diff.ts compares two versions, and merge.ts takes a change back out of a file that was edited since.
import { isAscii, isUtf8 } from "node:buffer";

const BYTE_ORDER_MARKS = [
  { encoding: "utf-8", bytes: Buffer.of(0xef, 0xbb, 0xbf) },
  { encoding: "utf-16le", bytes: Buffer.of(0xff, 0xfe) },
  { encoding: "utf-16be", bytes: Buffer.of(0xfe, 0xff) },
] as const;

/** git looks at this many bytes for a NUL to tell whether a file is binary. */
const BINARY_CHECK_BYTES = 8000;

const MAX_LINES = 1_000_000;

/** Finds the byte order mark that a file starts with, if it has one. */
export const bomOf = (bytes: Buffer) =>
  BYTE_ORDER_MARKS.find((bom) => bom.bytes.equals(bytes.subarray(0, bom.bytes.length)));

const isUtf16 = (bytes: Buffer) => bomOf(bytes)?.encoding.startsWith("utf-16") === true;

/** Decodes a file for display: as UTF-8, unless its byte order mark says UTF-16. Invalid bytes become U+FFFD. */
export const decodeText = (bytes: Buffer) => new TextDecoder(bomOf(bytes)?.encoding).decode(bytes);

/** Tells what the bytes themselves prove. "unknown" stands for every code page, since we never guess which it is. */
export function encodingOf(bytes: Buffer): "ascii" | "utf-8" | "utf-16le" | "utf-16be" | "unknown" {
  if (!isUtf16(bytes) && !isUtf8(bytes)) return "unknown";
  return bomOf(bytes)?.encoding ?? (isAscii(bytes) ? "ascii" : "utf-8");
}

/**
 * Holds the bytes after the byte order mark in a string, one to a character (two for UTF-16), so that they can be
 * split into lines and compared without being decoded. The result is not for display.
 */
export function toRawText(bytes: Buffer): string {
  const bom = bomOf(bytes);
  const body = bytes.subarray(bom?.bytes.length);
  return (bom?.encoding === "utf-16be" ? Buffer.from(body).swap16() : body).toString(rawFormatOf(bytes));
}

/** Reverses `toRawText`, giving bytes with the same byte order mark as `like`. */
export function fromRawText(raw: string, like: Buffer): Buffer {
  const bom = bomOf(like);
  const body = Buffer.from(raw, rawFormatOf(like));
  return bom ? Buffer.concat([bom.bytes, bom.encoding === "utf-16be" ? body.swap16() : body]) : body;
}

const rawFormatOf = (bytes: Buffer) => (isUtf16(bytes) ? "utf16le" : "latin1");

export function isBinary(bytes: Buffer): boolean {
  const start = bytes.subarray(0, BINARY_CHECK_BYTES);
  return isUtf16(start) ? bytes.length % 2 === 1 || decodeText(start).includes("\0") : start.includes(0);
}

export interface Lines {
  texts: string[];
  /** The line end that follows each text. Only the last one can be empty. */
  ends: string[];
}

/** Splits where an editor does: at LF, CRLF and CR. Returns undefined for more than a million lines. */
export function splitLines(text: string): Lines | undefined {
  const parts = text.split(/(\r\n?|\n)/, 2 * MAX_LINES + 2);
  if (parts.length > 2 * MAX_LINES + 1) return undefined;
  if (parts.at(-1) === "") parts.pop();
  else parts.push("");
  return { texts: parts.filter((_, at) => at % 2 === 0), ends: parts.filter((_, at) => at % 2 === 1) };
}

/** Blank lines and lone brackets have no words, and are too alike to tell where they came from. Works on raw text too. */
export const hasWords = (line: string) => /[a-z0-9\x80-\uffff]/i.test(line);
