import type { FileChange } from "../../core/changes.ts";
import { revertsOf } from "../../core/diff/reverts.ts";
import { type Comparison, compareItem, type Moment } from "../../core/history/compare.ts";
import type { Item, Prompt } from "../../core/history/history.ts";
import type { Session } from "../model/session.ts";
import { isRunning } from "../model/status.ts";
import type { Target } from "../model/targets.ts";
import { linesWorker, quickWorker } from "./worker-client.ts";

export interface DiffTarget extends Target {
  /**
   * "upTo" means all changes from the baseline to this prompt, and "between" those since the previous prompt ended.
   * Without a scope, the target is the prompt's own change.
   */
  scope?: "upTo" | "between" | undefined;
  /** The file's change, where the sender has it already. */
  change?: FileChange | undefined;
}

/** Whether a comparison would be made from the very same objects as an earlier one, which can then be reused. */
export const isSame = (a: readonly unknown[], b: readonly unknown[]) =>
  a.length === b.length && a.every((input, at) => input === b[at]);

/** Returns the items of the branch from one prompt to another, or to the end of the branch. */
export function itemsBetween(session: Session, from: Prompt, to?: Prompt): Item[] {
  const { items } = session.history;
  const at = (prompt: Prompt) => items.findLastIndex((item) => item.key === prompt.key);
  return items.slice(at(from), to && at(to) + 1);
}

/** Compares the files of a prompt or a restore. Each is a `MarkedFile`, which says what reverts took out of it. */
export async function changesOfItem(session: Session, item: Item): Promise<Comparison> {
  const { store } = session;
  if (!store || item.missing) return compareItem(store, item);
  const reverts = revertsOf(session, item).map(({ action, left }) => ({ action, left }));
  const comparison = await quickWorker.run(store, "compareItem", item);
  if (comparison.kind === "missing" || reverts.length === 0) return comparison;
  const marks = await linesWorker.run(store, "findReverted", comparison.files, reverts);
  return { ...comparison, files: comparison.files.map((file, at) => ({ ...file, reverted: marks[at] })) };
}

export async function changesAcross(session: Session, from: Moment, to: Moment): Promise<Comparison> {
  const { store } = session;
  if (!store) return compareItem(store, to.prompt);
  return quickWorker.run(store, "compareMoments", { items: itemsBetween(session, from.prompt, to.prompt) }, from, to);
}

/** What changed after one prompt and before the next, leaving out what a restore alone explains. */
export async function changesBetween(session: Session, earlier: Prompt, later: Prompt): Promise<Comparison> {
  const all = await changesAcross(session, { prompt: earlier, side: "after" }, { prompt: later, side: "before" });
  return all.kind === "files" ? { ...all, files: all.files.filter((file) => file.author !== "restore") } : all;
}

export function changesInScope(session: Session, item: Item, scope: DiffTarget["scope"]): Promise<Comparison> {
  if (item.kind === "restore" || !scope) return changesOfItem(session, item);
  if (scope === "upTo") return changesAcross(session, baselineFor(session, item), { prompt: item, side: "after" });
  return changesBetween(session, session.history.prompts[item.number - 2] ?? item, item);
}

/** How many of the branch's first prompts a fork took over from the session that it was forked from. */
export function inheritedCount(session: Session, prompts: readonly Prompt[] = session.history.prompts): number {
  if (!session.isFork) return 0;
  const { forkedAt = Infinity } = session;
  // Only the store records which session ran a prompt. Without that record, the time of the fork decides.
  const own = prompts.findIndex((prompt) =>
    prompt.session === undefined
      ? prompt.time >= forkedAt || isRunning(session, prompt.key)
      : prompt.session === session.id,
  );
  return own < 0 ? prompts.length : own;
}

/** Finds where "Up to this prompt" starts: the session's first snapshot, or the one that a fork inherited. */
export function baselineFor(session: Session, prompt: Prompt): Moment {
  const prompts = session.history.prompts.slice(0, prompt.number);
  const inherited = inheritedCount(session, prompts);
  const start = prompt.number > inherited ? inherited : 0;
  const forkPoint = prompts[start - 1];
  if (forkPoint?.after && !forkPoint.missing) return { prompt: forkPoint, side: "after" };
  // A baseline that was cleaned up stays the baseline, so that the comparison says so.
  const first = prompts.slice(start).find(({ before, missing }) => before || missing?.reason === "cleaned");
  return { prompt: first ?? prompt, side: "before" };
}
