import { existsSync } from "node:fs";
import { commands, type Tab, TabInputNotebook, TabInputText, window } from "vscode";
import { type Editable, isNotebook } from "./unsaved.ts";

function shows(tab: Tab | undefined, document: Editable): boolean {
  const Input = isNotebook(document) ? TabInputNotebook : TabInputText;
  return tab?.input instanceof Input && tab.input.uri.toString() === document.uri.toString();
}

/**
 * Makes a document show its file again, if it is still at this version. VS Code can only revert the active editor, so
 * the document comes to the front for a moment. The keyboard's focus stays where it is.
 */
export async function dropUnsaved(document: Editable, version: number): Promise<void> {
  const { tabGroups } = window;
  const { viewColumn, tabs, activeTab } = tabGroups.activeTabGroup;
  const options = { viewColumn, preserveFocus: true };
  const show = async (shown: Editable) =>
    isNotebook(shown) ? window.showNotebookDocument(shown, options) : window.showTextDocument(shown, options);
  const front = [
    ...window.visibleTextEditors.map((editor) => editor.document),
    ...window.visibleNotebookEditors.map((editor) => editor.notebook),
  ].find((shown) => shows(activeTab, shown));
  const keepsTab = tabs.some((tab) => shows(tab, document)) && existsSync(document.uri.fsPath);

  await show(document);
  if (!shows(tabGroups.activeTabGroup.activeTab, document) || document.version !== version) return;
  // Revert File prefers what is selected in Open Editors, so it is safe only while nothing else is unsaved.
  const isOnlyUnsaved = tabGroups.all.every((group) => group.tabs.every((tab) => !tab.isDirty || shows(tab, document)));
  if (keepsTab && isOnlyUnsaved) await commands.executeCommand("workbench.action.files.revert");
  else {
    const editor = isNotebook(document) ? document.notebookType : "default";
    await commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    if (keepsTab)
      await commands.executeCommand("vscode.openWith", document.uri, editor, { ...options, preview: false });
  }
  if (front && front !== document) await show(front);
}
