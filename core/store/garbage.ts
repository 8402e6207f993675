// Frees the contents and listings that nothing refers to.
import { inSlices, type PausableWork } from "../scheduling.ts";
import { References, rowsAfter } from "./references.ts";
import type { Store } from "./store.ts";

/** Throws `Postponed` if it is cancelled, or if a Pi is storing contents that nothing refers to yet. */
export async function collectGarbage(store: Store, isCancelled = () => false): Promise<void> {
  const references = new References(store, isCancelled);
  await references.delete(deleteLists(store, references));
  references.followsLists = true;
  await references.delete(deleteRows(store, references));
}

function* deleteLists({ contents }: Store, references: References): PausableWork {
  for (const { id } of rowsAfter(contents.lists)) {
    if (!references.contents.has(id)) contents.lists.delete(id);
    yield;
  }
}

function* deleteRows({ snapshots, contents }: Store, references: References): PausableWork {
  for (const [table, kept] of [
    [snapshots.folders, references.listings],
    [contents.rows, references.contents],
  ] as const) {
    for (let ids = table.idsAfter(""); ids.length > 0; ids = table.idsAfter(ids.at(-1) as string)) {
      for (const id of ids) {
        if (kept.has(id)) continue;
        table.delete(id);
        yield;
      }
      yield;
    }
  }
}

/** Gives the pages that are free back to the file system. */
export async function returnSpace({ db }: Store, isCancelled = () => false): Promise<void> {
  function* shrink(): PausableWork {
    while (!isCancelled() && db.shrink()) yield;
  }
  await inSlices(shrink(), 5);
  if (!isCancelled()) db.checkpoint("TRUNCATE");
}
