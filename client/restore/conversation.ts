import { window } from "vscode";
import { compose } from "../../core/changes.ts";
import type { Prompt } from "../../core/history/history.ts";
import { count } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { ask, withProgress } from "../shared/messages.ts";
import { resumeInPi } from "../terminal/terminal.ts";
import { choicesOf, describePreview, listFiles, preview, report, stopIfBusy, whichSession } from "./flow.ts";

// Rewind and Fork are the two restores that also move the conversation.

export async function rewind(model: Model, session: Session, prompt: Prompt): Promise<void> {
  const where = whichSession(model, session);
  if (!(await stopIfBusy(session, "Rewind", where))) return;
  const plan = await preview(session, { op: "restoreBefore", prompt: prompt.key });
  if (plan.kind === "refused" || plan.kind === "conflict") return report(plan, where);
  const dropped = count(session.history.prompts.length - prompt.number + 1, "prompt");
  const paragraphs = [
    `${dropped} will leave the conversation. In Pi, /tree leads back.`,
    ...(plan.kind === "ready" ? describePreview(plan) : []),
    where,
  ];
  const choices = choicesOf(plan, "Rewind");
  const choice = choices.get((await ask(`Rewind to before ${prompt.title}?`, paragraphs, ...choices.keys())) ?? "");
  if (!choice) return;
  report(await withProgress("Rewinding…", session.request("rewind", { prompt: prompt.key, choice })), where);
}

export async function fork(model: Model, session: Session, prompt: Prompt): Promise<void> {
  const where = whichSession(model, session);
  if (!(await stopIfBusy(session, "Fork", where))) return;
  const sync = await askToSync(session, prompt, where);
  if (sync === undefined) return;
  const { outcome, fork: state } = await withProgress("Forking…", model.headless.fork(session, prompt.key, sync));
  report(outcome, where);
  if (!state) return;
  const isFollowed = !state.headless || model.sessions.running.length === 0;
  await model.sessions.pin(isFollowed ? undefined : state.session);
  if (!state.headless || !state.file) return;
  if (await window.showInformationMessage("The fork is ready, but Pi is not running.", "Resume in Pi")) {
    await resumeInPi(model, state.session);
  }
}

/** Asks whether the fork should also put the files back. Returns undefined if the user cancels. */
async function askToSync(session: Session, prompt: Prompt, where?: string): Promise<boolean | undefined> {
  const { items, prompts } = session.history;
  const later = items.slice(items.findIndex(({ key }) => key === prompt.key) + 1);
  const paths = compose(later.map((item) => item.changes)).map((change) => change.path);
  const question = `Fork the session after ${prompt.title}?`;
  const intro = "Pi goes on in a new session that ends with this prompt. This session is kept.";
  if (paths.length === 0) return (await ask(question, [intro, where], "Fork")) ? false : undefined;
  const next = prompts[prompt.number];
  const plan = next && (await preview(session, { op: "restoreBefore", prompt: next.key }));
  const paragraphs = [
    intro,
    ...listFiles("changed later, and can be put back", paths, plan?.kind === "ready" ? plan.overwritten : []),
    where,
  ];
  const chosen = await ask(question, paragraphs, "Fork and Restore Files", "Fork Only");
  return chosen && chosen !== "Fork Only";
}
