import type { Stats } from "node:fs";
import type { ContentId } from "../../../core/file-state.ts";
import { asBytes, decodePath } from "../../../core/paths.ts";
import { release } from "../../../core/store/blobs.ts";

// The layout is that of gitformat-index(5), versions 2 to 4.
const HEADER = 12;
const FIELD = { ctime: 0, mtime: 8, mode: 24, size: 36, id: 40 };
const FLAG = { assumeUnchanged: 0x8000, extended: 0x4000, stage: 0x3000, pathLength: 0x0fff };
const INTENT_TO_ADD = 0x2000;
const SHA1_BYTES = 20;
const NEWLINE = 0x0a;
/** Each byte's two hex digits. A call to `toString` for each id takes three times as long. */
const HEX_PAIRS = Uint16Array.from({ length: 256 }, (_, byte) =>
  Buffer.from(byte.toString(16).padStart(2, "0")).readUInt16BE(),
);

export function countEntries(header: Buffer): number {
  return header.length >= HEADER && header.toString("latin1", 0, 4) === "DIRC" ? header.readUInt32BE(8) : 0;
}

/** What git tracks. Entries are numbered in the file's order. It makes no object for an entry, as there can be very many. */
export class GitIndex {
  readonly length: number;
  readonly #bytes: Buffer;
  readonly #view: DataView;
  readonly #offsets: Uint32Array;
  /** Holds each entry's path, and where each starts and ends in it. */
  readonly #paths: Buffer;
  readonly #starts: Uint32Array;
  readonly #ends: Uint32Array;
  readonly #idBytes: number;
  readonly #written: number;
  #lastFound = -1;

  /** Makes an index from the output of `git ls-files --stage -z`. It has no times, so it calls no file clean. */
  static fromListing(listing: Buffer, idBytes: number): GitIndex {
    const lines = listing.toString("latin1").split("\0").slice(0, -1);
    const header = Buffer.from("DIRC\0\0\0\x02\0\0\0\0");
    header.writeUInt32BE(lines.length, 8);
    const entries = lines.map((line) => {
      const [mode = "", id = "", stage] = line.split(/[ \t]/, 3);
      const [path, flags] = [line.slice(line.indexOf("\t") + 1), FIELD.id + idBytes];
      const entry = Buffer.alloc((flags + 2 + path.length + 8) & ~7);
      entry.writeUInt32BE(Number.parseInt(mode, 8), FIELD.mode);
      entry.write(id, FIELD.id, "hex");
      entry.writeUInt16BE((Number(stage) << 12) | Math.min(path.length, FLAG.pathLength), flags);
      entry.write(path, flags + 2, "latin1");
      return entry;
    });
    return new GitIndex(Buffer.concat([header, ...entries]), 0, idBytes);
  }

