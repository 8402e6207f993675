// This folder reads Pi's session entries. entries.ts reduces an entry to the outline that history needs, this file
// holds the outlines of all branches, and branch.ts groups those of one branch into prompts and restores.
import type { EntryOutline, StepEntry } from "./entries.ts";

/**
 * The entries that lead to `leaf`, oldest first, after the nearest one that `isKnown`, or else from the root. It costs
 * as much as the entries that it returns.
 */
export function pathTo<T>(
  leaf: T | undefined,
  parentOf: (entry: T) => T | undefined,
  isKnown: (entry: T) => boolean,
): T[] {
  // A damaged file may hold a cycle, so the walk ends at an entry that it has already passed.
  const path = new Set<T>();
  for (let entry = leaf; entry && !isKnown(entry) && !path.has(entry); entry = parentOf(entry)) path.add(entry);
  return [...path].reverse();
}

/** All the entries of a session, on every branch. */
export class SessionTree {
  /** The step entries by their prompt's key. A prompt's step entry may lie on another branch than the one in view. */
  readonly stepEntries = new Map<string, StepEntry>();
  /** When the earliest step entry was written. */
  firstStepTime = Number.POSITIVE_INFINITY;
  readonly #entries = new Map<string | null, EntryOutline>();

  /** Adds entries in any order, and returns the keys of the prompts that have gained a step entry. */
  add(entries: Iterable<EntryOutline>): string[] {
    const prompts: string[] = [];
    for (const entry of entries) {
      this.#entries.set(entry.id, entry);
      if (entry.kind !== "ours" || entry.data.kind !== "step") continue;
      this.stepEntries.set(entry.data.prompt, entry.data);
      this.firstStepTime = Math.min(this.firstStepTime, entry.time);
      prompts.push(entry.data.prompt);
    }
    return prompts;
  }

  /** The entries after `from` that lead to `leaf`, oldest first. If `from` is not on the way, they start at the root. */
  pathTo(leaf: string | null, from: string | null = null): EntryOutline[] {
    return pathTo(
      this.#entries.get(leaf),
      ({ parent }) => this.#entries.get(parent),
      ({ id }) => id === from,
    );
  }
}
