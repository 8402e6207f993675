import type { Change } from "../../../core/changes.ts";
import { type ContentId, contentOf } from "../../../core/file-state.ts";
import { startGit } from "../../../core/git/run.ts";
import { Queue } from "../../../core/scheduling.ts";
import { release } from "../../../core/store/blobs.ts";
import type { Store } from "../../../core/store/store.ts";
import { linksFolder } from "./object-links.ts";

/** A batch is small enough that a tool call never waits long behind one batch. */
const BATCH = 32;

/** Copies contents from git into the store once they are part of a change, so that history never depends on git. */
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
    for (const change of changes) {
      for (const side of sides) {
        const id = contentOf(change[side]);
        if (id) this.#store.want(id);
      }
    }
  }

  /** Copies all that is wanted. What git has lost stays missing; if git cannot run, the notes stay for next time. */
  copy(): Promise<void> {
    return this.#queue.run(async () => {
      const store = this.#store;
      for (;;) {
        const ids = store.wanted(BATCH);
        if (ids.length === 0) return;
        const blobs = await Array.fromAsync(this.#reader.read(ids)).catch(() => undefined);
        if (!blobs) return;
        store.db.transaction(() => {
          for (const [id, bytes] of blobs) {
            if (bytes) store.contents.put(bytes);
            store.stopWanting(id);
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

/** Starting a process stalls ours for milliseconds, so one serves a whole burst of work. */
const KEEP_MS = 60_000;

/** Reads the linked blobs through one `git cat-file --batch`. It serves one `read` at a time. */
class BlobReader {
  readonly #storeFolder: string;
  #git: { child: ReturnType<typeof startGit>; output: AsyncIterator<Buffer> } | undefined;
  #chunk: Buffer = Buffer.alloc(0);
  #used = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(storeFolder: string) {
    this.#storeFolder = storeFolder;
  }

  /** Yields each id with its bytes, or without if git lacks it. Throws if git cannot run. Read it to the end. */
  async *read(ids: ContentId[]): AsyncGenerator<[ContentId, Buffer | undefined]> {
    clearTimeout(this.#timer);
    let isComplete = false;
    try {
      this.#start().child.stdin.write(`${ids.join("\n")}\n`);
      for (const id of ids) {
        const size = Number((await this.#line()).split(" ")[2]);
        yield [id, Number.isNaN(size) ? undefined : (await this.#bytes(size + 1)).subarray(0, size)];
      }
      isComplete = true;
      this.#timer = setTimeout(() => this.close(), KEEP_MS);
    } finally {
      if (!isComplete) this.close();
    }
  }

  #start() {
    if (!this.#git) {
      const child = startGit(this.#storeFolder, ["--git-dir", linksFolder(this.#storeFolder), "cat-file", "--batch"]);
      child.on("error", () => child.stdout.destroy());
      this.#git = { child, output: child.stdout[Symbol.asyncIterator]() };
    }
    return this.#git;
  }

  async #line(): Promise<string> {
    for (let line = ""; ; ) {
      const unread = await this.#unread();
      const end = unread.indexOf("\n") + 1;
      line += unread.toString("latin1", 0, end || unread.length);
      this.#used += end || unread.length;
      if (end) return line;
    }
  }

  async #bytes(length: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(length);
    for (let have = 0; have < length; ) {
      const copied = (await this.#unread()).copy(bytes, have);
      this.#used += copied;
      have += copied;
    }
    return bytes;
  }

  /** The output that has not been used yet, which is at least one byte. */
  async #unread(): Promise<Buffer> {
    if (this.#used === this.#chunk.length) {
      const next = await this.#git?.output.next();
      if (!next || next.done) throw new Error("git could not read the files that it holds for the store");
      [this.#chunk, this.#used] = [next.value, 0];
    }
    return this.#chunk.subarray(this.#used);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#git?.child.stdin.end();
    this.#git?.child.stdout.destroy();
    this.#git = undefined;
    [this.#chunk, this.#used] = [Buffer.alloc(0), 0];
  }
}
