import { closeSync, openSync, readSync } from "node:fs";
import type { SessionEntry, SessionHeader } from "@earendil-works/pi-coding-agent";
import { pace } from "../pacing.ts";
import { clip } from "../words.ts";

const SLICE = 64 * 1024;
const TAIL = 64;
const NEWLINE = 0x0a;

const decoder = new TextDecoder();

export const isEntry = (value: unknown): value is SessionEntry =>
  typeof (value as SessionEntry | null)?.id === "string" && typeof (value as SessionEntry).type === "string";

interface EntryReader {
  /** Called when the file was rewritten, so that what was read before no longer holds. */
  restart?(): void;
  /** Called with each entry and the length of its line. Returning true stops the reading for good. */
  entry(entry: SessionEntry, length: number): boolean | undefined;
  /** Lines that fail this test are skipped without being parsed, except for the header. */
  wants?(line: string): boolean;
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
  async read(reader: EntryReader): Promise<void> {
    const file = openSync(this.path, "r");
    try {
      if (!this.#tail.equals(readAt(file, this.#offset - this.#tail.length, this.#tail.length))) {
        this.#offset = this.#lines = 0;
        this.#tail = Buffer.alloc(0);
        this.header = this.damagedLine = undefined;
        this.#lastId = null;
        reader.restart?.();
      }
      await this.#readLines(file, reader);
    } finally {
      closeSync(file);
    }
  }

  async #readLines(file: number, reader: EntryReader): Promise<void> {
    let pieces: Buffer[] = [];
    for (let position = this.#offset; ; ) {
      await pace();
      const slice = readAt(file, position, SLICE);
      if (slice.length === 0) break;
      position += slice.length;
      const end = slice.lastIndexOf(NEWLINE) + 1;
      if (end > 0) {
        if (this.#takeLines(Buffer.concat([...pieces, slice.subarray(0, end)]), reader)) return;
        pieces = [];
      }
      pieces.push(slice.subarray(end));
    }
    // A last line that is not whole is left for the next read.
    const rest = Buffer.concat(pieces);
    const line = decoder.decode(rest);
    const value = parse(line);
    if (value === undefined) return;
    this.#take(value, line, reader);
    this.#passOver(rest);
  }

  /** Takes bytes that end in a newline. Returns true to stop. */
  #takeLines(bytes: Buffer, reader: EntryReader): boolean {
    for (const line of decoder.decode(bytes).split("\n").slice(0, -1)) {
      if (line.trim() && (!this.header || (reader.wants?.(line) ?? true))) {
        const value = parse(line);
        if (value === undefined) this.damagedLine ??= this.#lines + 1;
        else if (this.#take(value, line, reader)) return true;
      }
      this.#lines++;
    }
    this.#passOver(bytes);
    return false;
  }

  #take(value: unknown, line: string, reader: EntryReader): boolean | undefined {
    const entry = this.#entryOf(value);
    return entry && reader.entry(entry, line.length);
  }

  #passOver(bytes: Buffer): void {
    this.#offset += bytes.length;
    this.#tail = Buffer.concat([this.#tail, bytes.subarray(-TAIL)]).subarray(-TAIL);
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

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Reads synchronously. A slice takes microseconds, but an answer from the thread pool would wait for a turn. */
function readAt(file: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(file, buffer, 0, length, position));
}

const OUTPUT_LIMIT = 2000;

/** Files Touched does not need the long arguments of these tools. It may need those of any other tool. */
const FILE_TOOLS = new Set(["read", "write", "edit"]);
const OUTPUT_TOOLS = new Set([...FILE_TOOLS, "bash", "powershell", "grep", "find", "ls"]);

type ContentPart = { type?: string; name?: string; mimeType?: string; arguments?: unknown } | null;

/**
 * Drops an entry's images and clips its long output, so that a large session takes little memory. `length` is the
 * length of the entry's JSON, if that is known.
 */
export function withoutBulk(entry: SessionEntry, length = Infinity): SessionEntry {
  if (length <= OUTPUT_LIMIT || entry.type !== "message" || !entry.message) return entry;
  const message: { role: string; toolName?: string; content?: unknown; details?: unknown } = { ...entry.message };
  if (Array.isArray(message.content)) message.content = message.content.map(partWithoutBulk);
  const isOutput = message.role === "toolResult" && !message.toolName?.startsWith?.("rp");
  if (isOutput) message.content = clipStrings(message.content);
  if (isOutput && OUTPUT_TOOLS.has(message.toolName ?? "")) message.details = clipStrings(message.details);
  const isBulk = message.role === "system" || message.role === "bashExecution";
  return { ...entry, message: isBulk ? clipStrings(message) : message } as SessionEntry;
}

function partWithoutBulk(part: ContentPart): unknown {
  if (part?.type === "image") return { type: "image", mimeType: part.mimeType, data: "" };
  const isBulk = part?.type === "thinking" || (part?.type === "toolCall" && FILE_TOOLS.has(part.name ?? ""));
  return isBulk ? clipStrings(part) : part;
}

const isShort = (value: unknown) =>
  typeof value === "string" ? value.length <= OUTPUT_LIMIT : typeof value !== "object";

function clipStrings(value: unknown, depth = 0): unknown {
  // A slice would keep the whole string alive; a copy does not.
  if (typeof value === "string")
    return value.length > OUTPUT_LIMIT ? Buffer.from(clip(value, OUTPUT_LIMIT)).toString() : value;
  if (typeof value !== "object" || value === null || depth > 8) return value;
  // Most values have nothing to clip, and are not copied.
  if (Object.values(value).every(isShort)) return value;
  if (Array.isArray(value)) return value.map((item) => clipStrings(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, clipStrings(item, depth + 1)]));
}
