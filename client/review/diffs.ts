// Opens pending files in VS Code's diff editors: the reviewed text on the left, and the working file on the right.
import { existsSync } from "node:fs";
import {
  commands,
  Disposable,
  EventEmitter,
  FileChangeType,
  Location,
  Position,
  Range,
  type Tab,
  TabInputTextDiff,
  type Uri,
  window,
  workspace,
} from "vscode";
import { fileOf, pickPart, titleOf } from "../diff/editors.ts";
import { readOnlyFiles } from "../diff/file-system.ts";
import { type DiffSide, planSides } from "../diff/sides.ts";
import { noteUri, SCHEME, workingUri } from "../diff/uri.ts";
import type { Model } from "../model/model.ts";
import { changeOf, type ListedFile } from "./listed-file.ts";
import type { PendingFiles } from "./pending-files.ts";

// pi-timeline-review://<reviewed, absent or removed>/<the working file's path>?<the id of a hunk>#<the working file's host>
// The URI stays the same when the reviewed text changes, so an open diff shrinks as its hunks are kept.
export const REVIEW_SCHEME = "pi-timeline-review";

const sideUri = (file: Uri, authority: "reviewed" | "absent" | "removed") =>
  file.with({ scheme: REVIEW_SCHEME, authority, fragment: file.authority });

export const workingUriOf = (uri: Uri) =>
  uri.with({ scheme: "file", authority: uri.fragment, query: "", fragment: "" });

/** Shows the lines that a hunk removed in a frame below a line of the editor. */
export async function peekRemoved(file: Uri, line: number, hunk: string): Promise<void> {
  const removed = new Location(sideUri(file, "removed").with({ query: hunk }), new Position(0, 0));
  await commands.executeCommand("editor.action.peekLocations", file, new Position(line, 0), [removed], "peek");
}

/** The pending file that a URI shows: its working file, or any side of one of these diffs. */
export function fileAt(files: PendingFiles, uri: Uri): ListedFile | undefined {
  if (uri.scheme === REVIEW_SCHEME && uri.authority === "removed") return undefined;
  if (uri.scheme !== SCHEME) return files.get(files.pathOf(uri.scheme === REVIEW_SCHEME ? workingUriOf(uri) : uri));
  return uri.query.includes(PENDING_NOTE) ? files.get(files.pathOf(workingUri(uri))) : undefined;
}

/** Ends the note that stands for a side without text, and tells it from a note in a prompt's diff. */
const PENDING_NOTE = "This change is pending.";

/** Serves the reviewed texts. That of a file with nothing pending is the file itself. */
export function registerReviewedTexts(model: Model, files: PendingFiles): Disposable {
  const changed = new EventEmitter<{ type: FileChangeType; uri: Uri }[]>();
  /** Each text that has been asked for, with the state that it then had. VS Code reads it again only if `time` grows. */
  const served = new Map<string, { uri: Uri; state: string | undefined; time: number }>();
  const stateAt = (uri: Uri) => fileAt(files, uri)?.reviewed.state;

  async function read(uri: Uri): Promise<Uint8Array> {
    if (uri.authority === "absent") return Uint8Array.of();
    if (uri.authority === "removed") {
      const hunk = files.get(files.pathOf(workingUriOf(uri)))?.hunks.find(({ id }) => id === uri.query);
      return Buffer.from(hunk?.removed.join("\n") ?? "");
    }
    await model.ready;
    await (served.size === 0 ? files.refresh() : files.settled);
    if (!served.has(uri.path)) served.set(uri.path, { uri, state: stateAt(uri), time: Date.now() });
    const file = fileAt(files, uri);
    if (file) return (await files.run("bytes", file.path, "reviewed")) ?? Uint8Array.of();
    return workspace.fs.readFile(workingUriOf(uri)).then(undefined, () => Uint8Array.of());
  }

  function announce(isChanged: (entry: { uri: Uri; state: string | undefined }) => boolean): void {
    const entries = [...served.values()].filter(isChanged);
    for (const entry of entries) [entry.state, entry.time] = [stateAt(entry.uri), Math.max(Date.now(), entry.time + 1)];
    if (entries.length > 0) changed.fire(entries.map(({ uri }) => ({ type: FileChangeType.Changed, uri })));
  }

  const sizeAndTime = async (uri: Uri) => ({ size: (await read(uri)).length, mtime: served.get(uri.path)?.time ?? 0 });
  return Disposable.from(
    changed,
    readOnlyFiles(REVIEW_SCHEME, { onDidChangeFile: changed.event, readFile: read, sizeAndTime }),
    files.onDidChange(() => announce(({ uri, state }) => state !== stateAt(uri))),
    workspace.onDidSaveTextDocument((saved) => announce(({ uri, state }) => !state && uri.path === saved.uri.path)),
  );
}

