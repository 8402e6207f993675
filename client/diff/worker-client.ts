import type { Store } from "../../core/store/store.ts";
import { Thread } from "../threads/thread.ts";
import type { jobs } from "./jobs.ts";

type Jobs = typeof jobs;
type Arguments<K extends keyof Jobs> = Parameters<Jobs[K]> extends [unknown, ...infer Rest] ? Rest : never;

export interface Question {
  folder: string;
  job: keyof Jobs;
  args: unknown[];
}

/** Runs jobs on a store one after another, off the extension host's thread. */
export class DiffWorker extends Thread<Question> {
  constructor() {
    super("diff-worker.cjs");
  }

  /** Rejects with the cause as a clause. */
  run<K extends keyof Jobs>(store: Store, job: K, ...args: Arguments<K>): Promise<ReturnType<Jobs[K]>> {
    return this.ask({ folder: store.folder, job, args });
  }
}

/** For quick jobs that a click or a redraw waits on: comparing snapshots, reading a content. */
export const quickWorker = new DiffWorker();

/** For line diffs, any one of which can use up its whole time bound. */
export const linesWorker = new DiffWorker();
