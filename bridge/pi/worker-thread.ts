import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { Channel, type Remote } from "../../core/rpc.ts";
import type { Host } from "../engine/api.ts";
import type { Engine } from "../engine/engine.ts";

/**
 * The workers whose session has ended. Pi makes a new instance of the extension for /new, /resume, /fork and /reload,
 * and none of those should pay for a new baseline. Sessions that run side by side, as sub-agents may, get one each.
 */
const idle: EngineThread[] = [];
let hasStarted = false;

/** A worker thread that runs the engine for one session at a time. */
export class EngineThread {
  readonly #worker: Worker;
  readonly #channel: Channel<Engine>;
  #user: { host: Host; onCrash(error: Error): void } | undefined;

  /** Starts the first worker, so that it loads while Pi does. It touches nothing until it is given a session. */
  static startFirst(): void {
    if (!hasStarted) idle.push(new EngineThread());
    hasStarted = true;
  }

  /** An idle worker or a new one, which from now on talks to `host`. */
  static take(host: Host, onCrash: (error: Error) => void): EngineThread {
    const last = idle.pop();
    const thread = last && !last.hasFailed ? last : new EngineThread();
    thread.#user = { host, onCrash };
    return thread;
  }

  private constructor() {
    const worker = new Worker(join(import.meta.dirname, "worker.cjs"), {
      // Node calls SQLite experimental, and its warning would land in Pi's terminal UI.
      execArgv: ["--no-warnings"],
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
    });
    this.#worker = worker;
    // The worker keeps Pi alive only while an answer is due.
    this.#channel = new Channel<Engine>(worker, () => this.#user?.host, {
      onWaiting: (isWaiting) => (isWaiting ? worker.ref() : worker.unref()),
      news: ["append"],
    });
    worker.on("exit", () => this.#channel.fail(new Error("its worker thread has stopped")));
    worker.on("error", (error) => {
      this.#channel.fail(error);
      this.#user?.onCrash(error);
    });
    worker.unref();
  }

  get engine(): Remote<Engine> {
    return this.#channel.remote;
  }

  get hasFailed(): boolean {
    return this.#channel.hasFailed;
  }

  release(isQuitting: boolean): void {
    this.#user = undefined;
    if (isQuitting) void this.#worker.terminate();
    else idle.push(this);
  }
}
