// Brings a store under its size limit. Large contents go first, as one of them takes the room of thousands of steps.
import { inSlices, type PausableWork } from "../../../core/scheduling.ts";
import { collectGarbage } from "../../../core/store/garbage.ts";
import { References } from "../../../core/store/references.ts";
import type { Store } from "../../../core/store/store.ts";
import { expireOldest, keysToKeep } from "./expiry.ts";

/** The prompts and restores whose keys are in `spared` stay whole. */
export async function shrinkToLimit(
  store: Store,
  limit: number,
  spared: ReadonlySet<string>,
  isCancelled: () => boolean,
): Promise<void> {
  for (let size = store.db.usedBytes; size > limit; size = store.db.usedBytes) {
    const { hasDropped, keptBytes } = await dropLargeContents(store, size - limit, spared, isCancelled);
    // However much the large contents that must stay take, the other history has half of the limit.
    const room = Math.max(limit, keptBytes + limit / 2);
    if (!hasDropped && (size <= room || !(await expireOldest(store, Math.max(0.05, (1 - room / size) / 2), spared))))
      return;
    await collectGarbage(store, isCancelled);
  }
}

/** Drops the oldest large contents that no running session or recovered edit needs, until `bytes` may come free. */
async function dropLargeContents(store: Store, bytes: number, spared: ReadonlySet<string>, isCancelled: () => boolean) {
  const { contents } = store;
  const needed = new References(store, isCancelled, keysToKeep(store, spared));
  const large = contents.largeIds();
  const counted = new Set<string>();
  /** The stored bytes of those pieces of a content that no earlier one had. */
  const count = (id: string) => {
    const pieces = (contents.pieces(id) ?? []).filter(({ key }) => counted.size < counted.add(key).size);
    return pieces.reduce((sum, { key, size }) => sum + (contents.rows.storedSize(key) ?? size), 0);
  };
  let [keptBytes, freedBytes] = [0, 0];
  function* countKept(): PausableWork {
    for (const id of large) {
      if (needed.contents.has(id)) keptBytes += count(id);
      yield;
    }
  }
  function* drop(): PausableWork {
    for (const id of large) {
      if (freedBytes >= bytes) return;
      // A version whose pieces all stay costs nothing. One that shares only with a dropped version is judged next time.
      const own = needed.contents.has(id) ? 0 : count(id);
      if (own > 0) contents.drop(id);
      freedBytes += own;
      yield;
    }
  }
  await needed.update();
  await inSlices(countKept(), 5);
  await needed.delete(drop());
  return { hasDropped: freedBytes > 0, keptBytes };
}
