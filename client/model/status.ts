import type { FileChange } from "../../core/changes.ts";
import type { FileState } from "../../core/file-state.ts";
import type { Item } from "../../core/history/history.ts";
import type { Session } from "./session.ts";

/** What reverts left at a path, if any of them wrote it. */
export type LeftByReverts = (path: string) => FileState | undefined;

const indexes = new WeakMap<Item, Map<string, FileState>>();

function indexOf(revert: Item): Map<string, FileState> {
  const index = indexes.get(revert) ?? new Map(revert.changes.map(({ path, after }) => [path, after]));
  indexes.set(revert, index);
  return index;
}

/** Of the reverts among the steps in effect after a prompt. Undefined if there is none. */
export function leftByReverts(steps: readonly Item[], promptKey: string): LeftByReverts | undefined {
  const at = steps.findLastIndex(({ key }) => key === promptKey);
  const reverts = at < 0 ? [] : steps.slice(at + 1).filter(({ kind }) => kind === "restore");
  const written = reverts.map(indexOf);
  return written.length > 0 ? (path) => written.findLast((index) => index.has(path))?.get(path) : undefined;
}

export const isReverted = (left: LeftByReverts | undefined, { path, from = path, before }: FileChange) =>
  left?.(from) === before;

export const isRunning = (session: Session, key: string) => session.bridge?.running.includes(key) ?? false;
