import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { realPath, restoringFile, storeFolder, timelineRoot } from "../../../core/locations.ts";
import { toStoredPath } from "../../../core/paths.ts";
import { Queue } from "../../../core/scheduling.ts";
import type { Settings } from "../../../core/settings.ts";
import { MB } from "../../../core/settings.ts";
import { databaseFile } from "../../../core/store/database.ts";
import { isLocked, type Lock, lockFile, removeLock, tryLock } from "../../../core/store/locks.ts";
import { Store } from "../../../core/store/store.ts";
import { Disk } from "../fs/disk.ts";
import { type Platform, platformOf } from "../fs/platform.ts";
import { Copier } from "../git/copier.ts";
import { Repository } from "../git/repository.ts";

export const processLock = (processId: string) => `process-${processId}`;

export const isAlive = (store: Store, processId: string) => isLocked(store.folder, processLock(processId));

/** This process's place in one workspace: its disk, its store, and the queue that orders all work on them. */
export class Workspace {
  readonly processId = randomUUID();
  readonly queue = new Queue();
  readonly settings: Settings;
  readonly disk: Disk;
  readonly store: Store;
  readonly restoringFile: string;
  readonly copier: Copier;
  readonly repository: Repository | undefined;
  /** Stored paths that no snapshot holds and no restore writes. */
  readonly excluded = new Set<string>();
  readonly #alive: Lock | undefined;

  /** Throws if the store cannot be used. */
  constructor(
    root: string,
    agentDir: string,
    settings: Settings,
    platform: Platform = platformOf(root),
    store = storeFolder(agentDir, root),
  ) {
    this.settings = settings;
    this.disk = new Disk(root, platform, settings.maxFileMB * MB);
    this.repository = Repository.at(root);
    this.store = new Store(store, "write");
    if (this.store.getMeta("workspace") !== root) this.store.setMeta("workspace", root);
    this.restoringFile = restoringFile(store);
    this.copier = new Copier(this.store);
    this.#alive = tryLock(this.store.folder, processLock(this.processId), 1000);
    this.exclude(timelineRoot(agentDir));
    this.exclude(join(agentDir, "sessions"));
  }

  get storeFiles(): string[] {
    return [databaseFile(this.store.folder), lockFile(this.store.folder, processLock(this.processId))];
  }

  exclude(absolutePath: string): void {
    this.excluded.add(toStoredPath(this.disk.root, realPath(absolutePath)));
  }

  /** Where git's HEAD is. The project may have gained or lost its repository since we started. */
  head(): string | undefined {
    return Repository.at(this.disk.root)?.head();
  }

  close(): void {
    this.copier.close();
    try {
      this.store.processes.delete(this.processId);
    } catch {
      // Clean-up removes the record of a process that is gone.
    }
    this.store.close();
    this.#alive?.release();
    removeLock(this.store.folder, processLock(this.processId));
  }
}
