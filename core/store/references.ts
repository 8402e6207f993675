import type { Change } from "../changes.ts";
import { type ContentId, contentOf, type FileState } from "../file-state.ts";
import { contentsOfEffect, operationContents } from "../git/effects.ts";
import { finish, inSlices, type PausableWork } from "../scheduling.ts";
import type { SnapshotId } from "./snapshots.ts";
import type { Store } from "./store.ts";

const SLICE_MS = 5;

/** Something that clean-up must not interrupt is going on. It is tried again later. */
export class Postponed extends Error {}

/**
 * The contents and listings that records refer to. Others can be deleted beside writers: each of those stores a content
 * and its reference in one transaction, and each deleting transaction first follows the references that are new.
 */
export class References {
  readonly contents = new Set<ContentId>();
  readonly listings = new Set<SnapshotId>();
  /** Whether each list of pieces counts as a reference to them. Set it once the unused lists are gone. */
  followsLists = false;
  readonly #store: Store;
  readonly #isCancelled: () => boolean;
  readonly #only: ReadonlySet<string> | undefined;
  readonly #began = Date.now();
  /** For each table, the last row whose references have been marked. A row that is rewritten gets a new number. */
  readonly #followed = new Map<string, number>();

  /** With `only`, the earlier sessions, prompts and finished restores count only if their keys are in it. */
  constructor(store: Store, isCancelled: () => boolean, only?: ReadonlySet<string>) {
    this.#store = store;
    this.#isCancelled = isCancelled;
    this.#only = only;
  }

  update(): Promise<void> {
    return inSlices(this.#mark(), SLICE_MS, (slice) => this.#unlessCancelled(slice));
  }

  /** Runs work that deletes, in short transactions. The references are up to date throughout each. */
  async delete(work: PausableWork): Promise<void> {
    await this.update();
    await inSlices(work, SLICE_MS, (slice) =>
      this.#store.db.transaction(() => {
        finish(this.#mark());
        return this.#unlessCancelled(slice);
      }),
    );
  }

  #unlessCancelled<T>(slice: () => T): T {
    if (this.#isCancelled()) throw new Postponed();
    return slice();
  }

  *#mark(): PausableWork {
    const { prompts, calls, restores, recovered, keeps, sessions, processes, contents } = this.#store;
    const counts = (key: string, time: number) => !this.#only || this.#only.has(key) || time >= this.#began;
    if (this.#store.bisect) throw new Postponed();
    for (const { record } of processes.since()) {
      if (!record.snapshot || record.isStoring) throw new Postponed();
      yield* this.#markSnapshot(record.snapshot);
      for (const state of record.held ?? []) this.#markState(state);
    }
    for (const { key, time, record } of this.#newRows("prompts", prompts)) {
      if (!counts(key, time)) continue;
      yield* this.#markSnapshot(record.before);
      yield* this.#markSnapshot(record.after);
      yield* this.#markSnapshot(record.openEnded?.snapshot);
    }
    for (const { owner, time, record } of this.#newRows("calls", calls)) {
      // git's state is put back whole or not at all, so none of its contents is dropped alone.
      for (const id of record.git?.flatMap(contentsOfEffect) ?? []) this.contents.add(id);
      if (counts(owner, time)) {
        this.#markChanges(record.changes);
        yield* this.#markSnapshot(record.snapshot);
      }
      yield;
    }
    for (const { key, time, record } of this.#newRows("restores", restores)) {
      for (const id of operationContents(record.git ?? [])) this.contents.add(id);
      for (const { state } of record.status === "cleaned" ? [] : (record.rejected ?? [])) this.#markState(state);
      if (record.status === "pending" || counts(key, time)) this.#markChanges([...record.changes, ...record.drift]);
      yield;
    }
    for (const { record } of this.#newRows("recovered", recovered)) this.#markChanges(record.changes);
    for (const { record } of this.#newRows("keeps", keeps))
      for (const { state } of record.files) this.#markState(state);
    for (const { key, time, record } of this.#newRows("sessions", sessions)) {
      if (counts(key, time)) this.#markChanges([...record.drift, ...record.masked.map(({ change }) => change)]);
      for (const id of record.gitDrift?.flatMap(contentsOfEffect) ?? []) this.contents.add(id);
    }
    for (const { pieces } of this.followsLists ? this.#newRows("lists", contents.lists) : []) {
      for (const piece of pieces) this.contents.add(piece);
      yield;
    }
  }

  *#newRows<T extends { serial: number }>(name: string, table: { after(serial: number): T[] }): Generator<T> {
    for (const row of rowsAfter(table, this.#followed.get(name))) {
      yield row;
      this.#followed.set(name, row.serial);
    }
  }

  #markChanges(changes: readonly Change[]): void {
    for (const { before, after, usersVersion } of changes) {
      for (const state of [before, after, usersVersion ?? "absent"]) this.#markState(state);
    }
  }

  #markState(state: FileState): void {
    const content = contentOf(state);
    if (content) this.contents.add(content);
  }

  *#markSnapshot(id: SnapshotId | undefined): PausableWork {
    if (!id || this.listings.has(id)) return;
    this.listings.add(id);
    for (const [, state, listing] of this.#store.snapshots.listing(id)) {
      this.#markState(state);
      yield* this.#markSnapshot(listing);
    }
    yield;
  }
}

/** A table's rows in the order in which they were written, read a few at a time. */
export function* rowsAfter<T extends { serial: number }>(
  table: { after(serial: number): T[] },
  serial = 0,
): Generator<T> {
  for (let rows = table.after(serial); rows.length > 0; rows = table.after((rows.at(-1) as T).serial)) yield* rows;
}
