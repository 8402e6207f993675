// The engine's side of the review, apart from rejecting, which is a restore.

import { isAtOrBelow } from "../../core/paths.ts";
import type { Picked } from "../../core/protocol.ts";
import { keep, takeBackKeep } from "../../core/review/keeps.ts";
import { describePicks, hunksAtLines, type PendingFile, pick, pickLines } from "../../core/review/pending.ts";
import type { PromptWork } from "../../core/review/review.ts";
import { inSlices } from "../../core/scheduling.ts";
import type { SnapshotId } from "../../core/store/snapshots.ts";
import { listNames } from "../../core/words.ts";
import type { PickRequest } from "./api.ts";
import type { Capture } from "./capture/capture.ts";
import type { Workspace } from "./working-copy/workspace.ts";

/** Counting waits this long, so that a prompt that follows at once comes first. */
const IDLE_MS = 100;
const SLICE_MS = 1;

interface Listener {
  session(): string | undefined;
  kept(): void;
  counted(): void;
}

export class Reviewer {
  /** How many files were pending at the last count. */
  count: number | undefined;
  readonly #workspace: Workspace;
  readonly #capture: Capture;
  readonly #listener: Listener;
  #timer: NodeJS.Timeout | undefined;

  constructor(workspace: Workspace, capture: Capture, listener: Listener) {
    this.#workspace = workspace;
    this.#capture = capture;
    this.#listener = listener;
  }

  async #refresh(snapshot?: SnapshotId): Promise<void> {
    await this.#workspace.copier.copy();
    await this.#workspace.review.refresh(this.#listener.session(), snapshot);
  }

  /** The pending files or the net change of some prompts, at or below any of some paths. */
  async files(
    prompts: readonly PromptWork[] | undefined,
    paths: readonly string[] | undefined,
  ): Promise<PendingFile[]> {
    const isWanted = pathTest(paths);
    const files = await (prompts ? this.#netChange(prompts) : this.#pending());
    return files.filter((file) => isWanted(file.path) || (file.kind === "renamed" && isWanted(file.reviewed.path)));
  }

  async #pending(): Promise<PendingFile[]> {
    if (this.#capture.hasWorkToKeep && !this.#capture.isInPrompt) await this.#capture.settled();
    await this.#refresh();
    const { review } = this.#workspace;
    if (review.needsSnapshot && !this.#capture.isInPrompt) await this.#refresh(await this.#capture.snapshotNow());
    const files = await inSlices(review.listing(), SLICE_MS);
    this.#setCount(files.length);
    return files;
  }

  async #netChange(prompts: readonly PromptWork[]): Promise<PendingFile[]> {
    const lost = prompts.find(({ missing }) => missing);
    if (lost) throw new Error(`there is no record of ${lost.title}: ${lost.missing?.detail}`);
    await this.#workspace.copier.copy();
    return this.#workspace.review.netChange(prompts);
  }

  async keep(picks: readonly Picked[]): Promise<string> {
    const { review, store } = this.#workspace;
    await this.#refresh();
    const found = picks.map((picked) => {
      const file = review.file(picked.path);
      if (!file) throw new Error(`nothing is pending in ${listNames([picked.path])} any more`);
      return { file, picked };
    });
    const key = keep(store, found);
    this.#listener.kept();
    return key;
  }

  takeBackKeep(key: string | undefined): string[] {
    const paths = takeBackKeep(this.#workspace.store, key);
    this.#listener.kept();
    return paths;
  }

  /** Counts the pending files once Pi is idle. A prompt that begins meanwhile stops the count, and its end asks again. */
  countSoon(): void {
    clearTimeout(this.#timer);
    const unlessOutdated = <T>(work: () => T): T => {
      if (this.#timer !== timer || this.#capture.isInPrompt) throw new Error("the count is no longer wanted");
      return work();
    };
    const timer = setTimeout(async () => {
      try {
        await unlessOutdated(() => this.#refresh());
        const { review, disk } = this.#workspace;
        const knownState = (path: string) => this.#capture.workingCopy?.scanner?.knownState(path, disk.stat(path));
        this.#setCount((await inSlices(review.pendingPaths(knownState), SLICE_MS, unlessOutdated)).length);
      } catch {
        // The old count stays. A fault of the store is reported by whatever uses it next.
      }
    }, IDLE_MS);
    this.#timer = timer;
  }

  #setCount(count: number): void {
    if (count === this.count) return;
    this.count = count;
    this.#listener.counted();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

/** A test for the paths at or below any of these, or for all. */
export function pathTest(paths: readonly string[] | undefined): (path: string) => boolean {
  const tops = new Set(paths);
  return (path) => !paths || tops.has("") || isAtOrBelow(path, tops);
}

/** What a request picks of some pending files, and how a sentence names that. */
export function picksAt(files: readonly PendingFile[], { paths, lines, takesWholeHunks }: PickRequest) {
  const pickOf = (file: PendingFile) => {
    if (!lines) return pick(file);
    if (!paths?.includes(file.path)) return undefined;
    if (!takesWholeHunks || file.whole) return pickLines(file, lines);
    const hunks = hunksAtLines(file.hunks, lines);
    // A line between two removals means the one above it.
    const hunk = hunks.find(({ after }) => after.start === lines.start) ?? hunks[0];
    return hunk && pick(file, [hunk]);
  };
  const found = files.flatMap((file) => {
    const picked = pickOf(file);
    return picked ? [{ file, picked }] : [];
  });
  return { picks: found.map(({ picked }) => picked), description: describePicks(found) };
}
