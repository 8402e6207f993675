import type { Prompt } from "../../../core/history/history.ts";
import { changesBetween, stretch } from "../../diff/changes.ts";
import type { Row } from "../row.ts";
import { fileRows } from "./file-rows.ts";
import type { Scene } from "./scene.ts";

/** The row of what others changed between two prompts, if there is any. */
export function betweenRow({ session, summaries }: Scene, earlier: Prompt, later: Prompt): Row | undefined {
  if (earlier.missing || later.missing || !earlier.after || !later.before || earlier.after === later.before) return;
  const id = `${later.key} between`;
  const inputs = [earlier, later.before, stretch(session, earlier, later).length];
  const compare = () => changesBetween(session, earlier, later);
  const summary = summaries.get(session.store, { id, inputs, compare, isOwn: () => true });
  if (!summary?.size) return undefined;
  const target = { session: session.id, key: later.key, scope: "between" as const };
  const heading = `Between prompts ${earlier.number} and ${later.number}`;
  const { size } = summary;
  return {
    ...target,
    id,
    look: {
      label: "Between prompts",
      description: size.brief,
      tooltip: `${heading}\n${size.inFull}\n\nYou, another program or another branch of the session made these changes.`,
      spoken: `${heading}, ${size.inFull}`,
      icon: ["account", "descriptionForeground"],
      resource: { name: "", badge: size.badge },
      context: "between files",
    },
    children: () => fileRows(summary, { target, canRevert: false }),
  };
}
