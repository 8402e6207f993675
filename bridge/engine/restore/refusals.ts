import type { History, Item, Prompt } from "../../../core/history/history.ts";
import { describeUnrecorded, type Unchanged } from "../../../core/protocol.ts";
import { BISECT_LOCK, isLocked } from "../../../core/store/locks.ts";
import type { Store } from "../../../core/store/store.ts";
import { listNames } from "../../../core/words.ts";

/** Ends a restore before anything is written. */
export class NotRestored extends Error {
  readonly outcome: Unchanged;
  /** The clause that says why, in a refusal. */
  readonly reason: string | undefined;

  constructor(outcome: Unchanged, reason?: string) {
    super(outcome.message);
    this.reason = reason;
    this.outcome = outcome;
  }
}

export const nothing = (message: string) => new NotRestored({ kind: "nothing", message });
export const refusal = (what: string, why: string) =>
  new NotRestored({ kind: "refused", message: `Cannot ${lowerFirst(what)}: ${why}. No file was changed.` }, why);

/** While a bisect has the files, nothing else may restore any. */
export function whyBisectForbids(store: Store): string | undefined {
  if (!store.bisect) return undefined;
  return isLocked(store.folder, BISECT_LOCK)
    ? "a bisect is running in this folder"
    : "an interrupted bisect has not put the files back yet (/bisect does)";
}

export const lowerFirst = (text: string) => text.charAt(0).toLowerCase() + text.slice(1);

/** The prompts after a step, or all, that were no step. They may have changed what is not covered. */
export function passedOver({ items }: History, since: Item | undefined): Item[] {
  return items.slice(since ? items.indexOf(since) : 0).filter((item) => !item.isStep);
}

export const liveFilesOf = ({ uncovered }: Prompt) =>
  uncovered.filter(({ why }) => why === "live").map(({ path }) => path);

/** Sentences on what these prompts did that no restore can take back, apart from the `unnamed` paths. */
export function gapsOf(
  items: readonly Item[],
  liveNow: readonly string[] = [],
  unnamed?: ReadonlySet<string>,
): string[] {
  const prompts = items.filter((item) => item.kind === "prompt");
  const gaps = prompts
    .flatMap((prompt) => prompt.uncovered)
    .filter(({ path, why }) => why !== "live" && !unnamed?.has(path));
  const names = [...new Set(gaps.map(({ path, why }) => `${path} (${why})`))];
  const live = [...new Set([...liveNow, ...prompts.flatMap(liveFilesOf)])];
  const limited = prompts.find((prompt) => prompt.limited)?.limited;
  return [
    ...(names.length > 0 ? [`Not covered, so left as it is: ${listNames(names)}.`] : []),
    ...(live.length > 0 ? [`Left as it is, as another program is or was writing it: ${listNames(live)}.`] : []),
    ...(limited ? [`Only files that Pi named are covered in this folder, as ${limited}.`] : []),
  ];
}

/** A clause on the large files whose wanted versions are gone. */
export const droppedVersions = (list: string) =>
  `that version of ${list} was cleaned up to keep the store under its size limit`;

/** Sentences on the prompts among these that have no record, and whose changes no restore can therefore take back. */
export function unrecordedAmong(items: readonly Item[]): string[] {
  return describeUnrecorded(items.filter((item) => item.kind === "prompt" && item.missing).map(({ title }) => title));
}

export const namesTaken = (list: string) => `The rename to ${list} stays, as something else now has the old name.`;
