import { diffLines } from "../../core/text/diff.ts";
import { changesAt, type Hunk } from "../../core/text/hunks.ts";

/** The hunks whose place is, in `later`, as it was before them. It must show from both sides, as a diff may slide. */
export function hunksGone(
  hunks: readonly Hunk[],
  lines: Record<"before" | "after" | "later", readonly string[]>,
): Set<Hunk> {
  const [stayed, went] = [lines.before, lines.after].map((side) => diffLines(side, lines.later));
  if (!stayed || !went) return new Set();
  return new Set(hunks.filter(({ before, after }) => !changesAt(stayed, before) && changesAt(went, after)));
}
