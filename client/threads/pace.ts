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
