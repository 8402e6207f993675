import { commands, ProgressLocation, window } from "vscode";
import type { Outcome, Preview } from "../../bridge/core/protocol.ts";
import { clip, count, listNames, printable } from "../../bridge/core/words.ts";
import { inert } from "../messages.ts";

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

export function listFiles(heading: string, paths: readonly string[]): string | undefined {
  if (paths.length === 0) return undefined;
  const rest = paths.length > LISTED ? [`and ${count(paths.length - LISTED, "other file")}`] : [];
  const names = paths.slice(0, LISTED).map((path) => `• ${printable(clip(path, 200))}`);
  return [heading, ...names, ...rest].join("\n");
}

export const describeOverwritten = (paths: readonly string[]) =>
  listFiles('Your own edits to these will be replaced. "Recover Overwritten Edits" brings them back.', paths);

/** What a restore will do, in paragraphs. */
export function describePreview({ cautions, files, overwritten }: Ready): (string | undefined)[] {
  return [
    ...cautions,
    listFiles(`${count(files.length, "file")} will change:`, files),
    describeOverwritten(overwritten),
  ];
}

export async function withProgress<T>(title: string, work: Promise<T>): Promise<T> {
  const settled = work.catch(() => {});
  const options = { location: ProgressLocation.Notification, title };
  const timer = setTimeout(() => window.withProgress(options, () => settled), SLOW_MS);
  return work.finally(() => clearTimeout(timer));
}

/** `where` names the session, when that is not plain. An outcome that asks nothing of the user stays in the status bar. */
export function report(outcome: Outcome, where: string | undefined): void {
  const say = (...sentences: string[]) => inert([outcome.message, ...sentences, where ?? ""].join(" ").trim());
  if (outcome.kind === "nothing") void window.showInformationMessage(say());
  else if (outcome.kind !== "done") void window.showWarningMessage(say());
  else if (outcome.overwritten.length > 0) {
    const saved = `Your edits to ${listNames(outcome.overwritten)} were saved.`;
    void window
      .showInformationMessage(say(...outcome.notes, saved), "Recover…")
      .then((chosen) => chosen && commands.executeCommand("piTimeline.recover"));
  } else if (outcome.notes.length > 0 || where) void window.showInformationMessage(say(...outcome.notes));
  else window.setStatusBarMessage(`$(check) ${inert(outcome.message)}`, NOTICE_MS);
}
