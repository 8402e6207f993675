// This folder records prompts. It has the working copy look at the disk around each tool call, decides whose each
// change is, and stores Pi's changes as the prompt's step.

import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Uncovered } from "../../../core/changes.ts";
import type { ContentId } from "../../../core/file-state.ts";
import type { ParentPrompt } from "../../../core/protocol.ts";
import type { RunningCall } from "../../../core/store/records.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import type { NamedPath } from "../../../core/touched/named-paths.ts";
import { now } from "../fs/disk.ts";
import type { OwnWrite } from "../fs/live-files.ts";
import type { LookScope, WorkingCopy } from "../working-copy/working-copy.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { type CheckedPeriod, namedSet, type Period } from "./attribution.ts";
import { cutOffProcesses, recordCutOffCalls } from "./cut-off-calls.ts";
import { GitCapture } from "./git-capture.ts";
import { CaptureJobs } from "./jobs.ts";
import { ANSWER_MS, LateChecks } from "./late-checks.ts";
import { OpenRecordings } from "./open-recordings.ts";
import { OtherPis, type OwnActivity } from "./other-pis.ts";
import { type Call, Recording } from "./recording.ts";
import { addToParent } from "./sub-agents.ts";

/** A tool call that can write, as Pi's thread describes it. Its named paths are absolute. */
export interface CallStart extends Pick<RunningCall, "turn" | "call" | "command" | "isOpenEnded" | "named"> {
  /** Its own id, which for a nested call is not the one that the session knows. */
  id: string;
}

/** `redirected`: another extension gave it other paths after it had begun. */
export type CallEnd = "ran" | "blocked" | "redirected";

export interface CaptureListener {
  /** A prompt's records changed, for these files among others. */
  changed(prompt: string, files: string[]): void;
  /** A prompt has made a step, or may have changed files and `failed` to. Said once. */
  stepped(prompt: string, failed: string | undefined): void;
  /** The last check of a prompt is over. */
  completed(prompt: string, isStep: boolean): void;
  /** A prompt that had ended has gained changes: those of a sub-agent, or of a call that a crash cut off. */
  extended(prompt: string): void;
  uncovered(paths: Uncovered[]): void;
  limited(why: string): void;
  failed(why: string): void;
  /** What a call did to git's state could not be recorded. */
  gitFailed(why: string): void;
}

/** A long call's changes are stored while it runs: soon at first, which spares the end its work, then less often. */
const PROGRESS_MS = { first: 30, growth: 1.15, longest: 500 };

/** Follows prompts and their tool calls, and says when the disk is to be looked at. No method rejects. */
export class Capture {
  readonly otherPis: OtherPis;
  lastWrite: OwnWrite = { time: 0 };
  readonly #workspace: Workspace;
  readonly #listener: CaptureListener;
  readonly #recordings: OpenRecordings;
  readonly #git: GitCapture;
  readonly #jobs: CaptureJobs;
  readonly #checks: LateChecks;
  /** The calls that are running, by their id. */
  readonly #calls = new Map<string, Call>();
  #current: Recording | undefined;
  #parents: ParentPrompt[] = [];
  #verifying: Promise<void> = Promise.resolve();
  #progress: NodeJS.Timeout | undefined;

