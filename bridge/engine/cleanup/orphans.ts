// An orphan is a link to an object file that the project's git has dropped, so that only the store keeps it on disk.
import { contentOf } from "../../../core/file-state.ts";
import { inSlices, type PausableWork } from "../../../core/scheduling.ts";
import { Postponed } from "../../../core/store/references.ts";
import { findOrphans, NewLinks } from "../git/object-links.ts";
import { Repository } from "../git/repository.ts";
import type { Workspace } from "../working-copy/workspace.ts";

/** Lets the orphans go while Pis are running. What they count on and git no longer has is copied first. */
export async function releaseOrphans({ store, disk, copier }: Workspace, isCancelled: () => boolean): Promise<void> {
  const orphans = findOrphans(store.folder, "all");
  if (orphans.length === 0) return;
  const borrowed = new Set<string>();
  function* findBorrowed(listing: string | undefined): PausableWork {
    if (!listing || isCancelled()) throw new Postponed();
    for (const [, state, inner] of store.snapshots.listing(listing)) {
      const id = contentOf(state);
      if (id && !store.contents.has(id)) borrowed.add(id);
      if (inner) yield* findBorrowed(inner);
    }
    yield;
  }
  for (const { record } of store.processes.since()) await inSlices(findBorrowed(record.snapshot), 5);
  const links = new NewLinks(store.folder, Repository.at(disk.root));
  try {
    const { blobs } = copier.crlf;
    const byBlob = Map.groupBy(borrowed, (id) => blobs.get(id) ?? id);
    const lacking = (await links.lacking([...byBlob.keys()])).flatMap((blob) => byBlob.get(blob) ?? []);
    if (isCancelled()) throw new Postponed();
    store.db.transaction(() => {
      for (const id of lacking) store.want(id);
    });
    await copier.copy();
    if (isCancelled() || store.wanted(1).length > 0) throw new Postponed();
    links.replace(orphans);
  } finally {
    links.discard();
  }
}
