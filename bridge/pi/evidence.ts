// What Pi's thread knows of who else may be writing: other extensions' hooks, a user who has time to edit while a
// dialog waits, and the user's own `!` commands. The engine weighs it when it decides whose a change is.
import { setTimeout as sleep } from "node:timers/promises";
import type { UserBashEvent } from "@earendil-works/pi-coding-agent";
import { effectsOf, type NamedPath } from "../../core/touched/named-paths.ts";
import type { Period } from "../engine/capture/attribution.ts";
import { TICK_MS } from "../engine/fs/disk.ts";
import type { Timeline } from "./timeline.ts";

/** Hooks run from a turn's last tool to the next request, and from the last answer until the prompt settles. */
export class HookPeriods {
  readonly #look: (period: Period) => Promise<unknown> | undefined;
  #started: number | undefined;
  #isInterrupted = false;

  /** `look` has the engine look for what was written in a period, if there is any need to. */
  constructor(look: (period: Period) => Promise<unknown> | undefined) {
    this.#look = look;
  }

  begin(started = Date.now()): void {
    this.#started = started;
  }

  /** A tool is about to run, so the time since the answer was no period of hooks after all. */
  cancel(): void {
    this.#started = undefined;
    this.#isInterrupted = false;
  }

  /** By default it ends after this millisecond, whose fraction Pi's clock drops. */
  end(ended = Date.now() + 1): Promise<unknown> | undefined {
    const started = this.#started;
    this.cancel();
    return started === undefined ? undefined : this.#look({ started, ended });
  }

  /** Resolves once no later write can be taken for a hook's: when the look is over, or the files' clock has moved on. */
  async endBeforeRequest(): Promise<void> {
    const looked = this.end();
    if (looked) await Promise.race([looked, sleep(TICK_MS, undefined, { ref: false })]);
  }

  /**
   * A dialog, a compaction or the wait for a retry gives the user time to edit. Files' times are coarse, so a tick on
   * either side counts as part of it: an edit that is taken for a hook's would be lost, while the reverse is saved.
   */
  interrupt(): void {
    const wasRunning = this.#started !== undefined || this.#isInterrupted;
    void this.end(Date.now() - TICK_MS);
    this.#isInterrupted = wasRunning;
  }

  resume(): void {
    if (this.#isInterrupted) this.begin(Date.now() + TICK_MS + 1);
    this.#isInterrupted = false;
  }
}

/** The `!` commands that may be running beside a prompt. */
export class UsersCommands {
  readonly #timeline: Timeline;
  #commands: (Period & { command: string; named: NamedPath[] })[] = [];

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  onStart({ command, cwd }: UserBashEvent): void {
    this.#commands.push({ command, started: Date.now(), named: effectsOf("bash", { command }, cwd).named });
  }

  /** Tells the engine of them, if there are any. */
  report(): void {
    if (this.#commands.length === 0) return;
    this.#findEnds();
    void this.#timeline.engine.usersCommands(this.#commands);
  }

  forgetEnded(): void {
    this.#findEnds();
    this.#commands = this.#commands.filter(({ ended }) => ended === undefined);
  }

  /** Pi has no event for a command's end, but it adds an entry. */
  #findEnds(): void {
    for (const running of this.#commands.filter(({ ended }) => ended === undefined)) {
      const messages = this.#timeline.ctx.sessionManager
        .getEntries()
        .flatMap((entry) => (entry.type === "message" ? entry.message : []));
      running.ended = messages.find(
        (message) =>
          message.role === "bashExecution" &&
          message.command === running.command &&
          message.timestamp >= running.started,
      )?.timestamp;
    }
  }
}

/** The longest that Pi's thread is held for a look. One takes about a millisecond. */
const PATIENCE_MS = 500;

/**
 * Has the engine look at the disk in an event that Pi does not wait for. Only holding the thread keeps the tool from
 * going first. `ask` is told when the thread goes on at the latest.
 */
export function holdFor({ engine, status }: Timeline, ask: (latest: number) => void): void {
  const done = new Int32Array(new SharedArrayBuffer(4));
  // The look may have to wait for the sweep after the last call, and sweeps vary.
  const patienceMs = PATIENCE_MS + 3 * (status.sweepMs ?? 0);
  ask(Date.now() + patienceMs);
  void engine.wake(done);
  Atomics.wait(done, 0, 0, patienceMs);
}

export type CallsAtDialog = "not waiting" | "have not written" | "may have written";

/**
 * While a call waits in another extension's dialog, for a permission or an answer, the user may go on editing, and
 * no tool is writing. This tells the worker when that is so.
 */
export class DialogWatch {
  readonly #timeline: Timeline;
  #ownDialogs = 0;
  #isPaused = false;

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  /** No tool waits for a dialog of ours. */
  async asOurOwn<T>(work: () => Promise<T>): Promise<T> {
    this.#ownDialogs++;
    try {
      return await work();
    } finally {
      this.#ownDialogs--;
    }
  }

  onStart(calls: CallsAtDialog): void {
    this.#isPaused = calls !== "not waiting" && this.#ownDialogs === 0;
    if (this.#isPaused) void this.#timeline.engine.pause(calls === "may have written");
  }

  onEnd(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    holdFor(this.#timeline, (latest) => void this.#timeline.engine.resume(latest));
  }
}
