import { setTimeout as sleep } from "node:timers/promises";
import { commands, type Disposable, window } from "vscode";
import { type Action, type Choice, describeSaved, type Outcome, type ReadyPreview } from "../../core/protocol.ts";
import { clip, count, printable } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { ask, asPlainText, inform, showFailure, warn, withProgress } from "../shared/messages.ts";
import { showConflict } from "./conflicts.ts";

const KEEP_EDITS = "Undo, Keeping My Edits";

const RECOVER = '"Recover Overwritten Edits"';

const VERBS: Record<Action["op"], string> = {
  undo: "Undo",
  redo: "Redo",
  restoreBefore: "Restore Files",
  sync: "Sync Files",
  recover: "Recover",
  revert: "Revert",
  reject: "Reject",
  take: "Restore",
};

/** A sentence that names the session, unless it is the only one that the user could mean. */
export function whichSession(model: Model, session: Session): string | undefined {
  const isPlain = session === model.current && model.sessions.running.every((other) => other === session);
  return isPlain ? undefined : `Session: "${session.title}".`;
}

/** Offers to stop Pi if it is working. Returns false if the user lets it go on, or if stopping was all that an undo had to do. */
export async function stopIfBusy(session: Session, verb: string, where: string | undefined): Promise<boolean> {
  if (!session.bridge?.busy) return true;
  const detail = "Files are never put back while Pi's tools may be writing them.";
  if (!(await ask("Pi is still working. Stop it first?", [detail, where], `Stop and ${verb}`))) return false;
  const { nothingToUndo } = await withProgress("Stopping Pi…", session.request("stop", {}));
  if (verb !== VERBS.undo || !nothingToUndo) return true;
  report({ kind: "nothing", message: nothingToUndo }, where);
  return false;
}

export const whileChecking = <T>(preview: Promise<T>) => withProgress("Checking the files…", preview);

/** A request that comes this soon after the same one is the second half of a double click. */
const DOUBLE_CLICK_MS = 400;

/** The restores that are under way or have only just been asked for, each as its session and action. */
const requested = new Set<string>();

/** Runs a restore, unless the same one has just been asked for or has yet to end. */
export async function restore(...request: Parameters<typeof askAndRestore>): Promise<void> {
  const [, session, action] = request;
  const key = JSON.stringify([session.id, action]);
  if (requested.has(key)) return;
  requested.add(key);
  const run = askAndRestore(...request);
  void Promise.allSettled([run, sleep(DOUBLE_CLICK_MS)]).then(() => requested.delete(key));
  await run;
}

interface RestoreOptions {
  /** The paths whose present contents the user has already chosen to replace. */
  agreed?: ReadonlySet<string>;
  /** The first paragraph of the question, which is then always asked. */
  preface?: string | undefined;
  /** Is called when the question opens, and when the writing begins. */
  onStage?: (stage: "asking" | "writing") => void;
}

/** Takes a restore from the request to the report, asking only where it would do more than the user may expect. */
async function askAndRestore(
  model: Model,
  session: Session,
  asked: Action,
  { agreed, preface, onStage }: RestoreOptions = {},
): Promise<void> {
  let action = asked;
  const where = whichSession(model, session);
  const verb = action.op === "undo" && action.keepEdits ? KEEP_EDITS : VERBS[action.op];
  if (!(await stopIfBusy(session, VERBS[action.op], where))) return;
  const plan = await whileChecking(session.request("preview", action));
  const conclude = (outcome: Outcome) => {
    if (outcome.kind !== "conflict") return report(outcome, where);
    notice?.dispose();
    // The notification may stay open for long, and must not keep the same restore from being asked for again.
    void showConflict(session, action, outcome, where)
      .then((instead) => instead && restore(model, session, instead))
      .catch((error) => showFailure("Cannot restore", error));
  };
  if (plan.kind !== "ready") return conclude(plan);
  const isUnconfirmed = (path: string) => !agreed?.has(path);
  plan.overwritten = plan.overwritten.filter(isUnconfirmed);
  let choice: Choice = {};
  if (preface || needsConsent(action, plan)) {
    const options = plan.options.length === 1 ? plan.options.map((only) => ({ ...only, label: verb })) : plan.options;
    // Keeping the edits answers the rest of the question as the first option does, so that no second dialog follows.
    const canKeep = verb === VERBS.undo && plan.overwritten.length > 0;
    const keep = options.slice(0, canKeep ? 1 : 0).map((first) => ({ ...first, label: KEEP_EDITS }));
    onStage?.("asking");
    const chosen = await choose(`${plan.title}?`, [preface, ...describePreview(plan), where], [...options, ...keep]);
    if (!chosen) return;
    if (chosen === keep[0]) action = { op: "undo", keepEdits: true };
    choice = chosen.choice;
  }
  onStage?.("writing");
  const outcome = await withProgress(
    "Restoring files…",
    session.request("restore", { action, token: plan.token, choice }),
  );
  if (outcome.kind === "done") outcome.overwritten = outcome.overwritten.filter(isUnconfirmed);
  conclude(outcome);
}

