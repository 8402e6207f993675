import { getHeapStatistics } from "node:v8";
import { measureMemory } from "node:vm";
import { PromptIndex } from "../../../core/history/search.ts";
import { attempt } from "../../../core/locations.ts";
import { Postponed } from "../../../core/store/references.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import { removeLinksIfUnused } from "../git/object-links.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { cleanUp, isCleanupDue } from "./cleanup.ts";
import { forgetDeadProcesses } from "./expiry.ts";
import { releaseOrphans } from "./orphans.ts";

/** Garbage is collected once the heap has grown by this many bytes, and by a twentieth, since the last time. */
const GARBAGE_BYTES = 3e6;

/** Runs the work that nobody waits for: copying contents from git, checkpoints, summaries, and freeing disk and memory. */
export class Housekeeper {
  readonly #workspace: Workspace;
  readonly #onCleaned: () => void;
  readonly #onFailure: (error: unknown) => void;
  #cleaning: Promise<void> | undefined;
  /** It starts at about what an idle worker uses, and is infinite while no collection may be asked for. */
  #heapAfterCollection = 12e6;
  #hasOldLinks = false;
  #isClosed = false;

  constructor(workspace: Workspace, onCleaned: () => void, onFailure: (error: unknown) => void) {
    this.#workspace = workspace;
    this.#onCleaned = onCleaned;
    this.#onFailure = onFailure;
  }

  /** Call it before the first baseline. */
  tidyAtStart(): void {
    forgetDeadProcesses(this.#workspace.store);
    this.#hasOldLinks = !removeLinksIfUnused(this.#workspace.store, this.#workspace.processId);
  }

  /** Call it after the first baseline. If the links had to stay at the start, those that git has dropped go now. */
  async tidyAfterBaseline(): Promise<void> {
    await this.copyWanted();
    try {
      if (this.#hasOldLinks && !this.#isClosed) await releaseOrphans(this.#workspace, () => this.#isClosed);
    } catch (error) {
      if (!(error instanceof Postponed)) this.#fail(error);
    }
    await this.cleanUpIfDue("start");
  }

  /** Saves the summaries of the sessions that have ended since this was last done, so that no search waits for them. */
  async summariseSessions(): Promise<void> {
    if (this.#isClosed) return;
    await new PromptIndex(this.#workspace.store, { saves: true }).saveStale().catch((error) => this.#fail(error));
    this.checkpointSoon();
  }

  /** Resolves once both sides of every recorded change are in the store. */
  async copyWanted(): Promise<void> {
    await this.#workspace.copier.copy().catch((error) => this.#fail(error));
    this.checkpointSoon();
  }

  /** Copies both sides of what differs between two snapshots, as files may have changed while no Pi was looking. */
  async copyDifference(from: SnapshotId, to: SnapshotId): Promise<void> {
    const { store, copier } = this.#workspace;
    try {
      const changes = store.snapshots.diff(from, to);
      if (changes.length > 0) store.db.transaction(() => copier.want(changes));
    } catch {
      // A snapshot that was cleaned up shows as missing anyway.
    }
    await this.copyWanted();
  }

  checkpointSoon(): void {
    this.#workspace.whenIdle.add("checkpoint", () => {
      try {
        const { store, disk } = this.#workspace;
        store.db.checkpoint("PASSIVE");
        // The first write after a checkpoint waits for the disk. We make it here, so that no tool call has to.
        store.setMeta("workspace", disk.root);
      } catch (error) {
        this.#fail(error);
      }
    });
  }

  /** Left alone, V8 lets the heap grow to several times what is in use, and each shell that Pi starts pays for that size. */
  async collectGarbageIfDue(): Promise<void> {
    const used = () => getHeapStatistics().used_heap_size;
    const last = this.#heapAfterCollection;
    if (used() < last + Math.max(GARBAGE_BYTES, last / 20)) return;
    this.#heapAfterCollection = Number.POSITIVE_INFINITY;
    try {
      // This is the only way to ask for a collection without a flag that would hold for all of Pi.
      await measureMemory({ execution: "eager" });
      this.#heapAfterCollection = used();
    } catch {
      // Bun cannot be asked, and is not asked again.
    }
  }

  async cleanUpIfDue(moment: "start" | "step"): Promise<void> {
    try {
      if (this.#isClosed || this.#cleaning || !isCleanupDue(this.#workspace, moment)) return;
      this.#cleaning = cleanUp(this.#workspace, () => this.#isClosed).finally(() => {
        this.#cleaning = undefined;
        if (!this.#isClosed) this.#onCleaned();
      });
      await this.#cleaning;
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Resolves once no clean-up is running. */
  async finished(): Promise<void> {
    await this.#cleaning?.catch(() => {});
  }

  #fail(error: unknown): void {
    if (!this.#isClosed) this.#onFailure(error);
  }

  close(): void {
    this.#isClosed = true;
    // The record of a Pi that has crashed meanwhile would keep the links to git's objects on the disk.
    attempt(() => forgetDeadProcesses(this.#workspace.store));
  }
}
