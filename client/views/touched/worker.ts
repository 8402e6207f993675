import { parentPort } from "node:worker_threads";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { seenByCall } from "../../../bridge/core/seen.ts";
import type { CallRecord } from "../../../bridge/core/store/records.ts";
import { messageOf } from "../../../bridge/core/words.ts";
import { type Collector, createCollector } from "../../../bridge/touched/collector.ts";
import type { FileTouchOperation, TouchedRow } from "../../../bridge/touched/types.ts";
import type { Answer } from "../../threads/thread.ts";

// Holds the files-touched collector of one branch. One huge call keeps it busy for longer than the host may be.

export type TouchedFile = Omit<TouchedRow, "operations"> & { operations: FileTouchOperation[] };

export interface TouchedList {
  files: TouchedFile[];
  gaps: string[];
}

export interface News {
  cwd: string;
  workspace: string;
  calls?: CallRecord[];
  entries?: SessionEntry[];
  /** Asks for a `TouchedList`, unless it is as last time. As JSON, the host reads it several times faster. */
  wantsList?: boolean;
}

let collector: Collector | undefined;
let lastList: string | undefined;

function take({ cwd, workspace, calls = [], entries = [], wantsList }: News): string | undefined {
  collector ??= createCollector(cwd);
  for (const { turn, call, changes } of seenByCall(workspace, calls)) collector.addSeen(turn, call, changes);
  for (const entry of entries) collector.add(entry);
  if (!wantsList) return undefined;
  const files = collector.rows().map((row) => ({ ...row, operations: [...row.operations] }));
  const gaps = [...new Set(collector.diagnostics().flatMap(({ reasons }) => reasons))];
  const list = JSON.stringify({ files, gaps } satisfies TouchedList);
  if (list === lastList) return undefined;
  lastList = list;
  return list;
}

function answer({ id, ...news }: News & { id: number }): Answer {
  try {
    return { id, result: take(news) };
  } catch (error) {
    return { id, fault: messageOf(error) };
  }
}

parentPort?.on("message", (question) => parentPort?.postMessage(answer(question)));
