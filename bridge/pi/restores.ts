import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import {
  type Action,
  type Choice,
  describeSaved,
  describeUnrecorded,
  type Move,
  type Outcome,
  type Preview,
  type ReadyPreview,
  type Unchanged,
} from "../../core/protocol.ts";
import { count, listNames, messageOf } from "../../core/words.ts";
import type { RestoreOptions } from "../engine/restore/restorer.ts";
import { dialogText, tell } from "./display.ts";
import type { Timeline } from "./timeline.ts";

const STOP_PATIENCE_MS = 30_000;

export const refused = (why: string): Unchanged => ({
  kind: "refused",
  message: `Cannot restore files: ${why}. No file was changed.`,
});

/** Sentences on the files that a restore would change. */
export function describeFiles({ files, overwritten }: ReadyPreview): string[] {
  return [
    files.length > 0 ? `${count(files.length, "file")} will change: ${listNames(files, 10)}.` : "No file will change.",
    ...(overwritten.length > 0 ? [`Your edits to ${listNames(overwritten)} are saved first.`] : []),
  ];
}

/** Puts a restore's one question to the user. Undefined if the user cancels. */
async function ask(
  ctx: ExtensionContext,
  title: string,
  sentences: string[],
  { options }: ReadyPreview,
): Promise<Choice | undefined> {
  const text = dialogText(ctx, sentences);
  if (options.length === 1) return (await ctx.ui.confirm(title, text)) ? options[0]?.choice : undefined;
  const labels = [...options.map(({ label }) => label), "Cancel"];
  const chosen = await ctx.ui.select(`${title}\n${text}`, labels);
  return options.find(({ label }) => label === chosen)?.choice;
}

/** Runs restores for Pi's commands and for the windows alike. */
export class Restores {
  readonly #timeline: Timeline;
  /** The name that a command of ours goes by, with its slash. */
  readonly #command: (name: "recover" | "sync") => string;
  #running: Promise<unknown> = Promise.resolve();
  #rewinding: { choice: Choice; outcome?: Outcome } | undefined;

  constructor(timeline: Timeline, command: (name: "recover" | "sync") => string) {
    this.#timeline = timeline;
    this.#command = command;
  }

  /** A prompt waits for this, so that it starts on whole files. */
  get finished(): Promise<unknown> {
    return this.#running;
  }

  get isIdle(): boolean {
    return !this.#timeline.isBusy;
  }

  get isRewinding(): boolean {
    return this.#rewinding !== undefined;
  }

