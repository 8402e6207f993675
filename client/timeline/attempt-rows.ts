// The rows of a session's other attempts. Each is folded into one row, at the point where it left this branch.
import { type Attempt, attemptsOf, compareEnds } from "../../core/history/attempts.ts";
import type { Prompt } from "../../core/history/history.ts";
import { firstLine } from "../../core/words.ts";
import type { Session } from "../model/session.ts";
import { fullTime, joined, shortTime } from "../shared/format.ts";
import type { TreeRow } from "../shared/rows.ts";
import { fileRows } from "./file-rows.ts";
import { itemRow, noteRow, type TimelineContext } from "./item-rows.ts";

/** What the commands on an attempt take. */
export interface AttemptTarget {
  session: string;
  /** The attempt's `leaf`. */
  attempt: string;
  /** A file in which the two ends differ. */
  path?: string;
}

/** Gives "prompt 2", or "prompts 2–4". */
export function promptRange({ prompts }: Attempt): string {
  const [first, last] = [prompts[0]?.number, prompts.at(-1)?.number];
  return first === last ? `prompt ${first}` : `prompts ${first}–${last}`;
}

/** The attempts, the latest first, by the key of the prompt or restore after which they began. */
export function attemptsByPlace({ history, bridge }: Session): Map<string | undefined, Attempt[]> {
  // While Pi works, its file may be ahead of the leaf that it has reported.
  const isAhead = ({ history: other }: Attempt) =>
    bridge?.busy && (other.path[history.path.length - 1]?.id ?? null) === history.leaf;
  const attempts = attemptsOf(history).filter((attempt) => !isAhead(attempt));
  return Map.groupBy(attempts.reverse(), ({ after }) => after);
}

/** The row stays the same row, open or closed, when a visit to the attempt gives it another leaf. */
export const attemptRowId = ({ prompts }: Attempt) => `attempt ${prompts.at(-1)?.key}`;

export function attemptRow(context: TimelineContext, attempt: Attempt): TreeRow & AttemptTarget {
  const { prompts, items, history } = attempt;
  const [first, last] = [prompts[0], prompts.at(-1)] as [Prompt, Prompt];
  const text = firstLine(first.text, 200) || "(no text)";
  const heading = `Other attempt: ${promptRange(attempt)}`;
  const steps = items.filter((item) => item.kind === "prompt" || item.isStep);
  return {
    session: context.session.id,
    attempt: attempt.leaf,
    id: attemptRowId(attempt),
    look: {
      label: `Other attempt: ${text}`,
      description: joined("  ", promptRange(attempt), shortTime(last.time)),
      tooltip: `${heading} · ${fullTime(last.time)}\nThe session branched here, and this branch was left.\n\n${text}`,
      spoken: `${heading}, ${text}`,
      icon: ["git-branch", "descriptionForeground"],
      context: "attempt",
    },
    children: () => [
      differenceRow(context, attempt),
      ...steps.toReversed().map((item) => itemRow(context, item, { otherBranch: history })),
    ],
  };
}

/** The files in which the attempt's end differs from this branch's. */
function differenceRow({ session, summaries }: TimelineContext, attempt: Attempt): TreeRow & AttemptTarget {
  const { store, history } = session;
  const target = { session: session.id, attempt: attempt.leaf };
  const summary = summaries.get(store, {
    id: attemptRowId(attempt),
    inputs: [history.stacks, attempt.history.stacks],
    compare: async () => compareEnds(store, history, attempt),
    isOwn: () => true,
  });
  const children = (): TreeRow[] => {
    if (summary?.missing) return [noteRow("Snapshot missing", summary.missing.detail)];
    if (!summary) return [];
    if (summary.files.length === 0) return [noteRow("Both end with the same files", "", "blank")];
    const look = { command: "piTimeline.compareAttempt", context: "takeable" };
    return fileRows(summary, { target: { ...target, key: "" }, canRevert: false, look });
  };
  return {
    ...target,
    id: "difference",
    look: {
      label: "Compared with this branch",
      description: summary?.size?.brief ?? "",
      tooltip: joined("\n", "What would change if the files were as that attempt left them", summary?.size?.inFull),
      icon: ["git-compare"],
      resource: { name: "", badge: summary?.size?.badge },
      context: "attempt",
      startsOpen: Boolean(summary),
    },
    children,
  };
}
