import { count, listNames, printable } from "../words.ts";
import { BRANCHES, type GitChange, parseHead, shortId } from "./effects.ts";

/** A branch's name as users type it. */
export const branchName = (ref: string) => printable(ref.slice(BRANCHES.length));

export const isBranch = ({ part, name }: GitChange) => part === "ref" && name.startsWith(BRANCHES);

/** Whether the change is to the state of a merge, rebase, cherry-pick or revert. */
export const isOperation = (change: GitChange) =>
  change.part === "operation" || (change.part === "ref" && !isBranch(change));

/** The first name that is present says which operation is in progress. */
const OPERATIONS = [
  ["rebase-apply/applying", "git am"],
  ["rebase-", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["sequencer/", "cherry-pick or revert"],
] as const;

/** The operation that these files and refs of git's show to be in progress, if any. */
export const operationOf = (names: readonly string[]): string | undefined =>
  OPERATIONS.find(([start]) => names.some((name) => name.startsWith(start)))?.[1];

function describeOperation(changes: readonly GitChange[]): string {
  const namesOf = (some: readonly GitChange[]) => some.map(({ name }) => name);
  const started = operationOf(namesOf(changes.filter(({ before }) => !before)));
  const ended = operationOf(namesOf(changes.filter(({ after }) => !after)));
  if (ended && !started) return `no ${ended} in progress`;
  if (started && !ended) return `a ${started} in progress`;
  const continued = operationOf(namesOf(changes));
  if (continued) return `the ${continued} at another stage`;
  return `${changes.some(({ after }) => after) ? "a" : "no"} prepared commit message`;
}

function describeHead({ before, after }: GitChange): string[] {
  const [from, to] = [parseHead(before), parseHead(after)];
  if (!to.branch) return [`HEAD detached at ${shortId(to.commit)}`];
  return to.branch === from.branch ? [] : [`HEAD on ${branchName(to.branch)}`];
}

function describeBranch({ name, before, after }: GitChange): string {
  if (!after) return `branch ${branchName(name)} removed`;
  return `${before ? "" : "branch "}${branchName(name)} at ${shortId(after)}`;
}

/** How these changes leave git, as phrases for a list: "main at 1a2b3c4", "no merge in progress". */
export function describeGitChanges(changes: readonly GitChange[]): string[] {
  const of = (part: GitChange["part"]) => changes.filter((change) => change.part === part);
  const [operation, staged] = [changes.filter(isOperation), of("index").map(({ name }) => name)];
  const refs = [...of("head").flatMap(describeHead), ...changes.filter(isBranch).map(describeBranch)];
  return [
    ...refs,
    ...of("stash").map(({ after }) => (after ? count(after.split("\n").length, "stashed change") : "an empty stash")),
    ...(operation.length > 0 ? [describeOperation(operation)] : []),
    ...(staged.length > 0 && of("head").length === 0 ? [`the index for ${listNames(staged, 3)}`] : []),
    ...of("worktree").map(({ name, after }) => `worktree ${printable(name)} ${after ? "added" : "removed"}`),
    ...of("submodule").map(({ name }) => `submodule ${printable(name)}`),
    ...of("repository").map(({ after }) => `the repository ${after ? "created" : "removed"}`),
  ];
}

export const listGitChanges = (changes: readonly GitChange[]) => listNames(describeGitChanges(changes));

/** What is out of sync with a branch: "2 files", "git" or "2 files and git". It is empty if nothing is. */
export const describeDrift = (files: number, isGitOutOfSync: boolean) =>
  [...(files > 0 ? [count(files, "file")] : []), ...(isGitOutOfSync ? ["git"] : [])].join(" and ");
