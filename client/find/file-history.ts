// "Show File History" lists the prompts of all sessions that changed a file, and "Restore This Version" puts back what
// one of them left.
import { commands, Disposable, type Memento, type QuickPickItem, ThemeIcon, Uri, window } from "vscode";
import { type FileVersion, fileHistory } from "../../core/history/file-history.ts";
import type { IndexedItem } from "../../core/history/search.ts";
import { realPath } from "../../core/locations.ts";
import { contains, toStoredPath } from "../../core/paths.ts";
import { count, firstLine, printable } from "../../core/words.ts";
import { UserRenames } from "../blame/index.ts";
import type { DiffTarget } from "../diff/changes.ts";
import { openAgainstWorking } from "../diff/editors.ts";
import { originOf, SCHEME, workingUri } from "../diff/uri.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { clicked, itemOf, sessionOf, type Target } from "../model/targets.ts";
import { restore } from "../restore/flow.ts";
import { fullTime, joined, unsureRemarks, whereFrom } from "../shared/format.ts";
import { asPlainText, inform, registerCommand, withProgress } from "../shared/messages.ts";

const RESTORE = { iconPath: new ThemeIcon("history"), tooltip: "Restore This Version" };
export const SHOW_IN_CHAT = { iconPath: new ThemeIcon("comment-discussion"), tooltip: "Show in Chat" };

/** A list that stays in the order of its items. VS Code would sort it by label as soon as something is typed. */
export const createOrderedPicker = <T extends QuickPickItem>() =>
  Object.assign(window.createQuickPick<T>(), { sortByLabel: false, matchOnDescription: true, matchOnDetail: true });

/** How a list names a prompt of any session. The time starts the second line, where a long prompt cannot push it out. */
export const promptChoice = (shown: Session, prompt: IndexedItem, ...details: (string | undefined)[]) => ({
  label: asPlainText(`${prompt.number}. ${firstLine(prompt.text, 60) || "(no text)"}`),
  description: asPlainText(joined(" · ", prompt.isUndone && "undone", whereFrom(prompt, shown.id))),
  detail: asPlainText(printable(joined(" · ", fullTime(prompt.time), ...details))),
});

/** A version to restore. Without a `side` it is the one that the prompt left. */
type VersionTarget = DiffTarget & { side?: "before" | "after" };

interface VersionChoice extends QuickPickItem {
  target: VersionTarget;
}

/** A session of the workspace that holds a file. The one on show comes first, and also answers for files outside. */
async function sessionFor(model: Model, file: string): Promise<Session> {
  const shown = await sessionOf(model);
  const holdsFile = ({ workspace }: { workspace: string }) => contains(workspace, file);
  const open = [shown, ...model.sessions.running].find(holdsFile);
  if (open) return open;
  for await (const past of model.sessions.past()) if (holdsFile(past)) return sessionOf(model, { session: past.id });
  return shown;
}

function choicesOf(shown: Session, path: string, versions: readonly FileVersion[]): VersionChoice[] {
  const targetOf = ({ item, change }: FileVersion) => ({
    session: item.session.id,
    key: item.key,
    path: change.path,
    into: path,
    change,
  });
  const choices = versions.map((version): VersionChoice => {
    const { kind, from, path: then } = version.change;
    const fate = from ? `renamed from ${from} to ${then}` : joined(" as ", kind, then !== path && then);
    return {
      ...promptChoice(shown, version.item, fate, ...unsureRemarks([version.change], () => "it")),
      iconPath: new ThemeIcon(`diff-${kind === "deleted" ? "removed" : kind}`),
      buttons: [SHOW_IN_CHAT, RESTORE],
      target: targetOf(version),
    };
  });
  const first = versions.at(-1);
  if (!first || first.change.before === "absent") return choices;
  const original: VersionChoice = {
    label: "Before the first of these",
    detail: "Compare it with the file as it is now",
    iconPath: new ThemeIcon("file"),
    buttons: [RESTORE],
    target: { ...targetOf(first), path: first.change.from ?? first.change.path, side: "before" },
  };
  return [...choices, original];
}

