import type { SnapshotId } from "../../../core/store/snapshots.ts";
import type { Site } from "../working-copy/workspace.ts";
import { cleanUp, isCleanupDue, releaseOrphans } from "./cleanup.ts";
import { forgetDeadProcesses } from "./expiry.ts";

/** Long enough for the next call of a quick model to come first. */
const IDLE_MS = 30;

/** The work that nobody waits for: copying borrowed contents, checkpoints and clean-up. */
export class Housekeeper {
  readonly #site: Site;
  readonly #onCleaned: () => void;
  readonly #onFailure: (error: unknown) => void;
  #idle: NodeJS.Timeout | undefined;
  #cleaning: Promise<void> | undefined;
  #isClosed = false;

  constructor(site: Site, onCleaned: () => void, onFailure: (error: unknown) => void) {
    this.#site = site;
    this.#onCleaned = onCleaned;
    this.#onFailure = onFailure;
  }

  /** Call it before the first baseline. */
  tidyAtStart(): void {
    forgetDeadProcesses(this.#site.store);
    releaseOrphans(this.#site);
  }

  /** Resolves once both sides of every recorded change are in the store. */
  async copyWanted(): Promise<void> {
    await this.#site.copier.copy().catch((error) => this.#fail(error));
    this.checkpointSoon();
  }

  /** Files may have changed between two snapshots while no Pi was looking. */
  async copyDifference(from: SnapshotId, to: SnapshotId): Promise<void> {
    const { store, copier } = this.#site;
    try {
      const changes = store.snapshots.diff(from, to);
      if (changes.length > 0) store.db.transaction(() => copier.want(changes));
    } catch {
      // A snapshot that was cleaned up shows as missing anyway.
    }
    await this.copyWanted();
  }

  checkpointSoon(): void {
    clearTimeout(this.#idle);
    if (this.#isClosed) return;
    this.#idle = setTimeout(() => {
      try {
        const { store, disk } = this.#site;
        store.db.checkpoint("PASSIVE");
        // The first write after a checkpoint waits for the disk. This one spares the next tool call that.
        store.setMeta("workspace", disk.root);
      } catch (error) {
        this.#fail(error);
      }
    }, IDLE_MS);
  }

  async cleanUpIfDue(moment: "start" | "step"): Promise<void> {
    try {
      if (this.#isClosed || this.#cleaning || !isCleanupDue(this.#site, moment)) return;
      this.#cleaning = cleanUp(this.#site, () => this.#isClosed).finally(() => {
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
    clearTimeout(this.#idle);
  }
}
