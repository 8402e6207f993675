import type { Stats } from "node:fs";
import type { ContentId } from "../../core/file-state.ts";
import { baseName, childPath, decodePath, parentOf } from "../../core/paths.ts";

// The layout is that of gitformat-index(5), versions 2 to 4.
const HEADER = 12;
const FIELD = { ctime: 0, mtime: 8, mode: 24, size: 36, id: 40 };
const FLAG = { assumeUnchanged: 0x8000, extended: 0x4000, stage: 0x3000 };
const SHA1_BYTES = 20;
const SLASH = 0x2f;
const HEX = Buffer.from("0123456789abcdef");

export function countEntries(header: Buffer): number {
  return header.length >= HEADER && header.toString("latin1", 0, 4) === "DIRC" ? header.readUInt32BE(8) : 0;
}

/** What git tracks. Entries are numbered in the file's order. It makes no object for an entry, as there can be very many. */
export class GitIndex {
  readonly length: number;
  /** Each folder that has a tracked file below it, with the entries directly in it. */
  readonly #folders = new Map<string, number[]>();
  readonly #bytes: Buffer;
  readonly #view: DataView;
  readonly #offsets: Uint32Array;
  /** The entries' base names, each ended by a NUL, and where each starts. */
  #names = Buffer.alloc(0);
  readonly #nameStarts: Uint32Array;
  readonly #idBytes: number;
  readonly #written: number;
  #lastLookup: { folder: string; names: Map<string, number> } | undefined;

  /** Throws if the bytes are not an index. `written` is the file's mtime. */
  constructor(bytes: Buffer, written: number, idBytes = SHA1_BYTES) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#written = written;
    this.#idBytes = idBytes;
    this.length = countEntries(bytes);
    if (this.length * FIELD.id > bytes.length) throw new Error("git's index is damaged");
    this.#offsets = new Uint32Array(this.length);
    this.#nameStarts = new Uint32Array(this.length + 1);
    if (this.length > 0) this.#parse(bytes.readUInt32BE(4) === 4);
  }

  #parse(sharesPrefixes: boolean): void {
    const bytes = this.#bytes;
    let names = Buffer.alloc(this.length * 16);
    const path = Buffer.alloc(1 << 16);
    let [at, length, lastBase, used] = [HEADER, 0, -1, 0];
    let siblings: number[] = [];
    for (let entry = 0; entry < this.length; entry++) {
      this.#offsets[entry] = at;
      let next = at + FIELD.id + this.#idBytes + (this.#flags(entry) & FLAG.extended ? 4 : 2);
      let dropped = sharesPrefixes ? -1 : length;
      if (sharesPrefixes) {
        do dropped = (dropped + 1) * 128 + (bytes.readUInt8(next) & 0x7f);
        while (bytes.readUInt8(next++) & 0x80);
      }
      let firstDifference = Number.MAX_SAFE_INTEGER;
      for (length -= dropped; bytes[next]; length++, next++) {
        if (path[length] === bytes[next]) continue;
        firstDifference = Math.min(firstDifference, length);
        path[length] = bytes[next] as number;
      }
      at = sharesPrefixes ? next + 1 : at + ((next - at + 8) & ~7);
      let base = length;
      while (base > 0 && path[base - 1] !== SLASH) base--;
      if (base !== lastBase || firstDifference < base) {
        siblings = this.#folder(decodePath(path.subarray(0, Math.max(base - 1, 0))));
      }
      lastBase = base;
      siblings.push(entry);
      if (used + length >= names.length) names = Buffer.concat([names], 2 * (used + length + 1));
      for (let from = base; from < length; from++) names[used++] = path[from] as number;
      names[used++] = 0;
      this.#nameStarts[entry + 1] = used;
    }
    this.#names = names;
  }

  #folder(path: string): number[] {
    let entries = this.#folders.get(path);
    if (!entries) {
      entries = [];
      this.#folders.set(path, entries);
      if (path !== "") this.#folder(parentOf(path));
    }
    return entries;
  }

  #name(entry: number): string {
    const [start, end] = [this.#nameStarts[entry] ?? 0, (this.#nameStarts[entry + 1] ?? 0) - 1];
    const name = this.#names.toString("utf8", start, end);
    return name.includes("\ufffd") ? decodePath(this.#names.subarray(start, end)) : name;
  }

  tracksBelow(folder: string): boolean {
    return this.#folders.has(folder);
  }

  /** The entries directly in a folder, by name. */
  entriesIn(folder: string): ReadonlyMap<string, number> {
    if (this.#lastLookup?.folder !== folder) {
      const names = new Map<string, number>();
      for (const entry of this.#folders.get(folder) ?? []) names.set(this.#name(entry), entry);
      this.#lastLookup = { folder, names };
    }
    return this.#lastLookup.names;
  }

  entryOf(path: string): number | undefined {
    return this.entriesIn(parentOf(path)).get(baseName(path));
  }

  /** The paths of the entries that pass a test. */
  pathsWhere(passes: (entry: number) => boolean): string[] {
    return [...this.#folders].flatMap(([folder, entries]) =>
      entries.filter(passes).map((entry) => childPath(folder, this.#name(entry))),
    );
  }

  #number(entry: number, field: number): number {
    return this.#view.getUint32((this.#offsets[entry] ?? 0) + field);
  }

  #flags(entry: number): number {
    return this.#view.getUint16((this.#offsets[entry] ?? 0) + FIELD.id + this.#idBytes);
  }

  #time(entry: number, field: number): number {
    return this.#number(entry, field) * 1e3 + this.#number(entry, field + 4) / 1e6;
  }

  id(entry: number): ContentId {
    const start = (this.#offsets[entry] ?? 0) + FIELD.id;
    return this.#bytes.toString("hex", start, start + this.#idBytes);
  }

  /** Every entry's id, one to a line. */
  idLines(): Buffer {
    const [bytes, idBytes] = [this.#bytes, this.#idBytes];
    const lines = Buffer.alloc(this.length * (2 * idBytes + 1), "\n");
    for (let entry = 0, to = 0; entry < this.length; entry++, to++) {
      const start = (this.#offsets[entry] ?? 0) + FIELD.id;
      for (let from = start; from < start + idBytes; from++) {
        lines[to++] = HEX[(bytes[from] as number) >> 4] as number;
        lines[to++] = HEX[(bytes[from] as number) & 15] as number;
      }
    }
    return lines;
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
