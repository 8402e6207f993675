import { rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../../core/locations.ts";
import { DAY_MS } from "../../../core/settings.ts";
import { leaseName, removeLock } from "../../../core/store/locks.ts";
import type { Store } from "../../../core/store/store.ts";
import { copiesFolder, TemporaryCopies } from "../working-copy/temporary-copies.ts";
import { isAlive, processLock } from "../working-copy/workspace.ts";

export const UNUSED_DAYS = 90;
const RECOVERED_DAYS = 30;

// Decides which records go. Each function is one transaction, so a session that opens meanwhile keeps all or nothing.

/** Leaves a small record, so that the prompt or restore shows as missing, with the reason. */
function removeHistory(store: Store, key: string, detail: string): void {
  const prompt = store.prompts.get(key);
  if (prompt && prompt.missing?.reason !== "cleaned") {
    const hadStep =
      prompt.hadStep || store.calls.ownedBy(key).some(({ record }) => record.changes.length > 0 || record.git);
    const missing = { reason: "cleaned" as const, detail };
    store.prompts.put(key, prompt.session, { session: prompt.session, finished: true, hadStep, missing });
    store.calls.deleteOwnedBy(key);
  }
  const restore = store.restores.get(key);
  if (restore?.status === "done") store.restores.put(key, "cleaned", { ...restore, status: "cleaned", changes: [] });
}

/** A process that died in the middle of a call keeps its record and its copies until that call has been looked at. */
export function forgetDeadProcesses(store: Store): void {
  store.db.transaction(() => {
    for (const { key, record } of store.processes.since()) {
      if (record.calls?.length || isAlive(store.folder, key)) continue;
      store.processes.delete(key);
      removeLock(store.folder, processLock(key));
      rmSync(join(store.folder, "markers", key), { force: true });
    }
  });
  for (const key of namesIn(copiesFolder(store.folder))) {
    if (!store.processes.get(key) && !isAlive(store.folder, key)) new TemporaryCopies(store.folder, key).delete();
  }
}

export function expireByAge(store: Store): void {
  const cutoff = Date.now() - UNUSED_DAYS * DAY_MS;
  store.db.transaction(() => {
    const keys = new Set<string>();
    for (const { key: session, time } of store.sessions.since()) {
      if (time >= cutoff || store.isRunning(session)) continue;
      for (const key of store.usedBy(session)) keys.add(key);
      store.deleteSession(session);
      removeLock(store.folder, leaseName(session));
    }
    for (const key of keys.size > 0 ? store.usedBy() : []) keys.delete(key);
    for (const key of keys) removeHistory(store, key, `it was cleaned up after ${UNUSED_DAYS} days without use`);
    store.recovered.deleteOlderThan(cutoff);
  });
}

/** Removes the oldest `share` of the history that no running session uses. Returns whether there was any. */
export function expireOldest(store: Store, share: number): boolean {
  return store.db.transaction(() => {
    const running = store.sessions.since().filter(({ key }) => store.isRunning(key));
    const kept = new Set(running.flatMap(({ key }) => store.usedBy(key)));
    const history = [
      ...store.prompts.since().filter(({ record }) => record.missing?.reason !== "cleaned"),
      ...store.restores.ownedBy("done"),
    ]
      .filter(({ key }) => !kept.has(key))
      .sort((a, b) => a.time - b.time);
    const oldest = history.slice(0, Math.ceil(history.length * share));
    for (const { key } of oldest) removeHistory(store, key, "it was cleaned up to keep the store under its size limit");
    const edits = store.recovered.deleteOlderThan(Date.now() - RECOVERED_DAYS * DAY_MS);
    return oldest.length > 0 || edits > 0;
  });
}
