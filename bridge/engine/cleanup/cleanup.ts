// This folder frees the space that history no longer needs. expiry.ts decides which records go, garbage.ts deletes
// the contents that no record refers to, and housekeeper.ts runs both when nobody is waiting.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn } from "../../../core/locations.ts";
import { inSlices, type PausableWork } from "../../../core/scheduling.ts";
import { DAY_MS, MB } from "../../../core/settings.ts";
import { databaseFile } from "../../../core/store/database.ts";
import { tryLock } from "../../../core/store/locks.ts";
import { DELETED_SUFFIX, deleteStore, type Store } from "../../../core/store/store.ts";
import { unlinkOrphans } from "../git/object-links.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { expireByAge, expireOldest, forgetDeadProcesses, UNUSED_DAYS } from "./expiry.ts";
import { GarbageCollector, Postponed } from "./garbage.ts";

const GROWTH = { contents: 20_000, bytes: 200 * MB };
const WEEK_MS = 7 * DAY_MS;
const LAST_CLEANUP = "last clean-up";

interface StoreSize {
  time: number;
  lastContent: number;
  bytes: number;
}

const measure = ({ db, contents }: Store): StoreSize => ({
  time: Date.now(),
  lastContent: contents.rows.lastSerial,
  bytes: db.usedBytes,
});

/** In a store that has never been cleaned up, this notes the size from which growth is counted. */
export function isCleanupDue({ store, settings }: Workspace, moment: "start" | "step"): boolean {
  const [last, now] = [store.getMeta<StoreSize>(LAST_CLEANUP), measure(store)];
  if (!last) store.setMeta(LAST_CLEANUP, now);
  if (!last) return false;
  const limit = settings.maxStoreMB * MB;
  if (moment === "start") return now.time - last.time > WEEK_MS || now.bytes > limit;
  const hasOutgrownLimit = now.bytes > limit && now.bytes - last.bytes > limit / 10;
  return (
    hasOutgrownLimit || now.lastContent - last.lastContent >= GROWTH.contents || now.bytes - last.bytes >= GROWTH.bytes
  );
}

/** Frees space, in slices that let captures through. Returns without finishing if another process is in the way. */
export async function cleanUp(workspace: Workspace, isCancelled: () => boolean): Promise<void> {
  const { store, settings } = workspace;
  const lock = tryLock(store.folder, "cleanup");
  if (!lock) return;
  try {
    forgetDeadProcesses(store);
    expireByAge(store);
    await workspace.copier.copy();
    await new GarbageCollector(store, isCancelled).collect();
    const limit = settings.maxStoreMB * MB;
    for (let size = measure(store).bytes; size > limit; size = measure(store).bytes) {
      if (!expireOldest(store, Math.max(0.05, (1 - limit / size) / 2))) break;
      await new GarbageCollector(store, isCancelled).collect();
    }
    await inSlices(returnSpace(store, isCancelled), 5);
    if (isCancelled()) return;
    store.setMeta(LAST_CLEANUP, measure(store));
    store.db.checkpoint("TRUNCATE");
    await removeUnusedStores(store);
  } catch (error) {
    if (!(error instanceof Postponed)) throw error;
  } finally {
    lock.release();
  }
}

function* returnSpace({ db }: Store, isCancelled: () => boolean): PausableWork {
  while (!isCancelled() && db.shrink()) yield;
}

/**
 * Lets go of the object files that the project's git has dropped. Call it before this process links any: a running
 * Pi may count on each, and one that starts later finds out what is there.
 */
export function releaseOrphans(workspace: Workspace): void {
  const { store } = workspace;
  store.db.transaction(() => {
    const isNeeded = store.processes.since().length > 0 || store.wanted(1).length > 0;
    if (!isNeeded) unlinkOrphans(store.folder, isCleanupDue(workspace, "start") ? "all" : "packs");
  });
}

/** Goes by when the files were last written, so it need not open a store that may be damaged or newer. */
async function removeUnusedStores(own: Store): Promise<void> {
  const root = dirname(own.folder);
  for (const folder of namesIn(root).map((name) => join(root, name))) {
    try {
      const written = [folder, databaseFile(folder), `${databaseFile(folder)}-wal`].map(
        (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0,
      );
      const isUnused = Math.max(...written) <= Date.now() - UNUSED_DAYS * DAY_MS;
      if (isUnused || folder.endsWith(DELETED_SUFFIX)) await deleteStore(folder);
    } catch {
      // A Pi is using the store, or another process has deleted it first.
    }
  }
}
