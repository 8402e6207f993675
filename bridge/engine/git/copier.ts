import { randomUUID } from "node:crypto";
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "../../../core/changes.ts";
import { type ByteSource, type ContentId, contentOf, LARGE_BYTES } from "../../../core/file-state.ts";
import { startGit } from "../../../core/git/run.ts";
import { openFileSource } from "../../../core/read-state.ts";
import { Queue } from "../../../core/scheduling.ts";
import { release } from "../../../core/store/blobs.ts";
import type { Store } from "../../../core/store/store.ts";
import { CrlfNotes, withCrlf } from "./crlf-files.ts";
import { linksFolder } from "./object-links.ts";

/** A batch is small enough that a tool call never waits long behind one batch. */
const BATCH = 32;

/** Copies contents from git into the store once they are part of a change, so that history never depends on git. */
export class Copier {
  readonly crlf: CrlfNotes;
  readonly #store: Store;
  readonly #reader: BlobReader;
  readonly #queue = new Queue();

  /** On Windows a pack that our git has open cannot be deleted, which would stop `git gc`, so there git is not kept. */
  constructor(store: Store, isWindows: boolean) {
    this.#store = store;
    this.crlf = new CrlfNotes(store.folder);
    this.#reader = new BlobReader(store.folder, isWindows ? 0 : KEEP_MS);
  }

  /** Notes which contents of these changes the store lacks. The note outlives a crash. */
  want(changes: readonly Change[], sides: readonly ("before" | "after")[] = ["before", "after"]): void {
    for (const change of changes) {
      this.#store.db.pauseIfDue();
      for (const side of sides) {
        const id = contentOf(change[side]);
        if (id) this.#store.want(id);
      }
    }
  }

  /** Copies all that is wanted. What git has lost stays missing; if git cannot run, the notes stay for next time. */
  copy(): Promise<void> {
    return this.#queue.run(async () => {
      try {
        for (let ids = this.#store.wanted(BATCH); ids.length > 0; ids = this.#store.wanted(BATCH))
          await this.#copyBatch(ids);
      } catch (error) {
        if (!(error instanceof GitFailure)) throw error;
      }
    });
  }

  /** Small contents are gathered for one transaction. A large one is stored as soon as it has been read. */
  async #copyBatch(ids: ContentId[]): Promise<void> {
    const store = this.#store;
    const gathered: ByteSource[] = [];
    for await (const source of this.#reader.read(ids)) {
      if (source.length > LARGE_BYTES) store.contents.put(source);
      else gathered.push(source);
    }
    const { blobs } = this.crlf;
    const converted = ids.flatMap((id) => blobs.get(id) ?? []);
    if (converted.length > 0) for await (const blob of this.#reader.read(converted)) gathered.push(withCrlf(blob));
    store.db.longTransaction(() => {
      for (const source of gathered) store.contents.put(source);
      for (const id of ids) store.stopWanting(id);
    });
    for (const source of gathered) if (source instanceof Uint8Array) release(source);
  }

  close(): void {
    this.#reader.close();
  }
}

/** The store reads without waiting, so git's output is first put in a file. That has no name, so a crash leaves nothing. */
export function openUnnamedFile(folder: string): number {
  const file = join(folder, randomUUID());
  const fd = openSync(file, "wx+", 0o600);
  unlinkSync(file);
  return fd;
}

class GitFailure extends Error {}

/** Starting a process stalls ours for milliseconds, so one serves a whole burst of work. */
const KEEP_MS = 60_000;

/** Reads the linked blobs through one `git cat-file --batch`. It serves one `read` at a time. */
class BlobReader {
  readonly #storeFolder: string;
  readonly #keepMs: number;
  #git: { child: ReturnType<typeof startGit>; output: AsyncIterator<Buffer> } | undefined;
  #chunk: Buffer = Buffer.alloc(0);
  #used = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(storeFolder: string, keepMs: number) {
    this.#storeFolder = storeFolder;
    this.#keepMs = keepMs;
  }

  /** Yields the blobs that git has. A large one is valid until the next is asked for. Throws if git cannot run. */
  async *read(ids: ContentId[]): AsyncGenerator<ByteSource> {
    clearTimeout(this.#timer);
    let isComplete = false;
    try {
      this.#start().child.stdin.write(`${ids.join("\n")}\n`);
      for (const _ of ids) {
        const size = Number((await this.#line()).split(" ")[2]);
        if (Number.isNaN(size)) continue;
        if (size > LARGE_BYTES) yield* this.#throughFile(size);
        else yield await this.#bytes(size);
        await this.#line();
      }
      isComplete = true;
      this.#timer = setTimeout(() => this.close(), this.#keepMs);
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
    await this.#take(length, (part, position) => part.copy(bytes, position));
    return bytes;
  }

  async *#throughFile(length: number): AsyncGenerator<ByteSource> {
    const fd = openUnnamedFile(this.#storeFolder);
    try {
      await this.#take(length, (part) => writeFileSync(fd, part));
      yield openFileSource(fd);
    } finally {
      closeSync(fd);
    }
  }

  async #take(length: number, use: (part: Buffer, position: number) => void): Promise<void> {
    for (let position = 0; position < length; ) {
      const part = (await this.#unread()).subarray(0, length - position);
      use(part, position);
      this.#used += part.length;
      position += part.length;
    }
  }

  /** The output that has not been used yet, which is at least one byte. */
  async #unread(): Promise<Buffer> {
    if (this.#used === this.#chunk.length) {
      const next = await this.#git?.output.next().catch(() => undefined);
      if (!next || next.done) throw new GitFailure("git could not read the files that it holds for the store");
      release(this.#chunk);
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
