import { commands, Disposable, type Uri, workspace } from "vscode";
import { contentId } from "../../core/file-state.ts";
import { realPath } from "../../core/locations.ts";
import { printable } from "../../core/words.ts";
import { showFailure } from "../commands/messages.ts";
import { windowUri } from "../diff/working-files.ts";
import { dropUnsaved } from "./drop-unsaved.ts";
import type { Bridge, EditorHandlers } from "./server.ts";
import { bytesOf, type Editable, unsavedAt } from "./unsaved.ts";

/** The documents whose text was last given. Only one text of a file is saved, so no other may be dropped. */
let given = new Map<string, Editable>();

/** Nothing if it cannot be encoded. It then stays in its editor. */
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

/** Tells each Pi that is at work what the user saves, so that it is not taken for Pi's. */
export function reportSaves(bridges: ReadonlySet<Bridge>): Disposable {
  async function report(uri: Uri, read: () => Thenable<Uint8Array>): Promise<void> {
    const working = [...bridges].filter(({ state }) => state.busy || state.running.length > 0);
    if (working.length === 0 || uri.scheme !== "file") return;
    const saved = { path: realPath(uri.fsPath), content: contentId(await read()) };
    for (const { peer } of working) peer.notify("saved", saved);
  }
  return Disposable.from(
    workspace.onDidSaveTextDocument((document) => report(document.uri, () => bytesOf(document))),
    workspace.onDidSaveNotebookDocument(({ uri }) => report(uri, () => workspace.fs.readFile(uri))),
  );
}
