import type { FileState } from "../../bridge/core/file-state.ts";
import type { Item } from "../../bridge/core/history.ts";
import { diffLines } from "../../bridge/core/lines/diff.ts";
import { changesAt, type Hunk } from "../../bridge/core/lines/hunks.ts";

/** What the reverts among the steps in effect after a prompt left at each path. */
export function leftByReverts(steps: readonly Item[], promptKey: string): Map<string, FileState> {
  const at = steps.findLastIndex(({ key }) => key === promptKey);
  const reverts = at < 0 ? [] : steps.slice(at + 1).filter(({ kind }) => kind === "restore");
  return new Map(reverts.flatMap(({ changes }) => changes.map(({ path, after }) => [path, after] as const)));
}

/** The hunks whose place is, in `later`, as it was before them. It must show from both sides, as a diff may slide. */
export function hunksGone(
  hunks: readonly Hunk[],
  lines: Record<"before" | "after" | "later", readonly string[]>,
): Set<Hunk> {
  const [stayed, went] = [lines.before, lines.after].map((side) => diffLines(side, lines.later));
  if (!stayed || !went) return new Set();
  return new Set(hunks.filter(({ before, after }) => !changesAt(stayed, before) && changesAt(went, after)));
}