/** Takes a file's row, the URI of an editor or of the Explorer, or nothing for the active editor. */
async function fileOf(model: Model, from: Target | Uri | undefined): Promise<{ session: Session; path: string }> {
  if (from && !(from instanceof Uri)) return { session: await sessionOf(model, from), path: from.path ?? "" };
  const uri = from ?? window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file" && uri?.scheme !== SCHEME) throw new Error("no file is in front. Open one first");
  const file = realPath((uri.scheme === SCHEME ? workingUri(uri) : uri).fsPath);
  const session = await sessionFor(model, file);
  return { session, path: toStoredPath(session.workspace, file) };
}

async function showFileHistory(model: Model, memento: Memento, from: Target | Uri | undefined): Promise<void> {
  const { session, path } = await fileOf(model, from);
  const moves = new UserRenames(memento);
  await moves.detect(session, path);
  const index = await withProgress("Reading the sessions…", session.promptIndex());
  const versions = (await fileHistory(index, path, moves.of(session))).filter(({ item }) => item.kind === "prompt");
  if (versions.length === 0) return inform(`No recorded prompt has changed ${printable(path)}.`);
  const picker = createOrderedPicker<VersionChoice>();
  picker.title = asPlainText(`History of ${printable(path)}: ${count(versions.length, "prompt")}`);
  picker.placeholder = "Choose a prompt to see its diff";
  picker.items = choicesOf(session, path, versions);
  const run = (command: string, target: VersionTarget) => {
    picker.hide();
    void commands.executeCommand(`piTimeline.${command}`, target);
  };
  picker.onDidHide(() => picker.dispose());
  picker.onDidTriggerItemButton(({ button, item }) =>
    run(button === RESTORE ? "restoreVersion" : "showInChat", item.target),
  );
  const chosen = new Promise<VersionChoice | undefined>((resolve) =>
    picker.onDidAccept(() => resolve(picker.selectedItems[0])),
  );
  picker.show();
  const target = (await chosen)?.target;
  if (!target?.change) return;
  if (!target.side) return run("openDiff", target);
  picker.hide();
  await openAgainstWorking(session, path, target.change.before, "before the first prompt that changed it ↔ now");
}

/** The step is made in the session on show, where Undo finds it, unless that belongs to another workspace. */
async function restoreVersion(model: Model, target: VersionTarget | undefined): Promise<void> {
  if (!target?.path) throw new Error("no version was chosen. Choose one in Show File History");
  const origin = await sessionOf(model, target);
  const session = model.current?.storeId === origin.storeId ? model.current : origin;
  const { key, title } = itemOf(origin, target);
  const name = session === origin ? title : `${title} of the session "${firstLine(origin.label, 40)}"`;
  const { path, into = path, side = "after" } = target;
  await restore(model, session, { op: "take", path: into, from: { key, name, path, side } });
}

export function registerFileHistory(model: Model, memento: Memento): Disposable {
  const markEditor = () => {
    const uri = window.activeTextEditor?.document.uri;
    void commands.executeCommand("setContext", "piTimeline.inVersionDiff", Boolean(uri && originOf(uri)?.into));
  };
  markEditor();
  return Disposable.from(
    window.onDidChangeActiveTextEditor(markEditor),
    registerCommand("showFileHistory", "The file's history cannot be shown", (...from: (Target | Uri)[]) =>
      showFileHistory(model, memento, from.length > 0 ? clicked(from[0]) : undefined),
    ),
    registerCommand("restoreVersion", "Cannot restore", (from?: VersionTarget | Uri) => {
      const source = from ?? window.activeTextEditor?.document.uri;
      // Whichever side of a diff has the cursor, its version is the one that the prompt left.
      const origin = source instanceof Uri ? originOf(source) : undefined;
      return restoreVersion(model, source instanceof Uri ? origin && { ...origin, side: "after" } : source);
    }),
  );
}
