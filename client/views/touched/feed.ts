import { setImmediate as nextTurn } from "node:timers/promises";
import type { Prompt } from "../../../bridge/core/history.ts";
import { seenChanges } from "../../../bridge/core/seen.ts";
import type { Collector, TouchedRow } from "../../../bridge/touched/collector.ts";
import type { Session } from "../../model/types.ts";

/** How long the collector may keep the thread at a time. */
const TURN_MS = 10;

/** Keeps a collector up with one branch of one session. Only what is new is read. */
export class TouchedFeed {
  /** Newest first. Undefined until the branch has been read once. */
  files: TouchedRow[] | undefined;
  /** Why the list may be incomplete. */
  gaps: string[] = [];
  readonly session: Session;
  readonly #entries: Session["entries"];
  readonly #fed = new WeakSet<Prompt>();
  /** Each user message's predecessor, to find the prompt that a steering message belongs to. */
  readonly #earlier = new Map<string, string | undefined>();
  #collector: Collector | undefined;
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

  /** Begins to take in what is new. Undefined if there is nothing, or that has begun already. */
  catchUp(): Promise<void> | undefined {
    if (this.#work) return undefined;
    const prompts = this.session.history.prompts.filter((prompt) => !this.#fed.has(prompt));
    if (this.files && prompts.length === 0 && this.#taken === this.#entries.length) return undefined;
    this.#work = this.#take(prompts).finally(() => {
      this.#work = undefined;
    });
    return this.#work;
  }

  /** The prompts that touched a file, oldest first. */
  promptsOf(file: TouchedRow, byEntry: ReadonlyMap<string, Prompt>): Prompt[] {
    const found = file.prompts.flatMap((id) => {
      let entry: string | undefined = id;
      while (entry !== undefined && !byEntry.has(entry)) entry = this.#earlier.get(entry);
      return byEntry.get(entry ?? "") ?? [];
    });
    return [...new Set(found)];
  }

  async #take(prompts: readonly Prompt[]): Promise<void> {
    // The shell parser is not worth loading until the view is shown.
    this.#collector ??= (await import("../../../bridge/touched/collector.ts")).createCollector(this.session.cwd);
    const collector = this.#collector;
    let since = performance.now();
    const pause = async () => {
      if (performance.now() - since < TURN_MS) return;
      await nextTurn();
      since = performance.now();
    };
    for (const prompt of prompts) {
      this.#fed.add(prompt);
      for (const call of prompt.calls) {
        const changes = seenChanges(this.session.workspace, call);
        await pause();
        collector.addSeen(call.turn, call.call, changes);
      }
    }
    for (const entry of this.#entries.slice(this.#taken)) {
      this.#taken++;
      collector.add(entry);
      if (entry.type === "message" && entry.message?.role === "user") {
        if (!this.#earlier.has(entry.id)) this.#earlier.set(entry.id, this.#lastMessage);
        this.#lastMessage = entry.id;
      }
      await pause();
    }
    await pause();
    this.files = collector.rows();
    this.gaps = [...new Set(collector.diagnostics().flatMap(({ reasons }) => reasons))];
  }
}
