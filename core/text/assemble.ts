// Puts the text of a merge together. The plan says which lines; this decides how each one ends.
import { flip, lineBefore, type Range } from "./hunks.ts";
import type { Lines } from "./text.ts";
import type { Plan, Replacement, Versions } from "./three-way.ts";

/** The lines of `current` above each replacement, and below the last. */
export function keptRanges({ replacements }: Plan, current: Lines): Range[] {
  return [...replacements, undefined].map((next, at) => ({
    start: replacements[at - 1]?.current.end ?? 0,
    end: next?.current.start ?? current.texts.length,
  }));
}

/** The one line end that a file uses, if there is just one. */
function onlyEnd({ ends }: Lines): string | undefined {
  return ends.every((end) => end === ends[0] || end === "") ? ends[0] || undefined : undefined;
}

/** The end of the line at this place, or else of the nearest above that has one. */
const endNear = ({ ends }: Lines, line: number) => ends[line] || ends.at(-1) || ends.at(-2);

/** `lines` are those of `after` whose change is taken back. */
export function assemble(files: Versions<Lines>, plan: Plan, lines: Range): string {
  const { before, after, current } = files;
  const [oldEnd, newEnd] = [onlyEnd(before), onlyEnd(after)];
  const wasConverted = oldEnd !== undefined && newEnd !== undefined && oldEnd !== newEnd;
  const convertBack = wasConverted && lines.start === 0 && lines.end >= after.texts.length;
  const toAfter = flip(plan.since);

  /** A line that stays keeps its end, unless the change gave it that end. */
  const keptEnd = (line: number) => {
    const end = current.ends[line];
    if (wasConverted) return convertBack && end === newEnd ? oldEnd : end;
    const inAfter = lineBefore(toAfter, line);
    if (inAfter === undefined || inAfter < lines.start || inAfter >= lines.end || after.ends[inAfter] !== end)
      return end;
    return before.ends[lineBefore(plan.change, inAfter) ?? -1] || end;
  };
  /** A line that comes back has its old end, unless the lines around it have been converted. */
  const restoredEnd = (line: number, at: Replacement) => {
    const around = endNear(current, at.current.start);
    const isAsLeft = around === endNear(after, at.after.start);
    return !around || (isAsLeft && (convertBack || !wasConverted)) ? before.ends[line] : around;
  };

  const merged: Lines = { texts: [], ends: [] };
  const take = (from: Lines, range: Range, endOf: (line: number) => string | undefined) => {
    for (let line = range.start; line < range.end; line++) {
      merged.texts.push(from.texts[line] as string);
      merged.ends.push(endOf(line) ?? "");
    }
  };
  for (const [at, kept] of keptRanges(plan, current).entries()) {
    take(current, kept, keptEnd);
    const next = plan.replacements[at];
    if (next) take(before, next.before, (line) => restoredEnd(line, next));
  }
  const usualEnd = merged.ends.findLast(Boolean) ?? endNear(current, 0) ?? endNear(before, 0) ?? "\n";
  const last = endsInNewline(files, plan, lines) ? -1 : merged.texts.length - 1;
  return merged.texts.map((text, at) => (at === last ? text : text + (merged.ends[at] || usualEnd))).join("");
}

/** The final newline is as it is now, unless the change made it so and the file still ends as the change left it. */
function endsInNewline({ before, after, current }: Versions<Lines>, plan: Plan, lines: Range): boolean {
  const [was, left, is] = [before, after, current].map(({ ends }) => ends.at(-1) !== "") as [boolean, boolean, boolean];
  const isEndEdited = plan.since.at(-1)?.after.end === after.texts.length;
  const isEndTaken = lines.end >= after.texts.length && lines.start <= after.texts.length;
  return is === left && isEndTaken && !isEndEdited ? was : is;
}
