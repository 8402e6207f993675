// Where a session spans several days, a row above each day's prompts gives the date, and the prompts give only the hour.
import type { Item } from "../../core/history/history.ts";
import { fullDay, hourOf, shortTime } from "../shared/format.ts";
import type { TreeRow } from "../shared/rows.ts";

/** A row that stands for something that happened at a time. */
export interface DatedRow extends TreeRow {
  time?: number;
}

function spansDays(items: readonly Item[]): boolean {
  const [first, last] = [items[0], items.at(-1)];
  return first !== undefined && last !== undefined && fullDay(first.time) !== fullDay(last.time);
}

/** The time that a row of a session with these items shows. */
export const timeInRow = (items: readonly Item[], time: number) => (spansDays(items) ? hourOf(time) : shortTime(time));

/** Puts a day's row above each row whose day is not that of the dated row above it. */
export function withDayRows(items: readonly Item[], rows: readonly DatedRow[]): TreeRow[] {
  if (!spansDays(items)) return [...rows];
  let above = "";
  return rows.flatMap((row) => {
    const day = row.time === undefined ? above : fullDay(row.time);
    if (day === above) return [row];
    above = day;
    const look: TreeRow["look"] = {
      label: "",
      description: day,
      tooltip: day,
      icon: ["calendar", "descriptionForeground"],
    };
    return [{ id: `day of ${row.id}`, look }, row];
  });
}
