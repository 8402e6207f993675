import { posix } from "node:path";
import { Uri, workspace } from "vscode";
import type { ContentId } from "../../core/file-state.ts";

// pi-timeline://<store>.<content>[.relative]/<path to show>?<details>#<working file>
// The bytes are named in the authority: image previews cannot have a query, and in the path the name would make the
// multi-file diff show a rename. A URI needs nothing else to be read, so its tab survives a window reload.

export const SCHEME = "pi-timeline";

const NOTE = "note";
/** The manifest has a label format for this ending, which drops the first slash of the path. */
const RELATIVE = ".relative";

/** Which side of which prompt's own change an editor shows. It satisfies `Target`. */
export interface DiffOrigin {
  session: string;
  key: string;
  /** The stored path; for a renamed file the new one, on both sides. */
  path: string;
  side: "before" | "after";
  /** Only in a diff from the file's history: the path that the file has now. */
  into?: string;
}

/** Bytes in a store, or a few words that stand for what has no text to show. */
export type UriSource = { store: string; content: ContentId } | { note: string };

interface UriDetails {
  origin?: DiffOrigin | undefined;
  note?: string;
}

/** Breadcrumbs show the whole path of any URI that is not a file's, so the path leaves out the window's folder. */
function build(source: string, file: Uri, details?: UriDetails, suffix = ""): Uri {
  const isInside = workspace.getWorkspaceFolder(file) !== undefined;
  return Uri.from({
    scheme: SCHEME,
    authority: isInside ? source + RELATIVE : source,
    path: (isInside ? `/${workspace.asRelativePath(file)}` : file.path) + suffix,
    query: details && JSON.stringify(details),
    fragment: file.fsPath,
  });
}

function detailsOf(uri: Uri): UriDetails {
  try {
    return uri.scheme === SCHEME ? { ...JSON.parse(uri.query) } : {};
  } catch {
    return {};
  }
}

/** In this function and those below, `file` is the URI of the working file. */
export const contentUri = (store: string, content: ContentId, file: Uri, origin?: DiffOrigin) =>
  build(`${store}.${content}`, file, { origin });

/**
 * The image preview fails on a URI with a query. Opened by itself it also takes its tab's name from the path, so a
 * `title` goes there, below the file.
 */
export function imageUri(store: string, content: ContentId, file: Uri, title?: string): Uri {
  const extension = posix.extname(file.path);
  const name = title?.replace(`${extension} (`, " (").replace(/[/\\]/g, " ");
  return build(`${store}.${content}`, file, undefined, name && `/${name}${extension}`);
}

/** The side of a diff on which the file does not exist. */
export const absentUri = (file: Uri, origin?: DiffOrigin) => build(NOTE, file, { origin });

/** The topic is added to the file name, which also stops VS Code from using the file's own language and editor. */
export const noteUri = (file: Uri, topic: string, note: string) => build(NOTE, file, { note }, ` (${topic})`);

export function sourceOf(uri: Uri): UriSource | undefined {
  if (uri.authority.startsWith(NOTE)) return { note: String(detailsOf(uri).note ?? "") };
  const [, store, content] = /^([0-9a-f]+)\.([0-9a-f]{40})\b/.exec(uri.authority) ?? [];
  return store && content ? { store, content } : undefined;
}

/** Returns undefined unless the URI is one side of the text diff of a single prompt or revert. */
export const originOf = (uri: Uri): DiffOrigin | undefined => detailsOf(uri).origin;

export const workingUri = (uri: Uri) => Uri.file(uri.fragment || uri.path);
