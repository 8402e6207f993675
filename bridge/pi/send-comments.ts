// Sends a review's comments to the model. Call this only for an explicit key or click of the user's.
import type { Outcome, ReviewComment } from "../../core/protocol.ts";
import { promptOf } from "../../core/review/comments.ts";
import { count } from "../../core/words.ts";
import type { Timeline } from "./timeline.ts";

const cannotSend = (why: string): Outcome => ({ kind: "refused", message: `Cannot send the comments: ${why}.` });

/** Pi drops a prompt that it cannot take, and does not tell the sender. So the known causes are looked for first. */
function obstacleIn({ ctx, isBusy, isHeadless }: Timeline): string | undefined {
  if (isHeadless) return "Pi is not open in this session";
  if (isBusy) return undefined;
  if (!ctx.isIdle()) return "Pi is summarising the conversation; try again when it has finished";
  if (!ctx.model) return "Pi has no model selected";
  return ctx.modelRegistry.hasConfiguredAuth(ctx.model) ? undefined : `Pi is not logged in to ${ctx.model.provider}`;
}

/**
 * Sends the comments as one user message, which is queued as a follow-up while Pi is working. Keep the drafts unless the
 * outcome is "done".
 */
export function sendComments(timeline: Timeline, comments: readonly ReviewComment[]): Outcome {
  if (comments.length === 0) return { kind: "nothing", message: "There are no comments to send." };
  const obstacle = obstacleIn(timeline);
  if (obstacle) return cannotSend(obstacle);
  const what = count(comments.length, "comment");
  const message = timeline.isBusy ? `Queued ${what} for when Pi has finished.` : `Sent ${what} to Pi.`;
  timeline.sendPrompt(promptOf(comments));
  return { kind: "done", message, notes: [], overwritten: [] };
}
