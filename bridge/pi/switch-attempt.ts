// Takes the conversation to the end of another attempt. The files follow as they do after any move in the tree.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Outcome } from "../../core/protocol.ts";
import { ENTRY_TYPE, textOf } from "../../core/session/entries.ts";
import { firstLine } from "../../core/words.ts";
import type { Timeline } from "./timeline.ts";

const cannotSwitch = (why: string): Outcome => ({ kind: "refused", message: `Cannot switch to that attempt: ${why}.` });

/** `leaf` is that of one of the branch's other attempts. */
export async function switchAttempt(ctx: ExtensionCommandContext, timeline: Timeline, leaf: string): Promise<Outcome> {
  if (timeline.isBusy) return cannotSwitch("Pi is working");
  timeline.catchUp();
  const { attempts } = await timeline.engine.promptRows("");
  const last = attempts.find((attempt) => attempt.leaf === leaf)?.prompts[0];
  const entry = ctx.sessionManager.getEntry(leaf);
  if (!last || !entry) return cannotSwitch("the session has moved on; try again");
  // Pi cannot stop at a custom message, and would put its text in the editor. So our note on a restore is sent again.
  const isNote = entry.type === "custom_message" && entry.customType === ENTRY_TYPE;
  const target = (isNote && entry.parentId) || leaf;
  if ((await ctx.navigateTree(target, { summarize: false })).cancelled) return cannotSwitch("the move was cancelled");
  if (isNote) timeline.tellModel(textOf(entry.content));
  // Pi reopens a session at its last entry, so the choice needs one even if no file differs.
  else if (ctx.sessionManager.getLeafId() === target) timeline.append({ kind: "move" });
  const message = `Switched to the attempt that ends with prompt ${last.number} "${firstLine(last.text, 50)}".`;
  return { kind: "done", message, notes: [], overwritten: [] };
}
