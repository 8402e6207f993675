// An attempt is a branch of the session that the user has left, such as by /rewind or /tree.
//
//   const [attempt] = attemptsOf(history);
//   attempt.prompts                        its own prompts, each with its changes
//   compareItem(store, attempt.prompts[0]) the diff of one of them
//   compareEnds(store, history, attempt)   how its end differs from this branch's
//   { op: "take", path, from: { attempt: attempt.leaf } }   the restore that takes one of those files
import { type Change, describeChanges } from "../changes.ts";
import type { Store } from "../store/store.ts";
import type { Comparison } from "./compare.ts";
import { afterMove } from "./drift.ts";
import type { History, Item, Prompt } from "./history.ts";

export interface Attempt {
  /** The id of its last entry, which names it until it grows. */
  leaf: string;
  /** Its whole history, from the session's first prompt. */
  history: History;
  /** The key of the last prompt or restore that it shares with this branch, if it shares any. */
  after: string | undefined;
  /** The prompts and restores that are not on this branch, oldest first. */
  items: Item[];
  /** The prompts among them. There is at least one. */
  prompts: Prompt[];
}

/** The other attempts of a branch, in the order in which they were last worked on. */
export function attemptsOf(history: History): Attempt[] {
  const leaves = [...history.tree.leaves].filter((leaf) => leaf !== history.leaf);
  if (leaves.length === 0) return [];
  const shared = new Set(history.spans.map(({ key }) => key));
  const branches = leaves.flatMap((leaf) => {
    const other = history.otherBranch(leaf);
    const first = other.spans.findIndex(({ key }) => !shared.has(key));
    const own = first < 0 ? [] : other.spans.slice(first);
    const last = own.findLast(({ kind }) => kind === "prompt");
    return last ? [{ leaf, other, own, last, after: other.spans[first - 1]?.key }] : [];
  });
  // A visit that added no prompt leaves a branch too. Of those that end with the same prompt, the latest counts.
  const continued = new Set(branches.flatMap(({ own, last }) => own.slice(0, own.indexOf(last)).map(({ key }) => key)));
  const latest = new Map(branches.map((branch) => [branch.last.key, branch]));
  return branches
    .filter((branch) => !continued.has(branch.last.key) && latest.get(branch.last.key) === branch)
    .map(({ leaf, other, own, after }) => {
      const items = other.itemsOf(own);
      return { leaf, history: other, after, items, prompts: items.filter((item) => item.kind === "prompt") };
    });
}

/** The history of a branch that has this prompt or restore: the given one if it does, or else the latest other. */
export function branchWith(history: History, key: string): History | undefined {
  const has = ({ spans }: History) => spans.findLast((span) => span.key === key) !== undefined;
  if (has(history)) return history;
  return [...history.tree.leaves]
    .reverse()
    .values()
    .map((leaf) => history.otherBranch(leaf))
    .find(has);
}

/** What would change if the files went from this branch's end to the attempt's. `lost` is a step that is missing. */
export function changesToEnd(history: History, attempt: Attempt): { changes: Change[]; lost: Item | undefined } {
  const { drift, lost } = afterMove({ drift: [], masked: [] }, history.stacks.undo, attempt.history.stacks.undo);
  return { changes: drift, lost };
}

/** Compares what the steps in effect left on each branch. This branch is the old side, and the attempt the new. */
export function compareEnds(store: Store | undefined, history: History, attempt: Attempt): Comparison {
  const { changes, lost } = changesToEnd(history, attempt);
  if (lost?.missing) return { kind: "missing", ...lost.missing };
  const files = describeChanges(changes, [], store?.contents);
  return { kind: "files", files: files.map((file) => ({ ...file, author: "pi", unsure: undefined })) };
}
