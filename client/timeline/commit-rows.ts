import { shortId } from "../../core/git/effects.ts";
import type { Prompt } from "../../core/history/history.ts";
import { count } from "../../core/words.ts";
import { fullTime, joined, shortTime } from "../shared/format.ts";
import { inRuns, type TreeRow } from "../shared/rows.ts";
import type { LoggedCommit } from "./commit-log.ts";
import type { DatedRow } from "./day-rows.ts";

export interface PlacedCommit extends LoggedCommit {
  /** Whether the prompt made it. Without this it came later, from the user or another program. */
  madeBy: "Pi" | "unsure" | undefined;
}

/**
 * Gives each commit of a log, newest first, to the last prompt before it, by that prompt's key. A commit's time has
 * only whole seconds, so it also counts as before a prompt that ended with HEAD at or above it.
 */
export function placeCommits(log: readonly LoggedCommit[], prompts: readonly Prompt[]): Map<string, PlacedCommit[]> {
  const placed = new Map<string, PlacedCommit[]>();
  if (log.length === 0) return placed;
  const depths = new Map(log.map(({ id }, depth) => [id, depth]));
  const makers = new Map(
    prompts.flatMap((prompt) =>
      prompt.git.flatMap(({ created, unsure }) =>
        created.map(({ id }) => [id, { prompt, madeBy: unsure === undefined ? "Pi" : "unsure" }] as const),
      ),
    ),
  );
  for (const [depth, commit] of log.entries()) {
    const isEarlier = ({ time, head = "" }: Prompt) =>
      time < commit.time + 1000 && (depths.get(head) ?? log.length) > depth;
    const { prompt = prompts.findLast(isEarlier), madeBy } = makers.get(commit.id) ?? {};
    if (!prompt) continue;
    placed.set(prompt.key, [...(placed.get(prompt.key) ?? []), { ...commit, madeBy }]);
  }
  return placed;
}

/** The rows of the commits that follow a prompt. */
export function commitRows(commits: readonly PlacedCommit[], prompt: Prompt): TreeRow[] {
  const rowOf = ({ id, subject, time, author, madeBy }: PlacedCommit): DatedRow => {
    const maker = madeBy
      ? `Made ${madeBy === "Pi" ? "by Pi in" : "by Pi or by you during"} prompt ${prompt.number}`
      : author;
    const facts = joined(" · ", shortId(id), madeBy);
    return {
      id: `commit ${id}`,
      time,
      look: {
        label: subject,
        description: joined("  ", facts, shortTime(time)),
        tooltip: `Commit ${shortId(id)} · ${fullTime(time)}\n${maker}\n\n${subject}`,
        spoken: `Commit ${shortId(id)}: ${subject}, ${maker}`,
        icon: ["git-commit", "charts.purple"],
      },
    };
  };
  const rows = inRuns(commits, rowOf, (run) => count(run.length, "commit"));
  return rows.map((row) => (row.children ? { ...row, id: `commits ${commits[0]?.id} ${row.id}` } : row));
}
