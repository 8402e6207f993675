import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";

/** Hands out each entry of a session once, at a cost that follows the number of new ones. */
export class EntryFeed {
  readonly #sessions: ExtensionContext["sessionManager"];
  readonly #seen = new Set<string>();

  constructor(sessions: ExtensionContext["sessionManager"]) {
    this.#sessions = sessions;
  }

  get leaf(): string | null {
    return this.#sessions.getLeafId();
  }

  /** Every entry, on any branch. */
  all(): SessionEntry[] {
    const entries = this.#sessions.getEntries();
    for (const { id } of entries) this.#seen.add(id);
    return entries;
  }

  /** The entries of the active branch that have not been handed out, oldest first. */
  news(): SessionEntry[] {
    const entries: SessionEntry[] = [];
    let entry = this.#sessions.getLeafEntry();
    while (entry && !this.#seen.has(entry.id)) {
      this.#seen.add(entry.id);
      entries.push(entry);
      entry = entry.parentId === null ? undefined : this.#sessions.getEntry(entry.parentId);
    }
    return entries.reverse();
  }
}
