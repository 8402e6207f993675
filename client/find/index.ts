// This folder finds what is not on the branch that the views show. This file is "Search Prompts", which looks through
// all sessions. file-history.ts lists the versions of a file, and attempts.ts holds the commands on other attempts.
import { commands, Disposable, type Memento, type QuickPickItem, ThemeIcon } from "vscode";
import type { SearchResult } from "../../core/history/search.ts";
import { count, listNames } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { sessionOf, type Target } from "../model/targets.ts";
import { registerCommand } from "../shared/messages.ts";
import { registerAttempts } from "./attempts.ts";
import { createOrderedPicker, promptChoice, registerFileHistory, SHOW_IN_CHAT } from "./file-history.ts";

/** A longer list would be slow to draw at each key, and nobody reads that far. */
const MOST_RESULTS = 100;

interface ResultChoice extends QuickPickItem {
  target: Target;
  hasChanges: boolean;
}

function resultChoice(shown: Session, { prompt, excerpt, paths }: SearchResult): ResultChoice {
  const hasChanges = prompt.paths.length > 0;
  const files = listNames(paths.length > 0 ? paths : prompt.paths, 3);
  return {
    ...promptChoice(shown, prompt, excerpt, files || "no files changed"),
    iconPath: new ThemeIcon(hasChanges ? "circle-filled" : "circle-outline"),
    buttons: [SHOW_IN_CHAT],
    // VS Code's own filter sees only the text in the list.
    alwaysShow: true,
    target: { session: prompt.session.id, key: prompt.key, ...(paths[0] !== undefined && { path: paths[0] }) },
    hasChanges,
  };
}

async function searchPrompts(model: Model): Promise<void> {
  const session = await sessionOf(model);
  const picker = createOrderedPicker<ResultChoice>();
  picker.title = "Search Prompts";
  picker.placeholder = "Words in a prompt, or in a path that it changed, in any session";
  picker.busy = true;
  const open = (command: string, { target }: ResultChoice) => {
    picker.hide();
    void commands.executeCommand(`piTimeline.${command}`, target);
  };
  let isOpen = true;
  picker.onDidHide(() => {
    isOpen = false;
    picker.dispose();
  });
  picker.onDidAccept(() => {
    const [chosen] = picker.selectedItems;
    if (chosen) open(chosen.hasChanges ? "openDiffViewer" : "showInChat", chosen);
  });
  picker.onDidTriggerItemButton(({ item }) => open("showInChat", item));
  picker.show();
  const index = await session.promptIndex().catch((error) => {
    picker.hide();
    throw error;
  });
  if (!isOpen) return;
  const draw = () => {
    const { results, total } = index.search(picker.value, MOST_RESULTS);
    const found =
      total > results.length ? `the latest ${results.length} of ${count(total, "prompt")}` : count(total, "prompt");
    picker.title = `Search Prompts: ${found}`;
    picker.items = results.map((result) => resultChoice(session, result));
  };
  picker.onDidChangeValue(draw);
  draw();
  picker.busy = false;
}

export function registerFind(model: Model, memento: Memento): Disposable {
  return Disposable.from(
    registerCommand("searchPrompts", "The prompts cannot be searched", () => searchPrompts(model)),
    registerFileHistory(model, memento),
    registerAttempts(model),
  );
}
