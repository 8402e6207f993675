import {
  Disposable,
  FileSystemError,
  type FileSystemProvider,
  FileType,
  type Tab,
  TabInputCustom,
  TabInputText,
  TabInputTextDiff,
  type Uri,
  window,
  workspace,
} from "vscode";
import { NOT_STORED } from "../../core/file-state.ts";
import { baseName } from "../../core/paths.ts";
import { printable } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import { showFailure } from "../shared/messages.ts";
import { SCHEME, sourceOf } from "./uri.ts";
import { quickWorker } from "./worker-client.ts";

function urisIn({ input }: Tab): Uri[] {
  if (input instanceof TabInputTextDiff) return [input.original, input.modified];
  return input instanceof TabInputText || input instanceof TabInputCustom ? [input.uri] : [];
}

/** An editor that fails to load reports only "an unexpected error", so it is closed and a notification says why. */
function closeAndExplain(uri: Uri, cause: unknown): void {
  const tabs = window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter((tab) => urisIn(tab).some((shown) => shown.toString() === uri.toString()));
  void window.tabGroups.close(tabs, true).then(undefined, () => {});
  void showFailure(`A snapshot of ${printable(baseName(uri.path))} cannot be shown`, cause);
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
    if (!store || size === undefined) throw FileSystemError.Unavailable(NOT_STORED);
    return { size, read: () => quickWorker.run(store, "read", source.content) };
  }

  return readOnlyFiles(SCHEME, {
    onDidChangeFile: () => Disposable.from(),
    sizeAndTime: async (uri) => ({ size: locate(uri).size, mtime: 0 }),
    async readFile(uri) {
      try {
        return await locate(uri).read();
      } catch (error) {
        closeAndExplain(uri, error);
        throw error;
      }
    },
  });
}

interface FileSource extends Pick<FileSystemProvider, "onDidChangeFile" | "readFile"> {
  sizeAndTime(uri: Uri): Promise<{ size: number; mtime: number }>;
}

/** Registers a scheme whose files can only be read. */
export function readOnlyFiles(scheme: string, { sizeAndTime, ...source }: FileSource): Disposable {
  const refuse = (uri: Uri) => {
    throw FileSystemError.NoPermissions(uri);
  };
  const provider: FileSystemProvider = {
    ...source,
    watch: () => Disposable.from(),
    stat: async (uri) => ({ type: FileType.File, ctime: 0, ...(await sizeAndTime(uri)) }),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return workspace.registerFileSystemProvider(scheme, provider, { isCaseSensitive: true, isReadonly: true });
}
