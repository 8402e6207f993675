import { setImmediate as nextTurn } from "node:timers/promises";

/** Long work that yields wherever it may be paused. */
export type PausableWork<T = void> = Generator<void, T>;

export function finish<T>(work: PausableWork<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Runs work `sliceMs` at a time, letting messages and file events in between. `wrap` encloses each slice. */
export async function inSlices<T>(
  work: PausableWork<T>,
  sliceMs: number,
  wrap: <R>(slice: () => R) => R = (slice) => slice(),
): Promise<T> {
  for (;;) {
    const step = wrap(() => {
      const deadline = performance.now() + sliceMs;
      let next = work.next();
      while (!next.done && performance.now() < deadline) next = work.next();
      return next;
    });
    if (step.done) return step.value;
    await nextTurn();
  }
}

/** Blocks the whole thread. */
export function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Runs jobs one at a time, in order. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(job: () => T | Promise<T>): Promise<T> {
    const result = this.#last.then(job);
    this.#last = result.catch(() => {});
    return result;
  }
}

/** Holds work that nobody waits for until `postpone` has not been called for a while. The work must not throw. */
export class IdleWork {
  readonly #waitMs: number;
  readonly #due = new Map<string, () => unknown>();
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /** It replaces any work of the same name that is still due. */
  add(name: string, work: () => unknown): void {
    if (this.#isClosed) return;
    this.#due.set(name, work);
    this.postpone();
    this.#timer ??= setTimeout(() => {
      const due = [...this.#due.values()];
      this.#due.clear();
      this.#timer = undefined;
      for (const one of due) one();
    }, this.#waitMs);
  }

  postpone(): void {
    this.#timer?.refresh();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }
}
