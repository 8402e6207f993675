import { parentPort } from "node:worker_threads";
import { describeFault, Store } from "../../core/store/store.ts";
import type { Answer } from "../threads/thread.ts";
import { jobs } from "./jobs.ts";
import type { Question } from "./worker-client.ts";

// The store is opened for each job, so this thread never holds on to one that has been cleared.
function answer({ id, folder, job, args }: Question & { id: number }): Answer {
  let store: Store | undefined;
  try {
    store = new Store(folder, "read");
    return { id, result: (jobs[job] as (store: Store, ...args: unknown[]) => unknown)(store, ...args) };
  } catch (error) {
    return { id, fault: describeFault(error, folder) };
  } finally {
    store?.close();
  }
}

parentPort?.on("message", (question) => parentPort?.postMessage(answer(question)));
