import type { Unchanged } from "../../../core/protocol.ts";

/** Ends a restore before anything is written. */
export class Stop extends Error {
  readonly outcome: Unchanged;

  constructor(outcome: Unchanged) {
    super(outcome.message);
    this.outcome = outcome;
  }
}

export const nothing = (message: string) => new Stop({ kind: "nothing", message });
export const refusal = (what: string, why: string) =>
  new Stop({ kind: "refused", message: `Cannot ${lowerFirst(what)}: ${why}. No file was changed.` });

export const lowerFirst = (text: string) => text.charAt(0).toLowerCase() + text.slice(1);
