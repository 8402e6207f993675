// The worker thread that holds the files-touched collector of one branch. A single call that touches thousands of
// files would otherwise block the extension host.

import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { Channel } from "../../core/rpc.ts";
import { Store } from "../../core/store/store.ts";
import { createBranchCollector } from "../../core/touched/collector.ts";
import { type RecordedTurn, reportOf, type TouchedFile, toTouchedFile } from "../../core/touched/recorded.ts";
import type { TouchedRow } from "../../core/touched/types.ts";

/** Describes a list by its new files and by ranges of the previous list, so that its size follows what changed. */
export type ListUpdate = (TouchedFile | [start: number, end: number])[];

function updateBetween(before: readonly TouchedRow[], now: readonly TouchedRow[]): ListUpdate {
  const indexes = new Map(before.map((row, at) => [row, at]));
  const update: ListUpdate = [];
  for (const row of now) {
    const [at, last] = [indexes.get(row), update.at(-1)];
    if (at === undefined) update.push(toTouchedFile(row));
    else if (Array.isArray(last) && last[1] === at) last[1]++;
    else update.push([at, at + 1]);
  }
  return update;
}

export interface TouchedList {
  update: ListUpdate;
  gaps: string[];
}

const { cwd, workspace } = workerData as { cwd: string; workspace: string };
const collector = createBranchCollector(cwd);
let rows: TouchedRow[] = [];

const methods = {
  addTurns(turns: RecordedTurn[], storeFolder: string | undefined): void {
    const store = storeFolder === undefined ? undefined : Store.read(storeFolder);
    try {
      for (const one of turns) collector.setReport(one.turn, reportOf(workspace, one, store?.contents));
    } finally {
      store?.close();
    }
  },
  addEntries(entries: SessionEntry[]): void {
    for (const entry of entries) collector.add(entry);
  },
  /** Returns a `TouchedList` as JSON, which the extension host reads several times faster than a cloned object. */
  list(): string {
    const before = rows;
    rows = collector.rows();
    const gaps = [...new Set(collector.diagnostics().flatMap(({ reasons }) => reasons))];
    return JSON.stringify({ update: updateBetween(before, rows), gaps } satisfies TouchedList);
  },
};
export type TouchedWorker = typeof methods;

new Channel(parentPort as MessagePort, () => methods);
