import { commands, type Disposable, ProgressLocation, window } from "vscode";
import type { Outcome, Preview } from "../../core/protocol.ts";
import { clip, count, listNames, printable } from "../../core/words.ts";
import { inert, inform, warn } from "../commands/messages.ts";

export type Ready = Extract<Preview, { kind: "ready" }>;

const LISTED = 8;
/** Work that takes longer than this gets a notification; quicker work would only make one flash. */
const SLOW_MS = 600;
const NOTICE_MS = 8000;

/** The button that was chosen. Dialogs show their text as it is. */
export function ask<T extends string>(question: string, paragraphs: (string | undefined)[], ...buttons: T[]) {
  return window.showWarningMessage(
    question,
    { modal: true, detail: paragraphs.filter(Boolean).join("\n\n") },
    ...buttons,
  );
}

/** Paragraphs that name the files, first those in which the user's own edits would be replaced. */
export function listFiles(heading: string, paths: readonly string[], overwritten: readonly string[]): string[] {
  const all = [...new Set([...overwritten, ...paths])];
  if (all.length === 0) return [];
  const names = all
    .slice(0, LISTED)
    .map((path, index) => `• ${printable(clip(path, 200))}${index < overwritten.length ? " (edited since)" : ""}`);
  const rest = all.length > LISTED ? [`and ${count(all.length - LISTED, "other file")}`] : [];
  const edits = `Your edits to ${count(overwritten.length, "file")} will be replaced. They are saved first, and "Recover Overwritten Edits" brings them back.`;
  return [
    [`${count(all.length, "file")} ${heading}:`, ...names, ...rest].join("\n"),
    ...(overwritten.length > 0 ? [edits] : []),
  ];
}

/** What a restore will do, in paragraphs. */
export function describePreview({ cautions, files, overwritten }: Ready): string[] {
  return [...cautions, ...listFiles("will change", files, overwritten)];
}

export async function withProgress<T>(title: string, work: Promise<T>): Promise<T> {
  const settled = work.catch(() => {});
  const options = { location: ProgressLocation.Notification, title };
  const timer = setTimeout(() => window.withProgress(options, () => settled), SLOW_MS);
  return work.finally(() => clearTimeout(timer));
}

/** The last outcome's line in the status bar, which must not outlast the next outcome. */
let notice: Disposable | undefined;

/** `where` names the session, when that is not plain. An outcome that asks nothing of the user stays in the status bar. */
export function report(outcome: Outcome, where: string | undefined): void {
  const say = (...sentences: string[]) => [outcome.message, ...sentences, where ?? ""].join(" ").trim();
  notice?.dispose();
  if (outcome.kind === "nothing") inform(say());
  else if (outcome.kind !== "done") warn(say());
  else if (outcome.overwritten.length > 0) {
    const saved = `Your edits to ${listNames(outcome.overwritten)} were saved.`;
    void window
      .showInformationMessage(inert(say(...outcome.notes, saved)), "Recover…")
      .then((chosen) => chosen && commands.executeCommand("piTimeline.recover"));
  } else if (outcome.notes.length > 0 || where) inform(say(...outcome.notes));
  else notice = window.setStatusBarMessage(`$(check) ${inert(outcome.message)}`, NOTICE_MS);
}
