import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { type ContentId, contentId } from "../file-state.ts";
import type { Database } from "./database.ts";

/** Below this, compression costs more time than it saves space. Half of a listing is hashes, which do not compress. */
const SMALL = { contents: 256, folders: 8192 };

function compress(bytes: Uint8Array): Uint8Array {
  const packed = zstdCompressSync(bytes, {
    pledgedSrcSize: bytes.length,
    // Node keeps each call's last chunk until a full collection, so a chunk is a small part of the whole.
    chunkSize: Math.max(4096, bytes.length >> 3),
    params: { [constants.ZSTD_c_compressionLevel]: 1 },
  });
  return packed.length < bytes.length ? packed : bytes;
}

interface Stored {
  size: number;
  data: Uint8Array;
}

function expand({ size, data }: Stored): Buffer {
  if (data.length >= size) return Buffer.from(data.buffer, data.byteOffset, data.length);
  const bytes = zstdDecompressSync(data, { chunkSize: size + 1 });
  release(data);
  return bytes;
}

/** SQLite and zstd each copy what they are given, so more than this is stored piece by piece. */
const PIECE = 1 << 20;

/** Bytes by hash. A row whose data is shorter than its size is compressed with zstd, or, if large, is in pieces. */
export class Blobs {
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

  /** The length of the bytes, without reading them. */
  size(id: ContentId): number | undefined {
    return this.#db.sql(`SELECT size FROM ${this.#table} WHERE id = ?`).get(id)?.size as number | undefined;
  }

  /** Undefined if the store lacks the bytes. Throws rather than return bytes that do not match their hash. */
  get(id: ContentId): Buffer | undefined {
    const row = this.#db.sql(`SELECT size, data FROM ${this.#table} WHERE id = ?`).get(id);
    if (!row) return undefined;
    const stored = row as unknown as Stored;
    try {
      const bytes = this.#isInPieces(stored.size) ? this.#join(id, stored.size) : expand(stored);
      if (contentId(bytes) === id) return bytes;
    } catch {
      // Bytes that do not decompress are damaged too.
    }
    throw new Error(`the store's copy of content ${id.slice(0, 8)} is damaged`);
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

  #isInPieces(size: number): boolean {
    return size > PIECE && this.#table === "contents";
  }

  #join(id: ContentId, size: number): Buffer {
    const bytes = Buffer.allocUnsafe(size);
    const piece = this.#db.sql("SELECT size, data FROM pieces WHERE id = ? AND start = ?");
    for (let start = 0; start < size; start += PIECE)
      expand(piece.get(id, start) as unknown as Stored).copy(bytes, start);
    return bytes;
  }

  put(bytes: Uint8Array): ContentId {
    const id = contentId(bytes);
    const insert = (data: Uint8Array | null) => this.#db.sql(this.#insert).run(id, bytes.length, data);
    if (bytes.length < SMALL[this.#table]) insert(bytes);
    else if (this.has(id)) return id;
    else if (!this.#isInPieces(bytes.length)) insert(compress(bytes));
    else {
      this.#db.transaction(() => {
        insert(null);
        for (let start = 0; start < bytes.length; start += PIECE) {
          const piece = bytes.subarray(start, start + PIECE);
          this.#db
            .sql("INSERT OR IGNORE INTO pieces VALUES (?, ?, ?, ?)")
            .run(id, start, piece.length, compress(piece));
        }
      });
    }
    return id;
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
