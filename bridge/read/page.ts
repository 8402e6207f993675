import { isUtf8 } from "node:buffer";
import { open } from "node:fs/promises";

export interface PageLimits {
  lines: number;
  bytes: number;
}

export interface FilePage {
  text: string;
  /** The page is the bytes from `start` up to, not including, `end`. */
  start: number;
  end: number;
  size: number;
  /** This is unknown for a page deep inside a large file. */
  firstLine?: number;
  /** This is unknown for a large file. */
  totalLines?: number;
  /** How many lines end on this page. None, if the page is a part of one long line. */
  lines: number;
  /** The limit that ended the page, or null at the end of the file. */
  endedBy: "lines" | "bytes" | null;
  /** Set if `text` does not show the page faithfully. "UTF-16" means that the file begins with that encoding's mark. */
  encoding?: "UTF-16" | "not UTF-8" | undefined;
}

/** The bounds of the UTF-8 character that `index` would split. Bytes that are not UTF-8 can be split anywhere. */
function splitCharacter(bytes: Buffer, index: number): [number, number] | undefined {
  for (let start = index - 1; start >= Math.max(0, index - 3); start--) {
    const lead = bytes[start] ?? 0;
    if (lead < 0xc0) continue;
    const end = start + (lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2);
    return end > index && isUtf8(bytes.subarray(start, end)) ? [start, end] : undefined;
  }
  return undefined;
}

/** Reads as many whole lines as fit, or else as many whole characters of one line, and at least one. */
export async function readPage(
  path: string,
  position: PageStart,
  limits: PageLimits,
  signal?: AbortSignal,
): Promise<FilePage> {
  const { size, totalLines, isUtf16, found } = await scan(path, position, limits.bytes, signal);
  if (!found) {
    const asked = "byte" in position ? `offsetBytes=${position.byte}` : `offset=${position.line}`;
    const lines = totalLines === undefined ? "" : `${totalLines} ${totalLines === 1 ? "line" : "lines"}, `;
    throw new Error(`${asked} is beyond the end of the file (${lines}${size} bytes).`);
  }
  const { byte: start, line: firstLine, window, index } = found;
  const split = splitCharacter(window, index);
  if (split) {
    const nearest = split.map((bound) => `offsetBytes=${start + bound - index}`).join(" and ");
    throw new Error(`offsetBytes=${start} is inside a UTF-8 character. The nearest valid offsets are ${nearest}.`);
  }

  const rest = window.subarray(index);
  let { end: length, lines } = afterLines(rest.subarray(0, limits.bytes), limits.lines);
  if (lines < limits.lines && rest.length <= limits.bytes) {
    if (length < rest.length) lines++;
    length = rest.length;
  } else if (lines === 0) {
    const [before, after] = splitCharacter(rest, limits.bytes) ?? [limits.bytes, limits.bytes];
    length = before || after;
  }
  const end = start + length;
  const endedBy = end >= size ? null : lines === limits.lines ? "lines" : "bytes";
  const bytes = rest.subarray(0, length);
  // Later pages of UTF-16 often pass for UTF-8, so the file's mark decides.
  const encoding = isUtf16 ? "UTF-16" : isUtf8(bytes) ? undefined : "not UTF-8";
  return { text: bytes.toString(), start, end, size, firstLine, totalLines, lines, endedBy, encoding };
}

const ENCODING_NOTICES = {
  "UTF-16":
    "[This file is UTF-16, not UTF-8, so the text below is garbled. Convert it to read it: iconv -f UTF-16 -t UTF-8]\n",
  "not UTF-8":
    "[This page is not UTF-8. Bytes that cannot be decoded are shown as \ufffd, which is not what the file holds.]\n",
};

/** The page as the model gets it. A notice comes first if it is not UTF-8, and one follows a blank line if more remains. */
export function withNotice(page: FilePage): string {
  const { start, end, size, firstLine, totalLines, lines, endedBy, encoding } = page;
  const text = (encoding ? ENCODING_NOTICES[encoding] : "") + page.text;
  if (!endedBy) return text;
  const total = totalLines ?? `a ${(size / 1024 / 1024).toFixed(1)} MB file`;
  const bytes = `bytes ${start}-${end - 1}`;
  const byBytes = `Use offsetBytes=${end} to continue.`;
  let notice: string;
  if (firstLine === undefined) notice = `Showing ${bytes} of ${total}. ${byBytes}`;
  else if (lines === 0) notice = `Showing part of line ${firstLine} of ${total} (${bytes}). ${byBytes}`;
  else {
    const next = firstLine + lines;
    notice = `Showing lines ${firstLine}-${next - 1} of ${total}. Use offset=${next} to continue or offsetBytes=${end} for byte paging.`;
  }
  return `${text}${lines === 0 ? "\n" : ""}\n[${notice}]`;
}

