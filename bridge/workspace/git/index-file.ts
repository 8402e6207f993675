import type { Stats } from "node:fs";
import type { ContentId } from "../../core/file-state.ts";
import { decodeName, parentOf } from "../../core/paths.ts";

// The layout is that of gitformat-index(5), versions 2 to 4.
const HEADER = 12;
const FIELD = { ctime: 0, mtime: 8, mode: 24, size: 36, id: 40 };
const FLAG = { assumeUnchanged: 0x8000, extended: 0x4000, stage: 0x3000 };
const SHA1_BYTES = 20;

export function countEntries(header: Buffer): number {
  return header.length >= HEADER && header.toString("latin1", 0, 4) === "DIRC" ? header.readUInt32BE(8) : 0;
}

/** What git tracks. Entries are numbered in the file's order. */
export class GitIndex {
  /** Each folder that has a tracked file below it, with the entries directly in it. */
  readonly folders = new Map<string, Map<string, number>>();
  readonly #bytes: Buffer;
  readonly #offsets: Uint32Array;
  readonly #idBytes: number;
  readonly #written: number;

  /** Throws if the bytes are not an index. `written` is the file's mtime. */
  constructor(bytes: Buffer, written: number, idBytes = SHA1_BYTES) {
    this.#bytes = bytes;
    this.#written = written;
    this.#idBytes = idBytes;
    const count = countEntries(bytes);
    if (count > bytes.length) throw new Error("git's index is damaged");
    this.#offsets = new Uint32Array(count);
    if (count > 0) this.#parse(bytes.readUInt32BE(4) === 4);
  }

  #parse(sharesPrefixes: boolean): void {
    const bytes = this.#bytes;
    let [at, path, folder] = [HEADER, "", "/"];
    let names = new Map<string, number>();
    for (let entry = 0; entry < this.#offsets.length; entry++) {
      this.#offsets[entry] = at;
      let start = at + FIELD.id + this.#idBytes + (this.#flags(entry) & FLAG.extended ? 4 : 2);
      let kept = "";
      if (sharesPrefixes) {
        let dropped = -1;
        do dropped = (dropped + 1) * 128 + (bytes.readUInt8(start) & 0x7f);
        while (bytes.readUInt8(start++) & 0x80);
        kept = path.slice(0, path.length - dropped);
      }
      const end = bytes.indexOf(0, start);
      if (end < 0) throw new Error("git's index is cut short");
      path = kept + bytes.toString("latin1", start, end);
      at = sharesPrefixes ? end + 1 : at + ((end - at + 8) & ~7);
      const slash = path.lastIndexOf("/");
      if (Math.max(slash, 0) !== folder.length || !path.startsWith(folder)) {
        folder = path.slice(0, Math.max(slash, 0));
        names = this.#folder(folder.split("/").map(fromBytes).join("/"));
      }
      names.set(fromBytes(path.slice(slash + 1)), entry);
    }
  }

  #folder(path: string): Map<string, number> {
    let names = this.folders.get(path);
    if (!names) {
      names = new Map();
      this.folders.set(path, names);
      if (path !== "") this.#folder(parentOf(path));
    }
    return names;
  }

  get length(): number {
    return this.#offsets.length;
  }

  #number(entry: number, field: number): number {
    return this.#bytes.readUInt32BE((this.#offsets[entry] ?? 0) + field);
  }

  #flags(entry: number): number {
    return this.#bytes.readUInt16BE((this.#offsets[entry] ?? 0) + FIELD.id + this.#idBytes);
  }

  #time(entry: number, field: number): number {
    return this.#number(entry, field) * 1e3 + this.#number(entry, field + 4) / 1e6;
  }

  id(entry: number): ContentId {
    const start = (this.#offsets[entry] ?? 0) + FIELD.id;
    return this.#bytes.toString("hex", start, start + this.#idBytes);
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

const fromBytes = (latin1: string) => (/[\x80-\xff]/.test(latin1) ? decodeName(Buffer.from(latin1, "latin1")) : latin1);
