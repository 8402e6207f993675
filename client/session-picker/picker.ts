// This folder lets the user choose the session that the views show. status-bar.ts shows that session's state, and opens
// the picker on a click.
import { basename } from "node:path";
import { Disposable, type QuickPickItem, QuickPickItemKind, ThemeIcon, window, workspace } from "vscode";
import { realPath } from "../../core/locations.ts";
import { printable, sessionLabel } from "../../core/words.ts";
import { belongsTo, type PastSession } from "../model/catalog.ts";
import { type Model, windowFolders } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { exactTime, fullTime, joined } from "../shared/format.ts";
import { asPlainText, ErrorWithButton, registerCommand, warn } from "../shared/messages.ts";
import { resumeInPi } from "../terminal/terminal.ts";

interface SessionItem extends QuickPickItem {
  /** The session's id. The item that follows the active Pi has none. */
  id?: string;
  past?: PastSession;
  fault?: string;
}

const RESUME = { iconPath: new ThemeIcon("terminal"), tooltip: "Resume in Pi" };
/** The list is redrawn at most this often while sessions are being read. */
const REDRAW_MS = 300;

/** What tells a session from another with the same label. */
function distinguish(session: Session | PastSession): string {
  const last = "history" in session ? session.history.prompts.at(-1)?.text : session.lastPrompt;
  const { startedAt, label } = session;
  const hasGoneOn = last !== undefined && sessionLabel(last) !== label;
  return joined(
    " · ",
    startedAt !== undefined && `Started ${exactTime(startedAt)}`,
    hasGoneOn && `Last prompt: ${sessionLabel(last)}`,
  );
}

function choicesOf(model: Model, past: readonly PastSession[]): SessionItem[] {
  const { pinned, running } = model.sessions;
  const [only, ...others] = workspace.workspaceFolders ?? [];
  const home = only && others.length === 0 ? realPath(only.uri.fsPath) : undefined;
  const closed = past.filter(({ id }) => !running.some((session) => session.id === id));
  const byLabel = Map.groupBy([...running, ...closed], ({ label }) => label);
  const choice = (session: Session | PastSession, icon: string, when: string) => {
    const facts = [
      when,
      session.isFork && "fork",
      session.cwd !== home && `in ${printable(basename(session.cwd))}`,
      session.id === model.current?.id && (pinned ? "pinned" : "shown"),
    ];
    const description = asPlainText(facts.filter(Boolean).join(" · "));
    const detail = byLabel.get(session.label)?.length === 1 ? "" : asPlainText(distinguish(session));
    return { id: session.id, label: asPlainText(session.label), description, detail, iconPath: new ThemeIcon(icon) };
  };
  const folders = windowFolders();
  const { here = [], elsewhere = [] } = Object.groupBy(closed, (session) =>
    folders.some((folder) => belongsTo(folder, session)) ? "here" : "elsewhere",
  );
  const section = (label: string, items: SessionItem[]) =>
    items.length > 0 ? [{ label, kind: QuickPickItemKind.Separator }, ...items] : [];
  return [
    { label: "Follow the Active Pi", description: pinned ? "" : "(current choice)", iconPath: new ThemeIcon("eye") },
    ...section(
      "running",
      running.map((session) => choice(session, "plug", session.bridge?.busy ? "working" : "idle")),
    ),
    ...section(
      "past",
      here.map((past) => ({ ...choice(past, "history", fullTime(past.time)), past, buttons: [RESUME] })),
    ),
    ...section(
      "other worktrees",
      elsewhere.map((past) => choice(past, "git-branch", fullTime(past.time))),
    ),
    ...section(
      "cannot be read",
      Array.from(model.sessions.catalog.unreadable, ([file, cause]) => ({
        label: asPlainText(printable(basename(file))),
        description: asPlainText(cause),
        iconPath: new ThemeIcon("warning"),
        fault: `The session file ${printable(file)} cannot be read: ${cause}.`,
      })),
    ),
  ];
}

async function pickSession(model: Model): Promise<void> {
  await model.ready;
  if (!model.current) await model.sessions.choose();
  const isEmpty = !model.current && (await model.sessions.pastInAllWorktrees().next()).done;
  if (isEmpty && model.sessions.catalog.unreadable.size === 0) {
    throw new ErrorWithButton("this folder has none yet", "Start Pi", "piTimeline.startPi");
  }
  const picker = window.createQuickPick<SessionItem>();
  const past: PastSession[] = [];
  let isOpen = true;
  let drawn = 0;
  const draw = () => {
    const active = picker.activeItems[0]?.id;
    picker.items = choicesOf(model, past);
    if (active) picker.activeItems = picker.items.filter(({ id }) => id === active);
    drawn = Date.now();
  };
  picker.placeholder = "Choose a session to pin to the views";
  picker.matchOnDescription = picker.matchOnDetail = picker.keepScrollPosition = picker.busy = true;
  picker.onDidHide(() => {
    isOpen = false;
    picker.dispose();
  });
  picker.onDidAccept(() => {
    const [chosen] = picker.selectedItems;
    picker.hide();
    if (chosen?.fault) warn(chosen.fault);
    else if (chosen)
      void window.withProgress({ location: { viewId: "piTimeline.timeline" } }, () => model.sessions.pin(chosen.id));
  });
  picker.onDidTriggerItemButton(({ item }) => {
    picker.hide();
    if (item.past) void resumeInPi(model, item.past.id);
  });
  draw();
  picker.show();
  for await (const session of model.sessions.pastInAllWorktrees()) {
    past.push(await model.sessions.catalog.named(session));
    if (!isOpen) return;
    if (Date.now() - drawn > REDRAW_MS) draw();
  }
  if (!isOpen) return;
  draw();
  picker.busy = false;
}

export function registerSessionPicker(model: Model): Disposable {
  return Disposable.from(
    registerCommand("pickSession", "Cannot list the sessions", () => pickSession(model)),
    registerCommand("unpinSession", "Cannot unpin the session", () => model.sessions.pin(undefined)),
  );
}
