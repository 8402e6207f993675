import { join } from "node:path";
import { Worker } from "node:worker_threads";

export type Answer = { id: number; result: unknown } | { id: number; fault: string };

/** A worker thread that runs one of our bundles, and answers questions in order. It starts with the first. */
export class Thread<Question> {
  readonly #bundle: string;
  readonly #waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  #worker: Worker | undefined;
  #lastId = 0;

  constructor(bundle: string) {
    this.#bundle = bundle;
  }

  /** Rejects with the cause as a clause. */
  ask<Result>(question: Question): Promise<Result> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      this.start().postMessage({ id, ...question });
      this.#waiting.set(id, { resolve, reject });
    });
  }

  dispose(): void {
    void this.#worker?.terminate();
  }

  /** Call it ahead of a question that is sure to come, so that the question does not wait for the thread. */
  start(): Worker {
    if (this.#worker) return this.#worker;
    const worker = new Worker(join(import.meta.dirname, this.#bundle));
    this.#worker = worker;
    let cause = new Error("the work was stopped");
    worker.on("message", (answer: Answer) => {
      const waiting = this.#waiting.get(answer.id);
      this.#waiting.delete(answer.id);
      if ("fault" in answer) waiting?.reject(new Error(answer.fault));
      else waiting?.resolve(answer.result as never);
    });
    worker.on("error", (error) => {
      cause = error;
    });
    worker.on("exit", () => {
      this.#worker = undefined;
      for (const { reject } of this.#waiting.values()) reject(cause);
      this.#waiting.clear();
    });
    return worker;
  }
}
