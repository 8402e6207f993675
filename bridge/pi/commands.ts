import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { count, firstLine, listNames } from "../../core/words.ts";
import type { PromptView } from "../engine/api.ts";
import type { Engine } from "../engine/engine.ts";
import type { Bisects } from "./bisect.ts";
import { TIMELINE_COMMAND } from "./browse.ts";
import { tell } from "./display.ts";
import type { DialogWatch } from "./evidence.ts";
import { showFilesTouched } from "./files-touched.ts";
import type { Restores } from "./restores.ts";
import { REVIEW_COMMANDS, storedPathsOf } from "./review-commands.ts";
import { rewindTo } from "./rewind-dialog.ts";
import type { Timeline } from "./timeline.ts";

export interface CommandParts {
  timeline: Timeline;
  restores: Restores;
  dialogs: DialogWatch;
  bisects: Bisects;
}

export interface Command {
  description: string;
  run(args: string, ctx: ExtensionCommandContext, parts: CommandParts): Promise<void>;
  /** Suggests whole arguments for what has been typed so far. */
  complete?(typed: string, parts: CommandParts): Promise<{ value: string; label: string }[]>;
}

/** Undefined, after saying so, if the argument is neither empty nor a whole number from 1 up. */
function numberIn(args: string, ctx: ExtensionContext, usage: string): number | "none" | undefined {
  if (args === "") return "none";
  if (/^[1-9]\d{0,8}$/.test(args)) return Number(args);
  tell(ctx, `"${firstLine(args, 40)}" is not a whole number from 1 up. Usage: ${usage}`, "warning");
  return undefined;
}

const stepping = (op: "undo" | "redo", description: string): Command => ({
  description,
  async run(args, ctx, { restores }) {
    const steps = numberIn(args, ctx, `/${op} [number of steps]`);
    if (steps) await restores.runInPi(ctx, { op, count: steps === "none" ? 1 : steps });
  },
});

async function pick<T>(ctx: ExtensionContext, title: string, items: T[], label: (item: T, at: number) => string) {
  const labels = items.map(label);
  return items[labels.indexOf((await ctx.ui.select(title, labels)) ?? "")];
}

type RecoveredSet = Awaited<ReturnType<Engine["recoverable"]>>[number];

function setLabel({ files, unsaved, time, title }: RecoveredSet, at: number): string {
  const when = new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
  const names = files.map((path) => (unsaved.includes(path) ? `${path} (unsaved text)` : path));
  return `${at + 1}. ${listNames(names, 3)} · ${when} · ${title}`;
}

/** Undefined if the user cancels. */
async function pickFiles(ctx: ExtensionContext, { files }: RecoveredSet): Promise<string[] | "all" | undefined> {
  if (files.length <= 1 || !ctx.hasUI) return "all";
  const choices = ["all" as const, ...files.map((path) => [path])];
  return pick(ctx, "Recover which files?", choices, (one) =>
    one === "all" ? `All ${count(files.length, "file")}` : listNames(one),
  );
}

const recover: Command = {
  description: "Bring back edits that a restore or Pi overwrote; /recover 2 notes.md takes one file of one set",
  async run(args, ctx, { timeline, restores }) {
    const all = await timeline.engine.recoverable();
    if (all.length === 0) return tell(ctx, "There are no overwritten edits to recover.");
    const [, digits, name] = /^(?:(\d{1,9})(?:\s+|$))?(.*)$/s.exec(args) ?? [];
    const numbered = digits === undefined ? undefined : all[Number(digits) - 1];
    const usage = "Usage: /recover [1 for the latest set, 2 for the one before, …] [path]";
    if (digits !== undefined && !numbered) {
      return tell(
        ctx,
        `There ${all.length === 1 ? "is" : "are"} only ${count(all.length, "set")} of overwritten edits. ${usage}`,
        "warning",
      );
    }
    if (name) {
      const spellings = storedPathsOf(timeline, name);
      const holds = ({ files }: RecoveredSet) => [...spellings, name].find((path) => files.includes(path));
      const set = (numbered ? [numbered] : all).find(holds);
      const path = set && holds(set);
      if (set && path) return restores.runInPi(ctx, { op: "recover", key: set.key, paths: [path] });
      const message = numbered
        ? `That set has no version of ${listNames([name])}. ${usage}`
        : `The recovered edits have no version of ${listNames([name])}. To get back what it held before a prompt, undo or revert that prompt.`;
      return tell(ctx, message, "warning");
    }
    const set =
      numbered ?? (all.length > 1 && ctx.hasUI ? await pick(ctx, "Recover which edits?", all, setLabel) : all[0]);
    const paths = set && (numbered || all.length === 1 ? "all" : await pickFiles(ctx, set));
    if (set && paths) await restores.runInPi(ctx, { op: "recover", key: set.key, ...(paths !== "all" && { paths }) });
  },
};

function promptLabel({ number, text, files, changedGit, isUndone, isMissing }: PromptView): string {
  const changes =
    files > 0 ? `${count(files, "file")}${changedGit ? " and git" : ""}` : changedGit ? "git only" : "no change";
  const state = isMissing ? "snapshot missing" : isUndone ? "undone" : changes;
  return `${number}. ${firstLine(text, 60)} · ${state}`;
}

const rewind: Command = {
  description: "Go back to just before a prompt: the files, or the files and the conversation",
  async run(args, ctx, { timeline, restores }) {
    const number = numberIn(args, ctx, "/rewind [prompt number]");
    if (!number) return;
    if (!ctx.hasUI)
      return tell(ctx, "/rewind asks questions, so it needs the terminal UI or RPC mode. /undo 3 does not.", "warning");
    if (!(await restores.makeIdle(ctx))) return;
    const prompts = (await timeline.engine.prompts()).reverse();
    if (prompts.length === 0) return tell(ctx, "There is no prompt to rewind to.");
    const prompt =
      number === "none"
        ? await pick(ctx, "Rewind to just before which prompt?", prompts, promptLabel)
        : prompts.find((candidate) => candidate.number === number);
    if (!prompt) return number === "none" ? undefined : tell(ctx, `This branch has no prompt ${number}.`, "warning");
    await rewindTo(ctx, restores, prompt);
  },
};

const bisect: Command = {
  description: "Find the first prompt after which a command fails: /bisect npm test",
  async run(args, ctx, { bisects, restores }) {
    const recovery = await bisects.offerRecovery(ctx);
    if (args !== "" && (await restores.makeIdle(ctx))) await bisects.run(ctx, args);
    else if (args === "" && recovery?.kind !== "ended" && recovery?.kind !== "question")
      tell(ctx, "Usage: /bisect COMMAND, with a command that fails now and passed at the start.", "warning");
  },
};

export const COMMANDS = {
  undo: stepping("undo", "Take back what the last prompt did to the files; /undo 3 takes back three"),
  redo: stepping("redo", "Reapply what /undo took back"),
  recover,
  rewind,
  timeline: TIMELINE_COMMAND,
  ...REVIEW_COMMANDS,
  bisect,
  sync: {
    description: "Make the files match the branch that you are on",
    run: (_args, ctx, { restores }) => restores.runInPi(ctx, { op: "sync" }),
  },
  "files-touched": {
    description: "List the files that this branch read, wrote, edited, moved or deleted",
    run: (_args, ctx, { timeline }) =>
      showFilesTouched(ctx, {
        engine: timeline.engine,
        openInEditor: async (path) => (await timeline.editors?.open(path)) ?? false,
      }),
  },
} satisfies Record<string, Command>;

export type CommandName = keyof typeof COMMANDS;
