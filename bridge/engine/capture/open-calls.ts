import type { ObservedChange } from "../working-copy/tree-update.ts";
import type { Call, Recording } from "./recording.ts";

/** Says whose work a change is; nobody's, if it is not Pi's. */
export type AuthorOf = (change: ObservedChange) => Call | undefined;
export const notPis: AuthorOf = () => undefined;

/** The calls that a change could still turn out to belong to, and the rules for choosing among them. */
export class OpenCalls {
  /** The running calls are waiting, not writing. */
  isPaused = false;
  /** By tool call id. */
  readonly #running = new Map<string, Call>();
  /** Opaque calls that have ended, and that no sweep has checked. */
  #unswept: Call[] = [];

  get running(): Call[] {
    return [...this.#running.values()];
  }

  get unswept(): readonly Call[] {
    return this.#unswept;
  }

  get(id: string): Call | undefined {
    return this.#running.get(id);
  }

  add(call: Call): void {
    this.#running.set(call.start.id, call);
  }

  end(call: Call, hasRun = true): void {
    this.#running.delete(call.start.id);
    this.isPaused &&= this.#running.size > 0;
    if (call.isOpenEnded && hasRun) this.#unswept.push(call);
  }

  awaitsSweep(recording: Recording): boolean {
    return this.#unswept.some((call) => call.recording === recording);
  }

  swept(calls: readonly Call[]): void {
    this.#unswept = this.#unswept.filter((call) => !calls.includes(call));
  }

  /**
   * For flagged paths: a change belongs to a running call that named its path, else to one that may write anything.
   * Unless the watcher `watcherIsComplete`, a flag may be that of an edit from before the call, so its time must fit too.
   */
  whileRunning(watcherIsComplete: boolean, preferred?: Call): AuthorOf {
    if (this.isPaused) return (change) => (preferred?.names(change.path) ? preferred : undefined);
    const calls = [...(preferred ? [preferred] : []), ...this.running.reverse()];
    const isOpenEnded = calls.filter((call) => call.isOpenEnded);
    return (change) =>
      calls.find((call) => call.names(change.path)) ??
      isOpenEnded.find((call) => watcherIsComplete || call.spans(change));
  }

  /** For what a sweep found: a change belongs to a running call that named it, else to the latest in which its time falls. */
  byTime(): AuthorOf {
    const [running, ended] = [this.whileRunning(false), this.#unswept.toReversed()];
    return (change) => running(change) ?? ended.find((call) => call.spans(change));
  }
}
