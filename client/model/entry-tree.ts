import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Mark, markOf } from "../../core/session/entries.ts";
import { slim } from "./session-file.ts";

/** All the entries of a session, and the branch that leads to one of them. */
export class EntryTree {
  /** Oldest first. It grows in place; a move to another branch replaces it. */
  branch: SessionEntry[] = [];
  /** The id of the entry added last, which is where Pi reopens a session. */
  last: string | null = null;
  name: string | undefined;
  firstPrompt: string | undefined;
  readonly #entries = new Map<string, SessionEntry>();
  #marks: Mark[] = [];

  add(entry: SessionEntry, length?: number): undefined {
    if (this.#entries.has(entry.id)) return;
    const mark = markOf(entry);
    this.#entries.set(entry.id, slim(entry, length));
    this.#marks.push(mark);
    this.last = entry.id;
    if (mark.kind === "user") this.firstPrompt ??= mark.text;
    if (entry.type === "session_info") this.name = typeof entry.name === "string" ? entry.name : undefined;
  }

  /** The marks of the entries added since the last call. */
  takeMarks(): Mark[] {
    return this.#marks.splice(0);
  }

  get leaf(): string | null {
    return this.branch.at(-1)?.id ?? null;
  }

  /** Whether the branch's first entry names a parent that is not there. */
  get isCut(): boolean {
    return Boolean(this.branch[0]?.parentId);
  }

  /** Stays where it is if there is no such entry yet. Returns how many entries of the old branch were kept. */
  moveTo(leaf: string | null): number {
    if (leaf !== null && !this.#entries.has(leaf)) return this.branch.length;
    // A set, because a damaged file may hold a cycle.
    const path = new Set<SessionEntry>();
    const end = this.branch.at(-1);
    let entry = this.#entries.get(leaf ?? "");
    for (; entry && entry !== end && !path.has(entry); entry = this.#entries.get(entry.parentId ?? "")) path.add(entry);
    if (end && entry !== end) this.branch = [];
    const kept = this.branch.length;
    for (const next of [...path].reverse()) this.branch.push(next);
    return kept;
  }
}
