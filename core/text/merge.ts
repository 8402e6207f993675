import { assemble, keptRanges } from "./assemble.ts";
import { diffContents } from "./contents.ts";
import { type Encoded, isPlain, type Reading, readingsOf, sniff } from "./encodings.ts";
import { type Range, rangeBefore, sizeOf, within } from "./hunks.ts";
import { isBinary, type Lines, splitLines } from "./text.ts";
import { type Conflict, type Plan, planRevert, TOO_COMPLEX, type Versions } from "./three-way.ts";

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
  if (between.kind !== "text") return between.kind === "binary" ? conflictAt(0) : TOO_COMPLEX;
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
  if (!before || !after || !current) return TOO_COMPLEX;
  const plan = planRevert({ before: before.texts, after: after.texts, current: current.texts }, lines);
  if ("kind" in plan) return plan;
  const files = { before, after, current };
  const line = plan.replacements[0]?.current.start ?? 0;
  if (reading.isBlind && mixesEncodings(files, plan)) return conflictAt(line);
  const bytes = reading.write(assemble(files, plan, lines ?? { start: 0, end: Infinity }));
  return bytes ? { kind: "merged", bytes, line } : conflictAt(line);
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
