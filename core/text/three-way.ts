import { diffLines } from "./diff.ts";
import { type Hunk, hunksAt, overlap, type Range, reachOf, sizeOf, touch, within } from "./hunks.ts";
import { hasWords } from "./text.ts";

/** The lines of three versions of a file. The change to take back led from `before` to `after`. */
export interface Versions<T> {
  before: T;
  after: T;
  current: T;
}

/** Lines of `current` to replace with those of `before`. */
export type Replacement = Versions<Range>;

export interface Plan {
  /** In order. */
  replacements: Replacement[];
  /** From `before` to `after`, and from `current` to `after`. */
  change: Hunk[];
  since: Hunk[];
}

export interface Conflict {
  kind: "conflict";
  /** From 0, in the file as it is now. */
  line: number;
  /** No edits are known to clash: the versions could not be compared within the limits of time and lines. */
  isTooComplex?: true;
}

export const TOO_COMPLEX: Conflict = { kind: "conflict", line: 0, isTooComplex: true };

/** A hunk that ends in `after`, with all the lines there that it might just as well have been placed at. */
interface Edit extends Hunk {
  reach: Range;
  side: "before" | "current";
}

const equal = (a: readonly string[], b: readonly string[]) =>
  a.length === b.length && a.every((line, at) => line === b[at]);
const growth = (edits: readonly Hunk[]) =>
  edits.reduce((sum, edit) => sum + sizeOf(edit.before) - sizeOf(edit.after), 0);

function editsOf(hunks: readonly Hunk[], texts: Versions<string[]>, side: Edit["side"]): Edit[] {
  return hunks.map((hunk, at) => ({ ...hunk, side, reach: reachOf(texts[side], texts.after, hunks, at, "after") }));
}

/** Groups the edits that touch, and so must be judged together. */
function clustersOf(edits: Edit[]): { span: Range; edits: Edit[] }[] {
  const clusters: { span: Range; edits: Edit[] }[] = [];
  for (const edit of edits.sort((a, b) => a.reach.start - b.reach.start)) {
    const last = clusters.at(-1);
    if (last && touch(last.span, edit.reach)) {
      last.span.end = Math.max(last.span.end, edit.reach.end);
      last.edits.push(edit);
    } else clusters.push({ span: { ...edit.reach }, edits: [edit] });
  }
  return clusters;
}

/** The lines of a span of `after`, with one side's edits made. */
function edited(span: Range, edits: readonly Edit[], texts: Versions<string[]>): string[] {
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
function standsApart(ours: Edit, theirs: Edit, texts: Versions<string[]>): boolean {
  if (!within(texts.after, ours.after).some(hasWords)) return false;
  if (overlap(ours.after, theirs.after)) return false;
  if (sizeOf(theirs.after) > 0 && overlap(ours.reach, theirs.reach)) return false;
  const restored = new Set(within(texts.before, ours.before));
  return !within(texts.current, theirs.before).some((line) => restored.has(line));
}

/** Finds how to take the change, or its hunks at `lines` of `after`, out of `current`. */
export function planRevert(texts: Versions<string[]>, lines?: Range): Plan | Conflict {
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
    const isGone = ours.length > 0 && equal(edited(span, ours, texts), edited(span, theirs, texts));
    for (const edit of isGone ? [] : ours) {
      const start = edit.after.start + shift + growth(theirs.filter(({ after }) => after.end <= edit.after.start));
      const [only] = theirs;
      if (only && (theirs.length > 1 || ours.length > 1 || !standsApart(edit, only, texts))) {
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
