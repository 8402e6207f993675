import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  commands,
  Disposable,
  NotebookCellData,
  NotebookData,
  type NotebookDocument,
  type Tab,
  TabInputNotebook,
  TabInputText,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import { contentId } from "../../core/file-state.ts";
import { realPath } from "../../core/locations.ts";
import { printable } from "../../core/words.ts";
import { showFailure } from "../shared/messages.ts";
import { windowUri } from "../shared/working-files.ts";
import type { Bridge, EditorHandlers } from "./server.ts";

/**
 * The documents whose unsaved text was last sent to a bridge, by path. The bridge saves only one text for each file, so
 * only that document's changes may be dropped.
 */
let given = new Map<string, Editable>();

/** Encodes a document's unsaved text. If that fails, the user is warned and the text stays in its editor. */
async function textOf(path: string, document: Editable) {
  try {
    return [{ path, version: document.version, bytes: Buffer.from(await bytesOf(document)).toString("base64") }];
  } catch (error) {
    const name = printable(workspace.asRelativePath(document.uri));
    void showFailure(
      `Your unsaved changes to ${name} stay in its editor, and saving them would replace the restored file`,
      error,
    );
    return [];
  }
}

/** What a bridge may ask of this window's editors. */
export const editorHandlers: EditorHandlers = {
  unsaved: async ({ paths }) => {
    given = new Map(unsavedAt(paths).map(({ path, document }) => [path, document]));
    return (await Promise.all([...given].map(([path, document]) => textOf(path, document)))).flat();
  },
  discard: async ({ files }) => {
    for (const { path, version } of files) {
      const document = given.get(path);
      if (document?.isDirty && document.version === version) await dropUnsaved(document, version);
    }
    return {};
  },
  open: async ({ path }) => {
    await commands.executeCommand("vscode.open", windowUri(path));
    return {};
  },
};

/** Tells each working Pi what the user saves, creates, renames or deletes, so that the change is not attributed to Pi. */
export function reportEdits(bridges: ReadonlySet<Bridge>): Disposable {
  const workingPeers = () =>
    [...bridges].filter(({ state }) => state.busy || state.running.length > 0).map(({ peer }) => peer);
  async function report(uri: Uri, read: () => Thenable<Uint8Array>): Promise<void> {
    const peers = workingPeers();
    if (peers.length === 0 || uri.scheme !== "file") return;
    const saved = { path: realPath(uri.fsPath), content: contentId(await read()) };
    for (const peer of peers) peer.notify("saved", saved);
  }
  function reportFiles(uris: readonly Uri[]): void {
    // Only the folder is resolved, because to rename or delete a link is not to touch its target.
    const paths = uris
      .filter(({ scheme }) => scheme === "file")
      .map(({ fsPath }) => join(realPath(dirname(fsPath)), basename(fsPath)));
    for (const peer of paths.length > 0 ? workingPeers() : []) peer.notify("filesChanged", { paths });
  }
  return Disposable.from(
    workspace.onDidCreateFiles(({ files }) => reportFiles(files)),
    workspace.onDidDeleteFiles(({ files }) => reportFiles(files)),
    workspace.onDidRenameFiles(({ files }) => reportFiles(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
    workspace.onDidSaveTextDocument((document) => report(document.uri, () => bytesOf(document))),
    workspace.onDidSaveNotebookDocument(({ uri }) => report(uri, () => workspace.fs.readFile(uri))),
  );
}

type Editable = TextDocument | NotebookDocument;

const isNotebook = (document: Editable) => "notebookType" in document;

/** The documents with unsaved changes to any of these real paths. Through links, a file may be open under several names. */
export function unsavedAt(paths: readonly string[]): { path: string; document: Editable }[] {
  const open = [...workspace.textDocuments, ...workspace.notebookDocuments];
  const dirty = open.filter((document) => document.isDirty && document.uri.scheme === "file");
  if (dirty.length === 0) return [];
  const wanted = new Map(paths.map((path) => [Uri.file(path).fsPath, path]));
  return dirty.flatMap((document) => {
    const path = wanted.get(Uri.file(realPath(document.uri.fsPath)).fsPath);
    return path === undefined ? [] : [{ path, document }];
  });
}

/** Returns the bytes that Save would write. An error's message is a clause that can be shown. */
export async function bytesOf(document: Editable): Promise<Uint8Array> {
  if (!isNotebook(document)) return workspace.encode(document.getText(), { encoding: document.encoding });
  const cells = document.getCells().map(({ kind, document: text, metadata, outputs }) => {
    // VS Code's command for encoding a notebook garbles the bytes of outputs, and then never answers.
    if (outputs.length > 0) throw new Error("a notebook that has outputs cannot be copied to the recovered edits");
    return Object.assign(new NotebookCellData(kind, text.getText(), text.languageId), { metadata });
  });
  const data = Object.assign(new NotebookData(cells), { metadata: document.metadata });
  return commands.executeCommand("vscode.executeNotebookToData", document.notebookType, data);
}

function shows(tab: Tab | undefined, document: Editable): boolean {
  const Input = isNotebook(document) ? TabInputNotebook : TabInputText;
  return tab?.input instanceof Input && tab.input.uri.toString() === document.uri.toString();
}

/**
 * Makes a document show its file again, if it is still at this version. VS Code can only revert the active editor, so
 * the document comes to the front for a moment. The keyboard's focus stays where it is.
 */
async function dropUnsaved(document: Editable, version: number): Promise<void> {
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
