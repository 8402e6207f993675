import type { ComparedFile, Comparison } from "../../core/history/compare.ts";
import { pace } from "../../core/pacing.ts";
import type { Missing } from "../../core/store/records.ts";
import type { Store } from "../../core/store/store.ts";
import { messageOf } from "../../core/words.ts";
import { isSame } from "../diff/changes.ts";
import type { Counted } from "../diff/contents.ts";
import { linesWorker } from "../diff/worker-client.ts";
import type { MarkedFile } from "../model/status.ts";
import type { BackgroundWork } from "../shared/rows.ts";
import { type ChangeSize, sizeOf } from "./wording.ts";

/** What a row wants compared. */
interface SummaryRequest {
  id: string;
  /** The comparison is made again when one of these is another object than last time. */
  inputs: readonly unknown[];
  compare(): Promise<Comparison>;
  /** Whether a file counts towards the row's size. */
  isOwn(file: ComparedFile): boolean;
}

/** A comparison and the line counts of its files, as far as they are known. */
export interface ChangeSummary {
  /** The inputs of the request that it answers. */
  inputs: readonly unknown[];
  files: readonly MarkedFile[];
  missing: Missing | undefined;
  counts: Map<string, Counted>;
  /** The size of the row's own files, if it has any. */
  size: ChangeSize | undefined;
  /** How many files are not the row's own. */
  others: number;
}

interface CachedSummary {
  inputs: readonly unknown[];
  summary: ChangeSummary | undefined;
}

/** How many files are sent to the worker at once. It may count fewer, so that other work gets its turn. */
const BATCH = 200;

/** After this much counting, the rest of a row's files are left uncounted. */
const COUNTING_LIMIT_MS = 10_000;

export const countKey = ({ before, after }: ComparedFile) => `${before} ${after}`;

/** Works out, in the background and once, what the rows that are shown need to know. */
export class Summaries {
  readonly #cache = new Map<string, CachedSummary>();
  readonly #view: BackgroundWork;
  readonly #urgentWork: () => Promise<void>;

  /** The counting of many files waits for `urgentWork`, with which it would compete for the cores. */
  constructor(view: BackgroundWork, urgentWork: () => Promise<void>) {
    this.#view = view;
    this.#urgentWork = urgentWork;
  }

  /** Returns the latest summary, which is the previous one while a new comparison is under way. */
  get(store: Store | undefined, { id, inputs, compare, isOwn }: SummaryRequest): ChangeSummary | undefined {
    const known = this.#cache.get(id);
    if (known && isSame(known.inputs, inputs)) return known.summary;
    const cached = { inputs, summary: known?.summary };
    this.#cache.set(id, cached);
    const counts = known?.summary?.counts ?? new Map<string, Counted>();
    const publish = async (comparison: Comparison) => {
      await pace();
      const [files, missing] = comparison.kind === "files" ? [comparison.files] : [[], comparison];
      const own = files.filter(isOwn);
      const size = own.length > 0 ? sizeOf(own, (file) => counts.get(countKey(file))) : undefined;
      cached.summary = { inputs, files, missing, counts, size, others: files.length - own.length };
      return comparison;
    };
    const compared = this.#view.drawn
      .then(pace)
      .then(() => {
        if (store) linesWorker.start();
        return compare();
      })
      .catch((error): Comparison => ({ kind: "missing", reason: "failed", detail: messageOf(error) }))
      .then(publish);
    const counted = compared.then(async (comparison) => {
      if (!store || comparison.kind !== "files") return;
      await countFiles(store, comparison.files, counts, async () => {
        if (comparison.files.length > BATCH) await this.#urgentWork();
        return this.#cache.get(id) === cached;
      });
      await publish(comparison);
    });
    this.#view.refreshAfter(compared);
    this.#view.refreshAfter(counted);
    return cached.summary;
  }

  /** Like `get`, but begins no work. */
  latest(id: string): ChangeSummary | undefined {
    return this.#cache.get(id)?.summary;
  }

  clear(): void {
    this.#cache.clear();
  }
}

async function countFiles(
  store: Store,
  all: readonly ComparedFile[],
  counts: ChangeSummary["counts"],
  isWanted: () => Promise<boolean>,
) {
  await pace();
  const files = all.filter((file) => !counts.has(countKey(file)));
  for (let done = 0, spent = 0; done < files.length && (await isWanted()); ) {
    const batch = files.slice(done, spent < COUNTING_LIMIT_MS ? done + BATCH : undefined);
    const giveUp = (kind: "too complex" | "missing") => ({ counted: batch.map(() => ({ kind })), took: 0 });
    const { counted, took } =
      spent < COUNTING_LIMIT_MS
        ? await linesWorker.run(store, "countChanges", batch).catch(() => giveUp("missing"))
        : giveUp("too complex");
    for (const [at, lines] of counted.entries()) counts.set(countKey(batch[at] as ComparedFile), lines);
    done += counted.length;
    spent += took;
  }
}
