import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn } from "../../../core/locations.ts";
import { inSlices, type Work } from "../../../core/scheduling.ts";
import { databaseFile } from "../../../core/store/database.ts";
import { tryLock } from "../../../core/store/locks.ts";
import { DELETED_SUFFIX, deleteStore, type Store } from "../../../core/store/store.ts";
import { DAY_MS, MB } from "../../../core/words.ts";
import { unlinkOrphans } from "../git/lending.ts";
import type { Site } from "../working-copy/workspace.ts";
import { expireByAge, expireOldest, forgetDeadProcesses, UNUSED_DAYS } from "./expiry.ts";
import { GarbageCollector, Postponed } from "./garbage.ts";

const GROWTH = { contents: 20_000, bytes: 200 * MB };
const WEEK_MS = 7 * DAY_MS;
const LAST_CLEANUP = "last clean-up";

interface Measure {
  time: number;
  /** Rows are numbered upwards, so the last number tells how many have come since. */
  lastContent: number;
  bytes: number;
}

function measure({ db }: Store): Measure {
  const number = (query: string) => Number(Object.values(db.sql(query).get() ?? {})[0]);
  const bytes = (number("PRAGMA page_count") - number("PRAGMA freelist_count")) * number("PRAGMA page_size");
  return { time: Date.now(), lastContent: number("SELECT coalesce(max(rowid), 0) FROM contents"), bytes };
}

/** Starts the count in a store that has none. */
export function isCleanupDue({ store, settings }: Site, moment: "start" | "step"): boolean {
  const [last, now] = [store.getMeta<Measure>(LAST_CLEANUP), measure(store)];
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
export async function cleanUp(site: Site, isCancelled: () => boolean): Promise<void> {
  const { store, settings } = site;
  const lock = tryLock(store.folder, "cleanup");
  if (!lock) return;
  try {
    forgetDeadProcesses(store);
    expireByAge(store);
    await site.copier.copy();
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

function* returnSpace({ db }: Store, isCancelled: () => boolean): Work {
  while (!isCancelled() && db.sql("PRAGMA freelist_count").get()?.freelist_count) {
    db.exec("PRAGMA incremental_vacuum(500)");
    yield;
  }
}

/**
 * Lets go of the object files that the project's git has dropped. Call it before this process borrows any: a running
 * Pi may count on each, and one that starts later finds out what is there.
 */
export function releaseOrphans(site: Site): void {
  const { store } = site;
  store.db.transaction(() => {
    const isNeeded = store.processes.since().length > 0 || store.db.sql("SELECT 1 FROM wanted").get();
    if (!isNeeded) unlinkOrphans(store.folder, isCleanupDue(site, "start") ? "all" : "packs");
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
