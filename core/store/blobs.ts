import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { type ByteSource, bytesOf, type ContentId, contentHash, contentId, LARGE_BYTES } from "../file-state.ts";
import type { Database } from "./database.ts";
import { type PieceList, PieceLists } from "./piece-lists.ts";
import { cutIntoPieces } from "./pieces.ts";

/** Below this, compression costs more time than it saves space. Half of a listing is hashes, which do not compress. */
const SMALL = { contents: 256, folders: 8192 };

/** Gives `use` the compressed bytes, or the bytes themselves if those are no longer. */
function withCompressed(bytes: Uint8Array, use: (data: Uint8Array) => void): void {
  // Node would keep its output until a full collection. All of it fits in one chunk, which can be freed at once.
  const chunkSize = bytes.length + (bytes.length >> 7) + 65_536;
  const packed = zstdCompressSync(bytes, {
    pledgedSrcSize: bytes.length,
    chunkSize,
    params: { [constants.ZSTD_c_compressionLevel]: 1 },
  });
  use(packed.length < bytes.length ? packed : bytes);
  if (packed.buffer.byteLength === chunkSize) release(new Uint8Array(packed.buffer));
}

interface Stored {
  size: number;
  data: Uint8Array;
}

const damaged = (id: ContentId) => new Error(`the store's copy of content ${id.slice(0, 8)} is damaged`);

export const missingContent = (id: ContentId) => new Error(`content ${id.slice(0, 8)} is missing from the store`);

function expand(id: ContentId, row: unknown): Buffer {
  try {
    const { size, data } = row as Stored;
    if (data.length >= size) return Buffer.from(data.buffer, data.byteOffset, data.length);
    const bytes = zstdDecompressSync(data, { chunkSize: size + 1 });
    release(data);
    return bytes;
  } catch {
    throw damaged(id);
  }
}

/** Bytes by hash, each in one row. A row whose data is shorter than its size is compressed with zstd. */
export class BlobTable {
  readonly #db: Database;
  readonly #table: keyof typeof SMALL;
  readonly #insert: string;

  constructor(db: Database, table: keyof typeof SMALL) {
    this.#db = db;
    this.#table = table;
    // An empty array may be bound as NULL.
    this.#insert = `INSERT OR IGNORE INTO ${table} (id, size, data) VALUES (?, ?, coalesce(?, x''))`;
  }

  has(id: ContentId): boolean {
    return this.#db.sql(`SELECT 1 FROM ${this.#table} WHERE id = ?`).get(id) !== undefined;
  }

  size(id: ContentId): number | undefined {
    return this.#db.sql(`SELECT size FROM ${this.#table} WHERE id = ?`).get(id)?.size as number | undefined;
  }

  /** The room that the row takes. */
  storedSize(id: ContentId): number | undefined {
    return this.#db.column<number>(`SELECT length(data) FROM ${this.#table} WHERE id = ?`, id)[0];
  }

  /** Undefined if the store lacks the bytes, or they are over `limit`. Throws if they do not match their hash. */
  get(id: ContentId, limit = Infinity): Buffer | undefined {
    const row = this.#db.sql(`SELECT size, data FROM ${this.#table} WHERE id = ? AND size <= ?`).get(id, limit);
    const bytes = row && expand(id, row);
    if (bytes && contentId(bytes) !== id) throw damaged(id);
    return bytes;
  }

  put(bytes: Uint8Array): ContentId {
    const id = contentId(bytes);
    const insert = (data: Uint8Array) => this.#db.sql(this.#insert).run(id, bytes.length, data);
    if (bytes.length < SMALL[this.#table]) insert(bytes);
    else if (!this.has(id)) withCompressed(bytes, insert);
    return id;
  }

  /** Rows are numbered upwards, so the difference between two of these is how many have been added. */
  get lastSerial(): number {
    return this.#db.column<number>(`SELECT coalesce(max(rowid), 0) FROM ${this.#table}`)[0] ?? 0;
  }

  /** The next few ids in their order. Start with "". */
  idsAfter(id: string): ContentId[] {
    return this.#db.column(`SELECT id FROM ${this.#table} WHERE id > ? ORDER BY id LIMIT 500`, id);
  }

  delete(id: ContentId): void {
    this.#db.sql(`DELETE FROM ${this.#table} WHERE id = ?`).run(id);
  }
}

/** A stretch of a content. Two pieces with the same `key` hold the same bytes. */
export interface Piece {
  key: string;
  start: number;
  size: number;
  /** The caller owns the bytes, and may `release` them. Throws if they are damaged. */
  read(): Buffer;
}

/**
 * The contents of files, by hash. A small one is a row. A large one is a list of pieces, each of which is a row that
 * any number of contents may share.
 */
export class Blobs {
  /** The small contents, and the pieces of the large ones. */
  readonly rows: BlobTable;
  readonly lists: PieceLists;
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
    this.rows = new BlobTable(db, "contents");
    this.lists = new PieceLists(db);
  }

  has(id: ContentId): boolean {
    return this.rows.has(id) || this.size(id) !== undefined;
  }

  /** The length of the bytes, without reading them. */
  size(id: ContentId): number | undefined {
    return this.rows.size(id) ?? this.lists.size(id);
  }

  /** All the bytes at once, or undefined if the store lacks them or they are over `limit`. Throws if they are damaged. */
  get(id: ContentId, limit = Infinity): Buffer | undefined {
    const small = this.rows.get(id, Math.min(limit, LARGE_BYTES));
    if (small) return small;
    const size = this.size(id);
    return size !== undefined && size <= limit ? bytesOf(this.open(id)) : undefined;
  }

  /** A content's pieces in their order, or undefined if the store lacks it. A small content is one piece. */
  pieces(id: ContentId): Piece[] | undefined {
    const size = this.rows.size(id);
    const listed = size === undefined || size > LARGE_BYTES ? this.lists.get(id) : undefined;
    if (!listed && size === undefined) return undefined;
    if (!listed && size !== undefined && size > LARGE_BYTES) return this.#piecesOfFormat1(id, size);
    let end = 0;
    return (listed ?? ([[id, size]] as PieceList)).map(([key, size]) => {
      const read = () => {
        const bytes = this.rows.get(key);
        if (!bytes) throw damaged(id);
        return bytes;
      };
      end += size;
      return { key, start: end - size, size, read };
    });
  }

  /** Format 1 cut at every megabyte and shared nothing. Its pieces have no hashes, so the first read checks them all. */
  #piecesOfFormat1(id: ContentId, size: number): Piece[] {
    const select = this.#db.sql("SELECT size, data FROM pieces WHERE id = ? AND start = ?");
    const starts = Array.from({ length: Math.ceil(size / LARGE_BYTES) }, (_, at) => at * LARGE_BYTES);
    let isSound: boolean | undefined;
    const check = () => {
      const hash = contentHash(size);
      for (const start of starts) {
        const bytes = expand(id, select.get(id, start));
        hash.update(bytes);
        release(bytes);
      }
      return hash.digest("hex") === id;
    };
    return starts.map((start) => {
      const read = () => {
        isSound ??= check();
        if (!isSound) throw damaged(id);
        return expand(id, select.get(id, start));
      };
      return { key: `${id}+${start}`, start, size: Math.min(LARGE_BYTES, size - start), read };
    });
  }

