import type { Action, Outcome } from "../../core/protocol.ts";
import { openAgainstWorking } from "../diff/editors.ts";
import type { WindowModel } from "../model/model.ts";
import type { Session } from "../model/types.ts";
import { ask, describePreview, type Ready, report, withProgress } from "./dialogs.ts";

const KEEP_EDITS = "Undo, Keeping My Edits";

const VERBS: Record<Action["op"], string> = {
  undo: "Undo",
  redo: "Redo",
  restoreBefore: "Restore Files",
  sync: "Sync Files",
  recover: "Recover",
  revert: "Revert",
};

/** A sentence that names the session, unless it is the only one that the user could mean. */
export function whichSession(model: WindowModel, session: Session): string | undefined {
  const isPlain = session === model.current && model.sessions.running.every((other) => other === session);
  return isPlain ? undefined : `Session: "${session.title}".`;
}

/** False if Pi is at work and the user lets it go on. */
export async function stopIfBusy(session: Session, verb: string, where: string | undefined): Promise<boolean> {
  if (!session.bridge?.busy) return true;
  const detail = "Files are never put back while Pi's tools may be writing them.";
  if (!(await ask("Pi is still working. Stop it first?", [detail, where], `Stop and ${verb}`))) return false;
  await withProgress("Stopping Pi…", session.request("stop", {}));
  return true;
}

export const preview = (session: Session, action: Action) =>
  withProgress("Checking the files…", session.request("preview", action));

/**
 * Takes a restore from the request to the report, asking only where it would do more than the user may expect.
 * `agreed` holds paths whose present contents the user has already chosen to replace.
 */
export async function restore(
  model: WindowModel,
  session: Session,
  action: Action,
  agreed = new Set<string>(),
): Promise<void> {
  const where = whichSession(model, session);
  const verb = action.op === "undo" && action.keepEdits ? KEEP_EDITS : VERBS[action.op];
  if (!(await stopIfBusy(session, VERBS[action.op], where))) return;
  const plan = await preview(session, action);
  if (plan.kind !== "ready") return conclude(session, action, plan, where);
  const isNews = (path: string) => !agreed.has(path);
  plan.overwritten = plan.overwritten.filter(isNews);
  if (needsConsent(action, plan)) {
    const canKeep = verb === VERBS.undo && plan.overwritten.length > 0;
    const buttons = canKeep ? [verb, KEEP_EDITS] : [verb];
    const chosen = await ask(`${plan.title}?`, [...describePreview(plan), where], ...buttons);
    if (!chosen) return;
    if (chosen !== verb) return restore(model, session, { op: "undo", keepEdits: true });
  }
  const outcome = await withProgress("Restoring files…", session.request("restore", { action, token: plan.token }));
  if (outcome.kind === "done") outcome.overwritten = outcome.overwritten.filter(isNews);
  await conclude(session, action, outcome, where);
}

function needsConsent(action: Action, { steps, overwritten, cautions }: Ready): boolean {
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
