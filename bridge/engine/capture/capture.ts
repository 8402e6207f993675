// This folder records prompts. It has the working copy look at the disk around each tool call, decides whose each
// change is, and stores Pi's changes as the prompt's step.
import { setTimeout as sleep } from "node:timers/promises";
import type { Uncovered } from "../../../core/changes.ts";
import type { ContentId } from "../../../core/file-state.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import { describeFault } from "../../../core/store/store.ts";
import { TICK_MS } from "../fs/disk.ts";
import type { Named } from "../working-copy/named-paths.ts";
import { WorkingCopy } from "../working-copy/working-copy.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import type { CallEnd, CallStart } from "./call.ts";
import { type Finding, Inspector } from "./inspector.ts";
import { notPis } from "./open-calls.ts";
import { Recording } from "./recording.ts";

export interface CaptureListener {
  /** A prompt's records changed, for these files among others. */
  changed(prompt: string, files: string[]): void;
  /** A prompt has made a step, or may have changed files and `failed` to. Said once. */
  stepped(prompt: string, failed: string | undefined): void;
  /** A prompt's last sweep is over. */
  completed(prompt: string, isStep: boolean): void;
  uncovered(paths: Uncovered[]): void;
  limited(why: string): void;
  failed(why: string): void;
}

/** A long call's changes are stored while it runs: soon at first, which spares the end its work, then less often. */
const PROGRESS_MS = { first: 40, growth: 1.2, longest: 500 };

/** Background work holds off this long, so that Pi has a core for the answer that we have just given. */
const ANSWER_MS = 3;

/** Follows prompts and their tool calls, and says when the disk is to be looked at. No method rejects. */
export class Capture {
  readonly #workspace: Workspace;
  readonly #listener: CaptureListener;
  #inspector: Inspector | undefined;
  #current: Recording | undefined;
  /** The prompts that run, or wait for a sweep. */
  readonly #running = new Set<Recording>();
  #verifying: Promise<void> = Promise.resolve();
  #progress: NodeJS.Timeout | undefined;

  constructor(workspace: Workspace, listener: CaptureListener) {
    this.#workspace = workspace;
    this.#listener = listener;
  }

