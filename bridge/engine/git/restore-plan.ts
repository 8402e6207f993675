import { join } from "node:path";
import { contentId } from "../../../core/file-state.ts";
import {
  chainsOf,
  follow,
  type GitChain,
  type GitChange,
  type GitEffect,
  invertGitChanges,
  parseHead,
  shortId,
} from "../../../core/git/effects.ts";
import type { Git } from "../../../core/git/run.ts";
import { branchName, isBranch, isOperation, listGitChanges, operationOf } from "../../../core/git/wording.ts";
import { listNames, printable } from "../../../core/words.ts";
import { pushedAmong } from "./commits.ts";
import { blobsOf, entriesBetween, IndexEntries } from "./index-entries.ts";
import { objectsIn, sizesOf } from "./object-copies.ts";
import { Repository } from "./repository.ts";
import { type GitState, headOf, operationIn, readGitState, valueIn } from "./state.ts";

/** What a restore does to git. */
export interface GitPlan {
  /** From what git holds now to what it will. */
  changes: GitChange[];
  copies: GitEffect["copies"];
  /** Sentences on what stays as it is, and why. The user hears them before anything is written. */
  staying: string[];
  /** Sentences on the index entries that stay. They need no question. */
  notes: string[];
}

export const NO_GIT_PLAN: GitPlan = { changes: [], copies: { blobs: [], packs: [] }, staying: [], notes: [] };

/** Whether the plan does more than stage and unstage. */
export const movesRefs = ({ changes }: GitPlan) => changes.some(({ part }) => part !== "index");

const RESTORABLE = new Set<GitChange["part"]>(["head", "ref", "stash", "operation"]);

/** Plans how to apply effects, in order, to git as it is now. It writes nothing. */
export async function planGit(git: Git, effects: readonly GitEffect[]): Promise<GitPlan> {
  const chains = chainsOf(effects);
  if (chains.length === 0) return NO_GIT_PLAN;
  const repository = Repository.at(git.workTree);
  const staying = chains.flatMap(describeUnrestorable);
  if (!repository) {
    const isLost = chains.some(({ part }) => part !== "repository");
    return { ...NO_GIT_PLAN, staying: isLost ? ["git's state is not restored, as the repository is gone."] : staying };
  }
  const now = await readGitState(git, repository, contentId);
  const copies = {
    blobs: [...new Set(effects.flatMap((effect) => effect.copies.blobs))],
    packs: [...new Set(effects.flatMap((effect) => effect.copies.packs))],
  };
  const pending = chains.filter((chain) => RESTORABLE.has(chain.part) && valueIn(now, chain) !== chain.after);
  const refs = pending.map(({ links: _, ...change }) => ({ ...change, before: valueIn(now, change) }));
  const movedOn = pending.find((chain) => follow(chain, valueIn(now, chain)) !== chain.after);
  const packed = new Set(effects.flatMap((effect) => effect.packed ?? []));
  const obstacle =
    (await whyPushed(git, effects, refs)) ??
    (movedOn && whyMovedOn(movedOn)) ??
    whyOutOfStep(refs, now) ??
    whyOperationDiffers(effects, chains, refs, now) ??
    whyBeyondWorkspace(effects, chains, refs) ??
    whyStashIsOnlyCopy(refs, packed) ??
    (await whyPruned(git, refs, packed));
  if (obstacle) staying.unshift(`git's commits and branches stay as they are, because ${obstacle}.`);
  const operation = operationIn(now);
  if (obstacle && operation) {
    return {
      ...NO_GIT_PLAN,
      staying: [...staying, `The ${operation} stays in progress, and the index stays with it.`],
    };
  }
  const moves = obstacle ? [] : refs;
  const head = moves.find(({ part }) => part === "head")?.after ?? headOf(now);
  const index = await planIndex(git, repository, chains, [effects.at(-1)?.head.after ?? "", head]);
  // A commit that comes back from a pack brings its files, and under SHA-256 the store's ids are not git's.
  const mayBeCopied =
    (moves.length > 0 && copies.packs.length > 0) || (!repository.usesSha1 && copies.blobs.length > 0);
  const pruned = new Set(mayBeCopied ? [] : await prunedEntries(git, index.changes, copies.blobs));
  const names = listNames(Array.from(pruned, ({ name }) => name));
  if (pruned.size > 0) staying.push(`git's index stays as it is for ${names}, because git has pruned what was staged.`);
  const entries = index.changes.filter((change) => !pruned.has(change));
  return { changes: [...entries, ...moves], copies, staying, notes: index.notes };
}