  /** A content that is read from the store as its bytes are asked for. Throws if the store lacks it. */
  open(id: ContentId): ByteSource {
    const pieces = this.pieces(id);
    if (!pieces) throw missingContent(id);
    return {
      length: pieces.reduce((sum, { size }) => sum + size, 0),
      copy(target, targetStart, from, to) {
        let copied = 0;
        for (const { start, size, read } of pieces) {
          if (start >= to || start + size <= from) continue;
          const bytes = read();
          copied += bytes.copy(target, targetStart + copied, Math.max(0, from - start), Math.min(size, to - start));
          release(bytes);
        }
        return copied;
      },
    };
  }

  /** Stores bytes and returns their id. A long transaction may pause here. */
  put(source: ByteSource): ContentId {
    if (source.length > LARGE_BYTES) return this.#db.longTransaction(() => this.#putLarge(source));
    this.#db.pauseIfDue();
    if (source instanceof Uint8Array) return this.rows.put(source);
    const bytes = bytesOf(source);
    const id = this.rows.put(bytes);
    release(bytes);
    return id;
  }

  /** The id and the pieces come from one reading, so they agree even if a file is being written meanwhile. */
  #putLarge(source: ByteSource): ContentId {
    const hash = contentHash(source.length);
    const buffer = Buffer.allocUnsafeSlow(2 * LARGE_BYTES);
    const list: PieceList = [];
    for (const piece of cutIntoPieces(source, buffer)) {
      this.#db.pauseIfDue();
      hash.update(piece);
      list.push([this.rows.put(piece), piece.length]);
    }
    release(buffer);
    // During a pause, another process's clean-up may have taken pieces that no list held yet.
    if (!list.every(([piece]) => this.rows.has(piece))) return this.#putLarge(source);
    const id = hash.digest("hex");
    if (this.lists.size(id) === undefined) this.lists.put(id, source.length, list);
    return id;
  }

  /** Copies a content from another store, a piece at a time. Returns whether this store now has it. */
  copyFrom(other: Blobs, id: ContentId): boolean {
    return this.has(id) || (other.has(id) && this.put(other.open(id)) === id);
  }

  /** Deletes all other contents in one transaction, which suits only a store that one process has to itself. */
  keepOnly(ids: Iterable<ContentId | undefined>): void {
    const kept = [...ids].filter((id) => id !== undefined);
    const withPieces = kept.flatMap((id) => [id, ...(this.pieces(id) ?? []).map(({ key }) => key)]);
    this.#db.transaction(() => {
      for (const table of ["contents", "large_contents"]) {
        this.#db
          .sql(`DELETE FROM ${table} WHERE id NOT IN (SELECT value FROM json_each(?))`)
          .run(JSON.stringify(withPieces));
      }
    });
  }

  /** The ids of the large contents, oldest first. */
  largeIds(): ContentId[] {
    const ofFormat1 = this.#db.column<ContentId>("SELECT id FROM contents WHERE size > ? ORDER BY rowid", LARGE_BYTES);
    return [
      ...ofFormat1,
      ...this.#db.column<ContentId>("SELECT id FROM large_contents WHERE pieces NOT NULL ORDER BY serial"),
    ];
  }

  /** Gives up a large content that history still refers to, and notes that this was meant. */
  drop(id: ContentId): void {
    this.lists.put(id, this.size(id) ?? 0, undefined);
    this.rows.delete(id);
  }
}

/**
 * Frees an array's memory now, unless it is small or shared with others. The collector may take seconds to, and each
 * shell that Pi starts takes longer the more memory its process has.
 */
export function release({ buffer, byteLength }: ArrayBufferView): void {
  const hasOwnMemory = byteLength > 4096 && buffer.byteLength <= byteLength + 1;
  if (hasOwnMemory) (buffer as ArrayBuffer).transfer(0);
}
