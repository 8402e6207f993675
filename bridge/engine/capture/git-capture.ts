import type { GitEffect } from "../../../core/git/effects.ts";
import { Queue } from "../../../core/scheduling.ts";
import { describeFault } from "../../../core/store/store.ts";
import { GitTracker } from "../git/tracker.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import type { Call, Recording } from "./recording.ts";

const trackerOf = ({ disk, git, store }: Workspace, processId: string) =>
  new GitTracker(git.workTree, store, processId, disk.maxFileBytes, disk.root);

/**
 * Looks at git's state around open-ended calls, as no other call can change it. It has a queue of its own, so that
 * other calls never wait for git. No method rejects: the files are recorded even if git cannot be read.
 */
export class GitCapture {
  readonly #workspace: Workspace;
  readonly #tracker: GitTracker;
  readonly #queue = new Queue();
  readonly #onFault: (why: string) => void;

  /** `onFault` is told if what a call did to git is lost. */
  constructor(workspace: Workspace, onFault: (why: string) => void) {
    this.#workspace = workspace;
    this.#tracker = trackerOf(workspace, workspace.processId);
    this.#onFault = onFault;
  }

  /** Gives what has changed since the last look to the latest of these calls. If none is open-ended, it is the user's. */
  async look(recording?: Recording, calls: Iterable<Call> = []): Promise<void> {
    const call = [...calls].findLast(({ isOpenEnded }) => isOpenEnded);
    if (!recording || !call) return this.#queue.run(() => this.#tracker.catchUp()).catch(() => {});
    const effect = await this.#effectOf(this.#tracker, call.started);
    if (effect) recording.observeGit(effect, call);
  }

  /** What has changed since the last look of a process that died in a call. */
  effectLeftBy(processId: string, started: number): Promise<GitEffect | undefined> {
    return this.#effectOf(trackerOf(this.#workspace, processId), started);
  }

  async #effectOf(tracker: GitTracker, started: number): Promise<GitEffect | undefined> {
    try {
      return await this.#queue.run(() => tracker.effectSince(started, () => this.#workspace.holdOffCleanup()));
    } catch (error) {
      // Where git is not installed, no call can have used it.
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (code !== "ENOENT" || syscall !== "spawn git")
        this.#onFault(describeFault(error, this.#workspace.store.folder));
      return undefined;
    }
  }

  close(): void {
    this.#tracker.close();
  }
}
