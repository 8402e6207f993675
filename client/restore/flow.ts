import { setTimeout as sleep } from "node:timers/promises";
import { commands, type Disposable, window } from "vscode";
import type { Action, Choice, Outcome, Preview } from "../../core/protocol.ts";
import { clip, count, listNames, printable } from "../../core/words.ts";
import { openAgainstWorking } from "../diff/editors.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { ask, asPlainText, inform, warn, withProgress } from "../shared/messages.ts";

const KEEP_EDITS = "Undo, Keeping My Edits";

const VERBS: Record<Action["op"], string> = {
  undo: "Undo",
  redo: "Redo",
  restoreBefore: "Restore Files",
  sync: "Sync Files",
  recover: "Recover",
  revert: "Revert",
  take: "Restore",
};

/** A sentence that names the session, unless it is the only one that the user could mean. */
export function whichSession(model: Model, session: Session): string | undefined {
  const isPlain = session === model.current && model.sessions.running.every((other) => other === session);
  return isPlain ? undefined : `Session: "${session.title}".`;
}

/** Offers to stop Pi if it is working. Returns false if the user lets it go on. */
export async function stopIfBusy(session: Session, verb: string, where: string | undefined): Promise<boolean> {
  if (!session.bridge?.busy) return true;
  const detail = "Files are never put back while Pi's tools may be writing them.";
  if (!(await ask("Pi is still working. Stop it first?", [detail, where], `Stop and ${verb}`))) return false;
  await withProgress("Stopping Pi…", session.request("stop", {}));
  return true;
}

export const preview = (session: Session, action: Action) =>
  withProgress("Checking the files…", session.request("preview", action));

/** A request that comes this soon after the same one is the second half of a double click. */
const DOUBLE_CLICK_MS = 400;

/** The restores that are under way or have only just been asked for, each as its session and action. */
const requested = new Set<string>();

/** Runs a restore, unless the same one has just been asked for or has yet to end. */
export async function restore(model: Model, session: Session, action: Action, agreed?: Set<string>): Promise<void> {
  const key = JSON.stringify([session.id, action]);
  if (requested.has(key)) return;
  requested.add(key);
  const run = askAndRestore(model, session, action, agreed);
  void Promise.allSettled([run, sleep(DOUBLE_CLICK_MS)]).then(() => requested.delete(key));
  await run;
}

/**
 * Takes a restore from the request to the report, asking only where it would do more than the user may expect.
 * `agreed` holds paths whose present contents the user has already chosen to replace.
 */
async function askAndRestore(
  model: Model,
  session: Session,
  action: Action,
  agreed = new Set<string>(),
): Promise<void> {
  const where = whichSession(model, session);
  const verb = action.op === "undo" && action.keepEdits ? KEEP_EDITS : VERBS[action.op];
  if (!(await stopIfBusy(session, VERBS[action.op], where))) return;
  const plan = await preview(session, action);
  if (plan.kind !== "ready") return conclude(session, action, plan, where);
  const isUnconfirmed = (path: string) => !agreed.has(path);
  plan.overwritten = plan.overwritten.filter(isUnconfirmed);
  const choices = choicesOf(plan, verb);
  let choice: Choice | undefined = {};
  if (needsConsent(action, plan)) {
    const canKeep = verb === VERBS.undo && plan.overwritten.length > 0;
    const buttons = [...choices.keys(), ...(canKeep ? [KEEP_EDITS] : [])];
    const chosen = await ask(`${plan.title}?`, [...describePreview(plan), where], ...buttons);
    if (!chosen) return;
    choice = choices.get(chosen);
    if (!choice) return restore(model, session, { op: "undo", keepEdits: true });
  }
  const outcome = await withProgress(
    "Restoring files…",
    session.request("restore", { action, token: plan.token, choice }),
  );
  if (outcome.kind === "done") outcome.overwritten = outcome.overwritten.filter(isUnconfirmed);
  await conclude(session, action, outcome, where);
}

/** The answers to a restore's question, by the label of each one's button. If there is only one, it is called `verb`. */
export function choicesOf(plan: Preview, verb: string): Map<string, Choice> {
  const options = plan.kind === "ready" ? plan.options : [];
  if (options.length <= 1) return new Map([[verb, {}]]);
  return new Map(options.map(({ label, choice }) => [label, choice]));
}

function needsConsent(action: Action, { steps, overwritten, cautions }: ReadyPreview): boolean {
  return steps > 1 || overwritten.length > 0 || cautions.length > 0 || action.op === "sync";
}

async function conclude(session: Session, action: Action, outcome: Outcome, where: string | undefined) {
  if (outcome.kind !== "conflict") return report(outcome, where);
  report({ ...outcome, message: `${outcome.message} You can make the change by hand in the diff.` }, where);
  const { history } = session;
  const step = action.op === "revert" ? history.find(action.prompt) : history.stacks.undo.at(-1);
  // A hunk may have been followed into a file of another name.
  const isHunk = action.op === "revert" && action.lines !== undefined;
  const change = step?.changes.find(({ path }) => path === ((isHunk && action.paths?.[0]) || outcome.path));
  if (!step || !change) return;
  const label = `before ${step.kind === "prompt" ? `prompt ${step.number}` : "the revert"} ↔ now`;
  await openAgainstWorking(session, outcome.path, change.before, label, { line: outcome.line });
}

type ReadyPreview = Extract<Preview, { kind: "ready" }>;

const LISTED = 8;
const NOTICE_MS = 8000;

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
export function describePreview({ cautions, files, overwritten }: ReadyPreview): string[] {
  return [...cautions, ...listFiles("will change", files, overwritten)];
}

/** The last outcome's line in the status bar, which must not outlast the next outcome. */
let notice: Disposable | undefined;

/** Reports an outcome, in the status bar if it asks nothing of the user. `where` comes from `whichSession`. */
export function report(outcome: Outcome, where: string | undefined): void {
  const say = (...sentences: string[]) => [outcome.message, ...sentences, where ?? ""].join(" ").trim();
  notice?.dispose();
  if (outcome.kind === "nothing") inform(say());
  else if (outcome.kind !== "done") warn(say());
  else if (outcome.overwritten.length > 0) {
    const saved = `Your edits to ${listNames(outcome.overwritten)} were saved.`;
    void window
      .showInformationMessage(asPlainText(say(...outcome.notes, saved)), "Recover…")
      .then((chosen) => chosen && commands.executeCommand("piTimeline.recover"));
  } else if (outcome.notes.length > 0 || where) inform(say(...outcome.notes));
  else notice = window.setStatusBarMessage(`$(check) ${asPlainText(outcome.message)}`, NOTICE_MS);
}
