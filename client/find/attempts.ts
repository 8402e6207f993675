// The commands on another attempt: compare its end with this branch's, take one of its files, and switch to it.
import { Disposable, window } from "vscode";
import { type Attempt, attemptsOf, compareEnds } from "../../core/history/attempts.ts";
import { firstLine, printable } from "../../core/words.ts";
import { openManyStates, openStates } from "../diff/editors.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { clicked, sessionOf } from "../model/targets.ts";
import { report, restore, stopIfBusy, whichSession } from "../restore/flow.ts";
import { fullTime } from "../shared/format.ts";
import { asPlainText, inform, registerCommand, withProgress } from "../shared/messages.ts";
import { type AttemptTarget, promptRange } from "../timeline/attempt-rows.ts";

const COMPARED = "This branch ↔ Other attempt";

/** From the palette there is no target, so the user picks an attempt, if there are several. */
async function attemptOf(session: Session, target: AttemptTarget | undefined, placeHolder: string) {
  const attempts = attemptsOf(session.history);
  const candidates = target ? attempts.filter(({ leaf }) => leaf === target.attempt) : attempts;
  if (candidates.length === 0)
    throw new Error(target ? "the session has moved on" : "this session has no other attempt");
  if (candidates.length === 1) return candidates[0];
  const choices = candidates.toReversed().map((attempt) => ({
    label: asPlainText(firstLine(attempt.prompts[0]?.text ?? "", 80)),
    description: `${promptRange(attempt)} · ${fullTime(attempt.prompts.at(-1)?.time ?? 0)}`,
    attempt,
  }));
  return (await window.showQuickPick(choices, { placeHolder }))?.attempt;
}

/** With a `path`, only that file is compared. */
async function compare(session: Session, attempt: Attempt, path: string | undefined): Promise<void> {
  const comparison = compareEnds(session.store, session.history, attempt);
  if (comparison.kind === "missing") throw new Error(`a snapshot is missing, because ${comparison.detail}`);
  const files = comparison.files.filter((file) => path === undefined || file.path === path);
  if (!files[0]) return inform(`Both attempts end with the same ${path === undefined ? "files" : printable(path)}.`);
  if (path !== undefined) return openStates(session, files[0], COMPARED, { preserveFocus: true });
  await openManyStates(session, files, `${COMPARED}: ${firstLine(attempt.prompts[0]?.text ?? "", 30)}`);
}

/** As after /tree, the conversation moves at once, and the files follow once the user has seen what would change. */
async function switchTo(model: Model, session: Session, { leaf }: Attempt): Promise<void> {
  const where = whichSession(model, session);
  if (!(await stopIfBusy(session, "Switch", where))) return;
  const outcome = await withProgress("Switching…", session.request("switchAttempt", { leaf }));
  report(outcome, where);
  if (outcome.kind === "done" && session.outOfSync) await restore(model, session, { op: "sync" });
}

export function registerAttempts(model: Model): Disposable {
  const onAttempt =
    (question: string, run: (session: Session, attempt: Attempt, path: string | undefined) => unknown) =>
    async (...from: AttemptTarget[]) => {
      const target = from.length > 0 ? clicked(from[0]) : undefined;
      const session = await sessionOf(model, target);
      const attempt = await attemptOf(session, target, question);
      if (attempt) await run(session, attempt, target?.path);
    };
  const take = (session: Session, { leaf }: Attempt, path: string | undefined) =>
    restore(model, session, { op: "take", path: clicked(path), from: { attempt: leaf } });
  return Disposable.from(
    registerCommand(
      "compareAttempt",
      "The attempts cannot be compared",
      onAttempt("Compare with which attempt?", compare),
    ),
    registerCommand("takeFile", "Cannot take the file", onAttempt("Take it from which attempt?", take)),
    registerCommand(
      "switchAttempt",
      "Cannot switch",
      onAttempt("Switch to which attempt?", (session, attempt) => switchTo(model, session, attempt)),
    ),
  );
}
