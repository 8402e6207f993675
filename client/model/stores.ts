import { statSync } from "node:fs";
import { join } from "node:path";
import { storesFolder } from "../../core/locations.ts";
import { databaseFile } from "../../core/store/database.ts";
import { isStoreId } from "../../core/store/location.ts";
import { describeFault, Store } from "../../core/store/store.ts";

/** Neither field is set while the workspace has no store. */
export interface OpenedStore {
  store?: Store;
  fault?: string;
}

/** This window's read-only connections, one for each store. */
export class Stores {
  readonly #folder: string;
  readonly #open = new Map<string, { store: Store; identity: string }>();

  constructor(agentDir: string) {
    this.#folder = storesFolder(agentDir);
  }

  /** Opens the store that is on disk now, and closes one that was deleted or replaced. Never throws. */
  open(id: string): OpenedStore {
    if (!isStoreId(id)) return {};
    const folder = join(this.#folder, id);
    try {
      const stat = statSync(databaseFile(folder), { bigint: true, throwIfNoEntry: false });
      // The inode of an open file is not reused.
      const identity = `${stat?.dev}:${stat?.ino}`;
      const known = this.#open.get(id);
      if (known?.identity === identity) return { store: known.store };
      this.close(id);
      const store = stat?.size ? Store.read(folder) : undefined;
      if (!store) return {};
      this.#open.set(id, { store, identity });
      return { store };
    } catch (error) {
      return { fault: describeFault(error, folder) };
    }
  }

  /** Reads from a store without keeping it open. A store that cannot be read gives undefined. */
  peek<T>(id: string, read: (store: Store) => T): T | undefined {
    const wasOpen = this.#open.has(id);
    const { store } = this.open(id);
    try {
      return store && read(store);
    } catch {
      return undefined;
    } finally {
      // Windows cannot delete a store that is open.
      if (!wasOpen) this.close(id);
    }
  }

  close(id: string): void {
    this.#open.get(id)?.store.close();
    this.#open.delete(id);
  }

  dispose(): void {
    for (const id of this.#open.keys()) this.close(id);
  }
}
