// Pi's side of a bisect: its progress, its ways of being cancelled, the prompts that wait for it, and its recovery.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CancellableLoader } from "@earendil-works/pi-tui";
import { bisectingFile } from "../../core/locations.ts";
import type { BisectAnswer, BisectRecovery, BisectResult } from "../../core/protocol.ts";
import { listNames, messageOf } from "../../core/words.ts";
import { quoted, type Run } from "../engine/bisect/wording.ts";
import { BISECT_VARIABLE, runCommand } from "./bisect-command.ts";
import { dialogText, tell } from "./display.ts";
import type { Timeline } from "./timeline.ts";

const STATUS_KEY = "pi-timeline-bisect";
/** How often a waiting prompt looks whether another Pi's bisect has ended. */
const POLL_MS = 200;

interface Progress {
  show(message: string): void;
  close(): void;
}

/** In the terminal the progress takes the editor's place, and Esc cancels. In RPC mode it is a status, and `abort` does. */
function showProgress(ctx: ExtensionContext, first: string, cancel: () => void): Progress {
  if (ctx.mode !== "tui") {
    // Pi tells no extension of an abort while no prompt is running.
    const onInput = (data: Buffer) => /"type"\s*:\s*"abort"/.test(data.toString()) && cancel();
    if (ctx.mode === "rpc") process.stdin.on("data", onInput);
    ctx.ui.setStatus(STATUS_KEY, first);
    return {
      show: (message) => ctx.ui.setStatus(STATUS_KEY, message),
      close() {
        process.stdin.off("data", onInput);
        ctx.ui.setStatus(STATUS_KEY, undefined);
      },
    };
  }
  const closed = Promise.withResolvers<void>();
  let [loader, latest]: [CancellableLoader | undefined, string] = [undefined, first];
  const show = (message: string) => {
    latest = message;
    loader?.setMessage(`${message} (Esc cancels)`);
  };
  void ctx.ui.custom<void>((tui, theme, _keys, done) => {
    const paint = (color: "accent" | "muted") => (text: string) => theme.fg(color, text);
    loader = new CancellableLoader(tui, paint("accent"), paint("muted"));
    loader.onAbort = cancel;
    show(latest);
    void closed.promise.then(() => {
      loader?.stop();
      done();
    });
    return loader;
  });
  return { show, close: closed.resolve };
}

const failure = (why: string): BisectResult => ({
  kind: "failed",
  message: `Cannot bisect: ${why}.`,
  notes: [],
  overwritten: [],
});

/** Runs bisects for Pi's command and for the windows alike. */
export class Bisects {
  readonly #pi: ExtensionAPI;
  readonly #timeline: Timeline;
  /** The name that a command of ours goes by, with its slash. */
  readonly #command: (name: "recover" | "bisect" | "diff") => string;
  #active: { command: string; stop: AbortController; progress: Progress } | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #recovering: Promise<BisectRecovery | undefined> | undefined;

  constructor(pi: ExtensionAPI, timeline: Timeline, command: (name: "recover" | "bisect" | "diff") => string) {
    this.#pi = pi;
    this.#timeline = timeline;
    this.#command = command;
  }

  /** Settles once this Pi's bisect has put the files back. */
  get finished(): Promise<unknown> {
    return this.#running;
  }

