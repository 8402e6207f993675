import { diffContents } from "./diff.ts";
import { flip, lineBefore, type Range, rangeBefore, sizeOf, within } from "./hunks.ts";
import { bomOf, encodingOf, fromRawText, isBinary, type Lines, splitLines, toRawText } from "./text.ts";
import {
  type Conflict,
  type MergePlan,
  planRevert,
  type Replacement,
  TOO_COMPLEX,
  type Versions,
} from "./three-way.ts";

export type Merge = { kind: "merged"; bytes: Buffer } | Conflict;

const conflictAt = (line: number): Conflict => ({ kind: "conflict", line });

/**
 * Takes the change from `before` to `after` out of `current`: all of it, or only the hunks at `lines` of `after`. Lines
 * are moved as bytes and never converted, so versions whose encodings differ are a conflict. The result keeps the line
 * ends, final newline and byte order mark of `current`, unless they are part of the change.
 */
export function revertInto(current: Buffer, before: Buffer, after: Buffer, lines?: Range): Merge {
  if (before.equals(after) || current.equals(before)) return { kind: "merged", bytes: current };
  const hasBinary = [current, before, after].some(isBinary);
  if (current.equals(after) && (!lines || hasBinary)) return { kind: "merged", bytes: before };
  if (hasBinary || !shareEncoding(before.length > 0 ? [before, after, current] : [after, current]))
    return conflictAt(0);

  const [old, left, now] = [before, after, current].map((bytes) => splitLines(toRawText(bytes)));
  if (!old || !left || !now) return TOO_COMPLEX;
  const files = { before: old, after: left, current: now };
  const plan = planRevert({ before: old.texts, after: left.texts, current: now.texts }, lines);
  if ("kind" in plan) return plan;
  if (encodingOf(current) === "unknown" && mayMixCodePages(files, plan))
    return conflictAt(plan.replacements[0]?.current.start ?? 0);
  // If the change added or dropped a byte order mark, that is taken back together with the first line.
  const restoresBom = (lines?.start ?? 0) === 0 && old.texts.length > 0 && bomOf(after) === bomOf(current);
  const merged = assemble(files, plan, lines ?? { start: 0, end: Infinity });
  return { kind: "merged", bytes: fromRawText(merged, restoresBom ? before : current) };
}

/**
 * Takes back changes that were made one after another, oldest first, and leaves what someone else did between them.
 * `lines` are those of the last change's `after`.
 */
export function revertAllInto(
  current: Buffer,
  changes: readonly { before: Buffer; after: Buffer }[],
  lines?: Range,
): Merge {
  const [last, previous] = [changes.at(-1), changes.at(-2)];
  if (!last) return { kind: "merged", bytes: current };
  const merge = revertInto(current, last.before, last.after, lines);
  if (merge.kind === "conflict" || !previous) return merge;
  if (!lines) return revertAllInto(merge.bytes, changes.slice(0, -1));
  const between = diffContents(previous.after, last.after);
  if (between.kind !== "text") return between.kind === "binary" ? conflictAt(0) : TOO_COMPLEX;
  const earlier = rangeBefore(between.hunks, lines);
  const areNewLines = sizeOf(lines) > 0 && sizeOf(earlier) === 0;
  return areNewLines ? merge : revertAllInto(merge.bytes, changes.slice(0, -1), earlier);
}

/** Plain ASCII has the same bytes in UTF-8 and in every code page, but not in UTF-16. */
function shareEncoding(versions: Buffer[]): boolean {
  const encodings = new Set(versions.map(encodingOf));
  if (encodings.has("utf-8") || encodings.has("unknown")) encodings.delete("ascii");
  return encodings.size === 1;
}

/**
 * Two versions that are not Unicode may still be in different code pages. This is true if non-ASCII lines would come
 * back among other non-ASCII lines, and the versions have no such line in common to show that they are encoded alike.
 */
function mayMixCodePages({ before, current }: Versions<Lines>, plan: MergePlan): boolean {
  const nonAscii = (file: Lines, ranges: Range[]) =>
    ranges.flatMap((range) => within(file.texts, range)).filter((line) => /[\x80-\xff]/.test(line));
  const restored = plan.replacements.map((each) => each.before);
  const [kept, old] = [nonAscii(current, keptRanges(plan, current)), new Set(before.texts)];
  return nonAscii(before, restored).length > 0 && kept.length > 0 && !kept.some((line) => old.has(line));
}

/** Returns the ranges of `current` that stay: one above each replacement, and one below the last. */
function keptRanges({ replacements }: MergePlan, current: Lines): Range[] {
  return [...replacements, undefined].map((next, at) => ({
    start: replacements[at - 1]?.current.end ?? 0,
    end: next?.current.start ?? current.texts.length,
  }));
}

/** Returns the line end that a file uses, if it uses only one kind. */
function onlyEnd({ ends }: Lines): string | undefined {
  return ends.every((end) => end === ends[0] || end === "") ? ends[0] || undefined : undefined;
}

/** Returns a line's end, or that of the nearest line above if it has none. */
const endNear = ({ ends }: Lines, line: number) => ends[line] || ends.at(-1) || ends.at(-2);

/** Joins the lines that the plan chose, and decides how each one ends. `lines` are the reverted lines of `after`. */
function assemble(files: Versions<Lines>, plan: MergePlan, lines: Range): string {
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
function endsInNewline({ before, after, current }: Versions<Lines>, plan: MergePlan, lines: Range): boolean {
  const [was, left, is] = [before, after, current].map(({ ends }) => ends.at(-1) !== "") as [boolean, boolean, boolean];
  const isEndEdited = plan.since.at(-1)?.after.end === after.texts.length;
  const isEndTaken = lines.end >= after.texts.length && lines.start <= after.texts.length;
  return is === left && isEndTaken && !isEndEdited ? was : is;
}
