// The sentences with which a bisect reports its progress and its result.
import type { History } from "../../../core/history/history.ts";
import type { BisectResult } from "../../../core/protocol.ts";
import { count, firstLine, listNames } from "../../../core/words.ts";
import { lowerFirst } from "../restore/refusals.ts";
import { fileNames } from "../restore/wording.ts";
import type { Decision } from "./halving.ts";
import type { Point } from "./points.ts";

/** How one run of the command ended. A command that a signal ended has no `code`. */
export interface Run {
  code: number | null;
  signal?: string | undefined;
  /** The last line that it printed. */
  output: string;
}

export const quoted = (command: string) => `\`${firstLine(command, 60)}\``;

const upperFirst = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

function gapOf({ previous, next }: Point): string {
  if (previous && next) return `between prompts ${previous.number} and ${next.number}`;
  return previous ? "since the last prompt" : "before the first prompt";
}

/** What led to a point: `prompt 3 "Add a test"`, or "a change between prompts 3 and 4". */
function causeOf(point: Point): string {
  if (point.item?.kind === "prompt") return point.item.title;
  return `a ${point.item ? "revert" : "change"} ${gapOf(point)}`;
}

/** Follows "the files": "as they are now", "after prompt 3". */
export function placeOf(points: readonly Point[], at: number): string {
  const point = points[at] as Point;
  if (at === points.length - 1) return "as they are now";
  if (at === 0) return point.next?.number === 1 ? "at the start" : "at the start of what is recorded and in effect";
  return `after ${point.item?.kind === "prompt" ? `prompt ${point.item.number}` : causeOf(point)}`;
}

export const progressOf = (place: string, done: number, runsLeft: number) =>
  `Run ${done + 1} of about ${done + runsLeft}: the files ${place}`;

export function describeRun({ code, signal, output }: Run): string {
  const how = code === null ? `ended by ${signal ?? "a signal"}` : `exit code ${code}`;
  return output && code !== 0 ? `${how}: ${firstLine(output, 120)}` : how;
}

type Conclusion = Pick<BisectResult, "kind" | "message" | "culprit">;

export function conclusionOf(
  decision: Exclude<Decision, { kind: "run" }>,
  points: readonly Point[],
  command: string,
  lastRun: Run,
): Conclusion {
  const name = quoted(command);
  if (decision.kind === "no range") {
    const when = decision.end === "now" ? "now" : placeOf(points, 0);
    const what = { passes: "passes", fails: "already fails", skipped: "cannot test the files" }[decision.verdict];
    const how = decision.verdict === "passes" ? "" : ` (${describeRun(lastRun)})`;
    return { kind: "not found", message: `${name} ${what} ${when}${how}, so there is nothing to search for.` };
  }
  const candidates = points.slice(decision.first, decision.last + 1);
  if (candidates.length > 1) {
    const names = listNames(candidates.map(causeOf), 8);
    const message = `${name} skipped the points that would tell which of these ${candidates.length} broke it: ${names}.`;
    return { kind: "not found", message };
  }
  const point = candidates[0] as Point;
  const { item, previous, next, changes } = point;
  const files = fileNames(changes);
  const changed = `${count(files.length, "file")} changed: ${listNames(files)}.`;
  if (item?.kind === "prompt") {
    const own = new Set(item.changes.map(({ path }) => path));
    const others = files.filter((path) => !own.has(path));
    const notPis = others.length > 0 ? ` The change to ${listNames(others)} was not Pi's.` : "";
    const message = `${upperFirst(item.title)} is the first after which ${name} fails. ${changed}${notPis}`;
    return { kind: "found", message, culprit: { key: item.key, number: item.number } };
  }
  const lead = `${upperFirst(causeOf(point))} broke ${name}`;
  if (item)
    return { kind: "found", message: `${lead} (${lowerFirst(item.title)}). ${changed}`, culprit: { key: item.key } };
  const culprit = next
    ? previous && { key: next.key, scope: "between" as const }
    : previous && { key: previous.key, scope: "since" as const };
  return { kind: "found", message: `${lead}. ${changed}`, ...(culprit && { culprit }) };
}

/** Names the prompts whose changes a bisect cannot tell from those between prompts. */
export function unrecordedPrompts({ prompts }: History): string[] {
  const numbers = prompts.filter(({ missing }) => missing).map(({ number }) => String(number));
  return numbers.length > 0 ? [`These prompts have no record, so they were not tried: ${listNames(numbers)}.`] : [];
}
