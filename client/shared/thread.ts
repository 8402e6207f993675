import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { Channel, type Remote } from "../../core/rpc.ts";

/** A worker thread that runs one of our bundles. It starts when it is first needed, and again if it has exited. */
export class Thread<Methods> {
  readonly #bundle: string;
  readonly #workerData: unknown;
  #running: { worker: Worker; channel: Channel<Methods> } | undefined;

  constructor(bundle: string, workerData?: unknown) {
    this.#bundle = bundle;
    this.#workerData = workerData;
  }

  /** Returns the thread's methods. Calling it ahead of time spares the first real call the wait for the thread. */
  start(): Remote<Methods> {
    if (!this.#running) {
      const worker = new Worker(join(import.meta.dirname, this.#bundle), { workerData: this.#workerData });
      const channel = new Channel<Methods>(worker, () => undefined);
      worker.on("error", (error) => channel.fail(error));
      worker.on("exit", () => {
        this.#running = undefined;
        channel.fail(new Error("the work was stopped"));
      });
      this.#running = { worker, channel };
    }
    return this.#running.channel.remote;
  }

  dispose(): void {
    void this.#running?.worker.terminate();
  }
}
