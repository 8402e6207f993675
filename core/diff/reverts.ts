// What later reverts took out of a prompt. This comes from what each revert was asked to do.
import type { History, Item, Restore, Stacks } from "../history/history.ts";
import type { Action } from "../protocol.ts";
import { type Hunk, hunksAt, type Range } from "../text/hunks.ts";

/** What a revert was asked to take out, and the paths that it left all the same. */
export interface Revert extends Pick<Restore, "left"> {
  action: Extract<Action, { op: "revert" }>;
}

const isRevert = (step: Item): step is Restore & Revert => step.kind === "restore" && step.action?.op === "revert";

const revertsByPrompt = new WeakMap<Stacks, Map<string, Revert[]>>();

/** The reverts of a prompt that are in effect. One that has no stored action is left out. */
export function revertsOf({ history: { stacks } }: { history: Pick<History, "stacks"> }, { key }: Item): Revert[] {
  let byPrompt = revertsByPrompt.get(stacks);
  if (!byPrompt) {
    byPrompt = Map.groupBy(stacks.undo.filter(isRevert), ({ action }) => action.prompt);
    revertsByPrompt.set(stacks, byPrompt);
  }
  return byPrompt.get(key) ?? [];
}

/** How much of Pi's change to a file was reverted: all of it, or the hunks at these lines of the new side. */
export type Reverted = { isWhole: true } | { isWhole: false; lines: Range[] };

export const revertsAll = ({ action, left }: Revert) => !action.paths && left.length === 0;

/** How much of one file these reverts took out. The hunks at some lines may turn out to be all that it has. */
export function revertedAt(path: string, reverts: readonly Revert[]): Reverted | undefined {
  const own = reverts.filter(({ action: { paths }, left }) => (!paths || paths.includes(path)) && !left.includes(path));
  if (own.length === 0) return undefined;
  const lines = own.flatMap(({ action }) => action.lines ?? []);
  return lines.length < own.length ? { isWhole: true } : { isWhole: false, lines };
}

/** Finds the hunks that reverts of these lines took out, in the way that a revert finds them. */
export function revertedHunks(
  { before, after, hunks }: { before: readonly string[]; after: readonly string[]; hunks: readonly Hunk[] },
  lines: readonly Range[],
): Set<Hunk> {
  return new Set(lines.flatMap((range) => hunksAt(before, after, hunks, "after", range)));
}
