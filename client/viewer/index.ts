// This folder is the extension's side of two webview tabs: the Diff Viewer and the transcript. It decides what they show,
// and webview/ draws it. messages.ts declares what the two sides send each other.
import { Check } from "bundled-typebox/value";
import { commands, Disposable, type LogOutputChannel, ViewColumn, type WebviewPanel, window } from "vscode";
import type { DiffTarget } from "../diff/changes.ts";
import type { Model } from "../model/model.ts";
import { itemOf, sessionOf } from "../model/targets.ts";
import type { WindowReview } from "../review/index.ts";
import { registerCommand } from "../shared/messages.ts";
import { DiffViewer } from "./diff-viewer.ts";
import { PageSelection } from "./messages.ts";
import { ownPrompts } from "./prompt-view.ts";
import { Transcript } from "./transcript.ts";

/** A hidden tab keeps its page, so that coming back from a diff finds the same scroll position and folds. */
const PANEL_OPTIONS = { retainContextWhenHidden: true, enableFindWidget: true };

type AnyPage = DiffViewer | Transcript;

/** Registers a kind of tab. A window has at most one of each kind, and it comes back after a reload. */
function registerTab(viewType: string, title: string, column: ViewColumn, create: (panel: WebviewPanel) => AnyPage) {
  let current: AnyPage | undefined;

  function adopt(panel: WebviewPanel): AnyPage {
    const page = create(panel);
    current = page;
    panel.onDidDispose(() => {
      if (current === page) current = undefined;
    });
    return page;
  }

  const serializer = window.registerWebviewPanelSerializer(viewType, {
    async deserializeWebviewPanel(panel, state) {
      // VS Code restores a tab only when it is shown, by which time another may have been opened.
      current?.panel.dispose();
      adopt(panel).go(Check(PageSelection, state) ? state : {});
    },
  });

  return {
    dispose: () => serializer.dispose(),
    show(selection: PageSelection, path?: string): void {
      current?.panel.reveal();
      (current ?? adopt(window.createWebviewPanel(viewType, title, column, PANEL_OPTIONS))).go(selection, path);
    },
  };
}

/** The Diff Viewer and "Show in Chat". Each command takes a target, or nothing for the latest prompt. */
export function registerViewer(model: Model, review: WindowReview, log: LogOutputChannel): Disposable {
  const viewer = registerTab(
    "piTimeline.diffViewer",
    "Pi Diff Viewer",
    ViewColumn.Active,
    (panel) => new DiffViewer({ panel, model, log }, review),
  );
  const transcript = registerTab(
    "piTimeline.transcript",
    "Pi Chat",
    ViewColumn.Beside,
    (panel) => new Transcript({ panel, model, log }),
  );

  async function openDiffViewer(target?: DiffTarget): Promise<unknown> {
    if (!target?.key) return viewer.show({});
    const session = await sessionOf(model, target);
    const item = itemOf(session, target);
    // The viewer steps through a session's own prompts; a restore or an inherited prompt opens by itself.
    if (item.kind === "restore" || !ownPrompts(session).includes(item))
      return commands.executeCommand("piTimeline.openChanges", target);
    return viewer.show(
      { session: session.id, key: item.key, scope: target.scope === "upTo" ? "upTo" : "prompt" },
      target.path,
    );
  }

  async function showInChat(target?: DiffTarget): Promise<void> {
    if (!target?.key) return transcript.show({});
    const session = await sessionOf(model, target);
    const { items } = session.history;
    // The transcript shows a restore under the prompt before it.
    const upToTarget = items.slice(0, items.indexOf(itemOf(session, target)) + 1);
    const key = upToTarget.findLast((item) => item.kind === "prompt")?.key ?? target.key;
    transcript.show({ session: target.session, key });
  }

  return Disposable.from(
    viewer,
    transcript,
    registerCommand("openDiffViewer", "The Diff Viewer cannot be opened", openDiffViewer),
    registerCommand("openPendingInViewer", "The Diff Viewer cannot be opened", () =>
      viewer.show({ session: model.current?.id, scope: "pending" }),
    ),
    registerCommand("showInChat", "The transcript cannot be shown", showInChat),
  );
}
