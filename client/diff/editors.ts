import { existsSync } from "node:fs";
import { commands, ProgressLocation, Range, type TextDocumentShowOptions, type Uri, window } from "vscode";
import type { Change } from "../../core/changes.ts";
import type { FileState } from "../../core/file-state.ts";
import { baseName, toAbsolutePath } from "../../core/paths.ts";
import { changedWhile, count, listNames, printable } from "../../core/words.ts";
import type { Session } from "../model/session.ts";
import { joined, unsureRemarks } from "../shared/format.ts";
import { asPlainText } from "../shared/messages.ts";
import { windowUri } from "../shared/working-files.ts";
import { type ContentFacts, type DiffSide, planSides } from "./sides.ts";
import { absentUri, contentUri, type DiffOrigin, imageUri, noteUri } from "./uri.ts";
import { quickWorker, storeOf } from "./worker-client.ts";

// These open VS Code's own editors on stored states. Each throws an error whose message is a clause ready to show.

type ShownChange = Change & { from?: string };

export interface DiffOptions {
  /** The key of the prompt or revert whose own change this is. Hunk actions need it. */
  key?: string | undefined;
  /** The path that the file has now, which lets the diff offer to restore its version there. */
  into?: string | undefined;
  /** The line to show on the right side, counted from 0. */
  line?: number | undefined;
  preserveFocus?: boolean | undefined;
}

/** The multi-file diff loads all its files before it shows any, so it gets this many at a time. */
const FILES_PER_EDITOR = 300;

/** Returns a stored path's URI as this window spells it, so that editors show it relative to their folder. */
export const fileOf = (session: Session, path: string) => windowUri(toAbsolutePath(session.workspace, path));

async function inspect(session: Session, changes: readonly Change[]) {
  const states = changes.flatMap(({ before, after }) => [before, after]);
  const facts: Map<FileState, ContentFacts> = await quickWorker.run(storeOf(session), "inspect", states);
  return (state: FileState) => facts.get(state);
}

async function sidesOf(session: Session, change: ShownChange) {
  const sides = planSides(change, await inspect(session, [change]), "single");
  if (sides.kind === "missing") throw new Error(sides.why);
  return sides;
}

function uriOf(
  session: Session,
  change: ShownChange,
  which: DiffOrigin["side"],
  side: DiffSide,
  { key, into }: DiffOptions = {},
): Uri {
  const file = fileOf(session, (which === "before" && change.from) || change.path);
  if (side.kind === "note") return noteUri(file, side.topic, side.text);
  if (side.kind === "image") return imageUri(storeOf(session).id, side.content, file);
  const origin =
    key === undefined ? undefined : { session: session.id, key, path: change.path, side: which, ...(into && { into }) };
  return side.kind === "absent" ? absentUri(file, origin) : contentUri(storeOf(session).id, side.content, file, origin);
}

function showOptions({ line, preserveFocus = false }: DiffOptions): TextDocumentShowOptions {
  return line === undefined ? { preserveFocus } : { preserveFocus, selection: new Range(line, 0, line, 0) };
}

export function titleOf({ path, from, before, after, unsure }: ShownChange, label: string): string {
  const name = from ? `${baseName(from)} → ${baseName(path)}` : baseName(path);
  const fate = before === "absent" ? "added, " : after === "absent" ? "deleted, " : "";
  return printable(`${name} (${fate}${joined(", ", unsure !== undefined && changedWhile(unsure), label)})`);
}

/** Opens a read-only diff of one file between two stored states. The tab says `name (label)`. */
export async function openStates(session: Session, change: ShownChange, label: string, options: DiffOptions = {}) {
  const { before, after } = await sidesOf(session, change);
  // VS Code can compare only text with a missing file, so anything else is opened by itself.
  if (before.kind === "absent" && after.kind !== "text") return openAlone(session, change, after, label, options);
  if (after.kind === "absent" && before.kind !== "text") return openAlone(session, change, before, label, options);
  const left = uriOf(session, change, "before", before, options);
  const right = uriOf(session, change, "after", after, options);
  await commands.executeCommand("vscode.diff", left, right, titleOf(change, label), showOptions(options));
}

