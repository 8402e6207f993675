// A review makes a step of each reject. Those that follow each other share one row, so that they do not bury the prompts.
import type { Item } from "../../core/history/history.ts";
import { baseName } from "../../core/paths.ts";
import { isReject } from "../../core/review/review.ts";
import { count, listNames } from "../../core/words.ts";
import { joined } from "../shared/format.ts";
import { inRuns } from "../shared/rows.ts";
import { type DatedRow, timeInRow } from "./day-rows.ts";
import { itemRow, type TimelineContext } from "./item-rows.ts";

/** The rows of the reverts and rejects after a prompt, newest first. `reverts` are oldest first. */
export function revertRows(context: TimelineContext, reverts: readonly Item[], latest: readonly unknown[]): DatedRow[] {
  const runs: [Item, ...Item[]][] = [];
  for (const item of reverts) {
    const run = runs[0];
    if (run && isReject(run[0]) && isReject(item)) run.unshift(item);
    else runs.unshift([item]);
  }
  return runs.map((run) =>
    run.length > 1
      ? runRow(context, run)
      : itemRow(context, run[0], { isLatest: latest.includes(run[0]) && !isReject(run[0]) }),
  );
}

function runRow(context: TimelineContext, run: [Item, ...Item[]]): DatedRow {
  const { items, stacks } = context.session.history;
  const [{ time }] = run;
  const paths = [...new Set(run.flatMap(({ changes }) => changes.map(({ path }) => path)))];
  const undone = run.filter(({ key }) => stacks.undone.has(key)).length;
  const label = count(run.length, "reject");
  const facts = joined(" · ", undone > 0 && `${undone} undone`, listNames(paths.map(baseName), 2));
  return {
    id: `rejects ${run.at(-1)?.key}`,
    time,
    look: {
      label,
      description: joined("  ", facts, timeInRow(items, time)),
      tooltip: `${label} in ${listNames(paths, 10)}\nEach is a step, and Undo takes back one at a time.`,
      icon: ["history", undone === run.length ? "disabledForeground" : "charts.blue"],
    },
    children: () =>
      inRuns(
        run,
        (item) => itemRow(context, item, {}),
        (some) => count(some.length, "reject"),
      ),
  };
}
