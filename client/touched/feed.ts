import { setImmediate as nextTurn } from "node:timers/promises";
import type { Prompt } from "../../core/history/history.ts";
import { messageOf } from "../../core/words.ts";
import type { Session } from "../model/session.ts";
import { batches, pace } from "../shared/pacing.ts";
import { Thread } from "../threads/thread.ts";
import { applyUpdate, type TouchedFile } from "./list-update.ts";
import type { News, TouchedList } from "./worker.ts";

/** Roughly how many entries, or changes, go in one message. */
const BATCH = 1000;

/** Keeps a collector, on a thread of its own, up with one branch of one session. Only what is new is read. */
export class TouchedFeed {
  /** Newest first. Undefined until the branch has been read once. */
  files: TouchedFile[] | undefined;
  /** Why the list may be incomplete. */
  gaps: string[] = [];
  /** Why the list is no longer kept up. */
  fault: string | undefined;
  readonly session: Session;
  readonly #entries: Session["entries"];
  readonly #fed = new WeakSet<Prompt["calls"]>();
  /** Each user message's predecessor, to find the prompt that a steering message belongs to. */
  readonly #earlier = new Map<string, string | undefined>();
  readonly #thread = new Thread<News>("touched-worker.cjs");
  #isDisposed = false;
  #lastMessage: string | undefined;
  #taken = 0;
  #work: Promise<void> | undefined;

  constructor(session: Session) {
    this.session = session;
    this.#entries = session.entries;
  }

  follows(session: Session): boolean {
    return session === this.session && session.entries === this.#entries;
  }

  /** Takes in what is new, `after` something else. Undefined if there is nothing, or that has begun already. */
  catchUp(after: Promise<void>): Promise<void> | undefined {
    if (this.#work || this.fault) return undefined;
    const prompts = this.session.history.prompts.filter((prompt) => !this.#fed.has(prompt.calls));
    if (this.files && prompts.length === 0 && this.#taken === this.#entries.length) return undefined;
    this.#work = after
      .then(() => this.#take(prompts))
      .catch((error) => {
        this.fault = messageOf(error);
      })
      .finally(() => {
        this.#work = undefined;
      });
    return this.#work;
  }

  /** The prompts that touched a file, oldest first. */
  promptsOf(file: TouchedFile, byEntry: ReadonlyMap<string, Prompt>): Prompt[] {
    const found = file.prompts.flatMap((id) => {
      let entry: string | undefined = id;
      while (entry !== undefined && !byEntry.has(entry)) entry = this.#earlier.get(entry);
      return byEntry.get(entry ?? "") ?? [];
    });
    return [...new Set(found)];
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#thread.dispose();
  }

  async #take(prompts: readonly Prompt[]): Promise<void> {
    const entries = this.#entries.slice(this.#taken);
    this.#taken += entries.length;
    for (const prompt of prompts) this.#fed.add(prompt.calls);
    for (const entry of entries) {
      if (entry.type !== "message" || entry.message?.role !== "user") continue;
      if (!this.#earlier.has(entry.id)) this.#earlier.set(entry.id, this.#lastMessage);
      this.#lastMessage = entry.id;
    }
    // The records of one call must arrive together, so a prompt is never split.
    for (const batch of batches(prompts, BATCH, (prompt) => prompt.changes.length + 1)) {
      await this.#tell({ calls: batch.flatMap((prompt) => prompt.calls) });
    }
    for (const batch of batches(entries, BATCH)) await this.#tell({ entries: batch });
    const json = await this.#tell({ wantsList: true });
    await pace();
    const list: TouchedList = JSON.parse(json);
    this.files = applyUpdate(this.files ?? [], list.update);
    this.gaps = list.gaps;
  }

  async #tell(news: Omit<News, "cwd" | "workspace">): Promise<string> {
    await nextTurn();
    await pace();
    if (this.#isDisposed) throw new Error("another branch is shown");
    const { cwd, workspace } = this.session;
    return this.#thread.ask({ cwd, workspace, ...news });
  }
}
