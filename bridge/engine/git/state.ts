import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ContentId } from "../../../core/file-state.ts";
import { BRANCHES, type GitChange } from "../../../core/git/effects.ts";
import { asLines, type Git } from "../../../core/git/run.ts";
import { operationOf } from "../../../core/git/wording.ts";
import { namesIn, realPath } from "../../../core/locations.ts";
import { ancestorsOf } from "../../../core/paths.ts";
import { readOptional } from "../fs/disk.ts";
import { Repository } from "./repository.ts";

export const STASH = "refs/stash";

/** What git keeps of a merge, rebase, cherry-pick or revert in progress. Some of it is refs, which need not be files. */
const OPERATION_REFS = ["CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"];
const OPERATION_FILES = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG"];
export const OPERATION_FOLDERS = ["sequencer", "rebase-merge", "rebase-apply"];

/** The arguments that list HEAD's reflog, newest first, as `<id> HEAD@{<time>} <message>`. */
export const HEAD_REFLOG = ["log", "-g", "--date=unix", "--format=%H %gd %gs", "--ignore-missing"];

type Part = Exclude<GitChange["part"], "index">;

/** All of git's state that a step can include, but for the index. It is plain data. */
export interface GitState {
  /** Names and values, as in a `GitChange`. */
  values: Record<Part, Record<string, string>>;
  /** The branches that other worktrees have checked out, each with that worktree's path. */
  checkedOutElsewhere: Record<string, string>;
  /** The newest line of HEAD's reflog, after which a call's own lines begin. */
  lastReflogLine: string;
}

export const NO_REPOSITORY: GitState = {
  values: { head: {}, ref: {}, stash: {}, operation: {}, worktree: {}, submodule: {}, repository: {} },
  checkedOutElsewhere: {},
  lastReflogLine: "",
};

export const headOf = (state: GitState) => state.values.head.HEAD ?? "";

/** The merge, rebase or such that is in progress, if any. */
export const operationIn = ({ values }: GitState) => operationOf(Object.keys({ ...values.operation, ...values.ref }));

/** The value that a state has for what a change names. */
export const valueIn = ({ values }: GitState, { part, name }: GitChange) =>
  part === "index" ? "" : (values[part][name] ?? "");

/** `keep` is given the bytes of each file of an operation in progress. */
export async function readGitState(
  git: Git,
  repository: Repository,
  keep: (bytes: Buffer) => ContentId,
): Promise<GitState> {
  const special = ["HEAD", STASH, ...OPERATION_REFS];
  const [branches, [headBranch = ""], found, [lastReflogLine = ""]] = await Promise.all([
    git.lines(["for-each-ref", "--format=%(refname) %(objectname) %(symref) %(HEAD)%(worktreepath)", BRANCHES]),
    git.lines(["symbolic-ref", "-q", "HEAD"], { mayFindNothing: true }),
    git.lines(["cat-file", "--batch-check=%(objectname)"], { input: asLines(special) }),
    git.lines([...HEAD_REFLOG, "-1", "HEAD", "--"]),
  ]);
  const idOf = (name: string) => found[special.indexOf(name)]?.match(/^[0-9a-f]+$/)?.[0] ?? "";
  const ref = Object.fromEntries(OPERATION_REFS.filter(idOf).map((name) => [name, idOf(name)]));
  const checkedOutElsewhere: Record<string, string> = {};
  for (const line of branches) {
    const [, name = "", id = "", aliasOf, mark, worktree] = /^(\S+) (\S+) (\S*) (.)(.*)/.exec(line) ?? [];
    if (name && !aliasOf) ref[name] = id;
    if (worktree && mark !== "*") checkedOutElsewhere[name] = worktree;
  }
  const stash = idOf(STASH) ? await git.lines(["log", "-g", "--format=%H %gs", STASH, "--"]) : [];
  const { gitDir, workTree } = repository;
  const operation = operationPaths(gitDir)
    .filter((name) => statSync(join(gitDir, name), { throwIfNoEntry: false })?.isFile())
    .map((name) => [name, keep(readFileSync(join(gitDir, name)))]);
  const submodules = submodulePaths(workTree).map((path) => [path, Repository.at(join(workTree, path))?.head() ?? ""]);
  const values = {
    head: { HEAD: `${headBranch} ${idOf("HEAD")}` },
    ref,
    stash: { [STASH]: stash.reverse().join("\n") },
    operation: Object.fromEntries(operation),
    worktree: Object.fromEntries(linkedWorktrees(repository).map((path) => [path, "present"])),
    submodule: Object.fromEntries(submodules),
    repository: { ".git": "present" },
  };
  return { values, checkedOutElsewhere, lastReflogLine };
}

/** The files and folders that an operation may have, relative to git's folder. */
function operationPaths(gitDir: string): string[] {
  const withAllBelow = (path: string): string[] =>
    statSync(join(gitDir, path), { throwIfNoEntry: false })?.isDirectory()
      ? [path, ...namesIn(join(gitDir, path)).flatMap((name) => withAllBelow(`${path}/${name}`))]
      : [path];
  return [...OPERATION_FILES, ...OPERATION_FOLDERS.flatMap(withAllBelow)];
}

function submodulePaths(workTree: string): string[] {
  const lines = (readOptional(join(workTree, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm);
  return Array.from(lines, ([, path]) => path as string);
}

function linkedWorktrees({ commonDir }: Repository): string[] {
  return namesIn(join(commonDir, "worktrees")).flatMap((name) => {
    const dotGit = readOptional(join(commonDir, "worktrees", name, "gitdir"))?.trim();
    return dotGit ? realPath(dirname(dotGit)) : [];
  });
}

/** The paths of which at least one gets a new time when this state changes. git replaces a ref by a rename in its folder. */
export function pathsShowingChange({ gitDir, commonDir, workTree }: Repository, { values }: GitState): string[] {
  const refFolders = Object.keys(values.ref).flatMap((name) => [...ancestorsOf(name)]);
  const shared = ["refs", BRANCHES, "packed-refs", `logs/${STASH}`, "reftable", "worktrees", ...new Set(refFolders)];
  const own = ["HEAD", "reftable", ...OPERATION_REFS, ...operationPaths(gitDir)];
  const submodules = Object.keys(values.submodule).flatMap((path) => {
    const submodule = Repository.at(join(workTree, path));
    return submodule ? ["HEAD", "logs/HEAD"].map((name) => join(submodule.gitDir, name)) : join(workTree, path, ".git");
  });
  return [
    ...shared.map((name) => join(commonDir, name)),
    ...own.map((name) => join(gitDir, name)),
    join(workTree, ".gitmodules"),
    ...submodules,
  ];
}

/** Leaves out the branches that other worktrees have checked out, as whoever works there moves them. */
export function changesBetween(earlier: GitState, later: GitState): GitChange[] {
  const hasBoth = [earlier, later].every(({ values }) => values.repository[".git"]);
  const parts = hasBoth ? (Object.keys(later.values) as Part[]) : ["repository" as const];
  return parts.flatMap((part) => {
    const [from, to] = [earlier.values[part], later.values[part]];
    return Object.keys({ ...from, ...to })
      .map((name) => ({ part, name, before: from[name] ?? "", after: to[name] ?? "" }))
      .filter(({ name, before, after }) => before !== after && !(part === "ref" && later.checkedOutElsewhere[name]));
  });
}
