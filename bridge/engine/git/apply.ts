import { existsSync, mkdirSync, renameSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { contentId } from "../../../core/file-state.ts";
import { removeFile } from "../../../core/files.ts";
import { BRANCHES, type GitChange, invertGitChanges, parseHead } from "../../../core/git/effects.ts";
import { asLines, type Git } from "../../../core/git/run.ts";
import { namesIn } from "../../../core/locations.ts";
import { ancestorsOf } from "../../../core/paths.ts";
import type { Store } from "../../../core/store/store.ts";
import { printable } from "../../../core/words.ts";
import { IndexEntries, stagesOf, writeEntries } from "./index-entries.ts";
import { returnObjects } from "./object-copies.ts";
import { Repository } from "./repository.ts";
import type { GitPlan } from "./restore-plan.ts";
import { readGitState, valueIn } from "./state.ts";

// No command here writes the work tree. `git merge --abort` and its like would wipe the edits made since.

const REFLOG_MESSAGE = "reset: restored by Pi Timeline";

/** An editor's `git status` holds the index's lock for a moment. */
const LOCK_PATIENCE_MS = 1000;

/** Rejects if the changes need the index and it stays locked. Call it before any file is written. */
export async function waitForIndex(git: Git, changes: readonly GitChange[]): Promise<void> {
  const repository = changes.some(({ part }) => part === "index") ? Repository.at(git.workTree) : undefined;
  const lock = repository && join(repository.gitDir, "index.lock");
  for (const deadline = Date.now() + LOCK_PATIENCE_MS; lock && existsSync(lock); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`git's index is locked; if no git is running, delete ${lock}`);
  }
}

/** Rejects if a value is no longer as it was planned on, or git fails. Part of the plan may then have been applied. */
export async function applyGit(git: Git, store: Store, { changes, copies }: GitPlan): Promise<void> {
  if (changes.length === 0) return;
  await returnObjects(git, store, changes, copies);
  const current = await currentValues(git, changes);
  const stale = changes.find(({ before, after }, at) => current[at] !== before && current[at] !== after);
  if (stale) throw new Error(`${printable(stale.name)} has just changed in git`);
  // A file of git's that a call named has been restored with the other files.
  await write(
    git,
    store,
    changes.filter(({ before }, at) => current[at] === before),
  );
}

/** Takes back as much as was applied of the changes, and leaves what anyone else has changed. It can be run again. */
export async function rollBackGit(git: Git, store: Store, changes: readonly GitChange[]): Promise<void> {
  if (changes.length === 0 || !Repository.at(git.workTree)) return;
  const current = await currentValues(git, changes);
  const applied = changes.flatMap((change, at) => {
    const now = current[at] as string;
    return now !== change.before && isOnTheWay(change, now) ? [{ ...change, after: now }] : [];
  });
  await write(git, store, invertGitChanges(applied));
}

/** Whether applying the change passes through this value, or ends at it. */
function isOnTheWay({ part, before, after }: GitChange, value: string): boolean {
  if (part === "stash") return before.startsWith(value) || after.startsWith(value);
  if (part === "head") return pointerOf(value) === pointerOf(after);
  if (part !== "index") return value === after;
  const withoutFlags = (entry: string) =>
    stagesOf(entry)
      .flatMap(({ mode, id, stage, flag }) => (flag === "N" ? [] : [mode, id, stage]))
      .join();
  return value === after || withoutFlags(value) === withoutFlags(after);
}

/** What the file HEAD itself holds: a branch's ref, or a commit if it is detached. */
function pointerOf(head: string): string {
  const { branch, commit } = parseHead(head);
  return branch || commit;
}

function repositoryOf(git: Git): Repository {
  const repository = Repository.at(git.workTree);
  if (!repository) throw new Error("the git repository is gone");
  return repository;
}

async function currentValues(git: Git, changes: readonly GitChange[]): Promise<string[]> {
  const repository = repositoryOf(git);
  const [state, entries] = await Promise.all([
    changes.some(({ part }) => part !== "index") ? readGitState(git, repository, contentId) : undefined,
    changes.some(({ part }) => part === "index") ? IndexEntries.read(git, join(repository.gitDir, "index")) : undefined,
  ]);
  return changes.map(
    (change) => (change.part === "index" ? entries?.entryAt(change.name) : state && valueIn(state, change)) ?? "",
  );
}

async function write(git: Git, store: Store, changes: readonly GitChange[]): Promise<void> {
  const of = (part: GitChange["part"]) => changes.filter((change) => change.part === part);
  await waitForIndex(git, changes);
  await writeEntries(git, of("index"));
  // Deletions go first and apart, as git cannot replace the branch "a" with "a/b" in one transaction.
  await updateRefs(
    git,
    of("ref").filter(({ after }) => !after),
  );
  await updateRefs(
    git,
    of("ref").filter(({ after }) => after),
  );
  for (const change of of("head")) await writeHead(git, change);
  for (const change of of("stash")) await writeStash(git, change);
  for (const change of of("operation")) writeOperationFile(repositoryOf(git).gitDir, store, change);
}

/** git checks each old value while it holds the ref's lock. */
async function updateRefs(git: Git, changes: readonly GitChange[]): Promise<void> {
  if (changes.length === 0) return;
  const commands = changes.flatMap(({ name, before, after }) => {
    const verb = !after ? "delete" : before ? "update" : "create";
    return ["option no-deref", [verb, name, after, before].filter(Boolean).join(" ")];
  });
  await git.run(["update-ref", "-m", REFLOG_MESSAGE, "--stdin"], { input: asLines(commands) });
}

async function writeHead(git: Git, { before, after }: GitChange): Promise<void> {
  if (pointerOf(before) === pointerOf(after)) return;
  const { branch, commit } = parseHead(after);
  // `git checkout -` finds the previous branch in a message of this form.
  const [from, to] = [before, after].map((head) => pointerOf(head).replace(BRANCHES, ""));
  const message = ["-m", `checkout: moving from ${from} to ${to}`];
  await git.run(
    branch ? ["symbolic-ref", ...message, "HEAD", branch] : ["update-ref", ...message, "--no-deref", "HEAD", commit],
  );
}

/** The stash is a stack, so it is taken down to the entries that stay, and built up again. */
async function writeStash(git: Git, { before, after }: GitChange): Promise<void> {
  const [from = [], to = []] = [before, after].map((value) => value.split("\n").filter(Boolean));
  const differs = from.findIndex((entry, at) => entry !== to[at]);
  const shared = differs < 0 ? from.length : differs;
  for (const _ of from.slice(shared)) await git.run(["stash", "drop", "-q"]);
  for (const entry of to.slice(shared)) {
    const space = entry.indexOf(" ");
    await git.run(["stash", "store", "-q", "-m", entry.slice(space + 1), entry.slice(0, space)]);
  }
}

function writeOperationFile(gitDir: string, store: Store, { name, after }: GitChange): void {
  const file = join(gitDir, name);
  if (after) {
    const bytes = store.contents.get(after);
    if (!bytes) throw new Error(`the store has lost git's ${name}`);
    const temporary = join(gitDir, "pi-timeline.tmp");
    writeFileSync(temporary, bytes);
    mkdirSync(dirname(file), { recursive: true });
    renameSync(temporary, file);
    return;
  }
  removeFile(file);
  // git takes even an empty folder for a rebase in progress.
  for (const folder of ancestorsOf(name).map((path) => join(gitDir, path))) {
    if (existsSync(folder) && namesIn(folder).length === 0) rmdirSync(folder);
  }
}
