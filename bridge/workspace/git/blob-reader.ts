import type { ContentId } from "../../core/file-state.ts";
import { borrowedFolder } from "./lending.ts";
import { startGit } from "./run.ts";

/** Starting a process stalls ours for milliseconds, so one serves a whole burst of work. */
const KEEP_MS = 60_000;

/** Reads borrowed blobs through one `git cat-file --batch`. One `read` at a time. */
export class BlobReader {
  readonly #storeFolder: string;
  #git: { child: ReturnType<typeof startGit>; output: AsyncIterator<Buffer> } | undefined;
  #unread: Buffer = Buffer.alloc(0);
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
        while (!this.#unread.includes(10)) await this.#fill(this.#unread.length + 1);
        const header = this.#take(this.#unread.indexOf(10) + 1).toString();
        const size = Number(header.split(" ")[2]);
        if (!Number.isNaN(size)) await this.#fill(size + 1);
        yield [id, Number.isNaN(size) ? undefined : this.#take(size + 1).subarray(0, size)];
      }
      isComplete = true;
      this.#timer = setTimeout(() => this.close(), KEEP_MS);
    } finally {
      if (!isComplete) this.close();
    }
  }

  #start() {
    if (!this.#git) {
      const child = startGit(this.#storeFolder, [
        "--git-dir",
        borrowedFolder(this.#storeFolder),
        "cat-file",
        "--batch",
      ]);
      child.on("error", () => child.stdout.destroy());
      this.#git = { child, output: child.stdout[Symbol.asyncIterator]() };
    }
    return this.#git;
  }

  async #fill(length: number): Promise<void> {
    const chunks = [this.#unread];
    for (let have = this.#unread.length; have < length; ) {
      const next = await this.#git?.output.next();
      if (!next || next.done) throw new Error("git could not read the files that it holds for the store");
      chunks.push(next.value);
      have += next.value.length;
    }
    if (chunks.length > 1) this.#unread = Buffer.concat(chunks);
  }

  #take(length: number): Buffer {
    const taken = this.#unread.subarray(0, length);
    this.#unread = this.#unread.subarray(length);
    return taken;
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#git?.child.stdin.end();
    this.#git?.child.stdout.destroy();
    this.#git = undefined;
    this.#unread = Buffer.alloc(0);
  }
}
