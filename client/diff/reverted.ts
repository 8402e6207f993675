// Marks what reverts took out of a prompt's files. The marks come from what each revert was asked to do.

import { type Revert, type Reverted, revertedAt, revertedHunks } from "../../core/diff/reverts.ts";
import type { ComparedFile } from "../../core/history/compare.ts";
import type { Store } from "../../core/store/store.ts";
import { compareStates } from "./contents.ts";

function revertedOf(store: Store, file: ComparedFile, reverts: readonly Revert[]): Reverted | undefined {
  const reverted = file.author === "other" ? undefined : revertedAt(file.path, reverts);
  if (!reverted || reverted.isWhole) return reverted;
  const { lines } = reverted;
  // The lines are those of the file as Pi left it, which a diff with someone else's edits does not show.
  if (file.author !== "pi") return { isWhole: false, lines: [] };
  const diff = compareStates(store, file.before, file.after);
  const isWhole = !file.from && revertedHunks(diff, lines).size === diff.hunks.length;
  return isWhole ? { isWhole } : { isWhole, lines };
}

export const findReverted = (store: Store, files: readonly ComparedFile[], reverts: readonly Revert[]) =>
  files.map((file) => revertedOf(store, file, reverts));