function needsConsent(action: Action, { steps, overwritten, cautions }: ReadyPreview): boolean {
  const overwrites = action.op === "revert" && action.overwrite !== undefined;
  return steps > 1 || overwritten.length > 0 || cautions.length > 0 || action.op === "sync" || overwrites;
}

/** Shows one dialog with a button for each option. The first is the default. */
export async function choose<T extends { label: string }>(
  question: string,
  paragraphs: (string | undefined)[],
  options: T[],
) {
  const chosen = await ask(question, paragraphs, ...options.map(({ label }) => label));
  return options.find(({ label }) => label === chosen);
}

const LISTED = 8;
const NOTICE_MS = 8000;

/** Paragraphs that name the files, first those in which the user's own edits would be replaced. */
function listFiles(heading: string, paths: readonly string[], overwritten: readonly string[]): string[] {
  const all = [...new Set([...overwritten, ...paths])];
  if (all.length === 0) return [];
  const names = all
    .slice(0, LISTED)
    .map((path, index) => `• ${printable(clip(path, 200))}${index < overwritten.length ? " (edited since)" : ""}`);
  const rest = all.length > LISTED ? [`and ${count(all.length - LISTED, "other file")}`] : [];
  const edits = `Later edits to ${count(overwritten.length, "file")} will be replaced. They are saved first, and ${RECOVER} brings them back.`;
  return [
    [`${count(all.length, "file")} ${heading}:`, ...names, ...rest].join("\n"),
    ...(overwritten.length > 0 ? [edits] : []),
  ];
}

/** What a restore will do, in paragraphs. */
export function describePreview({ cautions, files, overwritten }: ReadyPreview, heading = "will change"): string[] {
  return [...cautions, ...listFiles(heading, files, overwritten)];
}

/** The last outcome's line in the status bar, which must not outlast the next outcome. */
let notice: Disposable | undefined;

/** The last notes that were shown. A server's log is left alone by one restore after another, which is news only once. */
let lastNotes = "";

/** Reports an outcome, in the status bar if it asks nothing of the user. `where` comes from `whichSession`. */
export function report(outcome: Outcome, where: string | undefined): void {
  const say = (...sentences: string[]) => [outcome.message, ...sentences, where ?? ""].join(" ").trim();
  const saved = outcome.kind === "done" ? describeSaved(outcome, RECOVER) : [];
  const notes = outcome.kind === "done" ? outcome.notes.join() : "";
  const hasNews = notes !== "" && notes !== lastNotes;
  lastNotes = notes || lastNotes;
  notice?.dispose();
  if (outcome.kind === "nothing") inform(say());
  else if (outcome.kind !== "done") warn(say());
  else if (saved.length > 0) {
    void window
      .showInformationMessage(asPlainText(say(...outcome.notes, ...saved)), "Recover…")
      .then((chosen) => chosen && commands.executeCommand("piTimeline.recover"));
  } else if (where || hasNews) inform(say(...outcome.notes));
  else notice = window.setStatusBarMessage(`$(check) ${asPlainText(say(...outcome.notes))}`, NOTICE_MS);
}
