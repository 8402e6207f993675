import type { Change } from "../changes.ts";
import { type FileState, isObserved } from "../file-state.ts";
import { childPath } from "../paths.ts";
import { BlobTable } from "./blobs.ts";
import type { Database } from "./database.ts";

/** The hash of a folder's listing; the workspace's is the snapshot. Users see the first 8 characters. */
export type SnapshotId = string;

/** One name in a folder; a subfolder also has the id of its own listing. Listings are sorted by name. */
export type SnapshotEntry = [name: string, state: FileState, listing?: SnapshotId];

export const shortSnapshot = (id: SnapshotId) => id.slice(0, 8);

/** The workspace at each moment, as trees of hashes that share all that is equal. */
export class Snapshots {
  readonly folders: BlobTable;

  constructor(db: Database) {
    this.folders = new BlobTable(db, "folders");
  }

  put(listing: SnapshotEntry[]): SnapshotId {
    return this.folders.put(Buffer.from(JSON.stringify(listing)));
  }

  /** Throws if the store has lost it. */
  listing(id: SnapshotId): SnapshotEntry[] {
    const bytes = this.folders.get(id);
    if (!bytes) throw new Error(`snapshot ${shortSnapshot(id)} is no longer in the store`);
    return JSON.parse(bytes.toString());
  }

  /** The state of a path inside the workspace. All below an unobserved folder is unobserved. */
  stateAt(snapshot: SnapshotId, path: string): FileState {
    let found: SnapshotEntry | undefined = ["", "absent", snapshot];
    for (const name of path.split("/")) {
      const [, state, listing]: SnapshotEntry = found;
      if (!listing) return isObserved(state) ? "absent" : state;
      found = this.listing(listing).find((listed) => listed[0] === name);
      if (!found) return "absent";
    }
    return found[1];
  }

  /** Takes time in proportion to the difference. A path that either side did not observe has not changed. */
  diff(from: SnapshotId, to: SnapshotId): Change[] {
    const changes: Change[] = [];
    const byName = (id?: SnapshotId) => new Map(id ? this.listing(id).map((listed) => [listed[0], listed]) : []);
    const visit = (folder: string, oldId?: SnapshotId, newId?: SnapshotId) => {
      if (oldId === newId) return;
      const [olds, news] = [byName(oldId), byName(newId)];
      for (const name of new Set([...olds.keys(), ...news.keys()])) {
        const [, before = "absent", oldListing] = olds.get(name) ?? [];
        const [, after = "absent", newListing] = news.get(name) ?? [];
        if (!isObserved(before) || !isObserved(after)) continue;
        const path = childPath(folder, name);
        if (before !== after) changes.push({ path, before, after });
        visit(path, oldListing, newListing);
      }
    };
    visit("", from, to);
    return changes;
  }
}
