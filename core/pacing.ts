// These keep long work from holding up the extension host, whose one thread all extensions share.
import { setImmediate as nextTurn } from "node:timers/promises";

const TURN_MS = 8;

let turnBegan: number | undefined;

/**
 * Await it between the pieces of long work. It lets go of the thread only once the work has had a fair turn: while
 * VS Code starts, each turn that is given up costs tens of milliseconds.
 */
export async function pace(): Promise<void> {
  while (turnBegan !== undefined && performance.now() - turnBegan > TURN_MS) await nextTurn();
  if (turnBegan !== undefined) return;
  turnBegan = performance.now();
  setImmediate(() => {
    turnBegan = undefined;
  });
}

/** Splits items into runs of about `size`, so that no message to another thread or process holds up this one. */
export function* batches<T>(items: Iterable<T>, size: number, sizeOf: (item: T) => number = () => 1): Generator<T[]> {
  let [batch, filled] = [[] as T[], 0];
  for (const item of items) {
    batch.push(item);
    filled += sizeOf(item);
    if (filled < size) continue;
    yield batch;
    [batch, filled] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
