// Reads what a command did to real git, puts it back and forward again. The files are left to other tests.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TICK_MS } from "../../bridge/engine/fs/disk.ts";
import { applyGit, rollBackGit } from "../../bridge/engine/git/apply.ts";
import { planGit } from "../../bridge/engine/git/restore-plan.ts";
import { GitTracker } from "../../bridge/engine/git/tracker.ts";
import { invertEffects } from "../../core/git/effects.ts";
import { Git } from "../../core/git/run.ts";
import { listGitChanges } from "../../core/git/wording.ts";
import { Store } from "../../core/store/store.ts";
import { ADD_REMOTE, createBranchedProject, DIVERGE, gitState, PRUNE, shell } from "../support/git-state.ts";
import { until } from "../support/wait.ts";

function setUp(t, script = "", maxBytes = 1e6) {
  const project = createBranchedProject(t);
  shell(project, script);
  const store = new Store(join(project.root, "store"), "write");
  project.defer(() => store.close());
  const tracker = new GitTracker(project.cwd, store, "process", maxBytes);
  const git = new Git(project.cwd, store.folder);
  async function record(command) {
    await tracker.catchUp();
    const started = Date.now();
    shell(project, command);
    return tracker.effectSince(started);
  }
  async function apply(effects) {
    const plan = await planGit(git, effects);
    await applyGit(git, store, plan);
    return plan;
  }
  return { project, store, git, tracker, record, apply, undo: (...effects) => apply(invertEffects(effects)) };
}

const STASH_TWICE = "echo 1 > a.txt; git stash -q; echo 2 > a.txt; git stash -qm second";
const HOOKS = `for hook in reference-transaction post-index-change; do
  printf '#!/bin/sh\\n[ ! -e ../armed ] || touch hook-ran' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done`;

/** Each is the user's set-up, Pi's command, and what the user does before the undo. */
const ROUND_TRIPS = {
  "staging over the user's, then gc": ["echo s > a.txt; git add .; echo u > a.txt", "git add .; git mv b.txt m", PRUNE],
  "odd names": ["", `odd=$(printf 'x\\377\\ny'); touch -- '-n *' "$odd"; git add .; rm "$odd"`],
  "flags of entries": [
    "echo 1 > n; git add -N n; git update-index --skip-worktree b.txt",
    "git add n; git update-index --no-skip-worktree b.txt; git update-index --assume-unchanged a.txt",
  ],
  "a file that becomes a folder": ["", "git rm -q a.txt; mkdir a.txt; echo 1 > a.txt/in; git add ."],
  "a few entries among many": [
    "seq 300 | xargs touch; git add .",
    "git rm -qf 1 150 99; echo 1 > 200; touch 2000; git add .",
  ],
  "a split index": ["git update-index --split-index", "echo 1 > a.txt; git commit -qam Pi"],
  "a sparse index": [
    "git sparse-checkout set --sparse-index none",
    "git rm -q --cached --sparse src/c.txt; git commit -qm Pi",
  ],
  "a commit, with hooks": [HOOKS, "echo 1 > a.txt; git commit -qam Pi", "touch ../armed"],
  "a first commit": ["rm -rf .git; git init -q", "git add .; git commit -qm Pi"],
  "SHA-256": [
    "rm -rf .git; git init -qb main --object-format=sha256; git add .",
    "echo 1 > a.txt; git add .; git commit -qm Pi",
    PRUNE,
  ],
  "an amend, then gc": [DIVERGE, "echo 1 > a.txt; git commit -qa --amend -m Pi", PRUNE],
  "a reset of packed refs": [`${DIVERGE}; git pack-refs --all`, "git reset -q --hard HEAD~"],
  "a detached HEAD": ["", "git checkout -q --detach other; git commit -q --allow-empty -m Pi"],
  "a deleted branch, then gc": ["", "git branch -qD other", PRUNE],
  "a branch renamed into a folder": ["", "git branch -m main main/old; git branch deep/new"],
  "a stash": [STASH_TWICE, "echo 3 > a.txt; git add .; git stash -q"],
  "a stash dropped from below, then gc": [STASH_TWICE, "git stash drop -q stash@{1}", PRUNE],
  "a merge that stops": [DIVERGE, "! git merge other"],
  "a merge that is finished": [`${DIVERGE}; ! git merge other`, "echo both > a.txt; git commit -qam Merged"],
  "a rebase that stops": [DIVERGE, "! git rebase other"],
  "a rebase that is continued": [
    `${DIVERGE}; ! git rebase other`,
    "echo 1 > a.txt; git add .; GIT_EDITOR=true git rebase --continue",
  ],
  "a commit inside the user's rebase": [
    `${DIVERGE}; ! git rebase --exec false HEAD~`,
    "git commit -q --allow-empty -m Pi",
  ],
  "cherry-picks that stop": [DIVERGE, "! git cherry-pick other~ other"],
};

