import { open } from "node:fs/promises";

/** Lines are counted only this far into a file. */
const MAX_COUNTED_BYTES = 64 * 1024 * 1024;
const NEWLINE = 0x0a;
/** Kept on both sides of a page, to tell where its first and last characters begin and end. */
const MARGIN = 4;
const CHUNK_BYTES = 256 * 1024;

/** A line from 1, or a byte from 0. */
export type Position = { line: number } | { byte: number };

export interface Scan {
  size: number;
  /** Undefined in a large file, unless the scan reached its end. */
  totalLines?: number;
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
export async function scan(path: string, position: Position, length: number, signal?: AbortSignal): Promise<Scan> {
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
    return {
      ...whole,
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
export function afterLines(bytes: Buffer, most: number): { end: number; lines: number } {
  let [end, lines] = [0, 0];
  while (lines < most) {
    const newline = bytes.indexOf(NEWLINE, end);
    if (newline < 0) break;
    end = newline + 1;
    lines++;
  }
  return { end, lines };
}
