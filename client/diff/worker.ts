// The entry point of the diff workers. They read and compare stored contents, which would block the extension host.
import { type MessagePort, parentPort } from "node:worker_threads";
import type { Change } from "../../core/changes.ts";
import { diffFile } from "../../core/diff/file-diff.ts";
import type { DiffExtent } from "../../core/diff/layout.ts";
import type { ContentId } from "../../core/file-state.ts";
import { compareItem, compareMoments, comparePrompts, compareToSnapshot } from "../../core/history/compare.ts";
import { Channel } from "../../core/rpc.ts";
import { describeFault, Store } from "../../core/store/store.ts";
import type { MarkedFile } from "../model/status.ts";
import { countChanges, findHunks, inspect, read } from "./contents.ts";
import { compareToDisk, stillAsBefore } from "./disk.ts";
import { findReverted } from "./reverted.ts";

/** Each job gets the store first. Its other arguments and its result are copied between the threads. */
const jobs = {
  read: (store: Store, content: ContentId): Uint8Array => read(store, content),
  inspect,
  countChanges,
  compareItem,
  compareMoments,
  comparePrompts,
  compareToSnapshot,
  compareToDisk,
  stillAsBefore: (_: Store, workspace: string, changes: readonly Change[]) => stillAsBefore(workspace, changes),
  findHunks,
  findReverted,
  diffFile: (store: Store, file: MarkedFile, extent: DiffExtent) => diffFile(store.contents, file, extent),
};

export type Jobs = typeof jobs;

/** The store is opened for each job, so that this thread never holds on to one that has been cleared. */
export function runJob(storeFolder: string, job: keyof Jobs, args: unknown[]): unknown {
  let store: Store | undefined;
  try {
    store = new Store(storeFolder, "read");
    return (jobs[job] as (store: Store, ...args: unknown[]) => unknown)(store, ...args);
  } catch (error) {
    throw new Error(describeFault(error, storeFolder));
  } finally {
    store?.close();
  }
}

new Channel(parentPort as MessagePort, () => ({ runJob }));
