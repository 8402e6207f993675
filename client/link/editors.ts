import { commands, type Disposable, type TextDocument, Uri, window, workspace } from "vscode";
import { contentId } from "../../bridge/core/file-state.ts";
import { windowUri } from "../diff/working-files.ts";
import { realPathOr } from "../model/catalog.ts";
import type { Bridge, EditorHandlers } from "./server.ts";

/** A file may be open under several names, through links. */
function unsavedAt(paths: readonly string[]): { path: string; document: TextDocument }[] {
  const dirty = workspace.textDocuments.filter((document) => document.isDirty && document.uri.scheme === "file");
  if (dirty.length === 0) return [];
  const wanted = new Map(paths.map((path) => [Uri.file(path).fsPath, path]));
  return dirty.flatMap((document) => {
    const path = wanted.get(Uri.file(realPathOr(document.uri.fsPath)).fsPath);
    return path === undefined ? [] : [{ path, document }];
  });
}

const bytesOf = (document: TextDocument) => workspace.encode(document.getText(), { encoding: document.encoding });

/** VS Code reverts only the active editor, so the document is shown for a moment. */
async function revert(document: TextDocument, version: number): Promise<void> {
  const editor = await window.showTextDocument(document, { preserveFocus: true });
  if (window.activeTextEditor !== editor || document.version !== version) return;
  await commands.executeCommand("workbench.action.files.revert");
}

/** What a bridge may ask of this window's editors. */
export const editorHandlers: EditorHandlers = {
  unsaved: ({ paths }) =>
    Promise.all(
      unsavedAt(paths).map(async ({ path, document }) => ({
        path,
        version: document.version,
        bytes: Buffer.from(await bytesOf(document)).toString("base64"),
      })),
    ),
  discard: async ({ files }) => {
    for (const { path, document } of unsavedAt(files.map((file) => file.path))) {
      const { version } = document;
      if (files.some((file) => file.path === path && file.version === version)) await revert(document, version);
    }
    return {};
  },
  open: async ({ path }) => {
    await commands.executeCommand("vscode.open", windowUri(path));
    return {};
  },
};

/** Tells each Pi that is at work what the user saves, so that it is not taken for Pi's. */
export function reportSaves(bridges: ReadonlySet<Bridge>): Disposable {
  return workspace.onDidSaveTextDocument(async (document) => {
    const working = [...bridges].filter(({ state }) => state.busy || state.running.length > 0);
    if (working.length === 0 || document.uri.scheme !== "file") return;
    const saved = { path: realPathOr(document.uri.fsPath), content: contentId(await bytesOf(document)) };
    for (const { peer } of working) peer.notify("saved", saved);
  });
}
