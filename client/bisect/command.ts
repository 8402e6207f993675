// This folder holds "Find the Prompt That Broke…". The bridge runs the bisect, and this asks, shows progress and reports.
import { commands, Disposable, type Memento, ProgressLocation, window } from "vscode";
import { attempt } from "../../core/locations.ts";
import type { BisectAnswer, BisectResult } from "../../core/protocol.ts";
import { BISECT_LOCK, isLocked } from "../../core/store/locks.ts";
import { firstLine, listNames } from "../../core/words.ts";
import { requireTrust } from "../connection/launch.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { sessionOf } from "../model/targets.ts";
import { stopIfBusy, whichSession } from "../restore/flow.ts";
import { ask, asPlainText, registerCommand, showFailure, withProgress } from "../shared/messages.ts";

const LAST_COMMAND = "bisectCommand";
const [SHOW_CHANGES, RECOVER] = ["Show Changes", "Recover…"];

async function report(session: Session, { kind, message, notes, overwritten, culprit }: BisectResult): Promise<void> {
  const saved = overwritten.length > 0 ? [`What changed meanwhile in ${listNames(overwritten)} was saved.`] : [];
  const buttons = [...(culprit ? [SHOW_CHANGES] : []), ...(saved.length > 0 ? [RECOVER] : [])];
  const show = kind === "failed" ? window.showWarningMessage : window.showInformationMessage;
  const text = asPlainText([message, ...notes, ...saved].join(" "));
  const chosen = await show(text, ...(buttons.length > 0 ? buttons : ["OK"]));
  if (chosen === RECOVER) await commands.executeCommand("piTimeline.recover");
  if (chosen !== SHOW_CHANGES || !culprit) return;
  const target = { session: session.id, key: culprit.key };
  if (culprit.scope === "since") await commands.executeCommand("piTimeline.compareWithNow", target);
  else await commands.executeCommand("piTimeline.openChanges", { ...target, scope: culprit.scope });
}

/** Whether the workspace has a bisect that no Pi is looking after. */
const isInterrupted = ({ store }: Session) =>
  attempt(() => store?.bisect !== undefined && !isLocked(store.folder, BISECT_LOCK)) ?? false;

/** Has a Pi end an interrupted bisect, and puts its question to the user. */
async function recover(session: Session, answer?: BisectAnswer): Promise<void> {
  const request = session.request("recoverBisect", answer ? { answer } : {});
  const recovery = await withProgress("Ending an interrupted bisect…", request);
  if (recovery.kind === "ended") void report(session, recovery.result);
  if (recovery.kind !== "question") return;
  const chosen = await ask(recovery.question, recovery.details, "Put Them Back", "Leave Them");
  if (chosen) await recover(session, chosen === "Leave Them" ? "leave" : "put back");
}

function runWithProgress(model: Model, session: Session, command: string): Thenable<BisectResult> {
  const title = asPlainText(`Bisecting "${firstLine(command, 30)}"`);
  return window.withProgress(
    { location: ProgressLocation.Notification, title, cancellable: true },
    (progress, token) => {
      progress.report({ message: "Your files will change for a while." });
      const listeners = Disposable.from(
        token.onCancellationRequested(() => session.request("cancelBisect", {}).catch(() => {})),
        model.onDidChange(() => {
          const message = [...session.bridges].find(({ state }) => state.bisect)?.state.bisect;
          if (message) progress.report({ message });
        }),
      );
      return session.request("bisect", { command }).finally(() => listeners.dispose());
    },
  );
}

async function bisect(model: Model, state: Memento): Promise<void> {
  requireTrust("a command is run");
  const session = await sessionOf(model);
  const where = whichSession(model, session);
  if (isInterrupted(session)) await recover(session);
  const notice = "It runs on the files as they were after earlier prompts, so your files will change for a while.";
  const typed = await window.showInputBox({
    title: "Find the Prompt That Broke…",
    placeHolder: "A command that fails now, such as npm test",
    prompt: asPlainText([notice, "They are then put back.", where ?? ""].join(" ").trim()),
    value: state.get(LAST_COMMAND, ""),
    ignoreFocusOut: true,
  });
  const command = typed?.trim();
  if (!command || !(await stopIfBusy(session, "Bisect", where))) return;
  await state.update(LAST_COMMAND, command);
  try {
    void report(session, await runWithProgress(model, session, command));
  } catch (error) {
    if (!isInterrupted(session)) throw error;
    await recover(session);
  }
}

export function registerBisect(model: Model, state: Memento): Disposable {
  // If the window and its Pi were killed together, no Pi may start for a long time.
  void model.ready
    .then(() => (model.current && isInterrupted(model.current) ? recover(model.current) : undefined))
    .catch((error) => showFailure("A bisect was interrupted, and the files cannot be put back yet", error));
  return registerCommand("bisect", "Cannot bisect", () => bisect(model, state));
}
