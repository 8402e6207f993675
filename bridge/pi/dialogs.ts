import type { Timeline } from "./timeline.ts";

/** The longest that Pi's thread is held for the look that ends a dialog. It takes about a millisecond. */
const PATIENCE_MS = 500;

export type CallsAtDialog = "not waiting" | "have not written" | "may have written";

/**
 * While a call waits in another extension's dialog, for a permission or an answer, the user may go on editing, and
 * no tool is writing. This tells the worker when that is so.
 */
export class DialogWatch {
  readonly #timeline: Timeline;
  #ownDialogs = 0;
  #isPaused = false;

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  /** No tool waits for a dialog of ours. */
  async asOurOwn<T>(work: () => Promise<T>): Promise<T> {
    this.#ownDialogs++;
    try {
      return await work();
    } finally {
      this.#ownDialogs--;
    }
  }

  onStart(calls: CallsAtDialog): void {
    this.#isPaused = calls !== "not waiting" && this.#ownDialogs === 0;
    if (this.#isPaused) void this.#timeline.engine.pause(calls === "may have written");
  }

  /** Pi does not wait for this event, and the tool starts at once. Only holding the thread keeps it from going first. */
  onEnd(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    const done = new Int32Array(new SharedArrayBuffer(4));
    void this.#timeline.engine.resume(done);
    Atomics.wait(done, 0, 0, PATIENCE_MS);
  }
}