/** The changes to the index that need a blob which neither git nor the store has. */
async function prunedEntries(git: Git, changes: readonly GitChange[], copied: string[]): Promise<GitChange[]> {
  const inGit = await sizesOf(
    git,
    changes.flatMap(({ after }) => blobsOf(after)),
  );
  const available = new Set([...inGit.keys(), ...copied]);
  return changes.filter(({ after }) => blobsOf(after).some((id) => !available.has(id)));
}

/**
 * Entries go back if they are as the effects expect. They were staged against one HEAD, and another may stay: where
 * those two commits differ, an entry is unstaged instead, so that it stages neither Pi's work nor its reversal.
 */
async function planIndex(git: Git, repository: Repository, all: GitChain[], heads: [then: string, now: string]) {
  const chains = all.filter(({ part }) => part === "index");
  if (chains.length === 0) return { changes: [], notes: [] };
  const [then, now] = [parseHead(heads[0]).commit, parseHead(heads[1]).commit];
  const [entries, committed] = await Promise.all([
    IndexEntries.read(git, join(repository.gitDir, "index")),
    entriesBetween(git, (await sizesOf(git, [then].filter(Boolean))).size > 0 || !then ? then : now, now),
  ]);
  const changes: GitChange[] = [];
  const restaged: string[] = [];
  for (const chain of chains) {
    const { name } = chain;
    const before = entries.entryAt(name);
    const reached = follow(chain, before);
    const after = reached === before ? before : (committed.get(name) ?? reached);
    if (after !== before) changes.push({ part: "index", name, before, after });
    else if (before !== chain.after && !committed.has(name)) restaged.push(name);
  }
  const notes =
    restaged.length > 0 ? [`Left in git's index, as it has changed there since: ${listNames(restaged)}.`] : [];
  return { changes, notes };
}

async function whyPushed(git: Git, effects: readonly GitEffect[], refs: GitChange[]): Promise<string | undefined> {
  const created = refs.length > 0 ? effects.flatMap((effect) => (effect.isInverse ? effect.created : [])) : [];
  const existing = await sizesOf(
    git,
    created.map(({ id }) => id),
  );
  const [pushed] = await pushedAmong(
    git,
    created.filter(({ id }) => existing.has(id)),
  );
  return pushed && `commit ${shortId(pushed.id)} "${pushed.subject}" has been pushed`;
}

function whyMovedOn(change: GitChange): string {
  if (isOperation(change)) return `the ${operationOf([change.name]) ?? "merge or rebase"} has moved on since`;
  if (change.part === "stash") return "the stash has changed since";
  return `${isBranch(change) ? branchName(change.name) : "HEAD"} has moved on since`;
}

/** Each ref may be where the effects left it, and yet the whole may no longer fit together. */
function whyOutOfStep(refs: GitChange[], now: GitState): string | undefined {
  const head = refs.find(({ part }) => part === "head");
  const { branch, commit } = parseHead(head?.after ?? headOf(now));
  const taken = [...refs.map(({ name }) => name), ...(head ? [branch] : [])].find(
    (ref) => now.checkedOutElsewhere[ref],
  );
  if (taken) return `${branchName(taken)} is checked out in ${printable(now.checkedOutElsewhere[taken] ?? "")}`;
  const tip = refs.find(({ name }) => name === branch)?.after ?? now.values.ref[branch] ?? "";
  if (refs.length > 0 && branch && tip !== commit) {
    return `${branchName(branch)} has ${head ? "moved on" : "been checked out"} since`;
  }
  return undefined;
}

