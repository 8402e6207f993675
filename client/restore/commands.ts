import { Disposable } from "vscode";
import { describeChanges } from "../../core/changes.ts";
import type { Prompt } from "../../core/history/history.ts";
import type { Action } from "../../core/protocol.ts";
import { registerCommand } from "../commands/messages.ts";
import { clicked, itemOf, pickPrompt, sessionOf } from "../commands/targets.ts";
import type { WindowModel } from "../model/model.ts";
import type { TrackedSession } from "../model/session.ts";
import type { Target } from "../model/types.ts";
import { fork, rewind } from "./conversation.ts";
import { restore } from "./flow.ts";
import { recover } from "./recover.ts";

/** Every command that puts files back. The bridge does the work; these ask and report. */
export function registerRestores(model: WindowModel): Disposable {
  const onSession = (action: Action) => async () => restore(model, await sessionOf(model), action);

  /** From the palette there is no target, so the user picks among the prompts that `fits`. */
  const onPrompt =
    (question: string, fits: Fits, run: (session: TrackedSession, prompt: Prompt) => unknown) =>
    async (target?: Target) => {
      const session = await sessionOf(model, target);
      const offered = session.history.prompts.filter((prompt) => fits(prompt, session));
      const prompt = target?.key ? itemOf(session, target) : await pickPrompt(session, offered, question);
      if (prompt?.kind === "restore") throw new Error("that row is not a prompt");
      if (prompt) await run(session, prompt);
    };

  async function revertPart(target: Target, lines?: Target["lines"]) {
    if (!target?.path) throw new Error("no file was chosen");
    const session = await sessionOf(model, target);
    const { key, changes, sequence } = itemOf(session, target);
    const from = lines ? undefined : describeChanges(changes, sequence).find(({ path }) => path === target.path)?.from;
    const paths = from ? [target.path, from] : [target.path];
    await restore(model, session, { op: "revert", prompt: key, paths, ...(lines && { lines, into: target.into }) });
  }

  const restoreBefore = onPrompt("Restore the files to before which prompt?", isInEffect, (session, { key }) =>
    restore(model, session, { op: "restoreBefore", prompt: key }),
  );
  const revertPrompt = onPrompt("Revert which prompt, keeping the later ones?", isInEffect, (session, { key }) =>
    restore(model, session, { op: "revert", prompt: key }),
  );
  const rewindTo = onPrompt("Rewind to before which prompt?", isAny, (...chosen) => rewind(model, ...chosen));
  const forkAfter = onPrompt("Fork after which prompt?", isAny, (...chosen) => fork(model, ...chosen));

  return Disposable.from(
    registerCommand("undo", "Cannot undo", onSession({ op: "undo" })),
    registerCommand("redo", "Cannot redo", onSession({ op: "redo" })),
    registerCommand("undoKeepingEdits", "Cannot undo", onSession({ op: "undo", keepEdits: true })),
    registerCommand("sync", "Cannot sync", onSession({ op: "sync" })),
    registerCommand("recover", "Cannot recover", async () => recover(model, await sessionOf(model))),
    registerCommand("restoreBefore", "Cannot restore", restoreBefore),
    registerCommand("revertPrompt", "Cannot revert", revertPrompt),
    registerCommand("revertFile", "Cannot revert", (target?: Target) => revertPart(clicked(target))),
    registerCommand("revertHunk", "Cannot revert", (target: Target) => {
      if (!target?.lines) throw new Error("no hunk was chosen");
      return revertPart(target, target.lines);
    }),
    registerCommand("rewind", "Cannot rewind", rewindTo),
    registerCommand("fork", "Cannot fork", forkAfter),
  );
}

type Fits = (prompt: Prompt, session: TrackedSession) => boolean;

const isAny: Fits = () => true;
const isInEffect: Fits = (prompt, session) => prompt.isStep && !session.history.stacks.undone.has(prompt.key);