  /** After a run was stopped for an undo: a sentence, if its prompt changed nothing. The user meant no earlier prompt. */
  async nothingToUndo(): Promise<string | undefined> {
    const stopped = (await this.#timeline.engine.prompts()).at(-1);
    const isUnchanged = stopped?.files === 0 && !stopped.changedGit;
    return isUnchanged ? `Stopped prompt ${stopped.number}, which had changed no file.` : undefined;
  }

  async stopRun(): Promise<void> {
    const timeline = this.#timeline;
    // A queued message may start another run as the first one stops.
    for (const deadline = Date.now() + STOP_PATIENCE_MS; Date.now() < deadline && !timeline.isClosed; await sleep(10)) {
      if (this.isIdle && timeline.ctx.isIdle()) return;
      if (!timeline.ctx.signal?.aborted) timeline.ctx.abort();
    }
  }

  preview(action: Action): Promise<Preview> {
    this.#timeline.catchUp();
    return this.#timeline.engine.preview(action).catch((error) => refused(messageOf(error)));
  }

  /** With a `token`, it refuses unless the preview is still the one that gave it. */
  async previewMove(move: Move, token?: string): Promise<Preview> {
    this.#timeline.catchUp();
    const preview = await this.#timeline.engine.previewMove(move).catch((error) => refused(messageOf(error)));
    const isStale = preview.kind === "ready" && token !== undefined && token !== preview.token;
    return isStale ? refused("the session or the files have changed since you were asked; try again") : preview;
  }

  async run(action: Action, token?: string, choice?: Choice): Promise<Outcome> {
    return (await this.#run(action, { token, choice })) as Outcome;
  }

  #run(action: Action, options: RestoreOptions): Promise<Outcome | Preview> {
    if (!this.isIdle) return Promise.resolve(refused("Pi is working"));
    this.#timeline.catchUp();
    const outcome = this.#timeline.engine.restore(action, options).catch((error) => refused(messageOf(error)));
    this.#running = outcome;
    return outcome;
  }

  /** Asks to stop a run that is going on. Returns whether none is now. */
  async makeIdle(ctx: ExtensionContext): Promise<boolean> {
    if (this.isIdle) return true;
    if (!ctx.hasUI) this.report(ctx, refused("Pi is working"));
    else if (await ctx.ui.confirm("Stop the run?", "Files cannot be restored while Pi is working.")) {
      await this.stopRun();
      return true;
    }
    return false;
  }

  /** Runs a restore that was asked for in Pi, with the questions that it needs, and says how it went. */
  async runInPi(ctx: ExtensionContext, action: Action, asksFirst = false): Promise<void> {
    const outcome = await this.askAndRun(ctx, action, asksFirst);
    if (outcome) this.report(ctx, outcome);
  }

  /** With `asksFirst`, it names the files and asks even if nothing calls for caution. Undefined if the user cancels. */
  async askAndRun(ctx: ExtensionContext, action: Action, asksFirst = false): Promise<Outcome | undefined> {
    const wasBusy = !this.isIdle;
    if (!(await this.makeIdle(ctx))) return undefined;
    const nothingToUndo = wasBusy && action.op === "undo" && (await this.nothingToUndo());
    if (nothingToUndo) return { kind: "nothing", message: nothingToUndo };
    const outcome = await (asksFirst ? this.preview(action) : this.#run(action, { unlessCautioned: true }));
    if (outcome.kind !== "ready") return outcome;
    const { title, cautions, token, unattended } = outcome;
    const sentences = asksFirst ? [...cautions, ...describeFiles(outcome)] : cautions;
    const choice = ctx.hasUI ? await ask(ctx, `${title}?`, sentences, outcome) : unattended;
    if (choice) return this.run(action, token, choice);
    return ctx.hasUI ? undefined : refused(`it needs a yes from you. ${cautions.join(" ").slice(0, -1)}`);
  }

  describe(outcome: Outcome): string {
    if (outcome.kind === "conflict")
      return `${outcome.message}\nTake out the later change first, or ask Pi to remove this one.`;
    if (outcome.kind !== "done") return outcome.message;
    return [outcome.message, ...outcome.notes, ...describeSaved(outcome, this.#command("recover"))].join("\n");
  }

  report(ctx: ExtensionContext, outcome: Outcome): void {
    tell(ctx, this.describe(outcome), outcome.kind === "done" || outcome.kind === "nothing" ? "info" : "warning");
  }

  /** After a move in the tree or a fork. */
  async offerSync(ctx: ExtensionContext): Promise<void> {
    if (this.#rewinding) {
      this.#rewinding.outcome = await this.run({ op: "sync" }, undefined, this.#rewinding.choice);
      return;
    }
    if (!this.#timeline.status.drift) return;
    const preview = await this.preview({ op: "sync" });
    if (preview.kind !== "ready") return this.report(ctx, preview);
    const { cautions, token } = preview;
    const question = [...cautions, ...describeFiles(preview), `If not, ${this.#command("sync")} does it later.`];
    const choice = ctx.hasUI ? await ask(ctx, "Sync files to this branch?", question, preview) : undefined;
    if (choice) this.report(ctx, await this.run({ op: "sync" }, token, choice));
    else if (!ctx.hasUI)
      tell(ctx, `The files are out of sync with this branch; ${this.#command("sync")} syncs them.`, "warning");
  }

  /** Takes the files and the conversation back to just before a prompt. `token` is from the preview that the user saw. */
  async rewind(ctx: ExtensionCommandContext, key: string, token: string | undefined, choice: Choice): Promise<Outcome> {
    try {
      if (!this.isIdle) return refused("Pi is working");
      const prompts = await this.#timeline.engine.prompts();
      const prompt = prompts.find((candidate) => candidate.key === key);
      if (!prompt) return refused("that prompt is not on the current branch");
      const preview = await this.previewMove({ op: "rewind", prompt: key }, token);
      if (preview.kind !== "ready") return preview;
      const rewinding: { choice: Choice; outcome?: Outcome } = { choice };
      this.#rewinding = rewinding;
      if ((await ctx.navigateTree(prompt.entry, { summarize: false })).cancelled)
        return refused("the move was cancelled");
      const { outcome = { kind: "nothing" as const } } = rewinding;
      const moved = `Rewound to before prompt ${prompt.number}; /tree leads back.`;
      const unrecorded = prompts.slice(prompts.indexOf(prompt)).filter(({ isMissing }) => isMissing);
      const notes = describeUnrecorded(unrecorded.map(({ number }) => `prompt ${number}`));
      if (outcome.kind === "nothing") return { kind: "done", message: moved, notes, overwritten: [] };
      const message = `${moved} ${outcome.message}`;
      return outcome.kind === "done"
        ? { ...outcome, message, notes: [...outcome.notes, ...notes] }
        : { ...outcome, message };
    } catch (error) {
      return refused(messageOf(error));
    } finally {
      this.#rewinding = undefined;
    }
  }
}