for (const [name, [before, command, between = ""]] of Object.entries(ROUND_TRIPS)) {
  test(`git goes back and forward: ${name}`, async (t) => {
    const { project, record, apply, undo } = setUp(t, before);
    const start = gitState(project);
    const effect = await record(command);
    const [end, files] = [gitState(project), project.state()];
    assert.notEqual(end, start);
    shell(project, between);
    assert.deepEqual((await undo(effect)).staying, []);
    assert.deepEqual(project.state(), files);
    assert.equal(gitState(project), start);
    await apply([effect]);
    assert.deepEqual(project.state(), files);
    assert.equal(gitState(project), end);
    project.git("fsck", "--connectivity-only");
  });
}

test("a refreshed index, packed refs, a fetch and another worktree's commit are no change", async (t) => {
  const { record } = setUp(t, `${ADD_REMOTE}; git worktree add -q ../linked other`);
  const command =
    "touch a.txt; git status; git gc -q; git fetch -q; git -C ../linked commit -q --allow-empty -m Theirs";
  assert.equal(await record(command), undefined);
});

test("while nothing changes, a look runs no git", async (t) => {
  const { project, tracker } = setUp(t);
  project.write({ ".git/marker": "" });
  await until(() => Date.now() - statSync(project.path(".git/marker")).ctimeMs > TICK_MS);
  await tracker.catchUp();
  t.mock.method(Git.prototype, "run");
  project.write({ "a.txt": "changed" });
  assert.equal(await tracker.effectSince(0), undefined);
  assert.equal(Git.prototype.run.mock.callCount(), 0);
});

const COMMIT = "echo 1 > a.txt; git commit -qam Pi";

/** Each is the user's set-up, Pi's command, what the user does before the undo, and what undo says. */
const OBSTACLES = [
  [ADD_REMOTE, `${COMMIT}; git push -q`, "", /commit \w{7} "Pi" has been pushed/],
  [`${ADD_REMOTE}; git config core.logAllRefUpdates false; rm -r .git/logs`, COMMIT, "git push -q", /has been pushed/],
  ["", COMMIT, "git commit -q --allow-empty -m Mine", /has moved on since/],
  ["", COMMIT, "git checkout -qb mine", /HEAD has moved on since/],
  ["", COMMIT, "! git merge other", /a merge is in progress/],
  ["", "git merge -q --no-ff --no-commit other", "git commit -qm Mine", /because HEAD has moved/],
  ["", "git branch new", "git checkout -q new", /new has been checked out since/],
  ["", "git checkout -q other", "git branch -f main other", /main has moved on since/],
  ["", "git checkout -q other", "git worktree add -q ../linked main", /main is checked out in .*linked/],
  ["", "echo 1 > a.txt; git stash -q", "echo 2 > a.txt; git stash -q", /the stash has changed since/],
  ["head -c 2000000 /dev/urandom > large", "git stash -qu", "", /stash \w{7} is too large/],
  ["", "git worktree add -q ../linked", "", /git worktree remove/],
  ["rm -rf .git", "git init -q; git add .", "", /new git repository stays/],
  [
    "git clone -q . ../sub; git -c protocol.file.allow=always submodule -q add ../sub",
    "git -C sub commit -q --allow-empty -m Pi",
    "",
    /submodule sub .*git submodule update/,
  ],
];

for (const [before, command, between, expected] of OBSTACLES) {
  test(`git stays as it is: ${expected.source}`, async (t) => {
    const { project, record, undo } = setUp(t, before);
    const effect = await record(command);
    shell(project, between);
    const state = gitState(project);
    assert.match((await undo(effect)).staying.join("\n"), expected);
    assert.equal(gitState(project), state);
  });
}

test("taking back a squash merge says that its message goes", async (t) => {
  const { record, undo } = setUp(t);
  const { changes } = await undo(await record("git merge -q --squash other"));
  assert.match(listGitChanges(changes), /^no prepared commit message/);
});

