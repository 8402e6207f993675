import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { count, firstLine, listNames } from "../../core/words.ts";
import type { PromptView } from "../engine/api.ts";
import type { DialogWatch } from "./dialogs.ts";
import { tell } from "./display.ts";
import { showFilesTouched } from "./files-touched.ts";
import type { Restores } from "./restores.ts";
import type { Timeline } from "./timeline.ts";

export interface CommandParts {
  timeline: Timeline;
  restores: Restores;
  dialogs: DialogWatch;
}

interface Command {
  description: string;
  run(args: string, ctx: ExtensionCommandContext, parts: CommandParts): Promise<void>;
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

const recover: Command = {
  description: "Bring back edits that a restore overwrote",
  async run(args, ctx, { timeline, restores }) {
    const number = numberIn(args, ctx, "/recover [1 for the latest, 2 for the one before, …]");
    if (!number) return;
    const all = await timeline.engine.recoverable();
    if (all.length === 0) return tell(ctx, "There are no overwritten edits to recover.");
    if (number !== "none" && number > all.length)
      return tell(
        ctx,
        `There ${all.length === 1 ? "is" : "are"} only ${count(all.length, "set")} of overwritten edits.`,
        "warning",
      );
    const when = (time: number) => new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
    const edits =
      number === "none" && all.length > 1 && ctx.hasUI
        ? await pick(
            ctx,
            "Recover which edits?",
            all,
            ({ files, time, title }, at) => `${at + 1}. ${listNames(files, 3)} · ${when(time)} · ${title}`,
          )
        : all[number === "none" ? 0 : number - 1];
    if (edits) await restores.runInPi(ctx, { op: "recover", key: edits.key });
  },
};

const FILES_ONLY = "Files only";
const BOTH = "Files and conversation";

function promptLabel({ number, text, files, isUndone, isMissing }: PromptView): string {
  const changes = files > 0 ? count(files, "file") : "no change";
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
    const choice = await ctx.ui.select(`Take back what, to just before prompt ${prompt.number}?`, [FILES_ONLY, BOTH]);
    if (choice === FILES_ONLY) await restores.runInPi(ctx, { op: "restoreBefore", prompt: prompt.key });
    if (choice === BOTH) restores.report(ctx, await restores.rewind(ctx, prompt.key));
  },
};

export const COMMANDS = {
  undo: stepping("undo", "Take back what the last prompt did to the files; /undo 3 takes back three"),
  redo: stepping("redo", "Reapply what /undo took back"),
  recover,
  rewind,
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
