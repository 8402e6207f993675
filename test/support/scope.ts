// What node:test's `t` is to the harnesses, for scripts and the benchmark.
import { constants } from "node:os";

const open = new Set();

async function exitCleanly(signal) {
  for (const close of [...open].reverse()) await close();
  process.exit(128 + constants.signals[signal]);
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, exitCleanly);

/** Gives `use` a scope for `createProject`, and cleans up when it ends or the process is told to stop. */
export async function withScope(use) {
  const cleanups = new AsyncDisposableStack();
  let closing: Promise<void>;
  const close = () => (closing ??= cleanups.disposeAsync());
  open.add(close);
  try {
    return await use({ after: (cleanup) => cleanups.defer(cleanup) });
  } finally {
    await close();
    open.delete(close);
  }
}
