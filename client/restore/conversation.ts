import { window } from "vscode";
import type { Prompt } from "../../core/history/history.ts";
import { count } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { withProgress } from "../shared/messages.ts";
import { resumeInPi } from "../terminal/terminal.ts";
import { choose, describePreview, report, stopIfBusy, whichSession, whileChecking } from "./flow.ts";

// Rewind and Fork are the two restores that also move the conversation.

export async function rewind(model: Model, session: Session, prompt: Prompt): Promise<void> {
  const where = whichSession(model, session);
  if (!(await stopIfBusy(session, "Rewind", where))) return;
  const plan = await whileChecking(session.request("previewMove", { op: "rewind", prompt: prompt.key }));
  if (plan.kind !== "ready") return report(plan, where);
  const dropped = count(session.history.prompts.length - prompt.number + 1, "prompt");
  const paragraphs = [
    `${dropped} will leave the conversation, and stay in the Timeline as another attempt.`,
    ...describePreview(plan),
    where,
  ];
  const chosen = await choose(`${plan.title}?`, paragraphs, plan.options);
  if (!chosen) return;
  const request = { prompt: prompt.key, token: plan.token, choice: chosen.choice };
  report(await withProgress("Rewinding…", session.request("rewind", request)), where);
}

export async function fork(model: Model, session: Session, prompt: Prompt): Promise<void> {
  const where = whichSession(model, session);
  if (!(await stopIfBusy(session, "Fork", where))) return;
  const chosen = await askToFork(session, prompt, where);
  if (!chosen) return;
  const { outcome, fork: state } = await withProgress(
    "Forking…",
    model.headless.fork(session, prompt.key, chosen.sync),
  );
  report(outcome, where);
  if (!state) return;
  const isFollowed = !state.headless || model.sessions.running.length === 0;
  await model.sessions.pin(isFollowed ? undefined : state.session);
  if (!state.headless || !state.file) return;
  if (await window.showInformationMessage("The fork is ready, but Pi is not running.", "Resume in Pi")) {
    await resumeInPi(model, state.session);
  }
}

/** Asks whether to fork, and whether the files go back too. The answer has no `sync` if they stay. */
async function askToFork(session: Session, prompt: Prompt, where: string | undefined) {
  const plan = await whileChecking(session.request("previewMove", { op: "fork", prompt: prompt.key }));
  const changesAnything = plan.kind === "ready" && plan.options.length > 0;
  const restoring = (changesAnything ? plan.options : []).map(({ label, choice }, _at, all) => ({
    label: all.length === 1 ? "Fork and Restore Files" : choice.leaveUnsure ? label : `Fork and ${label.toLowerCase()}`,
    sync: { choice, ...(changesAnything && { token: plan.token }) },
  }));
  const paragraphs = [
    "Pi goes on in a new session that ends with this prompt. This session is kept.",
    ...(plan.kind === "ready" ? describePreview(plan, "will change if the files are restored") : [plan.message]),
    where,
  ];
  const only = { label: changesAnything ? "Fork Only" : "Fork", sync: undefined };
  return choose(`Fork the session after ${prompt.title}?`, paragraphs, [...restoring, only]);
}
