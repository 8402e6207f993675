// This folder compares stored versions of files, in worker threads, and opens them in VS Code's own diff editors.
// This file holds its commands. core/diff/ prepares the diffs that the Diff Viewer draws.
import { existsSync } from "node:fs";
import { commands, Disposable, ProgressLocation, Uri, window } from "vscode";
import type { Comparison } from "../../core/history/compare.ts";
import type { Item, Prompt } from "../../core/history/history.ts";
import type { Missing } from "../../core/store/records.ts";
import { clip, firstLine, listNames, printable } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { clicked, itemOf, pickPrompt, sessionOf } from "../model/targets.ts";
import { inform, registerCommand } from "../shared/messages.ts";
import { changesInScope, type DiffTarget, itemsBetween } from "./changes.ts";
import { fileOf, openManyStates, openStates } from "./editors.ts";
import { workingUri } from "./uri.ts";
import { quickWorker, storeOf } from "./worker-client.ts";

const TITLE_TEXT = 30;

/** Returns the title of a tab, such as "Prompt 3: Add a test". */
function labelOf(session: Session, item: Item, scope?: DiffTarget["scope"]): string {
  if (item.kind === "restore") return clip(item.title, 2 * TITLE_TEXT);
  if (scope === "between") return `Between prompts ${item.number - 1} and ${item.number}`;
  const where = session.history.find(item.key) ? "" : " of another attempt";
  return `${scope === "upTo" ? "Up to prompt" : "Prompt"} ${item.number}${where}: ${firstLine(item.text, TITLE_TEXT)}`;
}

const missingError = ({ detail }: Missing) => new Error(`a snapshot is missing, because ${detail}`);

function filesOf(comparison: Comparison) {
  if (comparison.kind === "missing") throw missingError(comparison);
  return comparison.files;
}

/** From the palette there is no target, so the user picks a prompt. */
async function chosen(session: Session, target: DiffTarget | undefined): Promise<Item | undefined> {
  return target ? itemOf(session, target) : pickPrompt(session, session.history.prompts, "Choose a prompt");
}

async function showAll(...[session, files, title, options]: Parameters<typeof openManyStates>): Promise<void> {
  if (files.length > 0) await openManyStates(session, files, title, options);
  else inform(`No file differs (${title}).`);
}

async function openDiff(model: Model, target: DiffTarget): Promise<void> {
  const session = await sessionOf(model, target);
  const item = itemOf(session, target);
  const { scope, path, lines } = target;
  const file = target.change ?? filesOf(await changesInScope(session, item, scope)).find((f) => f.path === path);
  if (!file) throw new Error(`${printable(path ?? "that file")} is not among those changes`);
  // A click on a row leaves the keyboard in the tree, as it does in Source Control.
  const options = {
    key: scope ? undefined : item.key,
    into: target.into,
    line: lines?.start,
    preserveFocus: Boolean(target.change) && !target.into,
  };
  await openStates(session, file, labelOf(session, item, scope), options);
}

async function openChanges(model: Model, target: DiffTarget | undefined, scope: DiffTarget["scope"]): Promise<void> {
  const session = await sessionOf(model, target);
  const item = await chosen(session, target);
  if (!item) return;
  const files = filesOf(await changesInScope(session, item, scope));
  await showAll(session, files, labelOf(session, item, scope), { key: scope ? undefined : item.key });
}

/** Shows what Pi did in the prompts from the first selected one to the last. */
async function compareSelected(model: Model, selected: readonly DiffTarget[]): Promise<void> {
  const session = await sessionOf(model, selected[0]);
  const isSelected = ({ key }: Prompt) => selected.some((row) => row.key === key && !row.path && !row.scope);
  const { prompts, stacks } = session.history;
  const [first, last] = [prompts.findIndex(isSelected), prompts.findLastIndex(isSelected)];
  if (first === last) throw new Error("select at least two prompts in the Timeline");
  const range = prompts.slice(first, last + 1);
  const undone = range.filter(({ key }) => stacks.undone.has(key)).map(({ number }) => String(number));
  const title = `Prompts ${range[0]?.number} to ${range.at(-1)?.number}`;
  const files = filesOf(await quickWorker.run(storeOf(session), "comparePrompts", range));
  await showAll(session, files, undone.length > 0 ? `${title}, with ${listNames(undone)} since undone` : title);
}

async function compareWithNow(model: Model, target: DiffTarget | undefined): Promise<void> {
  const session = await sessionOf(model, target);
  const prompt = await chosen(session, target);
  if (prompt?.kind !== "prompt") return;
  if (prompt.missing) throw missingError(prompt.missing);
  const title = `After prompt ${prompt.number} ↔ Now`;
  const now = await window.withProgress({ location: ProgressLocation.Window, title: "Taking a snapshot" }, () =>
    session.request("snapshot", {}).catch(() => undefined),
  );
  const store = storeOf(session);
  if (now) {
    const from = { prompt, side: "after" as const };
    const changes = await quickWorker.run(
      store,
      "compareToSnapshot",
      { items: itemsBetween(session, prompt) },
      from,
      now.snapshot,
    );
    return showAll(session, filesOf(changes), title, { endsNow: true });
  }
  const { items } = session.history;
  const { files, onDisk } = await quickWorker.run(store, "compareToDisk", session.workspace, items, prompt);
  await showAll(session, files, `${title}, only files that Pi changed`, { endsNow: true, onDisk });
}

/** Takes a row, or the URI that an editor shows. */
async function openFile(model: Model, from: DiffTarget | Uri | undefined): Promise<void> {
  const source = from ?? window.activeTextEditor?.document.uri;
  if (!source) throw new Error("no text editor is in front. Use the button in the editor's title bar");
  const file = source instanceof Uri ? workingUri(source) : fileOf(await sessionOf(model, source), source.path ?? "");
  if (!existsSync(file.fsPath)) throw new Error(`${printable(file.fsPath)} does not exist now`);
  await commands.executeCommand("vscode.open", file);
}

export function registerDiffCommands(model: Model): Disposable {
  const cannotCompare = "The changes cannot be shown";
  return Disposable.from(
    registerCommand("openDiff", "The diff cannot be shown", (target?: DiffTarget) => openDiff(model, clicked(target))),
    registerCommand("openChanges", cannotCompare, (target?: DiffTarget) => openChanges(model, target, target?.scope)),
    registerCommand("openChangesUpTo", cannotCompare, (target?: DiffTarget) => openChanges(model, target, "upTo")),
    registerCommand("compareSelected", cannotCompare, (_: unknown, rows?: DiffTarget[]) =>
      compareSelected(model, rows ?? []),
    ),
    registerCommand("compareWithNow", cannotCompare, (target?: DiffTarget) => compareWithNow(model, target)),
    registerCommand("openFile", "The file cannot be opened", (...from: (DiffTarget | Uri)[]) =>
      openFile(model, from.length > 0 ? clicked(from[0]) : undefined),
    ),
  );
}
