import { setTimeout as sleep } from "node:timers/promises";
import type { Uncovered } from "../../core/changes.ts";
import type { ContentId } from "../../core/file-state.ts";
import type { SnapshotId } from "../../core/store/snapshots.ts";
import { describeFault } from "../../core/store/store.ts";
import type { Site } from "../site.ts";
import type { Call, CallEnd, CallStart } from "./call.ts";
import type { Named } from "./named-paths.ts";
import { Recording } from "./recording.ts";
import { type Judge, notPis, Suspects } from "./suspects.ts";
import { Tracker } from "./tracker.ts";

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

/** Looks at the disk around each tool call, and records what it finds. No method rejects. */
export class Capture {
  readonly #site: Site;
  readonly #listener: CaptureListener;
  #tracker: Tracker | undefined;
  #current: Recording | undefined;
  /** The prompts that run, or wait for a sweep. */
  readonly #running = new Set<Recording>();
  readonly #suspects = new Suspects();
  #verifying: Promise<void> = Promise.resolve();
  #progress: NodeJS.Timeout | undefined;

  constructor(site: Site, listener: CaptureListener) {
    this.#site = site;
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
  get tracker(): Tracker | undefined {
    return this.#tracker;
  }

  takeBaseline(): Promise<void> {
    return this.#job(undefined, () => {});
  }

  beginPrompt(key: string, session: string): Promise<SnapshotId | undefined> {
    const recording = new Recording(this.#site, key, session);
    this.#current = recording;
    this.#running.add(recording);
    try {
      recording.save();
    } catch (error) {
      this.#fail(error);
    }
    return this.#job(recording, async (tracker) => {
      await tracker.betweenPrompts(() => this.#catchUp(tracker));
      recording.save({ before: tracker.snapshot, limited: tracker.limited });
      this.#listener.changed(key, []);
    }).then(() => recording.record.before);
  }

  beginCall(start: CallStart): Promise<void> {
    const recording = this.#current;
    if (!recording) return Promise.resolve();
    recording.hasWritingCalls = true;
    return this.#job(recording, async (tracker) => {
      const call = recording.begin(start, tracker.resolve(start.named));
      // Sibling calls start together, after all have passed here. Only a nested call has one running around it.
      const judge = start.id === start.outermost ? notPis : this.#whileRunning();
      await this.#lookBefore(tracker, [call], judge);
      if (call.named.length > 0) this.#site.store.db.transaction(() => tracker.cover(call.named));
      if (!tracker.seesAll) call.sweptAt = tracker.sweptAt;
      recording.announce(call);
      this.#suspects.add(call);
      if (call.opaque && tracker.seesAll) this.#showProgress(PROGRESS_MS.first);
    });
  }

  async endCall(id: string, end: CallEnd): Promise<void> {
    const ended = Date.now();
    let sweep: Promise<void> | undefined;
    await this.#job(this.#current, async (tracker) => {
      const call = this.#suspects.get(id);
      if (!call) return;
      call.ended = ended;
      call.opaque ||= end === "redirected";
      if (end === "blocked") {
        call.forget();
        this.#suspects.end(call, false);
        return this.#look(tracker, [], this.#whileRunning(), [call]);
      }
      const paths = [...(await tracker.flagged()), ...this.#pathsNamedBy(call)];
      this.#look(tracker, paths, this.#whileRunning(call), call.named.length > 0 || call.hasSightings ? [call] : []);
      this.#suspects.end(call);
      if (!call.opaque || tracker.seesAll) return;
      // It overlaps the model's turn, and the next writing call queues behind it.
      const queued = this.#job(call.recording, async () => {
        this.#look(tracker, await tracker.findStale(), this.#suspects.byTime());
        this.#suspects.swept(this.#suspects.unswept);
      });
      if (tracker.sweepsQuickly) sweep = queued;
    });
    await sweep;
  }

  async endPrompt(): Promise<void> {
    const recording = this.#current;
    this.#current = undefined;
    if (!recording) return;
    await this.#job(recording, async (tracker) => {
      const unended = this.#suspects.running;
      for (const call of unended) call.ended = Date.now();
      this.#look(tracker, await tracker.flagged(), this.#whileRunning(), unended);
      for (const call of unended) this.#suspects.end(call);
      recording.save({ after: tracker.snapshot, finished: true, head: this.#site.head() });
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
    if (!this.#suspects.awaitsSweep(recording)) complete();
    else this.#verifying = this.#verifying.then(() => this.#verify()).then(complete);
  }

  /** The editor saved these bytes at a stored path, so they are the user's even if a call was running. */
  saved(path: string, content: ContentId): Promise<void> {
    const recordings = [...this.#running];
    if (recordings.length === 0) return Promise.resolve();
    const affected = recordings.flatMap((recording) => recording.noteSave(path, content));
    return this.#job(recordings.at(-1), (tracker) => this.#look(tracker, [path], this.#whileRunning(), affected));
  }

  /** The running calls wait for the user in a dialog. Until `resume`, no change is theirs. */
  pause(mayHaveWritten: boolean): Promise<void> {
    return this.#job(this.#current, async (tracker) => {
      if (mayHaveWritten) await this.#catchUp(tracker);
      this.#suspects.isPaused = true;
    });
  }

  resume(): Promise<void> {
    return this.#job(this.#current, async (tracker) => {
      for (const call of this.#suspects.running) call.resumed = Date.now();
      await this.#lookBefore(tracker, this.#suspects.running, notPis);
      this.#suspects.isPaused = false;
    });
  }

  /** The user runs a shell command of their own, which names these absolute paths. */
  usersCommand(named: Named[]): Promise<void> {
    return this.#job(this.#current, (tracker) => {
      const paths = tracker.resolve(named).map(({ path }) => path);
      for (const call of this.#suspects.running) call.disown(paths);
    });
  }

  /** Resolves once every step is whole. */
  async settled(): Promise<void> {
    await this.#site.queue.run(() => {});
    await this.#verifying;
  }

  /** Takes in what a restore wrote, so that no later call can be blamed for it. */
  restored(paths: string[]): void {
    if (!this.#tracker) return;
    void this.#job(undefined, async (tracker) => {
      await sleep(ANSWER_MS);
      this.#look(tracker, paths, notPis);
    });
  }

  async snapshotNow(): Promise<SnapshotId | undefined> {
    await this.#job(undefined, (tracker) => this.#catchUp(tracker));
    return this.#tracker?.snapshot;
  }

  async #lookBefore(tracker: Tracker, calls: Call[], judge: Judge): Promise<void> {
    const sweeps = !tracker.seesAll && tracker.sweepsQuickly && calls.some((call) => call.opaque);
    const stale = sweeps ? await tracker.findStale() : [];
    const named = calls.flatMap((call) => this.#pathsNamedBy(call));
    this.#look(tracker, [...stale, ...(await tracker.flagged()), ...named], judge);
  }

  async #catchUp(tracker: Tracker): Promise<void> {
    const stale = tracker.seesAll ? [] : await tracker.findStale();
    const paths = [...stale, ...(await tracker.flagged()), ...(tracker.scanner?.newlyTracked() ?? [])];
    this.#look(tracker, paths, this.#whileRunning());
  }

  /** A folder that the call does not reach into would only be scanned in vain. */
  #pathsNamedBy(call: Call): string[] {
    const isFolder = (path: string) => this.#tracker?.scanner?.isFolder(path);
    return call.named.filter(({ path, deep }) => deep || !isFolder(path)).map(({ path }) => path);
  }

  #whileRunning(preferred?: Call): Judge {
    return this.#suspects.whileRunning(this.#tracker?.seesAll ?? false, preferred);
  }

  /** Refreshes paths and stores the result of each call that it alters, and of `also`, in one transaction. */
  #look(tracker: Tracker, paths: string[], judge: Judge, also: Call[] = []): void {
    if (!tracker.hasWork(paths) && also.length === 0) return;
    const { running } = this.#suspects;
    const isNamed = (path: string) => running.some((call) => call.names(path));
    const results = this.#site.store.db.transaction(() => {
      const altered = new Set(also);
      for (const sighting of tracker.look(paths, isNamed)) {
        const call = judge(sighting);
        if (call) altered.add(call.recording.attribute(sighting, call));
      }
      return [...altered].map((call) => ({ call, ...call.recording.store(call, tracker.snapshot) }));
    });
    for (const { call, changes, uncovered } of results) {
      const files = changes.slice(0, 20).map((change) => change.path);
      this.#listener.changed(call.recording.key, files);
      if (call.ended !== undefined && uncovered.length > 0) this.#listener.uncovered(uncovered);
    }
  }

  #showProgress(delay: number): void {
    const isRunning = () => this.#suspects.running.some((call) => call.opaque);
    clearTimeout(this.#progress);
    this.#progress = setTimeout(() => {
      if (!isRunning()) return;
      void this.#job(this.#current, async (tracker) => {
        if (!isRunning()) return;
        if (!this.#suspects.isPaused) this.#look(tracker, await tracker.flaggedAndQuiet(), this.#whileRunning());
        this.#showProgress(Math.min(delay * PROGRESS_MS.growth, PROGRESS_MS.longest));
      });
    }, delay);
  }

  /** Finds what the watcher cannot report, such as a write through a memory map or another hard link. */
  async #verify(): Promise<void> {
    const calls = this.#suspects.unswept.filter((call) => call.recording.record.finished);
    const last = calls.at(-1)?.recording;
    if (!last) return;
    await sleep(ANSWER_MS);
    const stale = (await this.#tracker?.findStale()) ?? [];
    await this.#job(last, async (tracker) => {
      if (stale.length === 0) return;
      this.#look(tracker, await tracker.flagged(), this.#whileRunning());
      const isUpToDate = last.record.after === tracker.snapshot;
      const [byTime, whileRunning] = [this.#suspects.byTime(), this.#whileRunning()];
      this.#look(tracker, stale, (sighting) => {
        // The watcher misses no deletion, and a path that it reported was read after its call. Those changed just now.
        const stat = this.#site.disk.stat(sighting.path);
        if (typeof stat === "string" || calls.some((call) => call.saw(sighting.path))) return whileRunning(sighting);
        // Its time was taken before its bytes, and the user may have written in between.
        return byTime({ ...sighting, at: Math.max(sighting.at, stat.ctimeMs) });
      });
      if (isUpToDate && last.record.after !== tracker.snapshot) last.save({ after: tracker.snapshot });
    });
    this.#suspects.swept(calls);
  }

  /** Does nothing for a prompt whose capture has failed. */
  #job(recording: Recording | undefined, work: (tracker: Tracker) => void | Promise<void>): Promise<void> {
    return this.#site.queue.run(async () => {
      if (recording?.record.missing) return;
      try {
        if (!this.#tracker) {
          this.#tracker = await Tracker.start(this.#site);
          if (this.#tracker.limited) this.#listener.limited(this.#tracker.limited);
        }
        await work(this.#tracker);
      } catch (error) {
        this.#fail(error);
      }
    });
  }

  /** What we know of the disk may now be ahead of the store, so the next prompt starts from a new baseline. */
  #fail(error: unknown): void {
    const cause = describeFault(error, this.#site.store.folder);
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
    this.#tracker?.close();
    this.#tracker = undefined;
    this.#suspects.clear();
  }
}
