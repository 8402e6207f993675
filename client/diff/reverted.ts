// Marks what reverts took out of a prompt's files. The marks come from what each revert was asked to do.
import type { ComparedFile } from "../../core/history/compare.ts";
import type { Store } from "../../core/store/store.ts";
import { type Hunk, hunksAt, type Range } from "../../core/text/hunks.ts";
import type { Revert, Reverted } from "../model/status.ts";
import { compareStates } from "./contents.ts";

/** Finds the hunks that reverts of these lines took out, in the way that a revert finds them. */
export function revertedHunks(
  { before, after, hunks }: { before: readonly string[]; after: readonly string[]; hunks: readonly Hunk[] },
  lines: readonly Range[],
): Set<Hunk> {
  return new Set(lines.flatMap((range) => hunksAt(before, after, hunks, "after", range)));
}

function revertedOf(store: Store, file: ComparedFile, reverts: readonly Revert[]): Reverted | undefined {
  const own = reverts.filter(
    ({ action: { paths }, left }) => (!paths || paths.includes(file.path)) && !left.includes(file.path),
  );
  if (own.length === 0 || file.author === "other") return undefined;
  const lines = own.flatMap(({ action }) => action.lines ?? []);
  if (lines.length < own.length) return { isWhole: true };
  // The lines are those of the file as Pi left it, which a diff with someone else's edits does not show.
  if (file.author !== "pi") return { isWhole: false, lines: [] };
  const diff = compareStates(store, file.before, file.after);
  const isWhole = !file.from && revertedHunks(diff, lines).size === diff.hunks.length;
  return isWhole ? { isWhole } : { isWhole, lines };
}

export const findReverted = (store: Store, files: readonly ComparedFile[], reverts: readonly Revert[]) =>
  files.map((file) => revertedOf(store, file, reverts));
