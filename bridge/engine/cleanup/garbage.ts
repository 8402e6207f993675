import type { Change } from "../../../core/changes.ts";
import { type ContentId, contentOf, type FileState } from "../../../core/file-state.ts";
import { contentsOfEffect, operationContents } from "../../../core/git/effects.ts";
import { finish, inSlices, type PausableWork } from "../../../core/scheduling.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import type { Store } from "../../../core/store/store.ts";

const SLICE_MS = 5;

/** Something that clean-up must not interrupt is going on. It is tried again later. */
export class Postponed extends Error {}

/**
 * Frees the contents and listings that nothing refers to. It is safe beside writers: each stores a content and its
 * reference in one transaction, and each of our deleting transactions first follows the references that are new.
 */
export class GarbageCollector {
  readonly #store: Store;
  readonly #contents = new Set<ContentId>();
  readonly #listings = new Set<SnapshotId>();
  /** For each table, the last row whose references have been marked. A row that is rewritten gets a new number. */
  readonly #followed = new Map<string, number>();
  readonly #isCancelled: () => boolean;
  /** Whether the unused lists of pieces are gone. From then on, each list that exists keeps its pieces. */
  #areListsFinal = false;

  constructor(store: Store, isCancelled: () => boolean) {
    this.#store = store;
    this.#isCancelled = isCancelled;
  }

  async collect(): Promise<void> {
    const guarded = <R>(slice: () => R) => {
      if (this.#isCancelled()) throw new Postponed();
      return slice();
    };
    for (const deleting of [this.#deleteUnmarkedLists(), this.#deleteUnmarkedRows()]) {
      await inSlices(this.#mark(), SLICE_MS, guarded);
      await inSlices(deleting, SLICE_MS, (slice) =>
        guarded(() =>
          this.#store.db.transaction(() => {
            finish(this.#mark());
            return slice();
          }),
        ),
      );
      this.#areListsFinal = true;
    }
  }

  *#mark(): PausableWork {
    const { prompts, calls, restores, recovered, processes } = this.#store;
    for (const { record } of processes.since()) {
      if (!record.snapshot || record.isStoring) throw new Postponed();
      yield* this.#markSnapshot(record.snapshot);
      for (const state of record.held ?? []) this.#markState(state);
    }
    for (const { record } of this.#newRows("prompts", prompts)) {
      yield* this.#markSnapshot(record.before);
      yield* this.#markSnapshot(record.after);
      yield* this.#markSnapshot(record.openEnded?.snapshot);
    }
    for (const { record } of this.#newRows("calls", calls)) {
      this.#markChanges(record.changes);
      for (const id of record.git?.flatMap(contentsOfEffect) ?? []) this.#contents.add(id);
      yield* this.#markSnapshot(record.snapshot);
    }
    for (const { record } of this.#newRows("restores", restores)) {
      this.#markChanges([...record.changes, ...record.drift]);
      for (const id of operationContents(record.git ?? [])) this.#contents.add(id);
    }
    for (const { record } of this.#newRows("recovered", recovered)) this.#markChanges(record.changes);
    for (const { record } of this.#newRows("sessions", this.#store.sessions)) {
      this.#markChanges([...record.drift, ...record.masked.map(({ change }) => change)]);
    }
    if (!this.#areListsFinal) return;
    for (const { pieces } of this.#newRows("lists", this.#lists)) {
      for (const piece of pieces) this.#contents.add(piece);
      yield;
    }
  }

  get #lists() {
    return { after: (serial: number) => this.#store.contents.listsAfter(serial) };
  }

  *#newRows<T extends { serial: number }>(name: string, table: { after(serial: number): T[] }): Generator<T> {
    for (;;) {
      const rows = table.after(this.#followed.get(name) ?? 0);
      if (rows.length === 0) return;
      yield* rows;
      this.#followed.set(name, rows.at(-1)?.serial ?? 0);
    }
  }

  #markChanges(changes: readonly Change[]): void {
    for (const { before, after, usersVersion } of changes) {
      for (const state of [before, after, usersVersion ?? "absent"]) this.#markState(state);
    }
  }

  #markState(state: FileState): void {
    const content = contentOf(state);
    if (content) this.#contents.add(content);
  }

  *#markSnapshot(id: SnapshotId | undefined): PausableWork {
    if (!id || this.#listings.has(id)) return;
    this.#listings.add(id);
    for (const [, state, listing] of this.#store.snapshots.listing(id)) {
      this.#markState(state);
      yield* this.#markSnapshot(listing);
    }
    yield;
  }

  *#deleteUnmarkedLists(): PausableWork {
    for (const { id } of this.#newRows("lists to delete", this.#lists)) {
      if (!this.#contents.has(id)) this.#store.contents.deleteList(id);
      yield;
    }
  }

  *#deleteUnmarkedRows(): PausableWork {
    for (const [blobs, kept] of [
      [this.#store.snapshots.folders, this.#listings],
      [this.#store.contents.rows, this.#contents],
    ] as const) {
      for (let ids = blobs.idsAfter(""); ids.length > 0; ids = blobs.idsAfter(ids.at(-1) as string)) {
        for (const id of ids) {
          if (kept.has(id)) continue;
          blobs.delete(id);
          yield;
        }
        yield;
      }
    }
  }
}
