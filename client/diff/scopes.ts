import type { Moment } from "../../core/history/compare.ts";
import type { Prompt } from "../../core/history/history.ts";
import type { Session } from "../model/session.ts";
import { isRunning } from "../model/status.ts";

/** How many of the branch's first prompts a fork took over from the session that it was forked from. */
export function inheritedCount(session: Session, prompts: readonly Prompt[] = session.history.prompts): number {
  if (!session.isFork) return 0;
  const { forkedAt = Infinity } = session;
  // Only the store knows who ran a prompt, and it may be gone.
  const own = prompts.findIndex((prompt) =>
    prompt.session === undefined
      ? prompt.time >= forkedAt || isRunning(session, prompt.key)
      : prompt.session === session.id,
  );
  return own < 0 ? prompts.length : own;
}

/** Where "Up to this prompt" starts: the session's first snapshot, or the one that a fork inherited. */
export function baselineFor(session: Session, prompt: Prompt): Moment {
  const prompts = session.history.prompts.slice(0, prompt.number);
  const inherited = inheritedCount(session, prompts);
  const start = prompt.number > inherited ? inherited : 0;
  const forkPoint = prompts[start - 1];
  if (forkPoint?.after && !forkPoint.missing) return { prompt: forkPoint, side: "after" };
  // A baseline that was cleaned up stays the baseline, so that the comparison says so.
  const first = prompts.slice(start).find(({ before, missing }) => before || missing?.reason === "cleaned");
  return { prompt: first ?? prompt, side: "before" };
}
