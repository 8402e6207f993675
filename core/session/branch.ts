import type { EntryOutline, RestoreEntry } from "./entries.ts";

/** A prompt, as far as the session's entries describe it. */
export interface PromptSpan {
  kind: "prompt";
  key: string;
  /** The id of its user message's entry. */
  entry: string;
  /** Its position along the branch, counted from 1. */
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

/** Groups the entries that lead to one leaf into prompts and restores. One more entry costs one entry. */
export class Branch {
  /** The entries, oldest first. */
  readonly path: EntryOutline[] = [];
  readonly spans: Span[] = [];
  /** Whether a newer Pi Timeline wrote entries on this branch that this one cannot read. */
  hasNewerEntries = false;
  #prompt: PromptSpan | undefined;
  #results: Set<string> | undefined;
  #steering: number | undefined;

  /** Adds the next entries of the branch, and returns the keys of the spans that they changed. */
  extend(outlines: readonly EntryOutline[]): string[] {
    return outlines.flatMap((outline) => {
      this.path.push(outline);
      return this.#follow(outline)?.key ?? [];
    });
  }

  #follow(outline: EntryOutline): Span | undefined {
    const prompt = this.#prompt;
    switch (outline.kind) {
      case "user":
        if (!prompt || this.#steering === undefined || outline.sent !== this.#steering)
          return this.#open(outline, outline.text);
        this.#steering = undefined;
        break;
      case "turn":
        this.#results = new Set();
        prompt?.turns.set(outline.id, this.#results);
        break;
      case "result":
        this.#results?.add(outline.call);
        break;
      case "ours":
        return this.#followOurs(outline);
      case "newer":
        this.hasNewerEntries = true;
        return undefined;
      case "other":
        return undefined;
    }
    if (prompt) prompt.last = outline.id;
    return prompt;
  }

  #followOurs(outline: Extract<EntryOutline, { kind: "ours" }>): Span | undefined {
    const { data, time } = outline;
    if (data.kind === "run") return this.#open(outline, RUN_TEXT);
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