  /** Whether any Pi has begun a bisect in this workspace that has not ended. */
  get hasFiles(): boolean {
    const { storeFolder } = this.#timeline.status;
    if (this.#active) return true;
    return storeFolder !== undefined && !process.env[BISECT_VARIABLE] && existsSync(bisectingFile(storeFolder));
  }

  /** Bisects, and says how it went. */
  async run(ctx: ExtensionContext, command: string): Promise<BisectResult> {
    const timeline = this.#timeline;
    if (this.#active || timeline.isBusy)
      return this.#report(ctx, failure(this.#active ? "a bisect is running already" : "Pi is working"));
    const notice = "Your files will change for a while, and are then put back as they are now.";
    tell(ctx, `Looking for the first prompt after which ${quoted(command)} fails. ${notice}`);
    const progress = showProgress(ctx, "Reading the files", () => void this.cancel());
    this.#active = { command, stop: new AbortController(), progress };
    timeline.catchUp();
    const result = timeline.engine
      .bisect(command)
      .catch((error) => failure(messageOf(error)))
      .then((outcome) => {
        this.#active = undefined;
        progress.close();
        timeline.showBisect(undefined);
        return this.#report(ctx, outcome);
      });
    this.#running = result;
    return result;
  }

  async cancel(): Promise<void> {
    if (this.#active) this.#show("Putting the files back");
    this.#active?.stop.abort();
    await this.#running;
  }

  /** The engine has put the files at a point, and asks for a run. */
  async runCommand(progress: string): Promise<Run | "cancelled"> {
    if (!this.#active || this.#active.stop.signal.aborted) return "cancelled";
    const { command, stop } = this.#active;
    this.#show(progress);
    const run = await runCommand(command, this.#timeline.ctx.cwd, this.#pi.getSettings(), stop.signal);
    return stop.signal.aborted ? "cancelled" : run;
  }

  #show(message: string): void {
    this.#active?.progress.show(message);
    this.#timeline.showBisect(message);
  }

  #report(ctx: ExtensionContext, result: BisectResult): BisectResult {
    const { kind, message, culprit, notes, overwritten } = result;
    const diff = culprit?.number === undefined ? "" : ` ${this.#command("diff")} ${culprit.number} shows what it did.`;
    const saved = `What changed meanwhile in ${listNames(overwritten)} has been saved; ${this.#command("recover")} brings it back.`;
    const lines = [message + diff, ...notes, ...(overwritten.length > 0 ? [saved] : [])];
    if (!this.#timeline.isClosed) tell(ctx, lines.join("\n"), kind === "failed" ? "warning" : "info");
    return result;
  }

  /** Ends an interrupted bisect if that takes no question, or with the user's `answer` to it. */
  async recover(ctx: ExtensionContext, answer?: BisectAnswer): Promise<BisectRecovery> {
    if (!this.hasFiles) return { kind: "none" };
    const recovery = await this.#timeline.engine.recoverBisect(answer);
    if (recovery.kind === "ended") this.#report(ctx, recovery.result);
    return recovery;
  }

  /** Settles once the files are back, or once there is a question, which Pi can ask only after it has started. */
  async recoverAtStart(ctx: ExtensionContext): Promise<void> {
    // The window that started a headless Pi asks for this itself, so that it can show the result.
    if (this.#timeline.isHeadless) return;
    const recovery = await this.recover(ctx).catch((error) => this.#warn(error));
    if (recovery?.kind === "question") void this.offerRecovery(ctx);
  }

  #warn(error: unknown): undefined {
    this.#timeline.warnOnce(`An interrupted bisect cannot be ended yet: ${messageOf(error)}.`);
  }

  /** Ends an interrupted bisect, asking first if need be. Without an answer nothing is written, and it asks next time. */
  offerRecovery(ctx: ExtensionContext): Promise<BisectRecovery | undefined> {
    this.#recovering ??= this.#askAndRecover(ctx)
      .catch((error) => this.#warn(error))
      .finally(() => {
        this.#recovering = undefined;
      });
    return this.#recovering;
  }

  async #askAndRecover(ctx: ExtensionContext): Promise<BisectRecovery> {
    const recovery = await this.recover(ctx);
    if (recovery.kind !== "question") return recovery;
    const { question, details } = recovery;
    if (ctx.hasUI) {
      const answers: Record<string, BisectAnswer> = { "Put them back": "put back", "Leave them as they are": "leave" };
      const answer =
        answers[(await ctx.ui.select(`${question}\n${dialogText(ctx, details)}`, Object.keys(answers))) ?? ""];
      if (answer) return this.recover(ctx, answer);
    }
    const how = ctx.hasUI ? `${this.#command("bisect")} asks again` : "start Pi here interactively to put them back";
    tell(ctx, `${details.slice(0, 2).join(" ")} The files stay as they are for now; ${how}.`, "warning");
    return recovery;
  }

  /** Holds a prompt until no bisect has the files, in this Pi or another. Returns false if the user gives up waiting. */
  async waitForFiles(ctx: ExtensionContext): Promise<boolean> {
    if (this.#active) await this.#running;
    while (this.hasFiles && (await this.offerRecovery(ctx))?.kind === "running") {
      let isCancelled = false;
      const message = "Waiting for another Pi's bisect to put the files back";
      if (ctx.mode !== "tui") tell(ctx, `${message}.`);
      const progress = showProgress(ctx, message, () => {
        isCancelled = true;
      });
      await this.waitWithoutAsking(() => isCancelled);
      progress.close();
      if (isCancelled) return false;
    }
    return true;
  }

  /** Settles once no Pi is running a bisect here. */
  async waitWithoutAsking(isCancelled = () => false): Promise<void> {
    await this.#running;
    while (!isCancelled() && this.hasFiles && (await this.#timeline.engine.isBisecting().catch(() => false)))
      await sleep(POLL_MS);
  }
}
