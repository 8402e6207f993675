// This folder is the review in VS Code: Pi's pending changes, and the ways to keep or reject them. pending-files.ts follows
// them, with the calculation of core/review/ in worker.ts, and decisions.ts acts on them. marks.ts draws them in the editor,
// view.ts lists them, diffs.ts compares them and cursor.ts steps through them. This file holds the commands.
import { commands, Disposable, env, type LogOutputChannel, type Memento, Uri, window } from "vscode";
import type { PromptName } from "../../core/review/marked-lines.ts";
import { Queue } from "../../core/scheduling.ts";
import { listNames } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import { clicked, itemOf, sessionOf, type Target } from "../model/targets.ts";
import { capitalised, fullTime } from "../shared/format.ts";
import { asPlainText, inform, registerCommand } from "../shared/messages.ts";
import { ReviewCursor } from "./cursor.ts";
import { Decisions, pickAll } from "./decisions.ts";
import {
  closeOutdatedDiffs,
  fileAt,
  openAllPending,
  openPendingDiff,
  peekRemoved,
  registerReviewedTexts,
} from "./diffs.ts";
import { type LastingPick, placesOf } from "./listed-file.ts";
import { registerMarks } from "./marks.ts";
import { PendingFiles } from "./pending-files.ts";
import { type ReviewTarget, registerReviewView } from "./view.ts";

/** What another feature needs to show the review. It acts through the commands. */
export interface WindowReview {
  files: PendingFiles;
  decisions: Decisions;
}

/** The selected rows if the clicked one is among them, or else that one. */
const chosenRows = <T>(row: T | undefined, selected?: T[]) =>
  selected?.includes(clicked(row)) ? selected : [clicked(row)];

/** Gives one pick for each file. */
function picksOf(target: ReviewTarget | undefined, selected?: ReviewTarget[]): LastingPick[] {
  const byFile = Map.groupBy(
    chosenRows(target, selected).flatMap(({ picks = [] }) => picks),
    ({ path }) => path,
  );
  return [...byFile].map(([path, picks]) => {
    const hashes = new Map(picks.flatMap((one) => one.items.map((id, at) => [id, one.hashes[at]])));
    return { path, items: [...hashes.keys()], hashes: [...hashes.values()] };
  });
}

async function showPrompts(prompts: PromptName[], path: string): Promise<void> {
  const choices = prompts.map((prompt) => ({
    label: asPlainText(capitalised(prompt.title)),
    description: fullTime(prompt.time),
    prompt,
  }));
  const placeHolder = "These prompts made the change. Choose one to see all that it did.";
  const { prompt } = (choices.length === 1 ? choices[0] : await window.showQuickPick(choices, { placeHolder })) ?? {};
  if (prompt)
    await commands.executeCommand("piTimeline.openDiffViewer", { session: prompt.session, key: prompt.key, path });
}

/** Takes rows of the Review view or of the Timeline. Without any, it copies all that is pending. */
async function copyPatch(model: Model, files: PendingFiles, rows: Partial<Target>[]): Promise<void> {
  const isOfPrompts = rows.some(({ key }) => key);
  const paths = rows.length > 0 && !isOfPrompts ? rows.flatMap(({ path }) => path ?? []) : undefined;
  const session = await sessionOf(model);
  const items = rows.flatMap(({ key, path }) => (key && !path ? [itemOf(session, { session: session.id, key })] : []));
  const prompts = isOfPrompts ? session.history.prompts.filter((prompt) => items.includes(prompt)) : undefined;
  const lost = prompts?.find(({ missing }) => missing);
  if (lost) throw new Error(`there is no record of ${lost.title}: ${lost.missing?.detail}`);
  await files.settled;
  const patch = await files.run("patch", prompts, paths);
  if (!patch) return inform("There is no change of Pi's to copy.");
  await env.clipboard.writeText(patch);
  window.setStatusBarMessage(
    `$(check) Copied ${asPlainText(listNames(paths ?? ["the changes"], 2))} as a patch.`,
    5000,
  );
}