  get running(): string[] {
    return [...this.#running].map((recording) => recording.key);
  }

  get isInPrompt(): boolean {
    return this.#current !== undefined;
  }

  /** Whether stopping now could lose part of a step. */
  get hasWorkToKeep(): boolean {
    return [...this.#running].some((recording) => recording.hasWritingCalls);
  }

  /** Undefined until the baseline has been taken. */
  get workingCopy(): WorkingCopy | undefined {
    return this.#inspector?.workingCopy;
  }

  takeBaseline(): Promise<void> {
    return this.#job(undefined, () => {});
  }

  beginPrompt(key: string, session: string): Promise<SnapshotId | undefined> {
    const recording = new Recording(this.#workspace, key, session);
    this.#current = recording;
    this.#running.add(recording);
    try {
      recording.save();
    } catch (error) {
      this.#fail(error);
    }
    return this.#job(recording, async (inspector) => {
      const { workingCopy } = inspector;
      await workingCopy.betweenPrompts(() => inspector.catchUp());
      recording.save({ before: workingCopy.snapshot, limited: workingCopy.limited });
      this.#listener.changed(key, []);
    }).then(() => recording.record.before);
  }

  beginCall(start: CallStart): Promise<void> {
    const recording = this.#current;
    if (!recording) return Promise.resolve();
    recording.hasWritingCalls = true;
    return this.#job(recording, async (inspector) => {
      const { workingCopy, openCalls } = inspector;
      const call = recording.begin(start, workingCopy.resolve(start.named));
      // Sibling calls start together, after all have passed here. Only a nested call has one running around it.
      await inspector.lookBefore([call], start.id === start.outermost ? notPis : inspector.whileRunning());
      if (call.named.length > 0) this.#workspace.store.db.transaction(() => workingCopy.cover(call.named));
      if (!workingCopy.watcherIsComplete) call.sweptAt = workingCopy.sweptAt;
      recording.announce(call);
      openCalls.add(call);
      if (call.isOpenEnded && workingCopy.watcherIsComplete) this.#showProgress(PROGRESS_MS.first);
    });
  }

  async endCall(id: string, end: CallEnd): Promise<void> {
    const ended = Date.now();
    let sweep: Promise<void> | undefined;
    await this.#job(this.#current, async (inspector) => {
      const { workingCopy, openCalls } = inspector;
      const call = openCalls.get(id);
      if (!call) return;
      call.ended = ended;
      call.isOpenEnded ||= end === "redirected";
      if (end === "blocked") {
        call.forget();
        openCalls.end(call, false);
        return inspector.look([], inspector.whileRunning(), [call]);
      }
      await inspector.lookAfter(call);
      openCalls.end(call);
      if (!call.isOpenEnded || workingCopy.watcherIsComplete) return;
      // It overlaps the model's turn, and the next writing call queues behind it.
      const queued = this.#job(call.recording, () => inspector.sweep());
      if (workingCopy.sweepsQuickly) sweep = queued;
    });
    await sweep;
  }

  async endPrompt(): Promise<void> {
    const recording = this.#current;
    this.#current = undefined;
    if (!recording) return;
    await this.#job(recording, async (inspector) => {
      const { workingCopy, openCalls } = inspector;
      const unended = openCalls.running;
      for (const call of unended) call.ended = Date.now();
      inspector.look(await workingCopy.flagged(), inspector.whileRunning(), unended);
      for (const call of unended) openCalls.end(call);
      recording.save({ after: workingCopy.snapshot, finished: true, head: this.#workspace.head() });
      this.#listener.changed(recording.key, []);
    });
    const failed = recording.hasWritingCalls ? recording.record.missing?.detail : undefined;
    const wasStep = recording.isStep;
    if (wasStep || failed) this.#listener.stepped(recording.key, failed);
    const complete = () => {
      this.#running.delete(recording);
      const isStep = wasStep || recording.isStep;
      if (isStep && !wasStep && !failed) this.#listener.stepped(recording.key, undefined);
      this.#listener.completed(recording.key, isStep);
    };
    if (!this.#inspector?.openCalls.awaitsSweep(recording)) complete();
    else this.#verifying = this.#verifying.then(() => this.#verify()).then(complete);
  }

  /** The editor saved these bytes at a stored path, so they are the user's even if a call was running. */
  saved(path: string, content: ContentId): Promise<void> {
    const recordings = [...this.#running];
    if (recordings.length === 0) return Promise.resolve();
    const affected = recordings.flatMap((recording) => recording.noteSave(path, content));
    return this.#job(recordings.at(-1), (inspector) => inspector.look([path], inspector.whileRunning(), affected));
  }

  /** The running calls wait for the user in a dialog. Until `resume`, no change is theirs. */
  pause(mayHaveWritten: boolean): Promise<void> {
    return this.#job(this.#current, async (inspector) => {
      if (mayHaveWritten) await inspector.catchUp();
      inspector.openCalls.isPaused = true;
    });
  }

  resume(): Promise<void> {
    return this.#job(this.#current, async (inspector) => {
      const { openCalls } = inspector;
      for (const call of openCalls.running) call.resumed = Date.now();
      await inspector.lookBefore(openCalls.running, notPis);
      openCalls.isPaused = false;
    });
  }

  /** The user runs a shell command of their own, which names these absolute paths. */
  usersCommand(named: Named[]): Promise<void> {
    return this.#job(this.#current, ({ workingCopy, openCalls }) => {
      const paths = workingCopy.resolve(named).map(({ path }) => path);
      for (const call of openCalls.running) call.disown(paths);
    });
  }

  /** Resolves once every step is whole. */
  async settled(): Promise<void> {
    await this.#workspace.queue.run(() => {});
    await this.#verifying;
  }

  /** Takes in what a restore wrote, so that no later call can be blamed for it. */
  restored(paths: string[]): void {
    if (!this.#inspector) return;
    void this.#job(undefined, async (inspector) => {
      await sleep(ANSWER_MS);
      inspector.look(paths, notPis);
    });
  }

  async snapshotNow(): Promise<SnapshotId | undefined> {
    await this.#job(undefined, (inspector) => inspector.catchUp());
    return this.workingCopy?.snapshot;
  }

  #report({ call, changes, uncovered }: Finding): void {
    const files = changes.slice(0, 20).map((change) => change.path);
    this.#listener.changed(call.recording.key, files);
    if (call.ended !== undefined && uncovered.length > 0) this.#listener.uncovered(uncovered);
  }

  #showProgress(delay: number): void {
    const isRunning = () => this.#inspector?.openCalls.running.some((call) => call.isOpenEnded);
    clearTimeout(this.#progress);
    this.#progress = setTimeout(() => {
      if (!isRunning()) return;
      void this.#job(this.#current, async (inspector) => {
        if (!isRunning()) return;
        if (!inspector.openCalls.isPaused) inspector.look(await inspector.workingCopy.flaggedAndQuiet());
        this.#showProgress(Math.min(delay * PROGRESS_MS.growth, PROGRESS_MS.longest));
      });
    }, delay);
  }

  /** Finds what the watcher cannot report, such as a write through a memory map or another hard link. */
  async #verify(): Promise<void> {
    const calls = this.#inspector?.openCalls.unswept.filter((call) => call.recording.record.finished) ?? [];
    const last = calls.at(-1)?.recording;
    if (!last) return;
    await sleep(ANSWER_MS);
    const found = await this.#inspector?.findUnreported();
    // A write of the user's may be half done, with the old time and no event yet. This lets the watcher report it.
    if (found?.size) await sleep(TICK_MS);
    await this.#job(last, async (inspector) => {
      if (!found?.size) return;
      const { workingCopy } = inspector;
      inspector.look(await workingCopy.flagged());
      const isUpToDate = last.record.after === workingCopy.snapshot;
      inspector.lookAtUnreported(found, calls);
      if (isUpToDate && last.record.after !== workingCopy.snapshot) last.save({ after: workingCopy.snapshot });
    });
    this.#inspector?.openCalls.swept(calls);
  }

  /** Takes the baseline first, if need be. Does nothing for a prompt whose capture has failed. */
  #job(recording: Recording | undefined, work: (inspector: Inspector) => void | Promise<void>): Promise<void> {
    return this.#workspace.queue.run(async () => {
      if (recording?.record.missing) return;
      try {
        if (!this.#inspector) {
          const workingCopy = await WorkingCopy.start(this.#workspace);
          this.#inspector = new Inspector(this.#workspace, workingCopy, (finding) => this.#report(finding));
          if (workingCopy.limited) this.#listener.limited(workingCopy.limited);
        }
        await work(this.#inspector);
      } catch (error) {
        this.#fail(error);
      }
    });
  }

  /** What we know of the disk may now be ahead of the store, so the next prompt starts from a new baseline. */
  #fail(error: unknown): void {
    const cause = describeFault(error, this.#workspace.store.folder);
    this.close();
    for (const recording of this.#running) {
      try {
        recording.save({
          missing: { reason: "failed", detail: `capture failed: ${cause}` },
          hadStep: recording.hasWritingCalls,
        });
      } catch {
        // The session's entry for the prompt says the same.
      }
      this.#listener.changed(recording.key, []);
    }
    this.#listener.failed(cause);
  }

  close(): void {
    this.workingCopy?.close();
    this.#inspector = undefined;
  }
}