async function openAlone(session: Session, change: ShownChange, side: DiffSide, label: string, options: DiffOptions) {
  const title = titleOf(change, label);
  const uri =
    side.kind === "image"
      ? imageUri(storeOf(session).id, side.content, fileOf(session, change.path), title)
      : uriOf(session, change, "after", side);
  await commands.executeCommand("vscode.open", uri, showOptions(options), title);
}

/** Opens a diff with a stored state on the left and the working file, which can be edited, on the right. */
export async function openAgainstWorking(
  session: Session,
  path: string,
  state: FileState,
  label: string,
  options: DiffOptions = {},
) {
  const change: ShownChange = { path, before: state, after: "absent" };
  const left = uriOf(session, change, "before", (await sidesOf(session, change)).before);
  const file = fileOf(session, path);
  const right = existsSync(file.fsPath) ? file : absentUri(file);
  const title = printable(`${baseName(path)} (${label})`);
  await commands.executeCommand("vscode.diff", left, right, title, showOptions(options));
}

/** Opens one stored state by itself, read-only. */
export async function openState(session: Session, path: string, state: FileState, label: string) {
  const change: ShownChange = { path, before: state, after: "absent" };
  await openAlone(session, change, (await sidesOf(session, change)).before, label, { preserveFocus: true });
}

export interface ChangesOptions extends Pick<DiffOptions, "key"> {
  /** Each `after` is the file as it is now, so text comes from the working file, and follows it. */
  endsNow?: boolean;
  /** Describes each `after` that was read from the disk, and so is not in the store. */
  onDisk?: Map<FileState, ContentFacts> | undefined;
}

/**
 * Opens many files in the multi-file diff. That editor drops what is not text, so each such file is shown as a note.
 */
export async function openManyStates(
  session: Session,
  changes: readonly ShownChange[],
  title: string,
  { key, endsNow, onDisk }: ChangesOptions = {},
) {
  const part = await pickPart(changes);
  if (!part) return;
  const stored = await window.withProgress({ location: ProgressLocation.Window, title: "Reading snapshots" }, () =>
    inspect(session, part.changes),
  );
  const resources = part.changes.map((change) => {
    const file = fileOf(session, change.path);
    const sides = planSides(change, (state) => onDisk?.get(state) ?? stored(state), "multi");
    if (sides.kind === "missing") {
      const note = (text: string) => noteUri(file, "missing", text);
      return [file, note(""), note(`This file cannot be shown, because ${sides.why}.`)];
    }
    const uri = (which: DiffOrigin["side"]) => {
      if (endsNow && which === "after" && sides.after.kind === "text") return file;
      return sides[which].kind === "absent" ? undefined : uriOf(session, change, which, sides[which], { key });
    };
    return [file, uri("before"), uri("after")];
  });
  const remarks = unsureRemarks(part.changes, (files) =>
    listNames(
      files.map(({ path }) => baseName(path)),
      3,
    ),
  );
  await commands.executeCommand("vscode.changes", printable(joined(" · ", title + part.suffix, ...remarks)), resources);
}

/** Asks which part of a list to open, if it is too long for one editor. */
export async function pickPart<T extends { path: string }>(changes: readonly T[]) {
  if (changes.length <= FILES_PER_EDITOR) return { changes, suffix: "" };
  const total = Math.ceil(changes.length / FILES_PER_EDITOR);
  const parts = Array.from({ length: total }, (_, index) => {
    const part = changes.slice(index * FILES_PER_EDITOR, (index + 1) * FILES_PER_EDITOR);
    const range = asPlainText(printable(`${part[0]?.path} … ${part.at(-1)?.path}`));
    return { label: `Part ${index + 1}`, description: range, changes: part, suffix: `, part ${index + 1} of ${total}` };
  });
  const placeHolder = `${count(changes.length, "file")} are too many for one editor. Choose a part to open.`;
  return window.showQuickPick(parts, { placeHolder, matchOnDescription: true });
}
