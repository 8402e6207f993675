// Says which file and version a document shows, and turns a draft into the comment that Pi reads.
import { type TextDocument, Uri, workspace } from "vscode";
import { realPath } from "../../core/locations.ts";
import { contains, toStoredPath } from "../../core/paths.ts";
import type { ReviewComment } from "../../core/protocol.ts";
import { originOf, SCHEME, sourceOf, workingUri } from "../diff/uri.ts";
import type { Session } from "../model/session.ts";
import { REVIEW_SCHEME, workingUriOf } from "../review/diffs.ts";
import { realPathOf } from "../shared/working-files.ts";
import { locate } from "./anchor.ts";
import type { Draft } from "./drafts.ts";

/** The working file that a document is, or is a version of. A note that stands for a side of a diff has none. */
export function workingFileOf(uri: Uri): Uri | undefined {
  if (uri.scheme === "file") return uri;
  if (uri.scheme === SCHEME) return "content" in (sourceOf(uri) ?? {}) ? workingUri(uri) : undefined;
  if (uri.scheme === REVIEW_SCHEME) return uri.authority === "reviewed" ? workingUriOf(uri) : undefined;
  return uri.scheme === "git" ? uri.with({ scheme: "file", query: "" }) : undefined;
}

export function isInWorkspace(session: Session | undefined, uri: Uri): boolean {
  const file = workingFileOf(uri);
  return session !== undefined && file !== undefined && contains(session.workspace, realPathOf(file));
}

export const textLinesOf = (document: TextDocument) => document.getText().split(/\r\n?|\n/);

/** How Pi should name the file at this real path. */
export const pathForPi = (session: Session, file: string) => toStoredPath(realPath(session.cwd), file);

function versionOf(session: Session, document: TextDocument): string | undefined {
  const { uri, isDirty } = document;
  if (uri.scheme === "file") return isDirty ? "with edits that I have not saved yet" : undefined;
  const origin = originOf(uri);
  const item = origin && session.history.find(origin.key);
  if (origin && item) return `as it was ${origin.side} ${item.title}`;
  return uri.scheme === REVIEW_SCHEME ? "as it was before your changes" : "in an earlier version";
}

/** Quotes the lines as they are now. If they or their file are gone, it quotes them as they were, and says so. */
export async function commentOf(session: Session, { uri: address, anchor, text }: Draft): Promise<ReviewComment> {
  const uri = Uri.parse(address);
  const path = pathForPi(session, realPathOf(workingFileOf(uri) ?? uri));
  // A document can outlive its file.
  const opened = workspace.fs.stat(uri).then(() => workspace.openTextDocument(uri));
  const document = await opened.then(undefined, () => undefined);
  const place = document && locate(anchor, textLinesOf(document));
  // The old side of a diff changes when a hunk is kept or staged, and the comment is not about the lines that it gains.
  if (!document || place?.code === undefined || (uri.scheme !== "file" && place.code !== anchor.code)) {
    const version = "as it was when I wrote this; it has changed since";
    return { path, lines: anchor.lines, version, code: anchor.code, text };
  }
  const version = versionOf(session, document);
  return { path, lines: place.lines, code: place.code, text, ...(version && { version }) };
}
