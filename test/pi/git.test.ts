// Restores when Pi has used git. test/unit/git-state.test.ts has the many kinds of change to git's state.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ADD_REMOTE, createBranchedProject, DIVERGE, gitState, PRUNE, shell } from "../support/git-state.ts";
import { piArguments, startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, createGate, hiddenBash, teach, write } from "../support/script.ts";
import { lastAnswer, makeCleanupDue, says } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { startWindow } from "../support/window-model.ts";

const COMMIT = "echo 1 >> a.txt; git commit -qam Pi";

async function start(t, script = "", options = {}) {
  const project = createBranchedProject(t);
  shell(project, script);
  const pi = await startPi(project, options);
  const choose = (pattern) => {
    pi.answer = ({ options }) => options?.find((option) => pattern.test(option)) ?? options?.[0] ?? true;
  };
  return { project, pi, choose, look: () => [project.state(), gitState(project)] };
}

const asked = ({ dialogs }) => dialogs.map(({ title, message }) => `${title}\n${message}`).join("\n");

test("staging is undone without a question, after gc and a clean-up, whatever git variables Pi inherited", async (t) => {
  const env = { GIT_INDEX_FILE: "/nonexistent/index", GIT_DIR: "/nonexistent" };
  const { project, pi, look } = await start(t, "echo staged > a.txt; git add .; echo mine > a.txt", { env });
  const before = look();
  await pi.prompt("Stage", hiddenBash("unset GIT_DIR GIT_INDEX_FILE; git add .; git mv b.txt moved.txt"));
  shell(project, PRUNE);
  const isCleaned = makeCleanupDue(project);
  await pi.restart();
  await until(isCleaned);
  assert.deepEqual((await pi.command("/undo")).dialogs, []);
  assert.deepEqual(look(), before);
});

test("a prompt that only commits is a step, and the user and the model are told of git", async (t) => {
  const { project, pi, look } = await start(t);
  await pi.prompt("Edit", write("a.txt", "1\n"));
  const [before, id] = [look(), project.git("rev-parse", "--short=7", "HEAD")];
  await pi.prompt("Commit", bash("git commit -qam Pi"));
  const after = look();
  pi.answer = () => undefined;
  assert.match(asked(await pi.command("/rewind")) + pi.records.findLast((r) => r.options).options, /Commit · git only/);
  await pi.command("/undo");
  assert.deepEqual(look(), after);
  pi.answer = ({ options }) => options[0];
  const undo = await pi.command("/undo");
  assert.match(asked(undo), new RegExp(`takes back the commit "Pi", and leaves git with main at ${id}`));
  assert.match(undo.notices.join(), new RegExp(`^Undid prompt 2 "Commit".*main at ${id}`, "s"));
  assert.deepEqual(look(), before);
  await pi.prompt("Next");
  assert.match(JSON.stringify(pi.context), new RegExp(`main at ${id}`));
  assert.match(asked(await pi.command("/redo")), /brings back the commit "Pi"/);
  assert.deepEqual(look(), after);

  pi.answer = ({ options }) => options[1];
  const { dialogs } = await pi.command("/rewind 2");
  assert.deepEqual(
    dialogs.map(({ options }) => options),
    [["Files and git", "Files, git and conversation", "Files only", "Files and conversation"]],
  );
  assert.deepEqual(look(), before);
});

test("files only leaves git, by choice or with no UI, and redo then has nothing to ask", async (t) => {
  const { project, pi, look, choose } = await start(t);
  await pi.prompt("Commit", bash(COMMIT));
  const after = look();
  choose(/files only/i);
  assert.match(await says(pi, "/undo"), /git was left as it is: main at/);
  assert.deepEqual([project.read("a.txt"), gitState(project)], ["a\n", after[1]]);
  assert.deepEqual((await pi.command("/redo")).dialogs, []);
  assert.deepEqual(look(), after);
  const { sessionFile } = await pi.state();
  await pi.stop();
  const args = piArguments({ args: ["--session", sessionFile, "/undo"] });
  assert.match(project.run("sh", "-c", 'pi -p "$@" 2>&1 </dev/null', "sh", ...args), /git was left as it is/);
  assert.deepEqual([project.read("a.txt"), gitState(project)], ["a\n", after[1]]);
});

test("a pushed commit stays, which undo says before it writes, and tells the model", async (t) => {
  const { project, pi } = await start(t, ADD_REMOTE);
  await pi.prompt("Ship", bash(`${COMMIT}; git push -q`));
  const git = gitState(project);
  assert.match(asked(await pi.command("/undo")), /"Pi" has been pushed/);
  assert.deepEqual([project.read("a.txt"), gitState(project)], ["a\n", git]);
  await pi.prompt("Next");
  assert.match(JSON.stringify(pi.context), /has been pushed/);
});

