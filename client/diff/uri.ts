import { posix } from "node:path";
import { Uri } from "vscode";
import type { ContentId } from "../../bridge/core/file-state.ts";

// pi-timeline://<store>.<content>/<real path>?<details>
// The bytes are named in the authority: image previews cannot have a query, and in the path the name would make the
// multi-file diff show a rename. A URI needs nothing else to be read, so its tab survives a window reload.

export const SCHEME = "pi-timeline";

const NOTE = "note";
const TITLED = ".titled";

/** Which side of which prompt's own change an editor shows. It satisfies `Target`. */
export interface Origin {
  session: string;
  key: string;
  /** The stored path; for a renamed file the new one, on both sides. */
  path: string;
  side: "before" | "after";
}

/** Bytes in a store, or a few words that stand for what has no text to show. */
export type Source = { store: string; content: ContentId } | { note: string };

interface Details {
  origin?: Origin | undefined;
  note?: string;
  suffix?: string;
}

function build(authority: string, file: Uri, details: Details): Uri {
  const path = file.path + (details.suffix ?? "");
  return Uri.from({ scheme: SCHEME, authority, path, query: JSON.stringify(details) });
}

function detailsOf(uri: Uri): Details {
  try {
    return uri.scheme === SCHEME ? { ...JSON.parse(uri.query) } : {};
  } catch {
    return {};
  }
}

/** `file` is the working file, here and below. */
export const contentUri = (store: string, content: ContentId, file: Uri, origin?: Origin) =>
  build(`${store}.${content}`, file, { origin });

/**
 * The image preview fails on a URI with a query. Opened by itself it also takes its tab's name from the path, so a
 * `title` goes there, below the file.
 */
export function imageUri(store: string, content: ContentId, file: Uri, title?: string): Uri {
  const uri = Uri.from({ scheme: SCHEME, authority: `${store}.${content}`, path: file.path });
  if (title === undefined) return uri;
  const extension = posix.extname(file.path);
  const path = `${file.path}/${title.replace(`${extension} (`, " (").replace(/[/\\]/g, " ")}${extension}`;
  return uri.with({ authority: uri.authority + TITLED, path });
}

/** The side of a diff on which the file does not exist. */
export const absentUri = (file: Uri, origin?: Origin) => build(NOTE, file, { origin });

/** The topic follows the name, which also keeps the file's own language and editor away from the note. */
export const noteUri = (file: Uri, topic: string, note: string) => build(NOTE, file, { note, suffix: ` (${topic})` });

export function sourceOf(uri: Uri): Source | undefined {
  if (uri.authority === NOTE) return { note: String(detailsOf(uri).note ?? "") };
  const [, store, content] = /^([0-9a-f]+)\.([0-9a-f]{40})\b/.exec(uri.authority) ?? [];
  return store && content ? { store, content } : undefined;
}

/** Undefined unless the URI is one side of the text of a single prompt's or revert's change. */
export const originOf = (uri: Uri): Origin | undefined => detailsOf(uri).origin;

export function workingUri(uri: Uri): Uri {
  if (uri.authority.endsWith(TITLED)) return Uri.file(posix.dirname(uri.path));
  return Uri.file(uri.path.slice(0, uri.path.length - (detailsOf(uri).suffix?.length ?? 0)));
}
