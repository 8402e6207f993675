import type { Change, FileChange } from "../../core/changes.ts";
import type { ContentId, FileState } from "../../core/file-state.ts";
import { compareItem, compareMoments, compareToSnapshot, type Moment } from "../../core/history/compare.ts";
import type { Item } from "../../core/history/history.ts";
import type { SnapshotId } from "../../core/store/snapshots.ts";
import type { Store } from "../../core/store/store.ts";
import { diffFile } from "../viewer/file-diff.ts";
import type { Extent } from "../viewer/messages.ts";
import { countChanges, inspect, read } from "./contents.ts";
import { compareToDisk, stillAsBefore } from "./disk.ts";
import { findHunks } from "./find-hunks.ts";

/** What the diff worker can do. Each job gets the store first; its other arguments and its result are copied. */
export const jobs = {
  read: (store: Store, content: ContentId): Uint8Array => read(store, content),
  inspect,
  countChanges,
  compareItem,
  /** `items` is the stretch of the branch that holds both moments. */
  compareMoments: (store: Store, items: readonly Item[], from: Moment, to: Moment) =>
    compareMoments(store, { items }, from, to),
  compareToSnapshot: (store: Store, items: readonly Item[], from: Moment, to: SnapshotId) =>
    compareToSnapshot(store, { items }, from, to),
  compareToDisk,
  stillAsBefore: (_: Store, workspace: string, changes: readonly Change[]) => stillAsBefore(workspace, changes),
  findHunks,
  diffFile: (store: Store, change: FileChange, extent: Extent, reverted?: FileState) =>
    diffFile(store.contents, change, extent, reverted),
};
