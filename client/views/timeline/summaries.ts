import type { ComparedFile, Comparison } from "../../../bridge/core/compare.ts";
import type { Store } from "../../../bridge/core/store/store.ts";
import { messageOf } from "../../../bridge/core/words.ts";
import type { Counted } from "../../diff/contents.ts";
import { linesWorker } from "../../diff/worker-client.ts";

/** A comparison and the line counts of its files, as far as they are known. */
export interface Summary {
  /** What it was worked out from. */
  inputs: readonly unknown[];
  comparison: Comparison;
  counts: Map<string, Counted>;
}

interface Slot {
  inputs: readonly unknown[];
  summary: Summary | undefined;
}

/** Files sent to the worker at once. It may count fewer, so that other work gets its turn. */
const BATCH = 200;

/** Past this, the rest of a row's files are left uncounted. */
const COUNTING_LIMIT_MS = 10_000;

export const countKey = ({ before, after }: ComparedFile) => `${before} ${after}`;

/** Works out, in the background and once, what the rows that are shown need to know. */
export class Summaries {
  readonly #slots = new Map<string, Slot>();
  readonly #awaits: (work: Promise<unknown>) => void;

  /** `awaits` is given each piece of work whose end changes a summary. */
  constructor(awaits: (work: Promise<unknown>) => void) {
    this.#awaits = awaits;
  }

  /** Compares again if an input is another object than last time. Until that ends, the last summary stands. */
  get(id: string, store: Store | undefined, inputs: readonly unknown[], compare: () => Promise<Comparison>) {
    const known = this.#slots.get(id);
    if (known?.inputs.every((input, at) => input === inputs[at])) return known.summary;
    const slot = { inputs, summary: known?.summary };
    this.#slots.set(id, slot);
    const isWanted = () => this.#slots.get(id) === slot;
    const compared = compare()
      .catch((error): Comparison => ({ kind: "missing", reason: "failed", detail: messageOf(error) }))
      .then((comparison) => {
        slot.summary = { inputs, comparison, counts: slot.summary?.counts ?? new Map() };
        return slot.summary;
      });
    this.#awaits(compared);
    if (store) this.#awaits(compared.then((summary) => countFiles(store, summary, isWanted)));
    return slot.summary;
  }

  clear(): void {
    this.#slots.clear();
  }
}

async function countFiles(store: Store, { comparison, counts }: Summary, isWanted: () => boolean): Promise<void> {
  if (comparison.kind !== "files") return;
  const files = comparison.files.filter((file) => !counts.has(countKey(file)));
  for (let done = 0, spent = 0; done < files.length && isWanted(); ) {
    const batch = files.slice(done, spent < COUNTING_LIMIT_MS ? done + BATCH : undefined);
    const all = (kind: "too complex" | "missing") => ({ counted: batch.map(() => ({ kind })), took: 0 });
    const { counted, took } =
      spent < COUNTING_LIMIT_MS
        ? await linesWorker.run(store, "countChanges", batch).catch(() => all("missing"))
        : all("too complex");
    for (const [at, lines] of counted.entries()) counts.set(countKey(batch[at] as ComparedFile), lines);
    done += counted.length;
    spent += took;
  }
}
