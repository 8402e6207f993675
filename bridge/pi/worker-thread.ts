import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { LINEAGE_VARIABLE } from "../../core/protocol.ts";
import { Channel, type Remote } from "../../core/rpc.ts";
import type { Host } from "../engine/api.ts";
import type { Engine } from "../engine/engine.ts";

// One worker serves the whole process. Pi makes a new instance of the extension for /new, /resume, /fork and
// /reload, and none of those should pay for a new baseline.

process.env[LINEAGE_VARIABLE] = [process.env[LINEAGE_VARIABLE] ?? [], process.pid].flat().join();

let running: { worker: Worker; channel: Channel<Engine> } | undefined;
let host: Host | undefined;

/** Starts the worker if need be, and makes `newHost` the one that it talks to. */
export function attachWorker(newHost: Host, onCrash: (error: Error) => void): Remote<Engine> {
  host = newHost;
  if (!running || running.channel.hasFailed) {
    const worker = new Worker(join(import.meta.dirname, "worker.cjs"), {
      // Node calls SQLite experimental, and its warning would land in Pi's terminal UI.
      execArgv: ["--no-warnings"],
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    // The worker keeps Pi alive only while an answer is due.
    const channel = new Channel<Engine>(
      worker,
      () => host,
      (isWaiting) => (isWaiting ? worker.ref() : worker.unref()),
    );
    worker.on("exit", () => channel.fail(new Error("its worker thread has stopped")));
    running = { worker, channel };
  }
  const { worker, channel } = running;
  worker.removeAllListeners("error").on("error", (error) => {
    channel.fail(error);
    if (host === newHost) onCrash(error);
  });
  return channel.remote;
}

export function detachWorker(isQuitting: boolean): void {
  host = undefined;
  if (!isQuitting) return;
  void running?.worker.terminate();
  running = undefined;
}
