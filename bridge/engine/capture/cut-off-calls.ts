// A Pi that dies in the middle of a call never looks at what the call did. The next Pi does so in its place.

import { isAbsolute } from "node:path";
import type { Change } from "../../../core/changes.ts";
import type { GitEffect } from "../../../core/git/effects.ts";
import { HASH_ONLY } from "../../../core/read-state.ts";
import type { ProcessRecord, Row } from "../../../core/store/records.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import { now } from "../fs/disk.ts";
import { TemporaryCopies } from "../working-copy/temporary-copies.ts";
import { isAlive, type Workspace } from "../working-copy/workspace.ts";
import { Recording } from "./recording.ts";

/** The dead processes that had calls running. */
export const cutOffProcesses = ({ store }: Workspace): Row<ProcessRecord>[] =>
  store.processes.since().filter(({ key, record }) => record.calls?.length && !isAlive(store.folder, key));

/**
 * Gives such a process's calls all that differs between its last look and `snapshot`, and `git`, the same for git's
 * state. Returns their prompts' keys.
 */
export function recordCutOffCalls(
  workspace: Workspace,
  { key, record }: Row<ProcessRecord>,
  snapshot: SnapshotId,
  git: GitEffect | undefined,
): string[] {
  const { store, disk, copier } = workspace;
  const copies = new TemporaryCopies(store.folder, key);
  const prompts = workspace.longTransaction(() => {
    // Another Pi that started at the same time may have been first.
    if (!store.processes.get(key) || !record.snapshot) return [];
    const beyondSnapshots = copies.states.flatMap(([path, before]): Change[] => {
      const stat = disk.find(path);
      if (disk.read(path, stat, HASH_ONLY) === before) return [];
      return [
        {
          path,
          before,
          after: disk.read(path, stat, copies.contents),
          named: isAbsolute(path) ? "outside" : "ignored",
        },
      ];
    });
    const inSnapshots = store.snapshots.diff(record.snapshot, snapshot);
    const seen = now();
    const times = { since: 0, earliest: 0, latest: seen, seen, stamp: seen, oldInode: 0, newInode: 0 };
    const byPrompt = Map.groupBy(record.calls ?? [], (call) => call.prompt);
    for (const [prompt, calls] of byPrompt) {
      const promptRecord = store.prompts.get(prompt);
      if (!promptRecord || promptRecord.missing) continue;
      const recording = new Recording(workspace, prompt, promptRecord, "", copies);
      for (const call of calls) recording.addCall({ ...call, key: `${calls.at(-1)?.key} after ${call.key}` });
      for (const change of [...inSnapshots, ...beyondSnapshots]) recording.observe({ ...change, ...times });
      const openEnded = recording.evidence.calls.findLast((call) => call.isOpenEnded);
      if (git && openEnded && prompt === record.calls?.at(-1)?.prompt) recording.observeGit(git, openEnded);
      for (const call of recording.store(snapshot)) copier.want(call.result?.changes ?? []);
    }
    store.processes.delete(key);
    return [...byPrompt.keys()];
  });
  copies.delete();
  return prompts;
}
