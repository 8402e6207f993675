// The extension host's side of the diff workers. worker.ts lists the jobs that they can run.
import type { Store } from "../../core/store/store.ts";
import type { Session } from "../model/session.ts";
import { Thread } from "../shared/thread.ts";
import type { Jobs, runJob } from "./worker.ts";

type Arguments<K extends keyof Jobs> = Parameters<Jobs[K]> extends [unknown, ...infer Rest] ? Rest : never;

/** Runs jobs on a store one after another, off the extension host's thread. */
export class DiffWorker extends Thread<{ runJob: typeof runJob }> {
  constructor() {
    super("diff-worker.cjs");
  }

  /** If the job fails, the message of the error is a clause that can be shown to the user. */
  run<K extends keyof Jobs>(store: Store, job: K, ...args: Arguments<K>): Promise<ReturnType<Jobs[K]>> {
    return this.start().runJob(store.folder, job, args) as Promise<ReturnType<Jobs[K]>>;
  }
}

/** Runs the quick jobs that a click or a redraw waits for, such as comparing snapshots or reading a content. */
export const quickWorker = new DiffWorker();

/** Runs line diffs, which can each take seconds and so must not delay the quick jobs. */
export const linesWorker = new DiffWorker();

/** Returns the store to run a job on, or throws the reason why the session has none. */
export function storeOf(session: Session): Store {
  if (!session.store) throw new Error(session.fault ?? "this folder has no snapshots");
  return session.store;
}
