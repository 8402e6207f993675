import { setTimeout as sleep } from "node:timers/promises";
import type { Disk } from "../fs/disk.ts";
import { stillChanging } from "../fs/live-files.ts";
import type { WorkingCopy } from "../working-copy/working-copy.ts";
import type { CaptureJobs } from "./jobs.ts";
import type { OpenRecordings } from "./open-recordings.ts";
import type { Recording } from "./recording.ts";

/** Background work holds off this long, so that Pi has a core for the answer that we have just given. */
export const ANSWER_MS = 3;

/** The checks that follow a call or a prompt, and that Pi does not wait for. */
export class LateChecks {
  readonly #disk: Disk;
  readonly #jobs: CaptureJobs;
  readonly #recordings: OpenRecordings;
  readonly #onSaved: (prompt: string) => void;

  /** `onSaved` is told when a prompt has added to the recovered edits. */
  constructor(disk: Disk, jobs: CaptureJobs, recordings: OpenRecordings, onSaved: (prompt: string) => void) {
    this.#disk = disk;
    this.#jobs = jobs;
    this.#recordings = recordings;
    this.#onSaved = onSaved;
  }

  /** Finds the changed files that another process has open. */
  findOpenFiles(recording: Recording): Promise<void> {
    return this.#jobs.run(recording, (workingCopy) => this.#findOpenFiles(workingCopy, recording));
  }

  /** While a call runs, a file that is open may be open in that call, so this does nothing until none does. */
  async #findOpenFiles(workingCopy: WorkingCopy, recording: Recording): Promise<void> {
    const isCallRunning = [...this.#recordings.all].some(({ evidence }) =>
      evidence.calls.some((call) => call.ended === undefined),
    );
    if (!isCallRunning && recording.findLiveFiles()) await this.#recordings.look(workingCopy, "reported");
  }

  saveReplacedVersions(recording: Recording): Promise<void> {
    return this.#jobs.run(recording, async (workingCopy) => {
      await this.#findOpenFiles(workingCopy, recording);
      if (recording.saveReplacedVersions((path) => workingCopy.stateOf(path))) this.#onSaved(recording.key);
    });
  }

  /** After a prompt with an open-ended call, looks for what the watcher missed, and for files that keep changing. */
  async verify(recording: Recording, hasWrittenSince: () => boolean): Promise<void> {
    const recordings = this.#recordings;
    await sleep(ANSWER_MS);
    const [unreported, live] = await Promise.all([
      this.#jobs.workingCopy?.findUnreported(),
      stillChanging(this.#disk, recording.latestUnnamedFiles()),
    ]);
    // A later prompt's calls, or a restore, may have made those changes.
    const isAlone =
      !hasWrittenSince() && ![...recordings.all].some((other) => other !== recording && other.hasWritingCalls);
    await this.#jobs.run(recording, async (workingCopy) => {
      if (isAlone) recording.markLive(live);
      await recordings.look(workingCopy, "reported");
      if (!unreported) return;
      const isUpToDate = recording.record.after === workingCopy.snapshot;
      recordings.record(workingCopy, { ...(await workingCopy.prepare("reported")), unreported });
      if (isUpToDate && recording.record.after !== workingCopy.snapshot)
        recording.save({ after: workingCopy.snapshot });
    });
  }
}
