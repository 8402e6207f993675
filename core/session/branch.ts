import type { Mark, RestoreEntry, StepEntry } from "./entries.ts";

/** A prompt as the session's entries tell it. */
export interface PromptSpan {
  kind: "prompt";
  key: string;
  /** The id of its user message's entry. */
  entry: string;
  /** From 1, along the branch. */
  number: number;
  time: number;
  text: string;
  /** Its assistant entries on the branch, each with the calls that have a result there. */
  turns: Map<string, Set<string>>;
  /** The id of its last message on the branch. */
  last: string;
}

export interface RestoreSpan {
  kind: "restore";
  key: string;
  time: number;
  data: RestoreEntry;
}

export type Span = PromptSpan | RestoreSpan;

const RUN_TEXT = "(started without a message)";

/** Groups the entries of a session's active branch into prompts and restores. One more entry costs one entry. */
export class Branch {
  spans: Span[] = [];
  leaf: string | null = null;
  /** Whether a newer Pi Timeline wrote entries on this branch that this one cannot read. */
  hasNewerEntries = false;
  /** By prompt, from anywhere in the session: a step's entry may lie past the end of the branch. */
  readonly stepEntries = new Map<string, StepEntry>();
  /** When the earliest of those was written. */
  firstStep = Number.POSITIVE_INFINITY;
  readonly #marks = new Map<string, Mark>();
  #prompt: PromptSpan | undefined;
  #results: Set<string> | undefined;
  #steering: number | undefined;

  /** Takes entries from anywhere in the session and moves to `leaf`. Returns the keys of the spans that changed. */
  update(marks: Iterable<Mark>, leaf: string | null): Set<string> | "all" {
    const changed = new Set<string>();
    for (const mark of marks) {
      this.#marks.set(mark.id, mark);
      if (mark.kind !== "ours" || mark.data.kind !== "step") continue;
      this.stepEntries.set(mark.data.prompt, mark.data);
      this.firstStep = Math.min(this.firstStep, mark.time);
      changed.add(mark.data.prompt);
    }
    // A set, because a damaged file may hold a cycle.
    const path = new Set<Mark>();
    let mark = leaf === null ? undefined : this.#marks.get(leaf);
    while (mark && mark.id !== this.leaf && !path.has(mark)) {
      path.add(mark);
      mark = mark.parent === null ? undefined : this.#marks.get(mark.parent);
    }
    const continues = this.leaf === null || mark?.id === this.leaf;
    if (!continues) this.#clear();
    for (const next of [...path].reverse()) {
      const span = this.#follow(next);
      if (span) changed.add(span.key);
      this.leaf = next.id;
    }
    return continues ? changed : "all";
  }

  #clear(): void {
    this.spans = [];
    this.leaf = null;
    this.hasNewerEntries = false;
    this.#prompt = this.#results = this.#steering = undefined;
  }

  #follow(mark: Mark): Span | undefined {
    const prompt = this.#prompt;
    switch (mark.kind) {
      case "user":
        if (!prompt || this.#steering === undefined || mark.sent !== this.#steering) return this.#open(mark, mark.text);
        this.#steering = undefined;
        break;
      case "turn":
        this.#results = new Set();
        prompt?.turns.set(mark.id, this.#results);
        break;
      case "result":
        this.#results?.add(mark.call);
        break;
      case "ours":
        return this.#followOurs(mark);
      case "newer":
        this.hasNewerEntries = true;
        return undefined;
      case "other":
        return undefined;
    }
    if (prompt) prompt.last = mark.id;
    return prompt;
  }

  #followOurs(mark: Extract<Mark, { kind: "ours" }>): Span | undefined {
    const { data, time } = mark;
    if (data.kind === "run") return this.#open(mark, RUN_TEXT);
    if (data.kind === "steer") this.#steering = data.message;
    if (data.kind !== "restore") return undefined;
    this.spans.push({ kind: "restore", key: data.id, time, data });
    return this.spans.at(-1);
  }

  #open({ id, key, time }: { id: string; key: string; time: number }, text: string): PromptSpan {
    const number = (this.#prompt?.number ?? 0) + 1;
    this.#prompt = { kind: "prompt", key, entry: id, number, time, text, turns: new Map(), last: id };
    this.#results = undefined;
    this.spans.push(this.#prompt);
    return this.#prompt;
  }
}
