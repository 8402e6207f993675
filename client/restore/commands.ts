// This folder holds the commands that put files back. The bridge does the work, and these ask and report. flow.ts takes
// one restore from its preview to its outcome, and conversation.ts adds Rewind and Fork.

import { Disposable, window } from "vscode";
import { type Change, invert } from "../../core/changes.ts";
import type { Prompt } from "../../core/history/history.ts";
import { toAbsolutePath } from "../../core/paths.ts";
import type { Action } from "../../core/protocol.ts";
import { type RecoveredRecord, recoveredFiles } from "../../core/store/records.ts";
import { count, listNames } from "../../core/words.ts";
import { unsavedAt } from "../connection/editors.ts";
import { openManyStates, openStates } from "../diff/editors.ts";
import { quickWorker, storeOf } from "../diff/worker-client.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { canRevert } from "../model/status.ts";
import { clicked, itemOf, pickPrompt, sessionOf, type Target } from "../model/targets.ts";
import { fullTime } from "../shared/format.ts";
import { asPlainText, inform, registerCommand } from "../shared/messages.ts";
import { fork, rewind } from "./conversation.ts";
import { restore } from "./flow.ts";

type PromptFilter = (session: Session, prompt: Prompt) => boolean;

const isAny: PromptFilter = () => true;
const isInEffect: PromptFilter = (session, { isStep, key }) => isStep && !session.history.stacks.undone.has(key);

export function registerRestores(model: Model): Disposable {
  const onSession = (action: Action) => async () => restore(model, await sessionOf(model), action);

  /** Makes a command on a prompt. From the palette it has no target, so the user picks a prompt that `fits`. */
  const onPrompt =
    (question: string, fits: PromptFilter, run: (session: Session, prompt: Prompt) => unknown) =>
    async (target?: Target) => {
      const session = await sessionOf(model, target);
      const offered = session.history.prompts.filter((prompt) => fits(session, prompt));
      const prompt = target?.key ? itemOf(session, target) : await pickPrompt(session, offered, question);
      if (prompt?.kind === "restore") throw new Error("that row is not a prompt");
      if (prompt) await run(session, prompt);
    };

  async function revertPart(target: Target, lines?: Target["lines"]) {
    if (!target?.path) throw new Error("no file was chosen");
    const session = await sessionOf(model, target);
    const { key } = itemOf(session, target);
    const paths = [target.path];
    await restore(model, session, { op: "revert", prompt: key, paths, ...(lines && { lines, into: target.into }) });
  }

  const restoreBefore = onPrompt("Restore the files to before which prompt?", isInEffect, (session, { key }) =>
    restore(model, session, { op: "restoreBefore", prompt: key }),
  );
  const revertPrompt = onPrompt("Revert which prompt, keeping the later ones?", canRevert, (session, { key }) =>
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

const LABEL = "overwritten edits";

const nameIn = ({ unsaved }: RecoveredRecord, path: string) =>
  unsaved?.includes(path) ? `${path} (unsaved text)` : path;

/** Shows edits that a restore or Pi overwrote, and puts back all of a set or one file of it if the user says so. */
export async function recover(model: Model, session: Session): Promise<void> {
  const sets = storeOf(session)
    .recoverable()
    .map(({ key, time, record }) => {
      const names = listNames(recoveredFiles(record).map((path) => nameIn(record, path)));
      const detail = asPlainText(`Overwritten by: ${record.title}`);
      return { label: asPlainText(names), description: fullTime(time), detail, names, key, record };
    });
  if (sets.length === 0) return inform("There are no overwritten edits to recover.");
  const placeHolder = "Choose edits to look at. Nothing is written yet.";
  const set = sets.length === 1 ? sets[0] : await window.showQuickPick(sets, { placeHolder });
  if (!set) return;
  const files = new Set(recoveredFiles(set.record));
  const changes = invert(set.record.changes.filter(({ path }) => files.has(path)));
  if (changes[0] && changes.length === 1) await openStates(session, changes[0], LABEL);
  else await openManyStates(session, changes, `Overwritten edits to ${count(changes.length, "file")}`);
  const label = files.size === 1 ? "Recover" : `Recover all ${count(files.size, "file")}`;
  const singles = [...(files.size > 1 ? files : [])].map((path) => ({
    label: asPlainText(`Recover only ${listNames([nameIn(set.record, path)])}`),
    paths: [path],
  }));
  // A dialog would keep the user from reading the diff, and a notification would fade meanwhile.
  const question = { placeHolder: `Put back the saved version of ${set.names}?`, ignoreFocusOut: true };
  const all = { label, description: "or press Escape to leave it", paths: undefined };
  const chosen = await window.showQuickPick([all, ...singles], question);
  if (!chosen) return;
  const action: Action = { op: "recover", key: set.key, ...(chosen.paths && { paths: chosen.paths }) };
  await restore(model, session, action, { agreed: await stillAsShown(session, changes) });
}

/** The paths that are still as the diff's left side shows them, on disk and in the editor. */
async function stillAsShown(session: Session, changes: readonly Change[]): Promise<Set<string>> {
  const paths = await quickWorker.run(storeOf(session), "stillAsBefore", session.workspace, changes);
  const fileOf = (path: string) => toAbsolutePath(session.workspace, path);
  const unsaved = new Set(unsavedAt(paths.map(fileOf)).map(({ path }) => path));
  return new Set(paths.filter((path) => !unsaved.has(fileOf(path))));
}
