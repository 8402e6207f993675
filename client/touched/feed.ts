import { setImmediate as nextTurn } from "node:timers/promises";
import type { Prompt } from "../../core/history/history.ts";
import type { Remote } from "../../core/rpc.ts";
import { messageOf } from "../../core/words.ts";
import type { Session } from "../model/session.ts";
import { batches, pace } from "../shared/pacing.ts";
import { Thread } from "../shared/thread.ts";
import type { ListUpdate, TouchedFile, TouchedList, TouchedWorker } from "./worker.ts";

/** Roughly how many entries, or changes, go in one message. */
const BATCH = 1000;

export const applyUpdate = (before: readonly TouchedFile[], update: ListUpdate): TouchedFile[] =>
  update.flatMap((part) => (Array.isArray(part) ? before.slice(...part) : part));

/** Sends what is new on one branch of a session to the collector in a worker thread, and holds the resulting list. */
export class TouchedFeed {
  /** The newest file comes first. This is undefined until the branch has been read once. */
  files: TouchedFile[] | undefined;
  /** Why the list may be incomplete. */
  gaps: string[] = [];
  /** Why the list is no longer kept up. */
  fault: string | undefined;
  readonly session: Session;
  readonly #entries: Session["entries"];
  readonly #sentCalls = new WeakSet<Prompt["calls"]>();
  /** Each user message's predecessor, to find the prompt that a steering message belongs to. */
  readonly #previousMessage = new Map<string, string | undefined>();
  readonly #thread: Thread<TouchedWorker>;
  #isDisposed = false;
  #lastMessage: string | undefined;
  #sentEntries = 0;
  #sending: Promise<void> | undefined;

  constructor(session: Session) {
    this.session = session;
    this.#entries = session.entries;
    this.#thread = new Thread("touched-worker.cjs", { cwd: session.cwd, workspace: session.workspace });
  }

  follows(session: Session): boolean {
    return session === this.session && session.entries === this.#entries;
  }

  /**
   * Sends what is new, once `after` has resolved. Returns undefined if nothing is new, or if it is being sent already.
   */
  catchUp(after: Promise<void>): Promise<void> | undefined {
    if (this.#sending || this.fault) return undefined;
    const prompts = this.session.history.prompts.filter((prompt) => !this.#sentCalls.has(prompt.calls));
    if (this.files && prompts.length === 0 && this.#sentEntries === this.#entries.length) return undefined;
    this.#sending = after
      .then(() => this.#send(prompts))
      .catch((error) => {
        this.fault = messageOf(error);
      })
      .finally(() => {
        this.#sending = undefined;
      });
    return this.#sending;
  }

  /** The prompts that touched a file, oldest first. */
  promptsOf(file: TouchedFile, byEntry: ReadonlyMap<string, Prompt>): Prompt[] {
    const found = file.prompts.flatMap((id) => {
      let entry: string | undefined = id;
      while (entry !== undefined && !byEntry.has(entry)) entry = this.#previousMessage.get(entry);
      return byEntry.get(entry ?? "") ?? [];
    });
    return [...new Set(found)];
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#thread.dispose();
  }

  async #send(prompts: readonly Prompt[]): Promise<void> {
    const entries = this.#entries.slice(this.#sentEntries);
    this.#sentEntries += entries.length;
    for (const prompt of prompts) this.#sentCalls.add(prompt.calls);
    for (const entry of entries) {
      if (entry.type !== "message" || entry.message?.role !== "user") continue;
      if (!this.#previousMessage.has(entry.id)) this.#previousMessage.set(entry.id, this.#lastMessage);
      this.#lastMessage = entry.id;
    }
    // The records of one call must arrive together, so a prompt is never split.
    for (const batch of batches(prompts, BATCH, (prompt) => prompt.changes.length + 1)) {
      await this.#call((worker) => worker.addCalls(batch.flatMap((prompt) => prompt.calls)));
    }
    for (const batch of batches(entries, BATCH)) await this.#call((worker) => worker.addEntries(batch));
    const json = await this.#call((worker) => worker.list());
    await pace();
    const list: TouchedList = JSON.parse(json);
    this.files = applyUpdate(this.files ?? [], list.update);
    this.gaps = list.gaps;
  }

  /** Lets the extension host do other work before each call. */
  async #call<T>(call: (worker: Remote<TouchedWorker>) => Promise<T>): Promise<T> {
    await nextTurn();
    await pace();
    if (this.#isDisposed) throw new Error("another branch is shown");
    return call(this.#thread.start());
  }
}
