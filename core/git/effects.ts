// This folder holds what both the bridge and a window know of git: how to run it, and what a tool call did to its
// state, as plain data. The engine's own git folder reads that state and puts it back.
import type { ContentId } from "../file-state.ts";

/**
 * One piece of git's state going from one value to another. The empty string means that it is absent.
 *
 * | part        | name                                    | value                                                   |
 * | ----------- | --------------------------------------- | ------------------------------------------------------- |
 * | `index`     | a path                                  | `<mode> <id> <stage> <flag>` for each stage, one a line |
 * | `head`      | `HEAD`                                  | `<branch's ref, unless detached> <id, unless unborn>`   |
 * | `ref`       | a branch's ref, or `REVERT_HEAD` or such | an id                                                  |
 * | `stash`     | `refs/stash`                            | `<id> <message>` for each entry, oldest first           |
 * | `operation` | a file of a merge, rebase or such       | its content                                             |
 * | `worktree`  | a linked worktree's path                | `present`                                               |
 * | `submodule` | its path                                | its HEAD's id                                           |
 * | `repository`| `.git`                                  | `present`                                               |
 */
export interface GitChange {
  part: "index" | "head" | "ref" | "stash" | "operation" | "worktree" | "submodule" | "repository";
  name: string;
  before: string;
  after: string;
}

export interface Commit {
  id: string;
  subject: string;
}

export interface CreatedCommit extends Commit {
  /** The reflog's word for how it was made: `commit`, `merge`, `pull`, `rebase`, `cherry-pick`, `revert` or `am`. */
  by: string;
}

/** What one tool call did to git's state. */
export interface GitEffect {
  id: string;
  changes: GitChange[];
  /** HEAD's value, which `changes` holds too if it changed. Index entries mean something only beside it. */
  head: { before: string; after: string };
  /** The merge, rebase or such that was in progress when the call ended. */
  operation?: string | undefined;
  /** The commits that the call made, oldest first. */
  created: CreatedCommit[];
  /** Commits that the call did not make, but whose content it brought in, as by a pull, a switch or a merge. */
  sources: string[];
  /** The paths to which a source brought other content, each with the id of the source's blob, or "" if it has none. */
  imported: [path: string, blob: string][];
  /** Copies in the store of what git may prune: staged blobs, and packs of commits that no branch holds. */
  copies: { blobs: ContentId[]; packs: ContentId[] };
  /** The commits that the packs hold. */
  packed?: string[];
  /** The workspace's path in the work tree, if it is a folder below the top. Only `imported` is relative to it. */
  folder?: string;
  /** We cannot tell whether Pi did it. The text is the command that was running. */
  unsure?: string;
  /** It is the call's effect taken back. */
  isInverse?: boolean;
}

export const BRANCHES = "refs/heads/";

export function parseHead(value: string): { branch: string; commit: string } {
  const [branch = "", commit = ""] = value.split(" ");
  return { branch, commit };
}

export const shortId = (id: string) => id.slice(0, 7);

export const invertGitChanges = (changes: readonly GitChange[]): GitChange[] =>
  changes.map((change) => ({ ...change, before: change.after, after: change.before }));

/** The effects that take back these ones, in the order in which to apply them. */
export function invertEffects(effects: readonly GitEffect[]): GitEffect[] {
  return effects.toReversed().map((effect) => ({
    ...effect,
    changes: invertGitChanges(effect.changes),
    head: { before: effect.head.after, after: effect.head.before },
    isInverse: !effect.isInverse,
  }));
}

/** Whether applying the effect may take away something of the user's. */
export const isUnsureInverse = ({ unsure, isInverse }: GitEffect) => unsure !== undefined && Boolean(isInverse);

/** Drops each effect that is directly taken back by the next, along with that one. */
export function withoutRoundTrips(effects: readonly GitEffect[]): GitEffect[] {
  const kept: GitEffect[] = [];
  for (const effect of effects) {
    if (kept.at(-1)?.id === effect.id && !kept.at(-1)?.isInverse === Boolean(effect.isInverse)) kept.pop();
    else kept.push(effect);
  }
  return kept;
}

/** The changes to one piece of git's state, in order. `before` is the first one's, and `after` the last one's. */
export interface GitChain extends GitChange {
  links: GitChange[];
}

/** Groups the effects' changes by what they change. Leaves out those that cancel out with nobody else's in between. */
export function chainsOf(effects: readonly GitEffect[]): GitChain[] {
  const changes = effects.flatMap((effect) => effect.changes);
  return [...Map.groupBy(changes, ({ part, name }) => `${part} ${name}`).values()]
    .map((links) => ({ ...(links[0] as GitChange), after: (links.at(-1) as GitChange).after, links }))
    .filter(({ links }) => links.some(({ before }, at) => before !== links.at(at - 1)?.after));
}

/** Where a chain leads from a value: to its end, unless someone else has changed the value since or in between. */
export function follow({ links, after }: GitChain, value: string): string {
  if (value === after) return value;
  const start = links.findLastIndex((link) => link.before === value);
  let reached = value;
  for (const link of start < 0 ? [] : links.slice(start)) {
    if (link.before !== reached) break;
    reached = link.after;
  }
  return reached;
}

/** The contents in the store that are needed to apply these changes or to take them back. */
export const operationContents = (changes: readonly GitChange[]): ContentId[] =>
  changes.flatMap(({ part, before, after }) => (part === "operation" ? [before, after].filter(Boolean) : []));

/** All the contents in the store that an effect refers to. */
export const contentsOfEffect = ({ changes, copies }: GitEffect): ContentId[] => [
  ...operationContents(changes),
  ...copies.blobs,
  ...copies.packs,
];