/** A merge or rebase belongs to the HEAD that it began from, so neither may change without the other. */
function whyOperationDiffers(effects: readonly GitEffect[], chains: GitChain[], refs: GitChange[], now: GitState) {
  const isHead = ({ part }: GitChange) => part === "head";
  const operating = effects.findLast(({ changes }) => changes.some(isOperation));
  const staysOnOneHead = chains.some(isOperation) && !chains.some(isHead);
  if (staysOnOneHead && operating?.head.after !== headOf(now)) return "HEAD has moved on since";
  const begun = operationIn(now);
  const isNew = begun && !chains.some(isOperation) && !effects.some(({ operation }) => operation === begun);
  return isNew && refs.some(isHead) ? `a ${begun} is in progress` : undefined;
}

/**
 * Files outside the workspace are not put back. A HEAD that went back without them would show them as changed, and a
 * stash may hold their only copy.
 */
function whyBeyondWorkspace(effects: readonly GitEffect[], chains: GitChain[], refs: GitChange[]): string | undefined {
  const folder = effects.find((effect) => effect.folder)?.folder;
  if (!folder || refs.length === 0) return undefined;
  const outside = chains.filter(({ part, name }) => part === "index" && !name.startsWith(`${folder}/`));
  const limit = `only the files in ${printable(folder)} are covered`;
  if (outside.length > 0)
    return `${limit}, and git also changed ${listNames(
      outside.map(({ name }) => name),
      3,
    )}`;
  return refs.some(({ part }) => part === "stash") ? `${limit}, and the stash may hold others` : undefined;
}

/** No reflog keeps a dropped stash, and it may hold a file that is too large to be put back. */
function whyStashIsOnlyCopy(refs: GitChange[], packed: ReadonlySet<string>): string | undefined {
  const { before = "", after = "" } = refs.find(({ part }) => part === "stash") ?? {};
  const lost = objectsIn("stash", before).find((id) => !after.includes(id) && !packed.has(id));
  return lost && `stash ${shortId(lost)} is too large for the store to keep a copy`;
}

async function whyPruned(git: Git, refs: GitChange[], packed: ReadonlySet<string>): Promise<string | undefined> {
  const needed = refs.flatMap(({ part, after }) => objectsIn(part, after)).filter((id) => !packed.has(id));
  const existing = await sizesOf(git, needed);
  const pruned = needed.find((id) => !existing.has(id));
  return pruned && `git has pruned commit ${shortId(pruned)}`;
}

/** Says how git will be left where no restore can follow, and what mends it. */
function describeUnrestorable({ part, name, after }: GitChange): string[] {
  const path = printable(name);
  if (part === "worktree") {
    return after
      ? [`git's worktree ${path} stays removed. "git worktree add" makes it again.`]
      : [
          `git keeps the worktree ${path} and its branch. "git worktree remove" ends it, or "git worktree prune" once its folder is gone.`,
        ];
  }
  if (part === "submodule") {
    return [`The submodule ${path} keeps its own HEAD and index. "git submodule update --init" brings them in step.`];
  }
  if (part !== "repository") return [];
  return after
    ? ["The git repository stays removed, as .git is not covered. Clone it again to get it back."]
    : ["The new git repository stays, with its index and commits. Delete .git to remove it."];
}

/** The plan for leaving git as it is, which says what was passed up. */
export function withoutChanges(plan: GitPlan): GitPlan {
  if (plan.changes.length === 0) return plan;
  const left = invertGitChanges(plan.changes);
  return {
    ...NO_GIT_PLAN,
    staying: plan.staying,
    notes: [`git was left as it is: ${listGitChanges(left)}.`],
  };
}
