import { compareItem, compareMoments, compareToSnapshot, type Moment } from "../../bridge/core/compare.ts";
import { type ContentId, contentOf, type FileState, kindOf } from "../../bridge/core/file-state.ts";
import type { History, Item } from "../../bridge/core/history.ts";
import type { SnapshotId } from "../../bridge/core/store/snapshots.ts";
import type { Store } from "../../bridge/core/store/store.ts";
import { messageOf } from "../../bridge/core/words.ts";
import { DIFF_SIZE_LIMIT, type Facts, NOT_STORED } from "./sides.ts";

function factsOf(state: FileState, size: number, read: () => Buffer): Facts {
  if (size > DIFF_SIZE_LIMIT) return { kind: "large", size };
  if (kindOf(state) === "link") return { kind: "link", target: read().toString() };
  return { kind: read().subarray(0, 8000).includes(0) ? "binary" : "text", size };
}

/** States without content, such as folders, are left out. */
function inspect(store: Store, states: readonly FileState[]): Map<FileState, Facts> {
  const facts = new Map<FileState, Facts>();
  for (const state of new Set(states)) {
    const content = contentOf(state);
    if (!content) continue;
    try {
      facts.set(
        state,
        factsOf(state, store.contents.size(content) ?? 0, () => read(store, content)),
      );
    } catch (error) {
      facts.set(state, { kind: "missing", why: messageOf(error) });
    }
  }
  return facts;
}

function read(store: Store, content: ContentId): Buffer {
  const bytes = store.contents.get(content);
  if (!bytes) throw new Error(NOT_STORED);
  return bytes;
}

/** What the diff worker can do. Each job gets the store first; its other arguments and its result are copied. */
export const jobs = {
  read: (store: Store, content: ContentId): Uint8Array => read(store, content),
  inspect,
  compareItem,
  /** `items` is the stretch of the branch that holds both moments. */
  compareMoments: (store: Store, items: readonly Item[], from: Moment, to: Moment) =>
    compareMoments(store, { items } as History, from, to),
  compareToSnapshot: (store: Store, items: readonly Item[], from: Moment, to: SnapshotId) =>
    compareToSnapshot(store, { items } as History, from, to),
};
