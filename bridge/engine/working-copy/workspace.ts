import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Git } from "../../../core/git/run.ts";
import {
  attempt,
  realPath,
  restoringFile,
  storeFolder,
  timelineRoot,
  workspaceCandidates,
} from "../../../core/locations.ts";
import { toStoredPath } from "../../../core/paths.ts";
import { Review } from "../../../core/review/review.ts";
import { IdleWork, Queue } from "../../../core/scheduling.ts";
import type { Settings } from "../../../core/settings.ts";
import { MB } from "../../../core/settings.ts";
import { databaseFile } from "../../../core/store/database.ts";
import { isLocked, type Lock, lockFile, processLock, removeLock, tryLock } from "../../../core/store/locks.ts";
import type { ProcessRecord } from "../../../core/store/records.ts";
import { Store } from "../../../core/store/store.ts";
import { Disk } from "../fs/disk.ts";
import { type Platform, platformOf } from "../fs/platform.ts";
import { Copier } from "../git/copier.ts";
import { removeLinksIfUnused } from "../git/object-links.ts";
import { Repository } from "../git/repository.ts";
import { ignoresFolder } from "./ignore-rules.ts";
import { TemporaryCopies } from "./temporary-copies.ts";

export const isAlive = (storeFolder: string, processId: string) => isLocked(storeFolder, processLock(processId));

/** Where git's state is recorded: in the work tree around the workspace, unless that has nothing to do with its files. */
function workTreeOf(root: string): string {
  const [workTree, folder] = attempt(() => workspaceCandidates(root)) ?? [root];
  const repository = folder && Repository.at(workTree);
  return repository && !ignoresFolder(repository, toStoredPath(workTree, folder)) ? workTree : root;
}

/** This process's place in one workspace: its disk, its store, and the queue that orders all work on them. */
export class Workspace {
  readonly processId = randomUUID();
  readonly queue = new Queue();
  /** Starting git, syncing the store and searching other processes each stall the thread, so they wait for a pause in Pi's requests. */
  readonly whenIdle = new IdleWork(30);
  readonly settings: Settings;
  readonly disk: Disk;
  readonly store: Store;
  readonly restoringFile: string;
  /** Where every Pi with this agent folder says what it is doing. */
  readonly activityFolder: string;
  readonly review: Review;
  readonly copier: Copier;
  readonly git: Git;
  readonly temporary: TemporaryCopies;
  readonly repository: Repository | undefined;
  /** Stored paths that no snapshot holds and no restore writes. */
  readonly excluded = new Set<string>();
  readonly #alive: Lock | undefined;
  readonly #record: ProcessRecord = {};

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
    this.activityFolder = join(timelineRoot(agentDir), "activity");
    this.copier = new Copier(this.store, platform.isWindows);
    this.git = new Git(workTreeOf(root), this.store.folder);
    this.review = new Review(this.store, root, () => Repository.at(this.git.workTree)?.head());
    this.temporary = new TemporaryCopies(this.store.folder, this.processId);
    this.#alive = tryLock(this.store.folder, processLock(this.processId), 1000);
    this.exclude(timelineRoot(agentDir));
    this.exclude(join(agentDir, "sessions"));
  }

  get storeFiles(): string[] {
    return [databaseFile(this.store.folder), lockFile(this.store.folder, processLock(this.processId))];
  }

  updateProcessRecord(fields: ProcessRecord): void {
    this.store.processes.put(this.processId, this.processId, Object.assign(this.#record, fields));
  }

  /** Makes clean-up wait until the next `longTransaction` has ended. */
  holdOffCleanup(): void {
    this.updateProcessRecord({ isStoring: true });
  }

  /** A transaction that may store any amount. If it has to let other writers in, it makes clean-up wait for its end. */
  longTransaction<T>(work: () => T, durability: "durable" | "normal" = "normal"): T {
    const { db } = this.store;
    const workAndRelease = () => {
      const result = work();
      if (this.#record.isStoring) this.updateProcessRecord({ isStoring: false });
      return result;
    };
    const holdOffCleanup = () => this.holdOffCleanup();
    return durability === "durable"
      ? db.durably(workAndRelease, holdOffCleanup)
      : db.longTransaction(workAndRelease, holdOffCleanup);
  }

  exclude(absolutePath: string): void {
    this.excluded.add(toStoredPath(this.disk.root, realPath(absolutePath)));
  }

  /** Where git's HEAD is. The project may have gained or lost its repository since we started. */
  head(): string | undefined {
    return Repository.at(this.disk.root)?.head();
  }

  close(): void {
    this.whenIdle.close();
    this.copier.close();
    this.temporary.delete();
    try {
      this.store.processes.delete(this.processId);
      // Of two Pis that exit at once, at least one then sees the other gone.
      this.#alive?.release();
      removeLinksIfUnused(this.store, this.processId);
    } catch {
      // The next Pi removes the record of a process that is gone, and the links.
    }
    this.store.close();
    this.#alive?.release();
    removeLock(this.store.folder, processLock(this.processId));
  }
}
