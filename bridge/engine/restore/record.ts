import { afterRestore } from "../../../core/history/drift.ts";
import type { Choice } from "../../../core/protocol.ts";
import type { RestoreRecord } from "../../../core/store/records.ts";
import type { GitPlan } from "../git/restore-plan.ts";
import { chosenGitPart } from "./git-part.ts";
import type { Intent } from "./intent.ts";
import type { OpenSession } from "./open-session.ts";
import type { Plan } from "./plan.ts";

/** The record of a restore that is about to be written: what it does, what it leaves, and the drift after it. */
export function recordOf(
  session: OpenSession,
  intent: Intent,
  plan: Plan,
  gitPlan: GitPlan,
  choice: Choice = {},
): RestoreRecord {
  const { op, steps } = intent;
  const git = chosenGitPart(gitPlan, choice);
  // A sync that could not ask about git leaves that for the next one.
  const isGitSettled = op === "sync" ? git === gitPlan || choice.filesOnly : intent.git.length > 0;
  const wanted = new Set(intent.wanted.map(({ path }) => path));
  const inSync = op === "sync" ? new Set(session.drift.map(({ path }) => path)) : wanted;
  const undone = op === "undo" ? steps : [];
  const unsure = steps.flatMap(({ changes }) => changes.filter((change) => change.unsure !== undefined));
  // Redo must still reapply a file of which an undo took back a part, while a revert must not show it as reverted.
  const leftUnsure = unsure.map(({ path }) => path).filter((path) => op !== "undo" || !wanted.has(path));
  const left = [...plan.left.keys(), ...(choice.leaveUnsure ? leftUnsure : [])];
  return {
    status: "pending",
    op,
    title: intent.title,
    action: intent.action,
    rejected: intent.rejected,
    session: session.id,
    sessionFile: session.file,
    changes: plan.changes,
    ...(git.changes.length > 0 && { git: git.changes }),
    ...(isGitSettled && { endsGitDrift: true }),
    keptEdits: op === "undo" && intent.merge !== undefined,
    ...(undone.length > 0 && { undone: undone.map(({ key }) => key) }),
    ...(left.length > 0 && { left }),
    drift: afterRestore(session.record, op === "recover" ? new Set() : inSync, undone).drift,
  };
}
