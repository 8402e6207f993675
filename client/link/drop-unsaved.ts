import { existsSync } from "node:fs";
import { commands, type Tab, TabInputText, type TextDocument, window } from "vscode";

const shows = (tab: Tab | undefined, document: TextDocument) =>
  tab?.input instanceof TabInputText && tab.input.uri.toString() === document.uri.toString();

/**
 * Makes a document show its file again, if it is still at this version. VS Code can only revert the active editor, so
 * the document comes to the front for a moment. The keyboard's focus stays where it is.
 */
export async function dropUnsaved(document: TextDocument, version: number): Promise<void> {
  const { tabGroups } = window;
  const { viewColumn, tabs, activeTab } = tabGroups.activeTabGroup;
  const show = async (shown: TextDocument) => window.showTextDocument(shown, { viewColumn, preserveFocus: true });
  const front = window.visibleTextEditors.find((editor) => shows(activeTab, editor.document))?.document;
  const keepsTab = tabs.some((tab) => shows(tab, document)) && existsSync(document.uri.fsPath);

  await show(document);
  if (!shows(tabGroups.activeTabGroup.activeTab, document) || document.version !== version) return;
  // Revert File prefers what is selected in Open Editors, so it is safe only while nothing else is unsaved.
  const isOnlyUnsaved = tabGroups.all.every((group) => group.tabs.every((tab) => !tab.isDirty || shows(tab, document)));
  if (keepsTab && isOnlyUnsaved) await commands.executeCommand("workbench.action.files.revert");
  else {
    await commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    if (keepsTab) await window.showTextDocument(document.uri, { viewColumn, preserveFocus: true, preview: false });
  }
  if (front && front !== document) await show(front);
}
