import { type FileHandle, open } from "node:fs/promises";
import type { SessionEntry, SessionHeader } from "@earendil-works/pi-coding-agent";

/** The thread is free between two slices. */
const SLICE = 512 * 1024;
const TAIL = 64;
const NEWLINE = 0x0a;

const decoder = new TextDecoder();

export const isEntry = (value: unknown): value is SessionEntry =>
  typeof (value as SessionEntry | null)?.id === "string" && typeof (value as SessionEntry).type === "string";

export interface Reading {
  /** The file was rewritten, so what was read before no longer holds. */
  restart?(): void;
  /** Return true to stop reading. */
  entry(entry: SessionEntry): boolean | undefined;
  /** Lines that fail this test are passed over unparsed. The header never is. */
  wants?(line: Buffer): boolean;
}

/** Follows one of Pi's session files: each `read` costs only what was appended since the last. */
export class SessionFile {
  readonly path: string;
  header: SessionHeader | undefined;
  /** The first line, from 1, that is not JSON. Pi passes over such lines, and so do we. */
  damagedLine: number | undefined;
  #offset = 0;
  #lines = 0;
  /** The bytes just before the offset, by which a rewritten file is told from one that grew. */
  #tail: Buffer = Buffer.alloc(0);
  #lastId: string | null = null;

  constructor(path: string) {
    this.path = path;
  }

  /** Throws if the file cannot be read or is not a session. Calls must not overlap. */
  async read(reading: Reading): Promise<void> {
    const file = await open(this.path);
    try {
      if (!this.#tail.equals(await readAt(file, this.#offset - this.#tail.length, this.#tail.length))) {
        this.#offset = this.#lines = 0;
        this.#tail = Buffer.alloc(0);
        this.header = this.damagedLine = undefined;
        this.#lastId = null;
        reading.restart?.();
      }
      await this.#readLines(file, reading);
    } finally {
      // A copy, so that the slice that it came from can go.
      this.#tail = Buffer.from(this.#tail.subarray(-TAIL));
      await file.close();
    }
  }

  async #readLines(file: FileHandle, reading: Reading): Promise<void> {
    const { size } = await file.stat();
    let pieces: Buffer[] = [];
    for (let position = this.#offset; position < size; ) {
      let slice = await readAt(file, position, Math.min(SLICE, size - position));
      if (slice.length === 0) break;
      position += slice.length;
      for (let end = slice.indexOf(NEWLINE); end >= 0; end = slice.indexOf(NEWLINE)) {
        const rest = slice.subarray(0, end + 1);
        const line = pieces.length > 0 ? Buffer.concat([...pieces, rest]) : rest;
        pieces = [];
        slice = slice.subarray(end + 1);
        if (this.#take(line, reading)) return;
      }
      pieces.push(slice);
    }
    this.#take(Buffer.concat(pieces), reading);
  }

  /** Returns true to stop. A last line that is not whole is left for the next read. */
  #take(line: Buffer, reading: Reading): boolean | undefined {
    const isEnded = line.at(-1) === NEWLINE;
    let value: unknown;
    if (!this.header || (reading.wants?.(line) ?? true)) {
      const text = decoder.decode(line);
      try {
        if (text.trim()) value = JSON.parse(text);
      } catch {
        if (isEnded) this.damagedLine ??= this.#lines + 1;
      }
    }
    if (value === undefined && !isEnded) return;
    const entry = this.#entryOf(value);
    this.#offset += line.length;
    this.#tail = line;
    if (isEnded) this.#lines++;
    return entry && reading.entry(entry);
  }

  #entryOf(value: unknown): SessionEntry | undefined {
    if (typeof value !== "object" || value === null) return undefined;
    if (!this.header) {
      const header = value as SessionHeader;
      if (header.type !== "session" || typeof header.id !== "string" || typeof header.cwd !== "string") {
        throw new Error("it does not begin with a session header");
      }
      this.header = header;
      return undefined;
    }
    // In Pi's first format the entries form a list and have no ids.
    const entry = (this.header.version ?? 1) < 2 ? { id: `${this.#lines}`, parentId: this.#lastId, ...value } : value;
    if (!isEntry(entry)) return undefined;
    this.#lastId = entry.id;
    return entry;
  }
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}
