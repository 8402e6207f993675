import type { ContentId } from "../file-state.ts";
import type { Database } from "./database.ts";

export type PieceList = [id: ContentId, size: number][];

/** For each large content, the pieces that make it up. A content that the size limit took has a row with no list. */
export class PieceLists {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get(id: ContentId): PieceList | undefined {
    const text = this.#select<string>("pieces", id, "pieces NOT NULL");
    return text === undefined ? undefined : JSON.parse(text);
  }

  size(id: ContentId): number | undefined {
    return this.#select("size", id, "pieces NOT NULL");
  }

  wasDropped(id: ContentId): boolean {
    return this.#select("size", id, "pieces IS NULL") !== undefined;
  }

  #select<T>(column: "size" | "pieces", id: ContentId, condition: string): T | undefined {
    if (!this.#db.isCurrentFormat) return undefined;
    return this.#db.column<T>(`SELECT ${column} FROM large_contents WHERE id = ? AND ${condition}`, id)[0];
  }

  put(id: ContentId, size: number, pieces: PieceList | undefined): void {
    const replace = "INSERT OR REPLACE INTO large_contents (id, size, pieces) VALUES (?, ?, ?)";
    this.#db.sql(replace).run(id, size, pieces ? JSON.stringify(pieces) : null);
  }

  /** The next few rows in the order in which they were written, each with the ids of its pieces. */
  after(serial: number): { serial: number; id: ContentId; pieces: ContentId[] }[] {
    const select = "SELECT serial, id, pieces FROM large_contents WHERE serial > ? ORDER BY serial LIMIT 10";
    const rows = this.#db.sql(select).all(serial) as { serial: number; id: ContentId; pieces: string | null }[];
    return rows.map((row) => ({ ...row, pieces: (JSON.parse(row.pieces ?? "[]") as PieceList).map(([id]) => id) }));
  }

  /** The pieces stay until clean-up finds that no other list holds them. */
  delete(id: ContentId): void {
    this.#db.sql("DELETE FROM large_contents WHERE id = ?").run(id);
  }
}
