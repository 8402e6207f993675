import { join } from "node:path";
import type { Change } from "../../../core/changes.ts";
import { type ContentId, contentOf, type FileState } from "../../../core/file-state.ts";
import { removeTree } from "../../../core/files.ts";
import type { Blobs } from "../../../core/store/blobs.ts";
import { Store } from "../../../core/store/store.ts";

const STATES = "states";

/** The folder in a store that has a subfolder of temporary copies for each process. */
export const copiesFolder = (storeFolder: string) => join(storeFolder, "copies");

/**
 * One process's copies of the guarded and named files, which may be secrets. They are in a small store of their own,
 * which is deleted as a whole when the process ends. Only the versions that history needs are copied out of it.
 */
export class TemporaryCopies {
  readonly #folder: string;
  #opened: Store | undefined;
  #mayHaveOldVersions = false;

  constructor(storeFolder: string, processId: string) {
    this.#folder = join(copiesFolder(storeFolder), processId);
  }

  /** Most projects have nothing to copy, so the store is made when it is first needed. */
  get #store(): Store {
    this.#opened ??= new Store(this.#folder, "temporary");
    return this.#opened;
  }

  get contents(): Blobs {
    return this.#store.contents;
  }

  transaction<T>(work: () => T): T {
    return this.#store.db.transaction(work);
  }

  /** The paths' states as they were last saved, from which a later Pi can tell what changed before a crash. */
  get states(): [path: string, state: FileState][] {
    return this.#store.getMeta(STATES) ?? [];
  }

  saveStates(states: [path: string, state: FileState][]): void {
    this.#mayHaveOldVersions = this.#opened !== undefined || states.length > 0;
    if (this.#mayHaveOldVersions) this.#store.setMeta(STATES, states);
  }

  sizeOf(id: ContentId): number | undefined {
    return this.#opened?.contents.size(id);
  }

  /** Copies both sides of these changes into the workspace's store. */
  keepForHistory(changes: readonly Change[], history: Blobs): void {
    for (const { named, before, after } of changes) {
      for (const id of named ? [contentOf(before), contentOf(after)] : []) {
        if (id && this.#opened) history.copyFrom(this.#opened.contents, id);
      }
    }
  }

  /** Deletes the copies of every version but those that were last saved. */
  deleteOldVersions(): void {
    if (!this.#mayHaveOldVersions) return;
    this.#mayHaveOldVersions = false;
    this.contents.keepOnly(this.states.map(([, state]) => contentOf(state)));
  }

  close(): void {
    this.#opened?.close();
    this.#opened = undefined;
  }

  delete(): void {
    this.close();
    removeTree(this.#folder);
  }
}
