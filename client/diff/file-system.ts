import {
  Disposable,
  EventEmitter,
  type FileChangeEvent,
  FileSystemError,
  type FileSystemProvider,
  FileType,
  type Uri,
  workspace,
} from "vscode";
import { messageOf } from "../../bridge/core/words.ts";
import { showFailure } from "../messages.ts";
import type { Model } from "../model/types.ts";
import { NOT_STORED } from "./sides.ts";
import { SCHEME, sourceOf } from "./uri.ts";
import { quickWorker } from "./worker-client.ts";

/** An editor that fails to load does not show the error's text, so a notification does. Equal ones merge. */
function unavailable(cause: unknown): FileSystemError {
  void showFailure("A file from a snapshot cannot be shown", cause);
  return FileSystemError.Unavailable(messageOf(cause));
}

/** Serves stored contents to editors. A URI names its bytes, so nothing here ever changes. */
export function registerFileSystem(model: Model): Disposable {
  function locate(uri: Uri) {
    const source = sourceOf(uri);
    if (!source) throw FileSystemError.FileNotFound(uri);
    if ("note" in source) {
      const bytes = Buffer.from(source.note);
      return { size: bytes.length, read: async () => bytes };
    }
    const store = model.store(source.store);
    const size = store?.contents.size(source.content);
    if (!store || size === undefined) throw unavailable(NOT_STORED);
    return { size, read: () => quickWorker.run(store, "read", source.content) };
  }

  const refuse = (uri: Uri) => {
    throw FileSystemError.NoPermissions(uri);
  };
  const never = new EventEmitter<FileChangeEvent[]>();
  const provider: FileSystemProvider = {
    onDidChangeFile: never.event,
    watch: () => Disposable.from(),
    stat: (uri) => ({ type: FileType.File, ctime: 0, mtime: 0, size: locate(uri).size }),
    readFile: (uri) =>
      locate(uri)
        .read()
        .catch((error) => Promise.reject(unavailable(error))),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return Disposable.from(
    never,
    workspace.registerFileSystemProvider(SCHEME, provider, { isCaseSensitive: true, isReadonly: true }),
  );
}
