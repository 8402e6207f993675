// This folder answers the /timeline browser, so that Pi's thread only draws. This file says what each scope holds.
import type { DiffExtent } from "../../../core/diff/layout.ts";
import { revertsOf } from "../../../core/diff/reverts.ts";
import { chainsOf } from "../../../core/git/effects.ts";
import { describeGitChanges } from "../../../core/git/wording.ts";
import { attemptsOf, compareEnds } from "../../../core/history/attempts.ts";
import type { PromptIndex } from "../../../core/history/search.ts";
import type { PendingFile } from "../../../core/review/pending.ts";
import { listNames } from "../../../core/words.ts";
import type { Capture } from "../capture/capture.ts";
import type { OpenSession } from "../restore/open-session.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import {
  type FileInScope,
  type FileRow,
  type FileView,
  fileRowOf,
  fileViewOf,
  listed,
  withoutContent,
} from "./listings.ts";
import {
  branchRows,
  type KnownPrompt,
  matchingRows,
  type PromptRows,
  promptFromStore,
  promptIn,
  rowOnBranch,
} from "./prompt-rows.ts";

/** With none of these, it is the pending changes. */
export interface BrowserScope {
  /** The net change of the prompts with these keys, which may be of any session. */
  prompts?: string[] | undefined;
  /** Only the files at or below these stored paths. */
  paths?: string[] | undefined;
  /** How the end of the other attempt with this leaf differs from this branch's. */
  attempt?: string;
}

export interface Listing {
  title: string;
  /** Such as "undone". */
  status?: string | undefined;
  /** How the prompts left git, if they changed that. */
  git: string[];
  /** How a sentence names the two sides. The new side has no name if it is the files as they are now. */
  sides: { before: string; after?: string };
  /** The prompt, if the scope is a single one. */
  prompt?: Pick<KnownPrompt, "key" | "number" | "title"> & { isOnBranch: boolean };
  files: FileRow[];
  /** Why the files cannot be listed, as a sentence. */
  problem?: string;
}

type Contents = Omit<Listing, "files"> & { files: FileInScope[] };

interface Parts {
  workspace: Workspace;
  capture: Capture;
  reviewer: { files(prompts: KnownPrompt[] | undefined, paths: string[] | undefined): Promise<PendingFile[]> };
  index: PromptIndex;
  session: OpenSession;
}

/** The scope whose files were listed last. A net change is costly, and each of its files is asked for in turn. */
let latest: { scope: string; files: WeakRef<FileInScope[]> } | undefined;

const branchOf = ({ session, workspace, capture }: Parts) => ({
  history: session.history,
  store: workspace.store,
  // A prompt that only waits for its last sweep has ended, as far as the user can tell.
  running: capture.isInPrompt ? capture.running : [],
});

export async function promptRows(parts: Parts, query: string): Promise<PromptRows> {
  if (query === "") return branchRows(branchOf(parts));
  await parts.index.refresh({ current: parts.session });
  return matchingRows(query, parts.index, branchOf(parts), parts.session.id);
}

export async function listingOf(parts: Parts, scope: BrowserScope): Promise<Listing> {
  const contents = await contentsOf(parts, scope);
  return { ...contents, files: contents.files.map(fileRowOf) };
}

/** Undefined if the scope no longer has the file. */
export async function fileIn(
  parts: Parts,
  scope: BrowserScope,
  path: string,
  extent: DiffExtent,
): Promise<FileView | undefined> {
  const { review, store } = parts.workspace;
  if (isPending(scope)) {
    const file = review.file(path);
    return file && fileViewOf(listed(file), extent, store);
  }
  const known = latest?.scope === JSON.stringify(scope) ? latest.files.deref() : undefined;
  const files = known ?? (await contentsOf(parts, scope)).files;
  const file = files.find(({ change }) => change.path === path);
  return file && fileViewOf(file, extent, store);
}

const isPending = ({ attempt, prompts }: BrowserScope) => attempt === undefined && !prompts;

async function contentsOf(parts: Parts, scope: BrowserScope): Promise<Contents> {
  const { attempt, prompts, paths } = scope;
  const work = () => (prompts ? workOfPrompts(parts, prompts, paths) : pending(parts, paths));
  const contents = await (attempt === undefined ? work() : endOfAttempt(parts, attempt));
  if (!isPending(scope)) latest = { scope: JSON.stringify(scope), files: new WeakRef(contents.files) };
  return paths?.[0] ? { ...contents, title: `${contents.title} in ${listNames([paths[0]])}` } : contents;
}

async function pending({ reviewer }: Parts, paths: string[] | undefined): Promise<Contents> {
  const files = (await reviewer.files(undefined, paths)).map((file) => listed(file));
  return { title: "Pending changes", git: [], sides: { before: "before your change" }, files };
}

async function workOfPrompts(parts: Parts, keys: string[], paths: string[] | undefined): Promise<Contents> {
  const { session, workspace, index, reviewer } = parts;
  const own = new Map(session.history.prompts.map((prompt) => [prompt.key, prompt]));
  const prompts = keys.flatMap((key): KnownPrompt | KnownPrompt[] => {
    const prompt = own.get(key) ?? promptIn(session.history, key);
    if (prompt) return own.has(key) ? prompt : { ...prompt, title: `another attempt's ${prompt.title}` };
    return index.items.filter((item) => item.key === key).map((item) => promptFromStore(workspace.store, item));
  });
  const [first, last] = [prompts[0], prompts.at(-1)];
  if (!first || !last) throw new Error("that prompt is no longer in any session");
  const single = first === last ? first : undefined;
  const onBranch = single && own.get(single.key);
  const head = {
    title: single?.title ?? `prompts ${first.number}-${last.number}`,
    status: onBranch && rowOnBranch(onBranch, branchOf(parts)).status,
    git: describeGitChanges(chainsOf(prompts.flatMap(({ git }) => git))),
    sides: { before: `before ${first.title}`, after: `after ${last.title}` },
    ...(single && { prompt: { key: single.key, number: single.number, title: single.title, isOnBranch: !!onBranch } }),
  };
  const missing = prompts.find((prompt) => prompt.missing)?.missing;
  if (missing) return { ...head, files: [], problem: `Snapshot missing: ${missing.detail}.` };
  const reverts = onBranch ? revertsOf(session, onBranch) : [];
  const files = (await reviewer.files(prompts, paths)).map((file) => listed(file, reverts));
  return { ...head, files: single && !paths ? [...files, ...withoutContent(single)] : files };
}

async function endOfAttempt({ session: { history }, workspace }: Parts, leaf: string): Promise<Contents> {
  const attempt = attemptsOf(history).find((other) => other.leaf === leaf);
  if (!attempt) throw new Error("the session has moved on, and that attempt with it");
  await workspace.copier.copy();
  const comparison = compareEnds(workspace.store, history, attempt);
  const head = {
    title: `From this branch (-) to the attempt (+) that ends with ${attempt.prompts.at(-1)?.title}`,
    git: [],
    sides: { before: "at the end of this branch", after: "in another attempt, which is not on disk" },
  };
  if (comparison.kind === "missing") return { ...head, files: [], problem: `Snapshot missing: ${comparison.detail}.` };
  return { ...head, files: comparison.files.map((change) => ({ change })) };
}
