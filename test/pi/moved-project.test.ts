import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { launchOf } from "../../client/connection/find-pi.ts";
import { startPi } from "../support/pi.ts";
import { createProject, folderState, piCli, repository } from "../support/project.ts";
import { bash, write } from "../support/script.ts";
import { SAMPLE, says, startInProject, storeOf } from "../support/timeline.ts";
import { startWindow } from "../support/window-model.ts";

/** A project with one step, which `before` is the state before. */
async function record(t, { keepRunning = false } = {}) {
  const { project, pi } = await startInProject(t, { ...SAMPLE, "draft.md": "my only draft\n" });
  const before = project.state();
  await pi.prompt("Tidy up", bash("rm draft.md"), write("src/c.txt", "pi\n"));
  const { sessionFile } = await pi.state();
  if (!keepRunning) await pi.stop();
  return { project, pi, before, after: project.state(), fork: ["--fork", sessionFile] };
}

function rename(from, to) {
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}

function moveAcrossDisks(from, to) {
  cpSync(from, to, { recursive: true, preserveTimestamps: true });
  rmSync(from, { recursive: true });
}

const questions = (pi) => pi.records.filter(({ method }) => method === "confirm").map(({ title }) => title);
const forgetLocation = (project) => rmSync(join(storeOf(project), "location.json"));
const windowOn = (project, folder) =>
  startWindow(project, {
    folders: [folder],
    launch: (args) => ({ ...launchOf(piCli, [...args, "-e", repository]), env: project.env }),
  });

for (const [name, move, isAsked] of [
  ["renamed into another folder", (project, to) => rename(project.cwd, to), false],
  ["moved to another disk", (project, to) => moveAcrossDisks(project.cwd, to), true],
  [
    "renamed when its store had no location yet",
    (project, to) => forgetLocation(project) ?? rename(project.cwd, to),
    true,
  ],
]) {
  test(`history follows a project that was ${name}`, async (t) => {
    const { project, before, fork } = await record(t);
    const cwd = project.path("../elsewhere/renamed");
    move(project, cwd);
    const pi = await startPi(project, { cwd, args: fork });
    await pi.command("/undo");
    assert.deepEqual(folderState(cwd), before);
    assert.match(pi.notices.join("\n"), /^Undid prompt 1[^\n]*$/);
    assert.deepEqual(questions(pi), isAsked ? [`Was this folder moved from ${project.cwd}?`] : []);
    assert.equal(existsSync(project.cwd), false);
  });
}

test("an offer that was declined leaves the history, which can be taken after the folder has begun its own", async (t) => {
  const { project, before, fork } = await record(t);
  const cwd = project.path("../moved");
  moveAcrossDisks(project.cwd, cwd);
  const first = await startPi(project, { cwd, answer: () => false });
  assert.match(await says(first, "/undo"), /nothing to undo/i);
  await first.prompt("Add", write("new.txt", "new\n"));
  await first.restart();
  await (await startPi(project, { cwd, args: fork })).command("/undo");
  await first.restart();
  await first.command("/undo");
  assert.deepEqual([folderState(cwd), questions(first).length], [before, 1]);
});

test("a new folder at the old path gets a store of its own, and the renamed project keeps its history", async (t) => {
  const { project, before, fork } = await record(t);
  const cwd = project.path("../renamed");
  rename(project.cwd, cwd);
  cpSync(cwd, project.cwd, { recursive: true });
  const newcomer = await startPi(project, { args: fork });
  assert.match(await says(newcomer, "/undo"), /recorded in another folder/);
  await newcomer.prompt("Other work", write("other.txt", "other\n"));
  const other = project.state();
  await (await startPi(project, { cwd, args: fork })).command("/undo");
  assert.deepEqual([folderState(cwd), project.state(), questions(newcomer)], [before, other, []]);
  await newcomer.command("/undo");
  assert.equal(project.exists("other.txt"), false);
});

for (const path of ["../project", "../unrelated"]) {
  test(`a folder made at ${path} after the project was deleted, perhaps with its inode, has no history`, async (t) => {
    const { project, fork } = await record(t);
    const cwd = project.path(path);
    rmSync(project.cwd, { recursive: true });
    project.write({ [join(cwd, "other.txt")]: "other\n" });
    const pi = await startPi(project, { cwd, args: fork });
    assert.match(await says(pi, "/undo"), /recorded in another folder/);
    assert.deepEqual([Object.keys(folderState(cwd)), questions(pi)], [["other.txt"], []]);
  });
}