/** Lines are counted only this far into a file. */
const MAX_COUNTED_BYTES = 64 * 1024 * 1024;
const NEWLINE = 0x0a;
const UTF16_MARKS = ["fffe", "feff"];
/** This many bytes are kept on both sides of a page, to tell where its first and last characters begin and end. */
const MARGIN = 4;
const CHUNK_BYTES = 256 * 1024;

/** A page starts at a line, counted from 1, or at a byte, counted from 0. */
export type PageStart = { line: number } | { byte: number };

interface ScanResult {
  size: number;
  /** Undefined in a large file, unless the scan reached its end. */
  totalLines?: number;
  isUtf16?: boolean;
  /** Undefined if the position is past the end. */
  found?: {
    byte: number;
    /** Undefined for a byte too deep in the file to count up to. */
    line?: number;
    /** The bytes around the position, which is at `window[index]`. */
    window: Buffer;
    index: number;
  };
}

/** Finds a position, keeps `length` bytes from there and counts lines, in one pass and in constant memory. */
async function scan(path: string, position: PageStart, length: number, signal?: AbortSignal): Promise<ScanResult> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const skips = "byte" in position && position.byte > MAX_COUNTED_BYTES;
    let start = "byte" in position ? position.byte : undefined;
    let line = "line" in position ? position.line : 1;
    let offset = skips ? position.byte - MARGIN : 0;
    if (skips && position.byte >= size) return { size };

    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    const kept: Buffer[] = [];
    let newlines = 0;
    let endsWithNewline = true;
    let atEnd = false;
    // Bytes before the start of a line cannot belong to its first character.
    const lead = "byte" in position ? Math.min(MARGIN, position.byte) : 0;
    while (!atEnd) {
      signal?.throwIfAborted();
      // A file that grows is read to the size that it had. Files such as those in /proc report no size.
      const wanted = size > 0 ? Math.min(CHUNK_BYTES, size - offset) : CHUNK_BYTES;
      const { bytesRead } = await file.read(buffer, 0, wanted, offset);
      const chunk = buffer.subarray(0, bytesRead);
      const inChunk = countNewlines(chunk);
      if ("byte" in position) {
        const before = position.byte - offset;
        if (before >= 0 && before < bytesRead) line = newlines + countNewlines(chunk.subarray(0, before)) + 1;
      } else if (start === undefined && newlines + inChunk >= line - 1) {
        start = offset + afterLines(chunk, line - 1 - newlines).end;
      }
      const windowEnd = (start ?? Number.POSITIVE_INFINITY) + length + MARGIN;
      if (start !== undefined && offset < windowEnd && offset + bytesRead > start - lead) {
        kept.push(Buffer.from(chunk.subarray(Math.max(0, start - lead - offset), windowEnd - offset)));
      }
      newlines += inChunk;
      offset += bytesRead;
      if (bytesRead > 0) endsWithNewline = chunk.at(-1) === NEWLINE;
      atEnd = bytesRead === 0 || offset === size;
      if (offset >= windowEnd && Math.max(size, offset) > MAX_COUNTED_BYTES) break;
    }
    const totalLines = atEnd && !skips ? newlines + (endsWithNewline ? 0 : 1) : undefined;
    const whole = { size: atEnd ? offset : Math.max(size, offset), totalLines };
    if (start === undefined || (start >= offset && start > 0)) return whole;
    const { buffer: mark } = await file.read(Buffer.alloc(2), 0, 2, 0);
    return {
      ...whole,
      isUtf16: UTF16_MARKS.includes(mark.toString("hex")),
      found: { byte: start, line: skips ? undefined : line, window: Buffer.concat(kept), index: lead },
    };
  } finally {
    await file.close();
  }
}

function countNewlines(bytes: Buffer): number {
  let count = 0;
  for (let index = 0; index < bytes.length; index++) if (bytes[index] === NEWLINE) count++;
  return count;
}

/** Where the first `most` newline-ended lines end, and how many there are. */
function afterLines(bytes: Buffer, most: number): { end: number; lines: number } {
  let [end, lines] = [0, 0];
  while (lines < most) {
    const newline = bytes.indexOf(NEWLINE, end);
    if (newline < 0) break;
    end = newline + 1;
    lines++;
  }
  return { end, lines };
}
