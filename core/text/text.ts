const BOMS = {
  "utf-8": Buffer.of(0xef, 0xbb, 0xbf),
  "utf-16le": Buffer.of(0xff, 0xfe),
  "utf-16be": Buffer.of(0xfe, 0xff),
};
export type Unicode = keyof typeof BOMS;

/** As far as git looks for a NUL. */
const SNIFFED_BYTES = 8000;

/** A longer text is not compared. */
const MOST_LINES = 1_000_000;

/** The encoding that the bytes declare by a byte order mark. */
export function markedAs(bytes: Buffer): Unicode | undefined {
  return (Object.keys(BOMS) as Unicode[]).find((name) => BOMS[name].equals(bytes.subarray(0, BOMS[name].length)));
}

export const bomOf = (encoding: Unicode | undefined) => (encoding ? BOMS[encoding] : Buffer.alloc(0));

export const isUtf16 = (encoding: string | undefined) => encoding === "utf-16le" || encoding === "utf-16be";

/** Looks only at the first few kilobytes. */
export function isBinary(bytes: Buffer): boolean {
  const start = bytes.subarray(0, SNIFFED_BYTES);
  return isUtf16(markedAs(start)) ? bytes.length % 2 === 1 || decodeText(start).includes("\0") : start.includes(0);
}

/** The text as an editor shows it by default. Bytes that are not Unicode become U+FFFD. */
export const decodeText = (bytes: Buffer) => new TextDecoder(markedAs(bytes)).decode(bytes);

export interface Lines {
  texts: string[];
  /** Each line's end. Only the last can be "". */
  ends: string[];
}

/** Splits where an editor does: at LF, CRLF and CR. Undefined past a million lines. */
export function splitLines(text: string): Lines | undefined {
  const parts = text.split(/(\r\n?|\n)/, 2 * MOST_LINES + 2);
  if (parts.length > 2 * MOST_LINES + 1) return undefined;
  if (parts.at(-1) === "") parts.pop();
  else parts.push("");
  return { texts: parts.filter((_, at) => at % 2 === 0), ends: parts.filter((_, at) => at % 2 === 1) };
}

/** Blank lines and lone brackets are too alike to say where they came from. */
export const hasWords = (line: string) => /[\p{L}\p{N}]/u.test(line);
