// Decides which records go.

import { join } from "node:path";
import { removeFile, removeTree } from "../../../core/files.ts";
import { namesIn } from "../../../core/locations.ts";
import { inSlices, type PausableWork } from "../../../core/scheduling.ts";
import { DAY_MS } from "../../../core/settings.ts";
import { processLock, removeLock } from "../../../core/store/locks.ts";
import { removeHistory, removeSession } from "../../../core/store/removal.ts";
import type { Store } from "../../../core/store/store.ts";
import { readingsFolder } from "../git/tracker.ts";
import { copiesFolder, TemporaryCopies } from "../working-copy/temporary-copies.ts";
import { isAlive } from "../working-copy/workspace.ts";

export const UNUSED_DAYS = 90;
const RECOVERED_DAYS = 30;

/** A process that died in the middle of a call or a bisect keeps its record and its copies until that is dealt with. */
export function forgetDeadProcesses(store: Store): void {
  store.db.transaction(() => {
    for (const { key, record } of store.processes.since()) {
      if (record.calls?.length || key === store.bisect?.process || isAlive(store.folder, key)) continue;
      store.processes.delete(key);
      removeLock(store.folder, processLock(key));
      removeFile(join(store.folder, "markers", key));
    }
  });
  const leftIn = (folder: string) =>
    namesIn(folder).filter((key) => !store.processes.get(key) && !isAlive(store.folder, key));
  for (const key of leftIn(copiesFolder(store.folder))) new TemporaryCopies(store.folder, key).delete();
  const readings = readingsFolder(store.folder);
  for (const key of leftIn(readings)) removeTree(join(readings, key));
}

/** A session stays while it has a step in `pending`. */
export function expireByAge(store: Store, pending: ReadonlySet<string>): void {
  const cutoff = Date.now() - UNUSED_DAYS * DAY_MS;
  for (const { key, time } of store.sessions.since()) {
    if (time < cutoff && !store.usedBy(key).some((step) => pending.has(step)))
      removeSession(store, key, `it was cleaned up after ${UNUSED_DAYS} days without use`);
  }
  store.recovered.deleteOlderThan(cutoff);
  expireKeeps(store);
}

/** A keep matters only while there is an earlier call whose changes it may have taken. */
function expireKeeps(store: Store): void {
  store.db.transaction(() => store.keeps.deleteOlderThan(store.calls.oldestTime ?? Date.now()));
}

/** The keys of the running sessions, and of their prompts and restores, together with `spared`. */
export function keysToKeep(store: Store, spared: ReadonlySet<string>): Set<string> {
  const running = store.sessions.since().filter(({ key }) => store.isRunning(key));
  return new Set([...spared, ...running.flatMap(({ key }) => [key, ...store.usedBy(key)])]);
}

/** Removes the oldest `share` of the history that `keysToKeep` leaves. Returns whether there was any. */
export async function expireOldest(store: Store, share: number, spared: ReadonlySet<string>): Promise<boolean> {
  let kept = keysToKeep(store, spared);
  const history = [
    ...store.prompts.since().filter(({ record }) => record.missing?.reason !== "cleaned"),
    ...store.restores.ownedBy("done"),
  ]
    .filter(({ key }) => !kept.has(key))
    .sort((a, b) => a.time - b.time);
  const oldest = history.slice(0, Math.ceil(history.length * share));
  function* remove(): PausableWork {
    for (const { key } of oldest) {
      if (!kept.has(key)) removeHistory(store, key, "it was cleaned up to keep the store under its size limit");
      yield;
    }
  }
  await inSlices(remove(), 50, (slice) =>
    store.db.transaction(() => {
      kept = keysToKeep(store, spared);
      return slice();
    }),
  );
  expireKeeps(store);
  const edits = store.recovered.deleteOlderThan(Date.now() - RECOVERED_DAYS * DAY_MS);
  return oldest.length > 0 || edits > 0;
}
