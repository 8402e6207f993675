import { diffLines } from "./diff.ts";
import { type Hunk, hunksAt, overlap, possibleRangeOf, type Range, sizeOf, touch, within } from "./hunks.ts";
import { hasWords } from "./text.ts";

/** The lines of three versions of a file. The change to take back led from `before` to `after`. */
export interface Versions<T> {
  before: T;
  after: T;
  current: T;
}

/** Lines of `current` to replace with those of `before`. */
export type Replacement = Versions<Range>;

export interface MergePlan {
  /** These are in the order of their lines. */
  replacements: Replacement[];
  /** `change` leads from `before` to `after`, and `since` leads from `current` to `after`. */
  change: Hunk[];
  since: Hunk[];
}

export interface Conflict {
  kind: "conflict";
  /** The line is counted from 0, in the file as it is now. */
  line: number;
  /** Set if the versions could not be compared within the limits of time and lines, so no edits are known to clash. */
  isTooComplex?: true;
}

export const TOO_COMPLEX: Conflict = { kind: "conflict", line: 0, isTooComplex: true };

/** A hunk from `side` to `after`. `possibleRange` covers all the lines of `after` where it could equally be placed. */
interface MergeEdit extends Hunk {
  possibleRange: Range;
  side: "before" | "current";
}

const equal = (a: readonly string[], b: readonly string[]) =>
  a.length === b.length && a.every((line, at) => line === b[at]);
const growth = (edits: readonly Hunk[]) =>
  edits.reduce((sum, edit) => sum + sizeOf(edit.before) - sizeOf(edit.after), 0);

function editsOf(hunks: readonly Hunk[], texts: Versions<string[]>, side: MergeEdit["side"]): MergeEdit[] {
  return hunks.map((hunk, at) => ({
    ...hunk,
    side,
    possibleRange: possibleRangeOf(texts[side], texts.after, hunks, at, "after"),
  }));
}

/** Groups the edits that touch each other, because they merge or conflict together. */
function clustersOf(edits: MergeEdit[]): { span: Range; edits: MergeEdit[] }[] {
  const clusters: { span: Range; edits: MergeEdit[] }[] = [];
  for (const edit of edits.sort((a, b) => a.possibleRange.start - b.possibleRange.start)) {
    const last = clusters.at(-1);
    if (last && touch(last.span, edit.possibleRange)) {
      last.span.end = Math.max(last.span.end, edit.possibleRange.end);
      last.edits.push(edit);
    } else clusters.push({ span: { ...edit.possibleRange }, edits: [edit] });
  }
  return clusters;
}

/** Returns the lines of a span of `after`, with one side's edits applied. */
function edited(span: Range, edits: readonly MergeEdit[], texts: Versions<string[]>): string[] {
  const parts = edits.flatMap((edit, at) => [
    texts.after.slice(edits[at - 1]?.after.end ?? span.start, edit.after.start),
    within(texts[edit.side], edit.before),
  ]);
  return [...parts.flat(), ...texts.after.slice(edits.at(-1)?.after.end ?? span.start, span.end)];
}

/**
 * Whether lines can be taken back although a later edit is right next to them, which git would refuse. They must all
 * still be there, and that edit must not be the same one drawn in another place, or bring back any of the old lines.
 */
function isIndependent(ours: MergeEdit, theirs: MergeEdit, texts: Versions<string[]>): boolean {
  if (!within(texts.after, ours.after).some(hasWords)) return false;
  if (overlap(ours.after, theirs.after)) return false;
  if (sizeOf(theirs.after) > 0 && overlap(ours.possibleRange, theirs.possibleRange)) return false;
  const restored = new Set(within(texts.before, ours.before));
  return !within(texts.current, theirs.before).some((line) => restored.has(line));
}

/** Finds how to take the change, or its hunks at `lines` of `after`, out of `current`. */
export function planRevert(texts: Versions<string[]>, lines?: Range): MergePlan | Conflict {
  const change = diffLines(texts.before, texts.after);
  const since = change && diffLines(texts.current, texts.after);
  if (!change || !since) return TOO_COMPLEX;
  const all = editsOf(change, texts, "before");
  const replacements: Replacement[] = [];
  let shift = 0;
  for (const { span, edits } of clustersOf([
    ...(lines ? hunksAt(texts.before, texts.after, all, "after", lines) : all),
    ...editsOf(since, texts, "current"),
  ])) {
    const ours = edits.filter((edit) => edit.side === "before");
    const theirs = edits.filter((edit) => edit.side === "current");
    const isAlreadyReverted = ours.length > 0 && equal(edited(span, ours, texts), edited(span, theirs, texts));
    for (const edit of isAlreadyReverted ? [] : ours) {
      const start = edit.after.start + shift + growth(theirs.filter(({ after }) => after.end <= edit.after.start));
      const [only] = theirs;
      if (only && (theirs.length > 1 || ours.length > 1 || !isIndependent(edit, only, texts))) {
        const line = Math.max(only.before.start, Math.min(edit.after.start + shift, only.before.end - 1));
        return { kind: "conflict", line };
      }
      replacements.push({
        before: edit.before,
        after: edit.after,
        current: { start, end: start + sizeOf(edit.after) },
      });
    }
    shift += growth(theirs);
  }
  return { replacements, change, since };
}