for (const hasWork of [true, false]) {
  test(`a clone in the project's place is offered its history ${hasWork ? "if" : "only if"} it has Pi's work`, async (t) => {
    const { project, before, fork } = await record(t);
    if (hasWork) project.commit();
    project.git("clone", "-q", ".", "../clone");
    rmSync(project.cwd, { recursive: true });
    rename(project.path("../clone"), project.cwd);
    const pi = await startPi(project, { args: fork });
    await pi.command("/undo");
    assert.deepEqual([project.state(), questions(pi).includes("Was this folder made anew?")], [before, hasWork]);
  });
}

test("a link that is left at the old path leads to the same history", async (t) => {
  const { project, before, fork } = await record(t);
  const cwd = project.path("../elsewhere/renamed");
  rename(project.cwd, cwd);
  symlinkSync(cwd, project.cwd);
  const pi = await startPi(project, { args: ["--session", fork[1]] });
  await pi.command("/undo");
  assert.deepEqual([folderState(cwd), questions(pi)], [before, []]);
});

test("a copy is not offered the history of an original that is still there, and changes neither", async (t) => {
  const { project, after, fork } = await record(t);
  const cwd = project.path("../copy");
  project.run("cp", "-a", ".", cwd);
  const pi = await startPi(project, { cwd, args: fork });
  await pi.command("/undo");
  assert.deepEqual([project.state(), folderState(cwd), questions(pi)], [after, after, []]);
});

for (const isReplaced of [false, true]) {
  test(`a running Pi restores nothing once its project is renamed${isReplaced ? " and replaced" : ""}`, async (t) => {
    const { project, pi, before, after, fork } = await record(t, { keepRunning: true });
    const cwd = project.path("../elsewhere/renamed");
    rename(project.cwd, cwd);
    if (isReplaced) mkdirSync(project.cwd);
    assert.ok((await says(pi, "/undo")).includes(`has been moved to ${cwd}`));
    await pi.command("/undo");
    assert.deepEqual([existsSync(project.cwd) && project.state(), folderState(cwd)], [isReplaced && {}, after]);
    await (await startPi(project, { cwd, args: fork })).command("/undo");
    assert.deepEqual(folderState(cwd), before);
  });
}

test("a running Pi does not make again a project that went to another disk", async (t) => {
  const { project, pi } = await record(t, { keepRunning: true });
  moveAcrossDisks(project.cwd, project.path("../moved"));
  assert.match(await says(pi, "/undo"), /moved or deleted/);
  assert.equal(existsSync(project.cwd), false);
});

test("a prompt that renames the project is not recorded as deleting it", async (t) => {
  const { project, pi, before, fork } = await record(t, { keepRunning: true });
  const cwd = project.path("../renamed");
  await pi.prompt("Rename it", bash(`mv ${project.cwd} ${cwd}`));
  await pi.command("/undo");
  await pi.stop();
  const said = await says(await startPi(project, { cwd, args: fork }), "/undo");
  assert.deepEqual([existsSync(project.cwd), folderState(cwd)], [false, before], said);
});

test("a project that a prompt deleted is brought back", async (t) => {
  const { project, pi, after } = await record(t, { keepRunning: true });
  await pi.prompt("Delete it", bash(`rm -rf ${project.cwd}`));
  const said = await says(pi, "/undo");
  assert.deepEqual(existsSync(project.cwd) && project.state(), after, said);
});

test("a window lists the sessions from before two renames, and undoes one with Pi closed", async (t) => {
  const project = createProject(t, { "src/c.txt": "c\n" });
  project.commit();
  const bare = await startPi(project, { bridge: false });
  await bare.prompt("Without the bridge");
  const pi = await startPi(project, { cwd: project.path("src") });
  await pi.prompt("In a subfolder", write("c.txt", "pi\n"));
  await Promise.all([bare.stop(), pi.stop()]);
  const listed = async ({ sessions }) => Array.fromAsync(sessions.past(), ({ label, cwd }) => [label, cwd]);

  const [first, second] = ["../first", "../deeper/second"].map(project.path);
  rename(project.cwd, first);
  await (await startPi(project, { cwd: first })).stop();
  rename(first, second);
  const window = await windowOn(project, second);
  const inSubfolder = ["In a subfolder", join(second, "src")];
  assert.deepEqual(await listed(window), [inSubfolder, ["Without the bridge", second]]);

  project.write({ "src/c.txt": "pi\n" });
  const { current } = window.sessions;
  const entriesOf = (text) => text.slice(text.indexOf("\n"));
  const saved = entriesOf(project.read(current.file));
  assert.equal((await current.request("restore", { action: { op: "undo" } })).kind, "done");
  assert.deepEqual([project.read(join(second, "src/c.txt")), project.read("src/c.txt")], ["c\n", "pi\n"]);
  assert.ok(entriesOf(project.read(current.file)).startsWith(saved));
  assert.equal(current.history.stacks.redo.length, 1);
  assert.deepEqual(await listed(await windowOn(project, project.cwd)), [["Without the bridge", project.cwd]]);
});