  /** Throws if the bytes are not an index that lists every path itself. `written` is the file's mtime. */
  constructor(bytes: Buffer, written: number, idBytes = SHA1_BYTES) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#written = written;
    this.#idBytes = idBytes;
    this.length = countEntries(bytes);
    if (this.length * FIELD.id > bytes.length) throw new Error("git's index is damaged");
    this.#offsets = new Uint32Array(this.length);
    this.#starts = new Uint32Array(this.length);
    this.#ends = new Uint32Array(this.length);
    const version = bytes.length > 0 ? bytes.readUInt32BE(4) : 2;
    if (version > 4) throw new Error("git's index is of a newer version");
    this.#paths = version === 4 ? this.#expandPaths() : this.#findPaths();
  }

  /** An extension whose name starts with a small letter changes what the entries mean. */
  #checkExtensions(start: number): void {
    const bytes = this.#bytes;
    for (let at = start; at + 8 + this.#idBytes <= bytes.length; at += 8 + bytes.readUInt32BE(at + 4)) {
      if (!/[A-Z]/.test(bytes.toString("latin1", at, at + 1))) throw new Error("git's index is split or sparse");
    }
  }

  /** Notes where an entry is, and returns where its fixed fields end. */
  #place(entry: number, offset: number): number {
    this.#offsets[entry] = offset;
    return offset + FIELD.id + this.#idBytes + (this.#flags(entry) & FLAG.extended ? 4 : 2);
  }

  #findPaths(): Buffer {
    let at = HEADER;
    for (let entry = 0; entry < this.length; entry++) {
      const start = this.#place(entry, at);
      const length = this.#flags(entry) & FLAG.pathLength;
      const end = length < FLAG.pathLength ? start + length : this.#bytes.indexOf(0, start);
      this.#starts[entry] = start;
      this.#ends[entry] = end;
      at += (end - at + 8) & ~7;
    }
    this.#checkExtensions(at);
    return this.#bytes;
  }

  /** Version 4 gives how much to drop from the last path, and what to add. */
  #expandPaths(): Buffer {
    const bytes = this.#bytes;
    let paths = Buffer.alloc(bytes.length);
    let at = HEADER;
    for (let entry = 0, start = 0, end = 0; entry < this.length; entry++) {
      at = this.#place(entry, at);
      let dropped = -1;
      do dropped = (dropped + 1) * 128 + (bytes.readUInt8(at) & 0x7f);
      while (bytes.readUInt8(at++) & 0x80);
      const kept = Math.max(0, end - start - dropped);
      const longest = end + kept + bytes.indexOf(0, at) - at;
      if (longest > paths.length) paths = Buffer.concat([paths], 2 * longest);
      paths.copyWithin(end, start, start + kept);
      start = end;
      for (end += kept; bytes[at]; ) paths[end++] = bytes[at++] as number;
      at++;
      this.#starts[entry] = start;
      this.#ends[entry] = end;
    }
    this.#checkExtensions(at);
    return paths;
  }

  /** Zero if the entry's path starts with `prefix`, and else on which side of it the path sorts. */
  #compare(entry: number, prefix: string): number {
    const start = this.#starts[entry] as number;
    const length = this.#pathLength(entry);
    for (let at = 0; at < prefix.length; at++) {
      const difference = at < length ? (this.#paths[start + at] as number) - prefix.charCodeAt(at) : -1;
      if (difference !== 0) return difference;
    }
    return 0;
  }

  /** The first entry whose path starts with `prefix`. */
  #seek(prefix: string): number | undefined {
    let low = 0;
    for (let high = this.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.#compare(middle, prefix) < 0) low = middle + 1;
      else high = middle;
    }
    return low < this.length && this.#compare(low, prefix) === 0 ? low : undefined;
  }

  #pathLength(entry: number): number {
    return (this.#ends[entry] as number) - (this.#starts[entry] as number);
  }

  pathOf(entry: number): string {
    return decodePath(this.#paths.subarray(this.#starts[entry], this.#ends[entry]));
  }

  /** Quickest for paths that are asked in order, as those of a folder's listing are. */
  entryOf(path: string): number | undefined {
    const sought = asBytes(path);
    const next = this.#lastFound + 1;
    const isNext = next < this.length && this.#pathLength(next) === sought.length && this.#compare(next, sought) === 0;
    const entry = isNext ? next : this.#seek(sought);
    if (entry === undefined || this.#pathLength(entry) !== sought.length) return undefined;
    this.#lastFound = entry;
    return entry;
  }

  tracksBelow(folder: string): boolean {
    return this.#seek(`${asBytes(folder)}/`) !== undefined;
  }

  #number(entry: number, field: number): number {
    return this.#view.getUint32((this.#offsets[entry] as number) + field);
  }

  #flags(entry: number): number {
    return this.#view.getUint16((this.#offsets[entry] as number) + FIELD.id + this.#idBytes);
  }

  /** Whether the entry was made by `git add -N`, which only the extended flags show. */
  isIntentToAdd(entry: number): boolean {
    const extended = (this.#offsets[entry] as number) + FIELD.id + this.#idBytes + 2;
    return (this.#flags(entry) & FLAG.extended) !== 0 && (this.#view.getUint16(extended) & INTENT_TO_ADD) !== 0;
  }

  #time(entry: number, field: number): number {
    return this.#number(entry, field) * 1e3 + this.#number(entry, field + 4) / 1e6;
  }

  id(entry: number): ContentId {
    const start = (this.#offsets[entry] as number) + FIELD.id;
    return this.#bytes.toString("hex", start, start + this.#idBytes);
  }

  /** Every entry's id, one to a line. */
  idLines(): Buffer {
    const lines = new DataView(new ArrayBuffer(this.length * (2 * this.#idBytes + 1)));
    for (let entry = 0, to = 0; entry < this.length; entry++) {
      const start = (this.#offsets[entry] as number) + FIELD.id;
      for (let from = start; from < start + this.#idBytes; from++, to += 2) {
        lines.setUint16(to, HEX_PAIRS[this.#bytes[from] as number] as number);
      }
      lines.setUint8(to++, NEWLINE);
    }
    return Buffer.from(lines.buffer);
  }

  /** Frees its memory at once. It cannot be used after that. */
  release(): void {
    for (const bytes of [this.#bytes, this.#paths, this.#offsets, this.#starts, this.#ends]) release(bytes);
  }

  /** The size that the file had on disk, which a filter or a line-end conversion makes differ from the blob's. */
  size(entry: number): number {
    return this.#number(entry, FIELD.size);
  }

  /** Whether the file is surely untouched since git last hashed it. Extended flags are skip-worktree and intent-to-add. */
  isClean(entry: number, stat: Stats, hasChangeTime: boolean): boolean {
    return (
      (this.#flags(entry) & (FLAG.assumeUnchanged | FLAG.extended | FLAG.stage)) === 0 &&
      this.#number(entry, FIELD.mode) >>> 12 === stat.mode >>> 12 &&
      this.size(entry) === stat.size &&
      this.#time(entry, FIELD.mtime) === stat.mtimeMs &&
      (!hasChangeTime || this.#time(entry, FIELD.ctime) === stat.ctimeMs) &&
      stat.ctimeMs < this.#written
    );
  }
}
