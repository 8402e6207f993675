// Hands comments to Pi over the link, as data. The bridge makes the prompt, so no text passes through a terminal.

import type { ReviewComment } from "../../core/protocol.ts";
import { promptOf } from "../../core/review/comments.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { sessionOf } from "../model/targets.ts";
import { report, whichSession } from "../restore/flow.ts";
import { ask, withProgress } from "../shared/messages.ts";
import { resumeInPi } from "../terminal/terminal.ts";
import { type Delivery, hasArrived } from "./drafts.ts";

/** How long Pi may take to connect, or to begin a prompt. Meanwhile the review cannot be sent a second time. */
const START_MS = 10_000;

/** Returns the session once a Pi has it open, or undefined if the user would rather not resume it. */
export async function openInPi(model: Model, session: Session): Promise<Session | undefined> {
  // Just after a reload, a running Pi has yet to connect.
  await waitFor(model, () => Boolean(session.live) || !session.isOpenElsewhere);
  if (session.live || session.isOpenElsewhere) return session;
  const detail = `The session "${session.title}" opens in a terminal, and then gets your prompt.`;
  if (!(await ask("Pi is not running. Resume it?", [detail], "Resume and Send"))) return undefined;
  await withProgress("Starting Pi…", resumeInPi(model, session.id));
  return sessionOf(model, { session: session.id });
}

/** Settles once the model has changed so that `isMet` holds, or after `START_MS`. */
async function waitFor(model: Model, isMet: () => boolean): Promise<void> {
  if (isMet()) return;
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, START_MS);
  const subscription = model.onDidChange(() => isMet() && resolve());
  await promise;
  clearTimeout(timer);
  subscription.dispose();
}

/** Sends one prompt, and says how it went. Returns undefined if Pi refused it. */
export async function send(
  model: Model,
  session: Session,
  comments: ReviewComment[],
): Promise<Omit<Delivery, "drafts"> | undefined> {
  if (!session.live) throw new Error("Pi has not connected to this window yet");
  const sent = { session: session.id, time: Date.now(), prompt: promptOf(comments) };
  const outcome = await session.live.peer.request("sendComments", { comments });
  if (outcome.kind !== "done") return void report(outcome, whichSession(model, session));
  await session.refresh();
  const isTaken = () => Boolean(session.bridge?.busy) || hasArrived(session, sent);
  await waitFor(model, () => isTaken() || !session.live);
  const message = "Pi has not begun the prompt. Its terminal may say why.";
  report(isTaken() ? outcome : { kind: "refused", message }, whichSession(model, session));
  return { ...sent, isQueued: Boolean(session.bridge?.busy) };
}
