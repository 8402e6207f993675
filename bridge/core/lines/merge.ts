import { diffContents } from "./contents.ts";
import { type Encoded, isPlain, type Reading, readingsOf, sniff } from "./encodings.ts";
import { flip, lineBefore, type Range, rangeBefore, sizeOf, within } from "./hunks.ts";
import { isBinary, type Lines, splitLines } from "./text.ts";
import { type Conflict, type Plan, planRevert, type Replacement, type Versions } from "./three-way.ts";

export type Merge = { kind: "merged"; bytes: Buffer } | Conflict;

const conflictAt = (line: number): Conflict => ({ kind: "conflict", line });

/**
 * Takes the change from `before` to `after` out of `current`: all of it, or the hunks at `lines` of `after`.
 * The result keeps the line ends, final newline, byte order mark and encoding of `current`, unless they are part of
 * the change. What cannot be merged for sure, or in time, is a conflict.
 */
export function revertInto(current: Buffer, before: Buffer, after: Buffer, lines?: Range): Merge {
  if (before.equals(after) || current.equals(before)) return { kind: "merged", bytes: current };
  const hasBinary = [current, before, after].some(isBinary);
  if (current.equals(after) && (!lines || hasBinary)) return { kind: "merged", bytes: before };
  if (hasBinary) return conflictAt(0);

  const versions = { current: sniff(current), before: sniff(before), after: sniff(after) };
  // A diff shows a new encoding as a change of the first line.
  const target = (lines?.start ?? 0) === 0 && wasReencoded(versions) ? versions.before : versions.current;
  const merges = readingsOf(Object.values(versions), target).map((reading) => mergeAs(reading, versions, lines));
  const [first] = merges as [Attempt];
  if (first.kind === "conflict") return first;
  const isSure = merges.every((merge) => merge.kind === "merged" && merge.bytes.equals(first.bytes));
  return isSure ? { kind: "merged", bytes: first.bytes } : conflictAt(first.line);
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
  if (between.kind !== "text") return conflictAt(0);
  const earlier = rangeBefore(between.hunks, lines);
  const areNewLines = sizeOf(lines) > 0 && sizeOf(earlier) === 0;
  return areNewLines ? merge : revertAllInto(merge.bytes, changes.slice(0, -1), earlier);
}

/** Whether the change gave the file the encoding or byte order mark that it still has. */
function wasReencoded({ before, after, current }: Versions<Encoded>): boolean {
  const same = (a: Encoded, b: Encoded) =>
    a.bom === b.bom && (a.encoding === b.encoding || a.encoding === "ascii" || b.encoding === "ascii");
  return before.body.length > 0 && !same(before, after) && same(after, current);
}

/** `line` is where the first lines were put back. */
type Attempt = Merge & { line: number };

function mergeAs(reading: Reading, versions: Versions<Encoded>, lines: Range | undefined): Attempt {
  const [before, after, current] = [versions.before, versions.after, versions.current].map((version) =>
    splitLines(reading.read(version)),
  );
  if (!before || !after || !current) return conflictAt(0);
  const plan = planRevert({ before: before.texts, after: after.texts, current: current.texts }, lines);
  if ("kind" in plan) return plan;
  const files = { before, after, current };
  const line = plan.replacements[0]?.current.start ?? 0;
  if (reading.isBlind && mixesEncodings(files, plan)) return conflictAt(line);
  const bytes = reading.write(assemble(files, plan, lines ?? { start: 0, end: Infinity }));
  return bytes ? { kind: "merged", bytes, line } : conflictAt(line);
}

/** The lines of `current` above each replacement, and below the last. */
function keptRanges({ replacements }: Plan, current: Lines): Range[] {
  return [...replacements, undefined].map((next, at) => ({
    start: replacements[at - 1]?.current.end ?? 0,
    end: next?.current.start ?? current.texts.length,
  }));
}

/** Whether lines that are not ASCII would come back among others, with none in common to show that they are alike. */
function mixesEncodings({ before, current }: Versions<Lines>, plan: Plan): boolean {
  if (plan.replacements.every((each) => within(before.texts, each.before).every(isPlain))) return false;
  const kept = keptRanges(plan, current).flatMap((range) =>
    within(current.texts, range).filter((line) => !isPlain(line)),
  );
  const old = new Set(before.texts);
  return kept.length > 0 && !kept.some((line) => old.has(line));
}

/** The one line end that a file uses, if there is just one. */
function onlyEnd({ ends }: Lines): string | undefined {
  return ends.every((end) => end === ends[0] || end === "") ? ends[0] || undefined : undefined;
}

/** The end of the line at this place, or else of the nearest above that has one. */
const endNear = ({ ends }: Lines, line: number) => ends[line] || ends.at(-1) || ends.at(-2);

function assemble(files: Versions<Lines>, plan: Plan, lines: Range): string {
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
