// Removes the records of history. Clean-up does so by age and size, and Show Storage for the session that the user picks.
import { collectGarbage, returnSpace } from "./garbage.ts";
import { leaseName, refuseIfInUse, removeLock } from "./locks.ts";
import { Postponed } from "./references.ts";
import { Store } from "./store.ts";

/** Leaves a small record, so that the prompt or restore shows as missing. `detail` is the reason, as a clause. */
export function removeHistory(store: Store, key: string, detail: string): void {
  const prompt = store.prompts.get(key);
  if (prompt && prompt.missing?.reason !== "cleaned") {
    const hadStep =
      prompt.hadStep || store.calls.ownedBy(key).some(({ record }) => record.changes.length > 0 || record.git);
    const missing = { reason: "cleaned" as const, detail };
    store.prompts.put(key, prompt.session, { session: prompt.session, finished: true, hadStep, missing });
    store.calls.deleteOwnedBy(key);
  }
  const restore = store.restores.get(key);
  if (restore?.status === "done")
    store.restores.put(key, "cleaned", { ...restore, status: "cleaned", changes: [], git: [] });
}

/** Removes the history that no other session shares. A session that opens meanwhile keeps all of it or none. */
export function removeSession(store: Store, session: string, detail: string): void {
  store.db.transaction(() => {
    if (store.isRunning(session)) return;
    const keys = store.usedOnlyBy(session);
    store.deleteSession(session);
    removeLock(store.folder, leaseName(session));
    for (const key of keys) removeHistory(store, key, detail);
  });
}

/** Removes a session's history and frees its space. Its recovered edits stay. Throws if a Pi is using the store. */
export async function clearSession(storeFolder: string, session: string): Promise<void> {
  refuseIfInUse(storeFolder);
  const store = new Store(storeFolder, "write");
  try {
    removeSession(store, session, "it was cleared in Show Storage");
    await collectGarbage(store);
    await returnSpace(store);
  } catch (error) {
    // The next clean-up frees the space.
    if (!(error instanceof Postponed)) throw error;
  } finally {
    store.close();
  }
}
