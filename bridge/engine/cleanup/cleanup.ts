// This folder frees the space that history no longer needs. expiry.ts decides which records go, size-limit.ts and
// orphans.ts what goes when the store is too large, and housekeeper.ts runs them when nobody is waiting.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn } from "../../../core/locations.ts";
import { Review } from "../../../core/review/review.ts";
import { inSlices } from "../../../core/scheduling.ts";
import { DAY_MS, MB } from "../../../core/settings.ts";
import { databaseFile } from "../../../core/store/database.ts";
import { collectGarbage, returnSpace } from "../../../core/store/garbage.ts";
import { tryLock } from "../../../core/store/locks.ts";
import { Postponed } from "../../../core/store/references.ts";
import { DELETED_SUFFIX, deleteStore, type Store } from "../../../core/store/store.ts";
import { findOrphans } from "../git/object-links.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { expireByAge, forgetDeadProcesses, UNUSED_DAYS } from "./expiry.ts";
import { releaseOrphans } from "./orphans.ts";
import { shrinkToLimit } from "./size-limit.ts";

const GROWTH = { contents: 20_000, bytes: 200 * MB };
const WEEK_MS = 7 * DAY_MS;
const LAST_CLEANUP = "last clean-up";

interface StoreSize {
  time: number;
  lastContent: number;
  bytes: number;
}

/** A link to an object file takes room only once git has dropped the file. */
const measure = ({ db, contents, folder }: Store, orphans: "packs" | "all"): StoreSize => ({
  time: Date.now(),
  lastContent: contents.rows.lastSerial,
  bytes: findOrphans(folder, orphans).reduce((sum, { size }) => sum + size, db.usedBytes),
});

/** In a store that has never been cleaned up, this notes the size from which growth is counted. */
export function isCleanupDue({ store, settings }: Workspace, moment: "start" | "step"): boolean {
  const [last, now] = [store.getMeta<StoreSize>(LAST_CLEANUP), measure(store, "packs")];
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
    await workspace.copier.copy();
    const pending = await stepsWithPendingChanges(workspace, isCancelled);
    expireByAge(store, pending);
    await collectGarbage(store, isCancelled);
    const limit = settings.maxStoreMB * MB;
    if (measure(store, "all").bytes > limit) await releaseOrphans(workspace, isCancelled);
    await shrinkToLimit(store, limit, pending, isCancelled);
    // The limit holds for a user who never reviews, too. What goes then counts as kept.
    if (pending.size > 0) await shrinkToLimit(store, limit, new Set(), isCancelled);
    await returnSpace(store, isCancelled);
    if (isCancelled()) return;
    store.setMeta(LAST_CLEANUP, measure(store, "packs"));
    await removeUnusedStores(store);
  } catch (error) {
    if (!(error instanceof Postponed)) throw error;
  } finally {
    lock.release();
  }
}

async function stepsWithPendingChanges({ store, disk }: Workspace, isCancelled: () => boolean): Promise<Set<string>> {
  const review = new Review(store, disk.root);
  await review.refresh(undefined);
  const paths = await inSlices(review.pendingPaths(), 5, (slice) => {
    if (isCancelled()) throw new Postponed();
    return slice();
  });
  return review.stepsBehind(paths);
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