  constructor(workspace: Workspace, listener: CaptureListener) {
    this.#workspace = workspace;
    this.#listener = listener;
    this.otherPis = new OtherPis(workspace, (prompt) => listener.extended(prompt));
    this.#recordings = new OpenRecordings(workspace, this.otherPis, (recording, call) => this.#report(recording, call));
    this.#git = new GitCapture(workspace, (why) => listener.gitFailed(why));
    this.#jobs = new CaptureJobs(workspace, {
      leftOut: (gaps) => listener.uncovered(gaps),
      limited: (why) => listener.limited(why),
      failed: (cause) => this.#onFailure(cause),
    });
    this.#checks = new LateChecks(workspace.disk, this.#jobs, this.#recordings, (key) => listener.changed(key, []));
    this.otherPis.follow(() => this.#recordings.readOtherPis());
  }

  /** The keys of the prompts that run, or wait for their last check. */
  get running(): string[] {
    return [...this.#recordings.all].map((recording) => recording.key);
  }

  get isInPrompt(): boolean {
    return this.#current !== undefined;
  }

  /** Whether stopping now could lose part of a step. */
  get hasWorkToKeep(): boolean {
    return [...this.#recordings.all].some((recording) => recording.hasWritingCalls);
  }

  /** Undefined until the baseline has been taken. */
  get workingCopy(): WorkingCopy | undefined {
    return this.#jobs.workingCopy;
  }

  takeBaseline(): Promise<void> {
    return this.#jobs.run(undefined, () => this.#readGitWhenIdle());
  }

  /** Spares the next open-ended call the wait for git. What changes during a call is left for the look after it. */
  #readGitWhenIdle(): void {
    const readUnlessInCall = () => {
      if (this.#calls.size === 0) void this.#git.look();
    };
    this.#workspace.whenIdle.add("git", () => this.#jobs.run(undefined, readUnlessInCall));
  }

  /** Says which prompts started this Pi. */
  workFor(parents: ParentPrompt[]): void {
    this.#parents = parents;
    this.otherPis.parents = parents.map(({ prompt }) => prompt);
    if (parents.length > 0) this.otherPis.announce({});
  }

  /** Records what the calls of Pi processes that have died did after their last look. */
  recoverCutOffCalls(): void {
    if (cutOffProcesses(this.#workspace).length === 0) return;
    void this.#jobs.run(undefined, async (workingCopy) => {
      await this.#recordings.look(workingCopy, "all");
      for (const process of cutOffProcesses(this.#workspace)) {
        const git = await this.#git.effectLeftBy(process.key, process.record.calls?.[0]?.started ?? 0);
        for (const key of recordCutOffCalls(this.#workspace, process, workingCopy.snapshot, git))
          this.#listener.extended(key);
      }
    });
  }

  /** `title` names the prompt in the review and the recovered edits. */
  beginPrompt(key: string, session: string, title: string): Promise<SnapshotId | undefined> {
    const record = { session, title, startHead: this.#workspace.head(), finished: false };
    const recording = new Recording(this.#workspace, key, record, title);
    this.#current = recording;
    this.#recordings.all.add(recording);
    try {
      recording.save();
    } catch (error) {
      this.#jobs.fail(error);
    }
    return this.#jobs
      .run(recording, async (workingCopy) => {
        workingCopy.forgetNamed(this.#recordings.all.size === 1);
        await this.#recordings.look(workingCopy, "between prompts");
        workingCopy.updateGuard();
        recording.save({ before: workingCopy.snapshot, limited: workingCopy.limited });
        this.#listener.changed(key, []);
        this.#readGitWhenIdle();
      })
      .then(() => recording.record.before);
  }

  /** Pi's thread lets the call run once this has resolved, or at the time `latest`. */
  beginCall({ id, ...start }: CallStart, latest = Number.POSITIVE_INFINITY): Promise<void> {
    const recording = this.#current;
    if (!recording) return Promise.resolve();
    recording.hasWritingCalls = true;
    return this.#jobs.run(recording, async (workingCopy) => {
      const { named, isExact } = workingCopy.resolve(start.named);
      const isOpenEnded = start.isOpenEnded || !isExact;
      if (isOpenEnded) await this.#git.look(recording, this.#calls.values());
      const look = await workingCopy.prepare(isOpenEnded ? "all" : "reported", named);
      this.#recordings.record(workingCopy, look, () => {
        if (isOpenEnded && !this.#hasOpenEndedCall) workingCopy.updateGuard();
        workingCopy.cover(named, isOpenEnded);
        const started = Math.min(now(), latest);
        const call = recording.beginCall({ ...start, named, isOpenEnded, started }, workingCopy.snapshot);
        this.#calls.set(id, call);
        this.#recordings.announce(recording, call);
      });
      if (isOpenEnded) this.#showProgress(PROGRESS_MS.first);
    });
  }

  get #hasOpenEndedCall(): boolean {
    return this.#calls.values().some((call) => call.isOpenEnded);
  }

  /** `time` is when it ended, by Pi's thread. */
  endCall(id: string, end: CallEnd, time: number): Promise<void> {
    const recording = this.#current;
    return this.#jobs.run(recording, async (workingCopy) => {
      const call = this.#calls.get(id);
      if (!call || !recording) return;
      this.#calls.delete(id);
      call.isOpenEnded ||= end === "redirected";
      recording.endCall(call, time, end !== "blocked");
      if (call.isOpenEnded && end !== "blocked") await this.#git.look(recording, [call]);
      const check = async (scope: LookScope) => {
        const look = await workingCopy.prepare(scope, call.start.named);
        this.#recordings.record(workingCopy, look, () => {
          call.checked = now();
        });
        // Pi may not live to the prompt's end.
        if (recording.hasReplacedVersions) void this.#checks.saveReplacedVersions(recording);
      };
      if (!call.isOpenEnded || end === "blocked") return check("reported");
      if (workingCopy.looksAtAllQuickly) await check("all");
      else {
        await this.#recordings.look(workingCopy, "reported", call.start.named);
        // The sweep overlaps the model's turn, and the next writing call queues behind it.
        void this.#jobs.run(recording, () => check("all"));
      }
      this.#workspace.whenIdle.add("open files", () => this.#checks.findOpenFiles(recording));
    });
  }

  /** Looks at the files that the prompt has changed, before Pi's hooks run or after a `period` of them. Returns when. */
  lookAroundHooks(period?: CheckedPeriod): Promise<number> {
    const recording = this.#current;
    return this.#jobs
      .run(recording, async (workingCopy) => {
        if (!recording) return;
        if (period) recording.evidence.hooks.push(period);
        recording.reconsider(period?.started ?? []);
        this.#recordings.record(workingCopy, await workingCopy.prepare("reported", [], recording.changedPaths));
        if (period) period.checked = now();
      })
      .then(now);
  }

  async endPrompt(): Promise<void> {
    const recording = this.#current;
    this.#current = undefined;
    if (!recording) return;
    await this.#jobs.run(recording, async (workingCopy) => {
      const unended = [...this.#calls.values()];
      this.#calls.clear();
      for (const call of unended) recording.endCall(call, now(), true);
      if (unended.length > 0) await this.#git.look(recording, unended);
      const look = await workingCopy.prepare(
        unended.length > 0 ? "all" : "reported",
        unended.flatMap(({ start }) => start.named),
      );
      this.#recordings.record(workingCopy, look, () => {
        for (const call of unended) call.checked = now();
        recording.save({ after: workingCopy.snapshot, finished: true, head: this.#workspace.head() });
      });
      if (recording.hasWritingCalls) this.lastWrite = { time: now(), shared: recording.sharedPaths };
      this.#listener.changed(recording.key, []);
    });
    // Whether a file is live decides whose its change is, unless a call has named it.
    if (recording.record.openEnded) await this.#checks.findOpenFiles(recording);
    const failed = recording.hasWritingCalls ? recording.record.missing?.detail : undefined;
    const wasStep = recording.isStep;
    if (wasStep || failed) this.#listener.stepped(recording.key, failed);
    const complete = async () => {
      if (recording.hasWritingCalls) await this.#checks.saveReplacedVersions(recording);
      this.#recordings.close(recording);
      const { isStep } = recording;
      if (isStep && !wasStep && !failed) this.#listener.stepped(recording.key, undefined);
      this.#listener.completed(recording.key, isStep);
    };
    const { lastWrite } = this;
    if (!recording.hasWritingCalls) return complete();
    const check = () =>
      recording.record.openEnded ? this.#checks.verify(recording, () => lastWrite !== this.lastWrite) : nextTurn();
    this.#verifying = this.#verifying.then(check).then(complete);
  }

  /** The user saved these bytes at a stored path in an editor, or, without any, created, renamed or deleted it there. */
  editorChanged(path: string, content: ContentId | undefined): Promise<void> {
    const recordings = [...this.#recordings.all];
    if (recordings.length === 0) return Promise.resolve();
    const stat = this.#workspace.disk.stat(path);
    const time = content && typeof stat !== "string" ? Math.min(stat.ctimeMs, Date.now()) : Date.now();
    for (const recording of recordings) {
      recording.evidence.editorActions.push({ path, time, content });
      recording.reconsider(content ? [path] : recording.began);
    }
    return this.#jobs.run(recordings.at(-1), (workingCopy) =>
      this.#recordings.look(workingCopy, "reported", [{ path, deep: true }]),
    );
  }

  /** The running calls wait for the user in a dialog. Until `resume`, no change is theirs. */
  pause(mayHaveWritten: boolean): Promise<void> {
    const recording = this.#current;
    return this.#jobs.run(recording, async (workingCopy) => {
      if (mayHaveWritten) await this.#git.look(recording, this.#calls.values());
      if (mayHaveWritten) await this.#recordings.look(workingCopy, "all");
      const starts = mayHaveWritten ? [] : [...this.#calls.values()].map((call) => call.started);
      recording?.evidence.dialogs.push({ started: Math.min(now(), ...starts) });
      recording?.reconsider(Math.min(now(), ...starts));
    });
  }

  /** Pi's thread lets the calls go on once this has resolved, or at the time `latest`. */
  resume(latest: number): Promise<void> {
    const recording = this.#current;
    return this.#jobs.run(recording, async (workingCopy) => {
      const dialog = recording?.evidence.dialogs.at(-1);
      if (!dialog) return;
      dialog.ended = latest;
      const named = [...this.#calls.values()].flatMap(({ start }) => start.named);
      if (this.#hasOpenEndedCall) await this.#git.look();
      await this.#recordings.look(workingCopy, this.#hasOpenEndedCall ? "all" : "reported", named);
      dialog.ended = Math.min(now(), latest);
    });
  }

  /** The user's own shell commands that ran beside this prompt, each with the absolute paths that it names. */
  usersCommands(commands: (Period & { named: NamedPath[] })[]): Promise<void> {
    const recording = this.#current;
    return this.#jobs.run(recording, (workingCopy) => {
      if (!recording) return;
      recording.evidence.usersCommands = commands.map((command) => ({
        ...command,
        named: namedSet(workingCopy.resolve(command.named).named),
        isOpenEnded: true,
      }));
      recording.reconsider(recording.began);
    });
  }

  /** Resolves once every step is whole. */
  async settled(): Promise<void> {
    const { queue } = this.#workspace;
    await queue.run(() => this.#recordings.readOtherPis());
    await this.#verifying;
    await queue.run(() => {});
  }

  /** Takes in what a restore wrote, so that no later call can be blamed for it. */
  restored(activity: OwnActivity): void {
    this.lastWrite = { time: now() };
    this.otherPis.announce({ activity });
    if (!this.#jobs.workingCopy) return;
    void this.#jobs.run(undefined, async (workingCopy) => {
      await sleep(ANSWER_MS);
      await this.#recordings.look(
        workingCopy,
        "reported",
        activity.named.map(({ path }) => ({ path, deep: true })),
      );
    });
  }

  async snapshotNow(): Promise<SnapshotId | undefined> {
    await this.#jobs.run(undefined, (workingCopy) => this.#recordings.look(workingCopy, "all"));
    return this.#jobs.workingCopy?.snapshot;
  }

  #report(recording: Recording, call: Call): void {
    const { changes = [], uncovered = [] } = call.result ?? {};
    if (call.hasRecord)
      this.#listener.changed(
        recording.key,
        changes.slice(0, 20).map((change) => change.path),
      );
    if (call.ended === undefined) return;
    if (uncovered.length > 0) this.#listener.uncovered(uncovered);
    for (const parent of call.hasRecord ? this.#parents : []) {
      void this.#jobs.run(recording, async () => {
        await this.#workspace.copier.copy();
        const isParentAlive = this.otherPis.isAtWorkOn(parent.prompt);
        if (addToParent(this.#workspace, parent, call, isParentAlive))
          this.otherPis.announce({ addedTo: parent.prompt });
      });
    }
  }

  /** `interval` runs from the start of one look to the start of the next. */
  #showProgress(interval: number, delay = interval): void {
    clearTimeout(this.#progress);
    this.#progress = setTimeout(() => {
      if (!this.#hasOpenEndedCall) return;
      void this.#jobs.run(this.#current, async (workingCopy) => {
        if (!this.#hasOpenEndedCall) return;
        const began = performance.now();
        await this.#recordings.look(workingCopy, "at rest");
        const next = Math.min(interval * PROGRESS_MS.growth, PROGRESS_MS.longest);
        this.#showProgress(next, Math.max(next / 4, next - (performance.now() - began)));
      });
    }, delay);
  }

  #onFailure(cause: string): void {
    for (const key of this.#recordings.abandon(cause)) this.#listener.changed(key, []);
    this.#calls.clear();
    this.#listener.failed(cause);
  }

  close(): void {
    clearTimeout(this.#progress);
    this.#jobs.close();
    this.#git.close();
    this.otherPis.close();
  }
}
