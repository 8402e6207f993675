import { rmSync } from "node:fs";
import { join } from "node:path";
import { leaseName, removeLock } from "../../../core/store/locks.ts";
import type { Store } from "../../../core/store/store.ts";
import { DAY_MS } from "../../../core/words.ts";
import { isAlive, processLock } from "../working-copy/workspace.ts";

export const UNUSED_DAYS = 90;
const RECOVERED_DAYS = 30;

// Decides which records go. Each function is one transaction, so a session that opens meanwhile keeps all or nothing.

/** Leaves a small record, so that the prompt or restore shows as missing, with the reason. */
function removeHistory(store: Store, key: string, detail: string): void {
  const prompt = store.prompts.get(key);
  if (prompt && prompt.missing?.reason !== "cleaned") {
    const hadStep = prompt.hadStep || store.calls.ownedBy(key).some(({ record }) => record.changes.length > 0);
    const missing = { reason: "cleaned" as const, detail };
    store.prompts.put(key, prompt.session, { session: prompt.session, finished: true, hadStep, missing });
    store.calls.deleteOwnedBy(key);
  }
  const restore = store.restores.get(key);
  if (restore?.status === "done") store.restores.put(key, "cleaned", { ...restore, status: "cleaned", changes: [] });
}

const usedBy = (store: Store, session: string) =>
  store.db
    .sql("SELECT record FROM uses WHERE session = ?")
    .all(session)
    .map((row) => row.record as string);

export function forgetDeadProcesses(store: Store): void {
  store.db.transaction(() => {
    for (const { key } of store.processes.since()) {
      if (isAlive(store, key)) continue;
      store.processes.delete(key);
      removeLock(store.folder, processLock(key));
      rmSync(join(store.folder, "markers", key), { force: true });
    }
    // A claim matters only to calls that overlap it.
    const claims = "DELETE FROM claims WHERE time < ? OR (time > ? AND owner NOT IN (SELECT key FROM processes))";
    const isAlone = store.processes.since().length <= 1;
    store.db.sql(claims).run(isAlone ? Date.now() : Date.now() - DAY_MS, Date.now() + DAY_MS);
  });
}

export function expireByAge(store: Store): void {
  const cutoff = Date.now() - UNUSED_DAYS * DAY_MS;
  store.db.transaction(() => {
    const keys = new Set<string>();
    for (const { key: session, time } of store.sessions.since()) {
      if (time >= cutoff || store.isRunning(session)) continue;
      for (const key of usedBy(store, session)) keys.add(key);
      store.db.sql("DELETE FROM uses WHERE session = ?").run(session);
      store.sessions.delete(session);
      removeLock(store.folder, leaseName(session));
    }
    for (const row of keys.size > 0 ? store.db.sql("SELECT DISTINCT record FROM uses").all() : []) {
      keys.delete(row.record as string);
    }
    for (const key of keys) removeHistory(store, key, `it was cleaned up after ${UNUSED_DAYS} days without use`);
    store.db.sql("DELETE FROM recovered WHERE time < ?").run(cutoff);
  });
}

/** Removes the oldest `share` of the history that no running session uses. Returns whether there was any. */
export function expireOldest(store: Store, share: number): boolean {
  return store.db.transaction(() => {
    const running = store.sessions.since().filter(({ key }) => store.isRunning(key));
    const kept = new Set(running.flatMap(({ key }) => usedBy(store, key)));
    const history = [
      ...store.prompts.since().filter(({ record }) => record.missing?.reason !== "cleaned"),
      ...store.restores.ownedBy("done"),
    ]
      .filter(({ key }) => !kept.has(key))
      .sort((a, b) => a.time - b.time);
    const oldest = history.slice(0, Math.ceil(history.length * share));
    for (const { key } of oldest) removeHistory(store, key, "it was cleaned up to keep the store under its size limit");
    const edits = store.db.sql("DELETE FROM recovered WHERE time < ?").run(Date.now() - RECOVERED_DAYS * DAY_MS);
    return oldest.length > 0 || edits.changes > 0;
  });
}