export function registerReview(model: Model, memento: Memento, log: LogOutputChannel): WindowReview & Disposable {
  const files = new PendingFiles(model, log);
  const decisions = new Decisions(model, files, memento);
  const cursor = new ReviewCursor(files, decisions);
  const view = registerReviewView(model, files, decisions);
  // Each key acts where the one before it left the cursor.
  const keys = new Queue();

  async function allFiles() {
    await files.settled;
    if (files.all.length === 0) throw new Error("nothing is pending");
    return files.all;
  }

  async function fileInFront(uri: unknown) {
    await files.settled;
    const shown = uri instanceof Uri ? uri : window.activeTextEditor?.document.uri;
    const file = shown && fileAt(files, shown);
    if (!file) throw new Error("nothing is pending in the file in front");
    return file;
  }

  async function openDiff(target?: ReviewTarget | Uri): Promise<void> {
    const row = target instanceof Uri ? undefined : target;
    const file = row ? files.get(row.picks[0]?.path) : await fileInFront(target);
    if (!file) throw new Error("nothing is pending in that file any more");
    const line = row ? (row.line ?? placesOf(file)[0]?.line) : window.activeTextEditor?.selection.active.line;
    // A click on a row leaves the keyboard in the tree, as it does in Source Control.
    await openPendingDiff(files, file, { line, preserveFocus: row !== undefined && "look" in row });
  }

  /** Registers the commands that keep, or those that reject: for targets, the cursor, a file and everything. */
  function registerDecision(name: string, decide: (picks: LastingPick[], isWide: boolean) => unknown): Disposable[] {
    const failure = `Cannot ${name}`;
    const decideOn = (picks: LastingPick[]) => keys.run(() => decide(picks, picks.length > 1));
    return [
      registerCommand(name, failure, (...targets: Parameters<typeof picksOf>) => {
        if (view.acceptsClick(clicked(targets[0]))) return decideOn(picksOf(...targets));
        return window.setStatusBarMessage("That row had only just moved under the pointer. Click again.", 4000);
      }),
      registerCommand(`${name}AtCursor`, failure, () => {
        // A picture has no cursor, so the keys act on its row.
        const rows = window.activeTextEditor ? [] : view.selection();
        return rows[0] ? decideOn(picksOf(rows[0], rows)) : keys.run(async () => decide(await cursor.take(), false));
      }),
      registerCommand(`${name}File`, failure, async (uri: unknown) => decide(pickAll([await fileInFront(uri)]), false)),
      registerCommand(`${name}All`, failure, async () => decide(pickAll(await allFiles()), true)),
    ];
  }

  const cannotShow = "The changes cannot be shown";
  const disposable = Disposable.from(
    files,
    decisions,
    view,
    registerMarks(files, decisions),
    registerReviewedTexts(model, files),
    // The list is not whole until every file has been looked at.
    files.onDidChange(() => files.settled.then(() => closeOutdatedDiffs(files))),
    ...registerDecision("keep", (picks) => decisions.keep(picks)),
    ...registerDecision("reject", (picks, isWide) => decisions.reject(picks, isWide)),
    registerCommand("takeBackKeep", "Cannot take the keep back", () => decisions.takeBackKeep()),
    registerCommand("cancelRejects", "Cannot cancel", (target?: ReviewTarget) => decisions.cancel(target?.picks)),
    registerCommand("nextChange", cannotShow, () => keys.run(() => cursor.move(1))),
    registerCommand("previousChange", cannotShow, () => keys.run(() => cursor.move(-1))),
    registerCommand("openPendingDiff", cannotShow, openDiff),
    registerCommand("openAllPending", cannotShow, () => allFiles().then(() => openAllPending(files))),
    registerCommand("peekRemoved", cannotShow, peekRemoved),
    registerCommand("showPromptsOfChange", cannotShow, showPrompts),
    registerCommand("copyPatch", "Cannot copy a patch", (row?: Target, selected?: Target[]) =>
      copyPatch(model, files, chosenRows(row, selected)),
    ),
    registerCommand("copyPendingPatch", "Cannot copy a patch", () => copyPatch(model, files, [])),
  );
  return Object.assign(disposable, { files, decisions });
}
