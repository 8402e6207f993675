import type { ComparedFile } from "../../../core/history/compare.ts";
import type { Store } from "../../../core/store/store.ts";
import { linesWorker } from "../../diff/worker-client.ts";
import { isReverted, type LeftByReverts } from "../../model/reverts.ts";
import { REVERTED } from "../../viewer/wording.ts";
import type { Background } from "../row.ts";

export type RevertMark = "reverted" | "partly reverted" | undefined;

/** Tells how much of a change later reverts took out, as the Diff Viewer does. */
export class RevertMarks {
  readonly #marks = new Map<string, RevertMark>();
  readonly #view: Background;

  constructor(view: Background) {
    this.#view = view;
  }

  /** Where a revert merged with other changes, the mark comes once the lines have been compared. */
  get(store: Store | undefined, left: LeftByReverts | undefined, file: ComparedFile): RevertMark {
    if (isReverted(left, file)) return "reverted";
    const state = left?.(file.path);
    if (!store || !state) return undefined;
    const key = `${file.before} ${file.after} ${state}`;
    if (this.#marks.has(key)) return this.#marks.get(key);
    this.#marks.set(key, undefined);
    const compared = linesWorker.run(store, "diffFile", file, { more: 0, unfolded: [] }, state).then(({ reverted }) => {
      if (reverted) this.#marks.set(key, reverted.label === REVERTED.all.label ? "reverted" : "partly reverted");
    });
    // The file's own row says if its content is missing.
    this.#view.awaits(compared.catch(() => {}));
    return undefined;
  }
}