const ALL_TITLE = "Pending Changes";
const pendingTitle = (file: ListedFile) => titleOf(changeOf(file), "pending");

/**
 * Closes the diffs that would go on showing a change that is no longer pending. The diff of a modified file stays, as it
 * shrinks to nothing, and so does any with unsaved text.
 */
export function closeOutdatedDiffs(files: PendingFiles): void {
  function isOutdated({ input, label }: Tab): boolean {
    // The stable API has no type for the tab of a multi-file diff, or of two pictures.
    if (label.startsWith(`${ALL_TITLE} (`)) return files.all.length === 0;
    if (!input) return label.endsWith("pending)") && !files.all.some((file) => pendingTitle(file) === label);
    if (!(input instanceof TabInputTextDiff)) return false;
    const { original, modified } = input;
    if (original.scheme !== REVIEW_SCHEME || fileAt(files, original)) return false;
    const hasAbsentSide = [original, modified].some(({ authority }) => authority === "absent");
    return hasAbsentSide || !existsSync(modified.fsPath);
  }
  const outdated = window.tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => !tab.isDirty && isOutdated(tab));
  if (outdated.length > 0) void window.tabGroups.close(outdated, true);
}

/** The two sides of each file. A side on which the file does not exist is undefined. */
async function sidesOf(files: PendingFiles, listed: readonly ListedFile[], editor: "single" | "multi") {
  const { session } = files;
  if (!session) return [];
  const facts = await files.run(
    "facts",
    listed.map(({ path }) => path),
  );
  return listed.map((file) => {
    const working = fileOf(session, file.path);
    const note = (topic: string, text: string) => noteUri(working, topic, `${text}\n\n${PENDING_NOTE}`);
    const sides = planSides(changeOf(file), (state) => facts.get(state), editor);
    if (sides.kind === "missing") {
      const cause = `This file cannot be shown, because ${sides.why}.`;
      return { working, left: note("missing", ""), right: note("missing", cause), isImage: false };
    }
    const uriOf = (side: DiffSide, shown: Uri) =>
      side.kind === "absent" ? undefined : side.kind === "note" ? note(side.topic, side.text) : shown;
    const isImage = [sides.before, sides.after].some(({ kind }) => kind === "image");
    return {
      working,
      left: uriOf(sides.before, sideUri(working, "reviewed")),
      right: uriOf(sides.after, working),
      isImage,
    };
  });
}

interface DiffOptions {
  line?: number | undefined;
  preserveFocus?: boolean;
  /** An image is described in words, as keys work only in a text editor. */
  asText?: boolean;
}

export async function openPendingDiff(files: PendingFiles, file: ListedFile, options: DiffOptions = {}) {
  const { line, preserveFocus = false, asText } = options;
  const [sides] = await sidesOf(files, [file], asText ? "multi" : "single");
  if (!sides) return;
  const { working, left, right, isImage } = sides;
  const title = pendingTitle(file);
  const shown = { preserveFocus, ...(line !== undefined && { selection: new Range(line, 0, line, 0) }) };
  const absent = sideUri(working, "absent");
  // VS Code can compare only text with a missing file.
  if (isImage && !(left && right)) await commands.executeCommand("vscode.open", left ?? right, shown, title);
  else await commands.executeCommand("vscode.diff", left ?? absent, right ?? absent, title, shown);
}

export async function openAllPending(files: PendingFiles): Promise<void> {
  const part = await pickPart(files.all);
  if (!part) return;
  const resources = (await sidesOf(files, part.changes, "multi")).map(({ working, left, right }) => [
    working,
    left,
    right,
  ]);
  await commands.executeCommand("vscode.changes", `${ALL_TITLE}${part.suffix}`, resources);
}
