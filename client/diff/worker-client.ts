import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Store } from "../../bridge/core/store/store.ts";
import type { jobs } from "./jobs.ts";

type Jobs = typeof jobs;
type Arguments<K extends keyof Jobs> = Parameters<Jobs[K]> extends [unknown, ...infer Rest] ? Rest : never;

export interface Question {
  id: number;
  folder: string;
  job: keyof Jobs;
  args: unknown[];
}

export type Answer = { id: number; result: unknown } | { id: number; fault: string };

/** Runs jobs on a store one after another, off the extension host's thread. The thread starts with the first job. */
export class DiffWorker {
  readonly #waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  #thread: Worker | undefined;
  #lastId = 0;

  /** Rejects with the cause as a clause. */
  run<K extends keyof Jobs>(store: Store, job: K, ...args: Arguments<K>): Promise<ReturnType<Jobs[K]>> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      this.start().postMessage({ id, folder: store.folder, job, args } satisfies Question);
      this.#waiting.set(id, { resolve, reject });
    });
  }

  dispose(): void {
    void this.#thread?.terminate();
  }

  /** Call it ahead of a job that is sure to come, so that the job does not wait for the thread. */
  start(): Worker {
    if (this.#thread) return this.#thread;
    const thread = new Worker(join(import.meta.dirname, "diff-worker.cjs"));
    this.#thread = thread;
    let cause = new Error("the comparison was stopped");
    thread.on("message", (answer: Answer) => {
      const waiting = this.#waiting.get(answer.id);
      this.#waiting.delete(answer.id);
      if ("fault" in answer) waiting?.reject(new Error(answer.fault));
      else waiting?.resolve(answer.result as never);
    });
    thread.on("error", (error) => {
      cause = error;
    });
    thread.on("exit", () => {
      this.#thread = undefined;
      for (const { reject } of this.#waiting.values()) reject(cause);
      this.#waiting.clear();
    });
    return thread;
  }
}

/** For quick jobs that a click or a redraw waits on: comparing snapshots, reading a content. */
export const quickWorker = new DiffWorker();

/** For line diffs, any one of which can use up its whole time bound. */
export const linesWorker = new DiffWorker();
