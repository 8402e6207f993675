import type { Uncovered } from "../../../core/changes.ts";
import { describeFault } from "../../../core/store/store.ts";
import { WorkingCopy } from "../working-copy/working-copy.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import type { Recording } from "./recording.ts";

export interface JobsListener {
  /** The baseline has left these paths out, to keep within its budget. */
  leftOut(gaps: Uncovered[]): void;
  /** Only named paths are covered. */
  limited(why: string): void;
  failed(cause: string): void;
}

/** Runs capture's work on the working copy, one job at a time. No job rejects. */
export class CaptureJobs {
  /** Undefined until the baseline has been taken. */
  workingCopy: WorkingCopy | undefined;
  readonly #workspace: Workspace;
  readonly #listener: JobsListener;
  #isClosed = false;

  constructor(workspace: Workspace, listener: JobsListener) {
    this.#workspace = workspace;
    this.#listener = listener;
  }

  /** Takes the baseline first, if need be. Does nothing for a prompt whose capture has failed. */
  run(recording: Recording | undefined, work: (workingCopy: WorkingCopy) => void | Promise<void>): Promise<void> {
    return this.#workspace.queue.run(async () => {
      if (recording?.record.missing || this.#isClosed) return;
      try {
        if (!this.workingCopy) {
          this.workingCopy = await WorkingCopy.start(this.#workspace, this.#listener.leftOut);
          if (this.workingCopy.limited) this.#listener.limited(this.workingCopy.limited);
        }
        await work(this.workingCopy);
      } catch (error) {
        if (!this.#isClosed) this.fail(error);
      }
    });
  }

  /** What we know of the disk may now be ahead of the store, so the next prompt starts from a new baseline. */
  fail(error: unknown): void {
    this.workingCopy?.close();
    this.workingCopy = undefined;
    this.#listener.failed(describeFault(error, this.#workspace.store.folder));
  }

  close(): void {
    this.#isClosed = true;
    this.workingCopy?.close();
  }
}
