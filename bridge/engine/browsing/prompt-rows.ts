// The prompts that /timeline lists: those of this branch with the other attempts, or those of all sessions that match.
import { compose, describeChanges } from "../../../core/changes.ts";
import { revertedAt, revertsAll, revertsOf } from "../../../core/diff/reverts.ts";
import { chainsOf } from "../../../core/git/effects.ts";
import { describeGitChanges } from "../../../core/git/wording.ts";
import { attemptsOf, branchWith } from "../../../core/history/attempts.ts";
import type { History, Prompt } from "../../../core/history/history.ts";
import type { IndexedItem, PromptIndex } from "../../../core/history/search.ts";
import type { Store } from "../../../core/store/store.ts";
import { firstLine } from "../../../core/words.ts";

const MOST_RESULTS = 200;
const MOST_PATHS = 8;

export interface PromptRow extends Pick<Prompt, "key" | "number" | "time"> {
  /** Its first line. */
  text: string;
  files: number;
  /** The first few paths that it changed. */
  paths: string[];
  /** How it left git, if it changed that. */
  git: string[];
  /** The command during which a change was made that may not be Pi's. */
  unsure: string | undefined;
  status?: "running" | "snapshot missing" | "undone" | "reverted" | "partly reverted" | undefined;
  /** Names the session or the attempt that it is in, unless that is this branch. */
  elsewhere?: string | undefined;
  /** What a search found, if that is not in `text`. */
  found?: string | undefined;
}

export interface PromptRows {
  /** Newest first, as are the prompts of each attempt. */
  prompts: PromptRow[];
  attempts: { leaf: string; prompts: PromptRow[] }[];
  /** How many prompts there are, or match. A search gives only the newest. */
  total: number;
}

/** What the browser needs of a prompt, which the store alone can tell of another session's. */
export type KnownPrompt = Pick<
  Prompt,
  "key" | "number" | "time" | "text" | "title" | "session" | "calls" | "sequence" | "changes" | "git" | "missing"
>;

export function promptFromStore(store: Store, { key, number, time, text, session }: IndexedItem): KnownPrompt {
  const record = store.prompts.get(key);
  const calls = store.calls.ownedBy(key).map((row) => row.record);
  const sequence = calls.map(({ changes }) => changes);
  return {
    key,
    number,
    time,
    text,
    title: `prompt ${number} of the session "${firstLine(session.label, 40)}"`,
    session: session.id,
    calls,
    sequence,
    changes: compose(sequence),
    git: calls.flatMap(({ git }) => git ?? []),
    missing: record ? record.missing : { reason: "unrecorded", detail: "the store has no record of it" },
  };
}

/** A prompt on any branch of this session. */
export function promptIn(history: History, key: string): Prompt | undefined {
  const item = branchWith(history, key)?.find(key);
  return item?.kind === "prompt" ? item : undefined;
}

const rows = new WeakMap<KnownPrompt, PromptRow>();

function rowOf(prompt: KnownPrompt, store: Store): PromptRow {
  let row = rows.get(prompt);
  if (!row) {
    const files = describeChanges(prompt.changes, prompt.sequence, store.contents);
    row = {
      key: prompt.key,
      number: prompt.number,
      time: prompt.time,
      text: firstLine(prompt.text),
      files: files.length,
      paths: files.slice(0, MOST_PATHS).map(({ path }) => path),
      git: describeGitChanges(chainsOf(prompt.git)),
      unsure: files.find(({ unsure }) => unsure !== undefined)?.unsure,
      status: prompt.missing && "snapshot missing",
    };
    rows.set(prompt, row);
  }
  return row;
}

export interface BranchSources {
  history: History;
  store: Store;
  /** The keys of the prompts that are running. */
  running: readonly string[];
}

export function rowOnBranch(prompt: Prompt, { history, store, running }: BranchSources): PromptRow {
  const row = rowOf(prompt, store);
  if (running.includes(prompt.key)) return { ...row, status: "running" };
  if (row.status) return row;
  if (history.stacks.undone.has(prompt.key)) return { ...row, status: "undone" };
  const reverts = revertsOf({ history }, prompt);
  if (reverts.length === 0) return row;
  const isWhole =
    reverts.some(revertsAll) ||
    describeChanges(prompt.changes, prompt.sequence, store.contents).every(
      ({ path }) => revertedAt(path, reverts)?.isWhole,
    );
  return { ...row, status: isWhole ? "reverted" : "partly reverted" };
}

export function branchRows(branch: BranchSources): PromptRows {
  const newestFirst = (prompts: readonly Prompt[], history: History) =>
    prompts.map((prompt) => rowOnBranch(prompt, { ...branch, history })).reverse();
  const prompts = newestFirst(branch.history.prompts, branch.history);
  const attempts = attemptsOf(branch.history).map(({ leaf, prompts, history }) => ({
    leaf,
    prompts: newestFirst(prompts, history),
  }));
  return { prompts, attempts, total: prompts.length };
}

/** `index` must be fresh. A query that is the number of one of this branch's prompts lists that one first. */
export function matchingRows(query: string, index: PromptIndex, branch: BranchSources, session: string): PromptRows {
  const { results, total } = index.search(query, MOST_RESULTS);
  const own = new Map(branch.history.prompts.map((prompt) => [prompt.key, prompt]));
  const matches = results.map(({ prompt: item, excerpt, paths }): PromptRow => {
    const [prompt, found] = [own.get(item.key), excerpt ?? paths[0]];
    if (prompt) return { ...rowOnBranch(prompt, branch), found };
    const row = rowOf(promptFromStore(branch.store, item), branch.store);
    const elsewhere = item.session.id === session ? "other attempt" : `session "${firstLine(item.session.label, 24)}"`;
    return { ...row, status: row.status ?? (item.isUndone && "undone"), elsewhere, found };
  });
  const numbered = own.values().find(({ number }) => String(number) === query);
  const others = matches.filter(({ key }) => key !== numbered?.key);
  const prompts = numbered ? [rowOnBranch(numbered, branch), ...others] : others;
  return { prompts, attempts: [], total: total + prompts.length - matches.length };
}
