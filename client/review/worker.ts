// The entry point of the review's thread, which holds the calculation. Replaying a file's history, reading the files and
// writing a keep would each block the extension host.
import { lstatSync } from "node:fs";
import { type MessagePort, parentPort } from "node:worker_threads";
import { diffFile } from "../../core/diff/file-diff.ts";
import type { DiffExtent } from "../../core/diff/layout.ts";
import { contentOf, type FileState, NOT_STORED } from "../../core/file-state.ts";
import type { Prompt } from "../../core/history/history.ts";
import { toAbsolutePath } from "../../core/paths.ts";
import type { Picked } from "../../core/protocol.ts";
import { keep, takeBackKeep, withWritableStore } from "../../core/review/keeps.ts";
import type { Version } from "../../core/review/lines.ts";
import { describeDiff } from "../../core/review/patch.ts";
import type { PendingFile } from "../../core/review/pending.ts";
import { Review } from "../../core/review/review.ts";
import { Channel } from "../../core/rpc.ts";
import { Queue } from "../../core/scheduling.ts";
import { describeFault, Store } from "../../core/store/store.ts";
import { listNames } from "../../core/words.ts";
import { factsOf } from "../diff/contents.ts";
import type { ContentFacts } from "../diff/sides.ts";
import { changeOf, type ListedFile, listedFileOf } from "./listed-file.ts";

/** Whose review a job is about. */
export interface ReviewSource {
  storeFolder: string;
  workspace: string;
  session: string;
}

/** The files as the extension host last heard of them. */
const known = new Map<string, PendingFile>();
/** The text of each editor with unsaved changes. */
const unsaved = new Map<string, Buffer>();

function knownFile(path: string): PendingFile {
  const file = known.get(path);
  if (!file) throw new Error(`nothing is pending in ${listNames([path])} any more`);
  return file;
}

function factsOfSides({ store }: Review, workspace: string, { reviewed, current }: PendingFile) {
  const facts = new Map<FileState, ContentFacts>();
  for (const version of [reviewed, current]) {
    const { path, state, bytes } = version;
    const id = contentOf(state);
    if (id === undefined) continue;
    const sizeOnDisk = () =>
      version === current ? lstatSync(toAbsolutePath(workspace, path), { throwIfNoEntry: false })?.size : undefined;
    const size = bytes?.length ?? store.contents.size(id) ?? sizeOnDisk();
    if (size === undefined) facts.set(state, { kind: "missing", why: NOT_STORED });
    else facts.set(state, bytes ? factsOf(state, size, () => bytes) : { kind: "large", size });
  }
  return facts;
}

interface JobContext extends ReviewSource {
  review: Review;
}

const jobs = {
  /** Reads what is new in the store and in git. Returns the paths at which something may be pending. */
  async refresh({ review, session }: JobContext): Promise<string[]> {
    await review.refresh(session);
    return review.paths;
  },

  /** Returns those of the paths that differ from the last look. `texts` has no bytes for an editor that is now saved. */
  look({ review }: JobContext, paths: string[], texts: Map<string, Uint8Array | undefined>) {
    for (const [path, bytes] of texts) {
      if (bytes) unsaved.set(path, Buffer.from(bytes));
      else unsaved.delete(path);
    }
    const changed = new Map<string, ListedFile | undefined>();
    for (const path of paths) {
      const file = review.file(path, unsaved.get(path));
      if (file === known.get(path)) continue;
      changed.set(path, file && listedFileOf(file));
      if (file) known.set(path, file);
      else known.delete(path);
    }
    return changed;
  },

  keep({ review }: JobContext, picks: Picked[]): void {
    const found = picks.map((picked) => ({ file: knownFile(picked.path), picked }));
    withWritableStore(review.store, (store) => keep(store, found));
  },

  takeBackKeep: ({ review }: JobContext) => withWritableStore(review.store, (store) => takeBackKeep(store)),

  bytes: (_: JobContext, path: string, side: "reviewed" | "current"): Uint8Array | undefined =>
    known.get(path)?.[side].bytes,

  facts: ({ review, workspace }: JobContext, paths: string[]) =>
    new Map(paths.flatMap((path) => [...(known.has(path) ? factsOfSides(review, workspace, knownFile(path)) : [])])),

  /** What the Diff Viewer shows of a file. Its changes are the review's own hunks. */
  diff({ review, workspace }: JobContext, path: string, extent: DiffExtent) {
    const file = knownFile(path);
    const facts = factsOfSides(review, workspace, file);
    const sideOf = (id: string) =>
      [file.reviewed, file.current].find(({ state }) => contentOf(state) === id) as Version;
    const size = (id: string) => {
      const fact = facts.get(sideOf(id).state);
      return fact && "size" in fact ? fact.size : undefined;
    };
    const hunks = file.whole ? undefined : file.hunks.map(({ before, after, id }) => ({ before, after, item: id }));
    return diffFile({ size, get: (id) => sideOf(id).bytes }, { ...changeOf(file), hunks }, extent);
  },

  /** The text of `/diff`, for the pending files or some prompts, and for all their paths or some. */
  async patch({ review }: JobContext, prompts: Prompt[] | undefined, paths: string[] | undefined): Promise<string> {
    const files = prompts ? await review.netChange(prompts) : review.files(unsaved);
    return describeDiff(
      files.filter(({ path }) => paths?.includes(path) ?? true),
      paths,
    );
  },
};

export type ReviewJobs = typeof jobs;

const queue = new Queue();
let review: Review | undefined;

/** A thread serves one store. That is opened for each job, so that it can be cleared in between. */
export function runJob(source: ReviewSource, job: keyof ReviewJobs, args: unknown[]): Promise<unknown> {
  return queue.run(async () => {
    let store: Store | undefined;
    try {
      store = new Store(source.storeFolder, "read");
      review ??= new Review(store, source.workspace);
      review.store = store;
      return await (jobs[job] as (context: JobContext, ...args: unknown[]) => unknown)({ ...source, review }, ...args);
    } catch (error) {
      throw new Error(describeFault(error, source.storeFolder));
    } finally {
      store?.close();
    }
  });
}

new Channel(parentPort as MessagePort, () => ({ runJob }));
