import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Action, Choice, Outcome, Preview, ReadyPreview, Unchanged } from "../../core/protocol.ts";
import { count, listNames, messageOf } from "../../core/words.ts";
import type { RestoreOptions } from "../engine/restore/restorer.ts";
import { tell } from "./display.ts";
import type { Timeline } from "./timeline.ts";

const STOP_PATIENCE_MS = 30_000;

export const refused = (why: string): Unchanged => ({
  kind: "refused",
  message: `Cannot restore files: ${why}. No file was changed.`,
});

/** Puts a restore's one question to the user. Undefined if the user cancels. */
async function ask(
  ctx: ExtensionContext,
  title: string,
  sentences: string[],
  { options }: ReadyPreview,
): Promise<Choice | undefined> {
  if (options.length === 1) return (await ctx.ui.confirm(title, sentences.join("\n"))) ? options[0]?.choice : undefined;
  const labels = [...options.map(({ label }) => label), "Cancel"];
  const chosen = await ctx.ui.select([title, ...sentences].join("\n"), labels);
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
  async runInPi(ctx: ExtensionContext, action: Action): Promise<void> {
    const wasBusy = !this.isIdle;
    if (!(await this.makeIdle(ctx))) return;
    const stopped = wasBusy && action.op === "undo" ? (await this.#timeline.engine.prompts()).at(-1) : undefined;
    // The user meant that prompt, not the one before it.
    if (stopped?.files === 0 && !stopped.changedGit)
      return tell(ctx, `Stopped prompt ${stopped.number}, which had changed no file.`);
    let outcome = await this.#run(action, { unlessCautioned: true });
    if (outcome.kind === "ready") {
      const { title, cautions, token, unattended } = outcome;
      const choice = ctx.hasUI ? await ask(ctx, `${title}?`, cautions, outcome) : unattended;
      if (!choice && !ctx.hasUI)
        this.report(ctx, refused(`it needs a yes from you. ${cautions.join(" ").slice(0, -1)}`));
      if (!choice) return;
      outcome = await this.run(action, token, choice);
    }
    this.report(ctx, outcome);
  }

  report(ctx: ExtensionContext, outcome: Outcome): void {
    if (outcome.kind === "done") {
      const { message, notes, overwritten } = outcome;
      const saved = `What was in ${listNames(overwritten)} has been saved; ${this.#command("recover")} brings it back.`;
      tell(ctx, [message, ...notes, ...(overwritten.length > 0 ? [saved] : [])].join("\n"));
    } else tell(ctx, outcome.message, outcome.kind === "nothing" ? "info" : "warning");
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
    const { files, overwritten, cautions, token } = preview;
    const question = [
      ...cautions,
      files.length > 0
        ? `${count(files.length, "file")} will change: ${listNames(files, 10)}.`
        : "Only git is out of sync.",
      ...(overwritten.length > 0 ? [`Your edits to ${listNames(overwritten)} are saved first.`] : []),
      `If not, ${this.#command("sync")} does it later.`,
    ];
    const choice = ctx.hasUI ? await ask(ctx, "Sync files to this branch?", question, preview) : undefined;
    if (choice) this.report(ctx, await this.run({ op: "sync" }, token, choice));
    else if (!ctx.hasUI)
      tell(ctx, `The files are out of sync with this branch; ${this.#command("sync")} syncs them.`, "warning");
  }

  /** Takes the files and the conversation back to just before a prompt. Without a `given` answer it asks, if need be. */
  async rewind(ctx: ExtensionCommandContext, key: string, given?: Choice): Promise<Outcome> {
    try {
      if (!this.isIdle) return refused("Pi is working");
      const prompt = (await this.#timeline.engine.prompts()).find((candidate) => candidate.key === key);
      if (!prompt) return refused("that prompt is not on the current branch");
      // The conversation stays where it is if the files cannot follow.
      const preview = await this.preview({ op: "restoreBefore", prompt: key });
      if (preview.kind === "refused") return preview;
      const mustAsk = !given && preview.kind === "ready" && preview.cautions.length > 0;
      const choice = mustAsk
        ? await ask(ctx, `Rewind to before prompt ${prompt.number}?`, preview.cautions, preview)
        : (given ?? {});
      if (!choice) return { kind: "nothing", message: "Nothing was rewound." };
      const rewinding: { choice: Choice; outcome?: Outcome } = { choice };
      this.#rewinding = rewinding;
      if ((await ctx.navigateTree(prompt.entry, { summarize: false })).cancelled)
        return refused("the move was cancelled");
      const { outcome = { kind: "nothing" as const } } = rewinding;
      const moved = `Rewound to before prompt ${prompt.number}; /tree leads back.`;
      if (outcome.kind === "nothing") return { kind: "done", message: moved, notes: [], overwritten: [] };
      return { ...outcome, message: `${moved} ${outcome.message}` };
    } catch (error) {
      return refused(messageOf(error));
    } finally {
      this.#rewinding = undefined;
    }
  }
}