test("a revert leaves git, and so does a request that has not been asked about it", async (t) => {
  const { project, pi } = await start(t);
  await pi.prompt("Commit", bash(COMMIT));
  const [git, { sessions }] = [gitState(project), await startWindow(project)];
  await until(() => sessions.current?.bridge && sessions.current.history.prompts.length > 0);
  for (const action of [
    { op: "revert", prompt: sessions.current.history.prompts[0].key },
    { op: "undo", count: 2 },
  ]) {
    assert.equal((await sessions.current.request("restore", { action })).kind, "done");
    assert.deepEqual([project.read("a.txt"), gitState(project)], ["a\n", git]);
  }
});

test("a locked index or branch refuses the whole restore", async (t) => {
  const { project, pi, look } = await start(t);
  const before = look();
  await pi.prompt("Commit", bash(COMMIT));
  const after = look();
  for (const lock of [".git/index.lock", ".git/refs/heads/main.lock"]) {
    project.write({ [lock]: "" });
    assert.match(await says(pi, "/undo"), /^Cannot undo.*lock/);
    project.write({ [lock]: null });
    assert.deepEqual(look(), after);
  }
  await pi.command("/undo");
  assert.deepEqual(look(), before);
});

test("the user's staging between calls stays, and so does theirs during a long call if they say so", async (t) => {
  const { project, pi, choose } = await start(t, "echo 1 > early; echo 2 > late");
  const [thinking, running] = [createGate(project), createGate(project)];
  const done = pi.prompt("Test", hiddenBash("echo 1 > a.txt; git add a.txt"), [thinking.model, bash(running.shell)]);
  await thinking.reached();
  project.git("add", "early");
  thinking.open();
  await running.reached();
  project.git("add", "late");
  void pi.request("bash", { command: "sh -c true" }).then(running.open);
  await done;
  choose(/^Leave/);
  assert.match(asked(await pi.command("/undo")), /index for late/);
  assert.equal(project.git("diff", "--cached", "--name-only"), "early\nlate");
});

test("a commit by a call that a crash cut off is unsure, and can be undone", async (t) => {
  const { project, pi, look } = await start(t);
  await pi.prompt("First", write("b.txt", "1"));
  const [before, gate] = [look(), createGate(project)];
  void pi.prompt("Commit", bash(`${COMMIT}; ${gate.shell}`)).catch(() => {});
  await gate.reached();
  await pi.restart({ crash: true });
  gate.open();
  assert.ok((await pi.command("/undo")).dialogs[0].options.some((option) => option.startsWith("Leave")));
  assert.deepEqual(look(), before);
});

test("a sub-agent's commit is its prompt's", async (t) => {
  const { project, pi, look } = await start(t);
  const before = look();
  teach(project, "Sub", bash(COMMIT));
  await pi.prompt("Delegate", bash(`pi -p --no-session ${piArguments({}).join(" ")} Sub </dev/null`));
  assert.equal(project.git("log", "-1", "--format=%s"), "Pi");
  await pi.command("/undo");
  assert.deepEqual(look(), before);
});

test("a stopped merge in a linked worktree is undone there", async (t) => {
  const main = createBranchedProject(t);
  shell(main, "git worktree add -q ../linked");
  const project = createProject(t, {}, { cwd: main.path("../linked") });
  shell(project, DIVERGE);
  const look = () => [project.state(), gitState(project), gitState(main)];
  const [pi, before] = [await startPi(project), look()];
  await pi.prompt("Merge", bash("git merge other || true"));
  await pi.command("/undo");
  assert.deepEqual(look(), before);
});

test("a rewind of the conversation asks about git too, and a sync leads back", async (t) => {
  const { pi, look, choose } = await start(t);
  await pi.prompt("Edit", write("a.txt", "1\n"));
  const before = look();
  await pi.prompt("Commit", bash("git commit -qam Pi"));
  const [after, end] = [look(), await lastAnswer(pi)];
  choose(/conversation/);
  assert.match(asked(await pi.command("/rewind 2")), /main at/);
  assert.deepEqual(look(), before);
  pi.answer = () => undefined;
  await pi.navigate(end);
  assert.deepEqual(look(), before);
  assert.match(pi.widget, /out of sync/i);
  choose(/^/);
  await pi.command("/sync");
  assert.deepEqual(look(), after);
  assert.doesNotMatch(pi.widget, /out of sync/i);
});

test("in a folder below the work tree, a commit is undone, and a switch that reaches further is said to stay", async (t) => {
  const project = createBranchedProject(t);
  shell(project, "seq 30 | xargs touch; git add .; git commit -qm Many");
  const pi = await startPi(project, { cwd: project.path("src"), settings: { timeline: { maxFiles: 20 } } });
  pi.answer = ({ options }) => options?.[0] ?? true;
  const before = [project.state(), gitState(project)];
  await pi.prompt("Commit", bash("echo 1 >> c.txt; git commit -qam Pi"));
  await pi.command("/undo");
  assert.deepEqual([project.state(), gitState(project)], before);
  await pi.prompt("Switch", bash("git checkout -q other"));
  const switched = gitState(project);
  assert.match(asked(await pi.command("/undo")), /only the files in src are covered, and git also changed/);
  assert.equal(gitState(project), switched);
});
