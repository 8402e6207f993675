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
