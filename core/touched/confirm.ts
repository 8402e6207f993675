// Holds what the text of a call says against what the snapshots saw the call do.
import { type PathAction, pathsOf } from "./common/evidence.ts";
import { isAbsolute, isWithin } from "./common/paths.ts";
import { createFolderIndex } from "./table.ts";
import type { CallReport, SeenChange } from "./types.ts";

/** Paths, which can also be asked for by a folder above them. */
function indexPaths(paths: string[]) {
  const files = new Set(paths);
  const folders = createFolderIndex(paths);
  return { files, ...folders, reaches: (path: string) => files.has(path) || folders.holdsAny(path) };
}

/** The files that a call left behind new or changed, and those that it took away. */
export const indexChanges = (changes: readonly SeenChange[]) => ({
  arrived: indexPaths(changes.flatMap(({ kind, path }) => (kind === "deleted" ? [] : path))),
  gone: indexPaths(changes.flatMap(({ kind, path, from }) => (kind === "deleted" ? path : (from ?? [])))),
});

type ChangeIndex = ReturnType<typeof indexChanges>;

/**
 * Returns the actions that count. One that the report bears out is no longer conditional. If the report `isComplete`,
 * shell text that it does not bear out is dropped, unless the path was not covered.
 */
export function confirmActions(
  actions: readonly PathAction[],
  { changes, uncovered }: CallReport,
  { arrived, gone }: ChangeIndex,
  isComplete: boolean,
): PathAction[] {
  const deleted = new Set(changes.flatMap(({ kind, path }) => (kind === "deleted" ? path : [])));
  const isUncovered = (path: string) =>
    !isAbsolute(path) || uncovered.some((other) => isWithin(other, path) || isWithin(path, other));

  function isBorneOut(action: PathAction): boolean {
    // A later command may have undone part of the work of one that surely ran, so any change to the path will do.
    const shows = (expected: typeof gone, path: string) =>
      action.shell === "conditional" ? expected.reaches(path) : arrived.reaches(path) || gone.reaches(path);
    if (action.kind === "move")
      return shows(arrived, action.to) && (action.from === action.to || shows(gone, action.from));
    // A folder may have been filled again, so it is left to the report to say which of its files are gone.
    return action.operation === "delete" ? deleted.has(action.path) : shows(arrived, action.path);
  }

  // Another tool's result proves that it wrote, even the same bytes, but it may have found the file by another name.
  const mayBeMisnamed = actions.length === 1 && changes.length > 0;
  return actions.flatMap((action) => {
    if (action.kind === "touch" && action.operation === "read") return action;
    if (isBorneOut(action)) return { ...action, shell: "unconditional" };
    const isOverruled = isComplete && (action.shell || mayBeMisnamed) && !pathsOf(action).some(isUncovered);
    return isOverruled ? [] : action;
  });
}
