// This folder reads Pi's session entries. file.ts follows a session's file, entries.ts reduces an entry to the outline
// that history needs, this file holds the outlines of all branches, and branch.ts groups those of one branch into
// prompts and restores.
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
  /** The ids of the entries that end a branch, oldest first. */
  readonly leaves = new Set<string>();
  readonly #entries = new Map<string | null, EntryOutline>();
  /** The latest entries, if a headless Pi wrote them: the entry that they follow, and the last of them. */
  #headlessRun: { base: string | null; end: string } | undefined;

  /** Adds entries in the order in which they were written, and returns the keys of the prompts that have gained a step entry. */
  add(entries: Iterable<EntryOutline>): string[] {
    const prompts: string[] = [];
    for (const entry of entries) {
      if (!this.#entries.has(entry.id)) this.#insert(this.#placed(entry));
      if (entry.kind !== "ours" || entry.data.kind !== "step") continue;
      this.stepEntries.set(entry.data.prompt, entry.data);
      this.firstStepTime = Math.min(this.firstStepTime, entry.time);
      prompts.push(entry.data.prompt);
    }
    return prompts;
  }

  #insert(entry: EntryOutline): void {
    this.#entries.set(entry.id, entry);
    if (entry.parent !== null) this.leaves.delete(entry.parent);
    this.leaves.add(entry.id);
  }

  /**
   * A Pi without the bridge holds no lease, so a window may restore files while it has the session open. That Pi never
   * sees the restore's entries, and goes on from the entry before them. The restore did happen on its branch, so its
   * next entry is placed after them. A user who leaves them on purpose does so with a `move` entry.
   */
  #placed(entry: EntryOutline): EntryOutline {
    const run = this.#headlessRun;
    const data = entry.kind === "ours" ? entry.data : undefined;
    const continuesRun = run?.end === entry.parent;
    const isHeadless = data?.kind === "restore" ? data.headless : continuesRun && entry.kind === "other";
    this.#headlessRun = isHeadless ? { base: continuesRun ? run.base : entry.parent, end: entry.id } : undefined;
    return run?.base === entry.parent && !data ? { ...entry, parent: run.end } : entry;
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
