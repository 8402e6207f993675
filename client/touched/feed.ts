import { setImmediate as nextTurn } from "node:timers/promises";
import type { Prompt } from "../../core/history/history.ts";
import { batches, pace } from "../../core/pacing.ts";
import type { Remote } from "../../core/rpc.ts";
import { gapsInRecords, type RecordedTurn, recordedTurns, type TouchedFile } from "../../core/touched/recorded.ts";
import { messageOf } from "../../core/words.ts";
import type { Session } from "../model/session.ts";
import { Thread } from "../shared/thread.ts";
import type { ListUpdate, TouchedList, TouchedWorker } from "./worker.ts";

/** Roughly how many entries, or changes, go in one message. */
const BATCH = 1000;

export const applyUpdate = (before: readonly TouchedFile[], update: ListUpdate): TouchedFile[] =>
  update.flatMap((part) => (Array.isArray(part) ? before.slice(...part) : part));

const isSameTurn = ({ calls, isComplete }: RecordedTurn, sent: RecordedTurn | undefined) =>
  sent?.isComplete === isComplete &&
  sent.calls.length === calls.length &&
  sent.calls.every((call, at) => call === calls[at]);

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
  readonly #sentPrompts = new WeakSet<Prompt>();
  /** A running prompt is replaced at each entry, and this keeps its earlier turns from being sent again. */
  readonly #sentTurns = new Map<string, RecordedTurn>();
  readonly #thread: Thread<TouchedWorker>;
  #isDisposed = false;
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
    const prompts = this.session.history.prompts.filter((prompt) => !this.#sentPrompts.has(prompt));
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

  dispose(): void {
    this.#isDisposed = true;
    this.#thread.dispose();
  }

  async #send(prompts: readonly Prompt[]): Promise<void> {
    const entries = this.#entries.slice(this.#sentEntries);
    this.#sentEntries += entries.length;
    for (const prompt of prompts) this.#sentPrompts.add(prompt);
    const { history } = this.session;
    const gaps = gapsInRecords(history);
    const turns = prompts
      .flatMap((prompt) => recordedTurns(history, prompt))
      .filter((recorded) => !isSameTurn(recorded, this.#sentTurns.get(recorded.turn)));
    for (const recorded of turns) this.#sentTurns.set(recorded.turn, recorded);
    const sizeOf = ({ calls }: RecordedTurn) => calls.reduce((sum, call) => sum + call.changes.length, 1);
    for (const batch of batches(turns, BATCH, sizeOf))
      await this.#call((worker) => worker.addTurns(batch, this.session.store?.folder));
    for (const batch of batches(entries, BATCH)) await this.#call((worker) => worker.addEntries(batch));
    const json = await this.#call((worker) => worker.list());
    await pace();
    const list: TouchedList = JSON.parse(json);
    this.files = applyUpdate(this.files ?? [], list.update);
    this.gaps = [...gaps, ...list.gaps];
  }

  /** Lets the extension host do other work before each call. */
  async #call<T>(call: (worker: Remote<TouchedWorker>) => Promise<T>): Promise<T> {
    await nextTurn();
    await pace();
    if (this.#isDisposed) throw new Error("another branch is shown");
    return call(this.#thread.start());
  }
}
