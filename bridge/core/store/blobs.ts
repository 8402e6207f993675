import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { type ContentId, contentId } from "../file-state.ts";
import type { Database } from "./database.ts";

/** Below this, compression costs more time than it saves space. Half of a listing is hashes, which do not compress. */
const SMALL = { contents: 256, folders: 2048 };

/** Node keeps each call's last chunk until a full collection, so a chunk is a small part of the whole. */
const chunkFor = (size: number) => Math.max(4096, size >> 4);

function compress(bytes: Uint8Array): Uint8Array {
  const packed = zstdCompressSync(bytes, {
    pledgedSrcSize: bytes.length,
    chunkSize: chunkFor(bytes.length),
    params: { [constants.ZSTD_c_compressionLevel]: 1 },
  });
  return packed.length < bytes.length ? packed : bytes;
}

/** Bytes by hash. A row whose data is shorter than its size is compressed with zstd. */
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
    const { size, data } = row as { size: number; data: Uint8Array };
    try {
      const bytes =
        data.length < size
          ? zstdDecompressSync(data, { chunkSize: chunkFor(size) })
          : Buffer.from(data.buffer, data.byteOffset, data.length);
      if (contentId(bytes) === id) return bytes;
    } catch {
      // Bytes that do not decompress are damaged too.
    }
    throw new Error(`the store's copy of content ${id.slice(0, 8)} is damaged`);
  }

  put(bytes: Uint8Array): ContentId {
    const id = contentId(bytes);
    const isSmall = bytes.length < SMALL[this.#table];
    if (isSmall || !this.has(id)) this.#db.sql(this.#insert).run(id, bytes.length, isSmall ? bytes : compress(bytes));
    return id;
  }
}
