import { commands, Disposable, type TextDocument, Uri, workspace } from "vscode";
import { contentId } from "../../bridge/core/file-state.ts";
import { windowUri } from "../diff/working-files.ts";
import { realPathOr } from "../model/real-path.ts";
import { dropUnsaved } from "./drop-unsaved.ts";
import type { Bridge, EditorHandlers } from "./server.ts";

/** A file may be open under several names, through links. */
export function unsavedAt(paths: readonly string[]): { path: string; document: TextDocument }[] {
  const dirty = workspace.textDocuments.filter((document) => document.isDirty && document.uri.scheme === "file");
  if (dirty.length === 0) return [];
  const wanted = new Map(paths.map((path) => [Uri.file(path).fsPath, path]));
  return dirty.flatMap((document) => {
    const path = wanted.get(Uri.file(realPathOr(document.uri.fsPath)).fsPath);
    return path === undefined ? [] : [{ path, document }];
  });
}

const bytesOf = (document: TextDocument) => workspace.encode(document.getText(), { encoding: document.encoding });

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
      if (files.some((file) => file.path === path && file.version === version)) await dropUnsaved(document, version);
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
  async function report(uri: Uri, read: () => Thenable<Uint8Array>): Promise<void> {
    const working = [...bridges].filter(({ state }) => state.busy || state.running.length > 0);
    if (working.length === 0 || uri.scheme !== "file") return;
    const saved = { path: realPathOr(uri.fsPath), content: contentId(await read()) };
    for (const { peer } of working) peer.notify("saved", saved);
  }
  return Disposable.from(
    workspace.onDidSaveTextDocument((document) => report(document.uri, () => bytesOf(document))),
    workspace.onDidSaveNotebookDocument(({ uri }) => report(uri, () => workspace.fs.readFile(uri))),
  );
}
