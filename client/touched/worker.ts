import { parentPort } from "node:worker_threads";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { seenByCall } from "../../core/history/calls.ts";
import type { CallRecord } from "../../core/store/records.ts";
import { type Collector, createCollector } from "../../core/touched/index.ts";
import type { TouchedRow } from "../../core/touched/types.ts";
import { messageOf } from "../../core/words.ts";
import type { Answer } from "../threads/thread.ts";
import { type ListUpdate, updateBetween } from "./list-update.ts";

// Holds the files-touched collector of one branch. One huge call keeps it busy for longer than the host may be.

export interface TouchedList {
  update: ListUpdate;
  gaps: string[];
}

export interface News {
  cwd: string;
  workspace: string;
  calls?: CallRecord[];
  entries?: SessionEntry[];
  /** Asks for a `TouchedList` as JSON, which the host reads several times faster than a cloned object. */
  wantsList?: boolean;
}

let collector: Collector | undefined;
let rows: TouchedRow[] = [];

function take({ cwd, workspace, calls = [], entries = [], wantsList }: News): string | undefined {
  collector ??= createCollector(cwd);
  for (const { turn, call, changes } of seenByCall(workspace, calls)) collector.addSeen(turn, call, changes);
  for (const entry of entries) collector.add(entry);
  if (!wantsList) return undefined;
  const before = rows;
  rows = collector.rows();
  const gaps = [...new Set(collector.diagnostics().flatMap(({ reasons }) => reasons))];
  return JSON.stringify({ update: updateBetween(before, rows), gaps } satisfies TouchedList);
}

function answer({ id, ...news }: News & { id: number }): Answer {
  try {
    return { id, result: take(news) };
  } catch (error) {
    return { id, fault: messageOf(error) };
  }
}

parentPort?.on("message", (question) => parentPort?.postMessage(answer(question)));
