import {
  commands,
  NotebookCellData,
  NotebookData,
  type NotebookDocument,
  type TextDocument,
  Uri,
  workspace,
} from "vscode";
import { realPath } from "../../core/locations.ts";

export type Editable = TextDocument | NotebookDocument;

export const isNotebook = (document: Editable) => "notebookType" in document;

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

/** What Save would write. Rejects with a clause. */
export async function bytesOf(document: Editable): Promise<Uint8Array> {
  if (!isNotebook(document)) return workspace.encode(document.getText(), { encoding: document.encoding });
  const cells = document.getCells().map(({ kind, document: text, metadata, outputs }) => {
    // The command below garbles their bytes, and then never answers.
    if (outputs.length > 0) throw new Error("a notebook that has outputs cannot be copied to the recovered edits");
    return Object.assign(new NotebookCellData(kind, text.getText(), text.languageId), { metadata });
  });
  const data = Object.assign(new NotebookData(cells), { metadata: document.metadata });
  return commands.executeCommand("vscode.executeNotebookToData", document.notebookType, data);
}
