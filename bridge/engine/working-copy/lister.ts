import { join } from "node:path";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { Disk } from "../fs/disk.ts";
import type { Platform } from "../fs/platform.ts";
import { type Listing, readListing } from "./listing.ts";

/** What the second thread starts with. It is sent lists of folders, and answers each with its `Listed`. */
export interface ListerData {
  root: string;
  platform: Platform;
  mostNames: number;
  port: MessagePort;
}

export type Listed = [folder: string, listing: Listing | undefined];

/** Folders in one message, and how many may be unanswered: enough to outlast a pause of this thread. */
const BATCH = 32;
const MOST_LENT = 12 * BATCH;

/** Lists the folders that it is given, each once, in any order. */
export class Lister {
  readonly #disk: Disk;
  readonly #mostNames: number;
  readonly #waiting: string[] = [];
  readonly #linked = new Set<string>();
  #answers: Listed[] = [];
  #helper: { worker: Worker; port: MessagePort } | undefined;

  constructor(disk: Disk, mostNames: number) {
    this.#disk = disk;
    this.#mostNames = mostNames;
  }

  /** Starts a second thread to share the work. It is never waited for, so one that is slow or fails costs nothing. */
  startHelper(): void {
    const { port1: port, port2 } = new MessageChannel();
    const { root, platform } = this.#disk;
    const worker = new Worker(join(import.meta.dirname, "lister.cjs"), {
      workerData: { root, platform, mostNames: this.#mostNames, port: port2 } satisfies ListerData,
      transferList: [port2],
      resourceLimits: { maxYoungGenerationSizeMb: 3 },
    });
    worker.on("error", () => {}).unref();
    this.#helper = { worker, port };
  }

  add(folder: string): void {
    this.#waiting.push(folder);
  }

  /** Undefined once every folder has been listed. */
  next(): Listed | undefined {
    const port = this.#helper?.port;
    while (port && this.#linked.size < MOST_LENT && this.#waiting.length > BATCH) {
      const batch = this.#waiting.splice(-BATCH);
      for (const folder of batch) this.#linked.add(folder);
      port.postMessage(batch);
    }
    if (port && this.#answers.length === 0) this.#answers = receiveMessageOnPort(port)?.message ?? [];
    for (let answer = this.#answers.pop(); answer; answer = this.#answers.pop()) {
      if (this.#linked.delete(answer[0])) return answer;
    }
    const folder = this.#waiting.pop() ?? [...this.#linked].at(-1);
    if (folder === undefined) return undefined;
    this.#linked.delete(folder);
    return [folder, readListing(this.#disk, folder, this.#mostNames)];
  }

  close(): void {
    this.#helper?.port.close();
    void this.#helper?.worker.terminate();
    this.#helper = undefined;
  }
}
