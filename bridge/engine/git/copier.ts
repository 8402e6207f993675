import type { Change } from "../../../core/changes.ts";
import { type ContentId, contentOf } from "../../../core/file-state.ts";
import { release } from "../../../core/memory.ts";
import { Queue } from "../../../core/scheduling.ts";
import type { Store } from "../../../core/store/store.ts";
import { BlobReader } from "./blob-reader.ts";

/** Small enough that a tool call never waits long behind one batch. */
const BATCH = 32;

/** Copies borrowed contents into the store once they are part of a change, so that history never depends on git. */
export class Copier {
  readonly #store: Store;
  readonly #reader: BlobReader;
  readonly #queue = new Queue();

  constructor(store: Store) {
    this.#store = store;
    this.#reader = new BlobReader(store.folder);
  }

  /** Notes which contents of these changes the store lacks. The note outlives a crash. */
  want(changes: readonly Change[], sides: readonly ("before" | "after")[] = ["before", "after"]): void {
    const note = this.#store.db.sql(
      "INSERT OR IGNORE INTO wanted SELECT :id WHERE NOT EXISTS (SELECT 1 FROM contents WHERE id = :id)",
    );
    for (const change of changes) {
      for (const side of sides) {
        const id = contentOf(change[side]);
        if (id) note.run({ id });
      }
    }
  }

  /** Copies all that is wanted. What git has lost stays missing; if git cannot run, the notes stay for next time. */
  copy(): Promise<void> {
    return this.#queue.run(async () => {
      const { db, contents } = this.#store;
      for (;;) {
        const ids = db.sql(`SELECT id FROM wanted LIMIT ${BATCH}`).all() as { id: ContentId }[];
        if (ids.length === 0) return;
        const blobs = await Array.fromAsync(this.#reader.read(ids.map((row) => row.id))).catch(() => undefined);
        if (!blobs) return;
        db.transaction(() => {
          for (const [id, bytes] of blobs) {
            if (bytes) contents.put(bytes);
            db.sql("DELETE FROM wanted WHERE id = ?").run(id);
          }
        });
        for (const [, bytes] of blobs) if (bytes) release(bytes);
      }
    });
  }

  close(): void {
    this.#reader.close();
  }
}
