// Every view takes a prompt's status, and whether the prompt can be reverted, from here.

import { type Reverted, revertsAll, revertsOf } from "../../core/diff/reverts.ts";
import type { ComparedFile } from "../../core/history/compare.ts";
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
  if (isAllReverted || revertsOf(session, item).some(revertsAll)) return "reverted";
  if (session.wasInterrupted(item)) return "interrupted";
  return item.isStep || (item.kind === "prompt" && item.uncovered.length > 0) ? "changed" : "no change";
}

/** Whether a prompt, or a file or hunk of it, can be reverted: it has ended, and its changes are in effect. */
export function canRevert(session: Session, item: Item, findings?: Findings): boolean {
  const status = statusOf(session, item, findings);
  return item.kind !== "restore" && item.changes.length > 0 && (status === "changed" || status === "interrupted");
}

/** A file's change as the views show it. */
export interface MarkedFile extends ComparedFile {
  reverted?: Reverted | undefined;
}

/** Whether reverts took out all that Pi did to these files. */
export function isAllReverted(files: readonly MarkedFile[]): boolean {
  const own = files.filter((file) => file.author !== "other");
  return own.length > 0 && own.every((file) => file.reverted?.isWhole);
}