test("a large staged file and a large stash go to the store and back a part at a time", async (t) => {
  const fill = (name) => `head -c 6000000 /dev/urandom > ${name}; git add ${name}`;
  const { record, project, undo, store } = setUp(t, `${fill("stashed")}; git stash -q; ${fill("staged")}`, 1e7);
  const start = gitState(project);
  const [put, get] = [t.mock.method(store.contents, "put"), t.mock.method(store.contents, "get")];
  const effect = await record("git stash drop -q; git rm -q --cached staged");
  shell(project, PRUNE);
  await undo(effect);
  assert.equal(gitState(project), start);
  project.git("fsck");
  const inMemory = put.mock.calls.map(({ arguments: [source] }) => source instanceof Uint8Array);
  assert.deepEqual([inMemory, get.mock.callCount()], [[false, false], 0]);
});

test("a pruned entry that was too large to copy is named, and the others go back", async (t) => {
  const { record, project, undo } = setUp(t, "head -c 2000000 /dev/urandom > large; echo 1 > a.txt; git add .");
  const effect = await record("git reset -q");
  shell(project, PRUNE);
  assert.match((await undo(effect)).staying.join(), /stays as it is for large, because git has pruned/);
  assert.equal(project.git("diff", "--cached", "--name-only"), "a.txt");
});

test("a deleted branch comes back after gc at a commit below its last", async (t) => {
  const { record, project, undo } = setUp(t, `git checkout -qb work; ${COMMIT}`);
  const start = gitState(project);
  const second = await record("echo 2 > a.txt; git commit -qam Second");
  const deleted = await record("git checkout -q main; git branch -qD work");
  shell(project, PRUNE);
  assert.deepEqual((await undo(second, deleted)).staying, []);
  assert.equal(gitState(project), start);
});

test("a redo says that git has pruned its commit, though the store has a copy of another", async (t) => {
  const { record, project, undo, apply } = setUp(t, COMMIT);
  const effect = await record("echo 2 > a.txt; git commit -qa --amend -m Amended");
  await undo(effect);
  shell(project, PRUNE);
  const state = gitState(project);
  assert.match((await apply([effect])).staying.join(), /git has pruned commit/);
  assert.equal(gitState(project), state);
});

test("a commit of the user's between two of Pi's keeps all three", async (t) => {
  const { record, project, undo } = setUp(t);
  const first = await record(COMMIT);
  shell(project, "git commit -q --allow-empty -m Mine");
  const second = await record("echo 2 > a.txt; git commit -qam Pi");
  assert.deepEqual((await undo(first, second)).changes, []);
});

test("where a commit stays, what Pi staged after it is unstaged, and what the user staged since stays", async (t) => {
  const { record, project, undo } = setUp(t, ADD_REMOTE);
  const effect = await record(`${COMMIT}; git push -q; for f in a.txt b.txt new; do echo 2 > $f; done; git add .`);
  shell(project, "echo mine > b.txt; git add b.txt");
  assert.match((await undo(effect)).notes.join(), /b\.txt/);
  assert.equal(project.git("diff", "--cached", "--name-only"), "b.txt");
});

test("commits that a call made are told from those that it brought in", async (t) => {
  const { record, project } = setUp(t, `${ADD_REMOTE}; git push -q origin other:main; git branch -qD other`);
  const effect = await record("echo 1 > b.txt; git commit -qam Pi; git pull -q --no-rebase --no-edit; git push -q");
  assert.deepEqual(
    effect.created.map(({ by, subject }) => [by, subject.slice(0, 5)]),
    [
      ["commit", "Pi"],
      ["pull", "Merge"],
    ],
  );
  assert.deepEqual(effect.sources, [project.git("rev-parse", "HEAD^2")]);
  assert.deepEqual(
    effect.imported,
    ["a.txt", "feature.txt"].map((path) => [path, project.git("hash-object", path)]),
  );
});

test("a plan that fails half way is rolled back, and rolling back again changes nothing", async (t) => {
  const { record, project, git, store } = setUp(t, STASH_TWICE);
  const effect = await record(`git stash pop -q; git checkout -qb new; ${COMMIT}`);
  const state = gitState(project);
  const plan = await planGit(git, invertEffects([effect]));
  project.write({ ".git/refs/stash.lock": "" });
  await assert.rejects(applyGit(git, store, plan), /git failed/);
  assert.notEqual(gitState(project), state);
  for (const _ of [1, 2]) {
    await rollBackGit(git, store, plan.changes);
    assert.equal(gitState(project), state);
  }
});

test("a value that has changed since the plan stops it before anything is written", async (t) => {
  const { record, project, git, store } = setUp(t);
  const plan = await planGit(git, invertEffects([await record(COMMIT)]));
  shell(project, "git commit -q --allow-empty -m Mine");
  const state = gitState(project);
  await assert.rejects(applyGit(git, store, plan), /has just changed in git/);
  assert.equal(gitState(project), state);
});
