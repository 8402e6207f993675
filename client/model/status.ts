// Every view takes a prompt's status, and whether the prompt can be reverted, from here.
import type { FileChange } from "../../core/changes.ts";
import type { FileState } from "../../core/file-state.ts";
import type { Item } from "../../core/history/history.ts";
import type { Session } from "./session.ts";

/** What became of a prompt or a revert. Where several apply, the first in this list is the status. */
export type PromptStatus =
  "running" | "snapshot missing" | "undone" | "reverted" | "interrupted" | "changed" | "no change";

/** What only a comparison of the item's files can tell. A caller that has not compared them leaves it out. */
interface Findings {
  /** The comparison could not be made, because a snapshot is gone. */
  isMissing?: boolean;
  /** Later reverts took out all of Pi's changes. */
  isAllReverted?: boolean;
}

export const isRunning = (session: Session, key: string) => session.bridge?.running.includes(key) ?? false;

export function statusOf(session: Session, item: Item, { isMissing, isAllReverted }: Findings = {}): PromptStatus {
  if (isRunning(session, item.key)) return "running";
  if (item.missing || isMissing) return "snapshot missing";
  if (session.history.stacks.undone.has(item.key)) return "undone";
  if (isAllReverted) return "reverted";
  if (session.wasInterrupted(item)) return "interrupted";
  return item.isStep || (item.kind === "prompt" && item.uncovered.length > 0) ? "changed" : "no change";
}

/** Whether a prompt, or a file or hunk of it, can be reverted: it has ended, and its changes are in effect. */
export function canRevert(session: Session, item: Item, findings?: Findings): boolean {
  const status = statusOf(session, item, findings);
  return item.kind !== "restore" && item.changes.length > 0 && (status === "changed" || status === "interrupted");
}

/** Gives the state in which reverts left a path, if any of them wrote it. */
export type LeftByReverts = (path: string) => FileState | undefined;

const indexes = new WeakMap<Item, Map<string, FileState>>();

function indexOf(revert: Item): Map<string, FileState> {
  const index = indexes.get(revert) ?? new Map(revert.changes.map(({ path, after }) => [path, after]));
  indexes.set(revert, index);
  return index;
}

/** Looks at the reverts in effect that came after a prompt. Returns undefined if there is none. */
export function leftByReverts(steps: readonly Item[], promptKey: string): LeftByReverts | undefined {
  const at = steps.findLastIndex(({ key }) => key === promptKey);
  const reverts = at < 0 ? [] : steps.slice(at + 1).filter(({ kind }) => kind === "restore");
  const written = reverts.map(indexOf);
  return written.length > 0 ? (path) => written.findLast((index) => index.has(path))?.get(path) : undefined;
}

export const isReverted = (left: LeftByReverts | undefined, { path, from = path, before }: FileChange) =>
  left?.(from) === before;
