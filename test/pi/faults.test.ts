import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, hiddenBash, write } from "../support/script.ts";
import { roundTrip, SAMPLE, says, sql, startInProject, storeOf } from "../support/timeline.ts";

const count = (pi, pattern) => pi.notices.filter((notice) => pattern.test(notice)).length;
const database = (project) => join(storeOf(project), "store.db");

function makeReadOnly(project) {
  const [program, lock, unlock] = process.getuid() === 0 ? ["chattr", "+i", "-i"] : ["chmod", "u-w", "u+w"];
  project.run(program, lock, database(project));
  project.defer(() => project.run(program, unlock, database(project)));
}

for (const [fault, cause, spoil] of [
  ["damaged", /store is damaged/, (project) => fs.writeFileSync(database(project), randomBytes(9000))],
  ["newer", /newer Pi Timeline/, (project) => sql(project, "PRAGMA user_version = 99")],
  ["read-only", /read-only/, makeReadOnly],
]) {
  test(`a ${fault} store gets one message, and Pi works on`, async (t) => {
    const { project, pi } = await startInProject(t);
    await pi.prompt("One", write("a.txt", "1"));
    await pi.stop();
    spoil(project);
    await pi.start(["--continue"]);
    await pi.prompt("Two", write("a.txt", "2"));
    await pi.prompt("Three", bash("echo 3 > a.txt"));
    assert.equal(count(pi, cause), 1);
    assert.match(await says(pi, "/undo"), cause);
    assert.equal(project.read("a.txt"), "3\n");
  });
}

test("when the disk fills, the prompt's step is refused, and later prompts are recorded", async (t) => {
  const project = createProject(t, { ...SAMPLE, "../big": randomBytes(6e6) });
  // SQLite reports a database that may not grow just as it does a full disk.
  const cap = `const { prototype } = require("node:sqlite").DatabaseSync, { exec } = prototype;
    prototype.exec = function (text) { return exec.call(this, text.replace("BEGIN IMMEDIATE", "PRAGMA max_page_count = 1000; $&")); };`;
  project.write({ "../cap.cjs": cap });
  const pi = await startPi(project, { env: { NODE_OPTIONS: `--require ${project.path("../cap.cjs")}` } });
  await pi.prompt("Big", write("a.txt", "1"), hiddenBash("ln ../big big"), write("b.txt", "2"));
  assert.equal(count(pi, /could not record.*full/), 1);
  assert.match(await says(pi, "/undo"), /^Cannot undo prompt 1 "Big": capture failed/);
  assert.deepEqual(["a.txt", "b.txt"].map(project.read), ["1", "2"]);
  project.write({ big: null });
  await roundTrip(project, pi, write("a.txt", "3"));
});

test("with its store deleted or a content damaged, a step is refused, never skipped", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, { git: false });
  await pi.prompt("One", write("a.txt", "1"), write("b.txt", "1"));
  const after = project.state();
  sql(project, "UPDATE contents SET data = CAST('x\n' AS BLOB) WHERE CAST(data AS TEXT) = 'b\n'");
  assert.match(await says(pi, "/undo"), /damaged.*No file was changed/);
  sql(project, "DELETE FROM contents WHERE CAST(data AS TEXT) = 'x\n'");
  assert.match(await says(pi, "/undo"), /lost the contents of b\.txt/);
  await pi.stop();
  fs.rmSync(storeOf(project), { recursive: true });
  await pi.start(["--continue"]);
  assert.match(await says(pi, "/undo"), /^Cannot undo prompt 1 "One": .*store was deleted/);
  assert.deepEqual(project.state(), after);
});

test("a file past the limit and a pipe are named, and never overwritten", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, { settings: { timeline: { maxFileMB: 0.01 } } });
  await pi.prompt(
    "Big",
    hiddenBash("head -c 20000 /dev/zero > big; mkfifo pipe; echo 1 > a.txt"),
    hiddenBash("echo >> big"),
  );
  assert.equal(count(pi, /will not cover big \(too large\)/), 1);
  project.write({ "a.txt": randomBytes(20_000) });
  assert.match(await says(pi, "/undo"), /a\.txt is in the way and cannot be saved first, as it is too large/);
  project.write({ "a.txt": "1\n" });
  assert.match(await says(pi, "/undo"), /Not covered.*big \(too large\), pipe \(special\)/);
  assert.deepEqual([project.read("a.txt"), project.exists("big")], ["a\n", true]);
});

test("a file that cannot be read is named, and is not taken for deleted", async (t) => {
  const project = createProject(t, { ...SAMPLE, secret: { content: "s", mode: 0o200 } });
  // Root reads anything unless it gives up the right to.
  const asUser = process.getuid() === 0 ? "setpriv --bounding-set=-dac_override,-dac_read_search " : "";
  project.write({ "../user": { content: `#!/bin/sh\nexec ${asUser}${process.execPath} "$@"`, mode: 0o755 } });
  project.defer(() => fs.chmodSync(project.path("src"), 0o755));
  const pi = await startPi(project, { runtime: project.path("../user") });
  await pi.prompt("Shut", hiddenBash("echo 1 >> secret; chmod 000 src; echo 1 > a.txt"));
  assert.equal(count(pi, /will not cover .*\(unreadable\)/), 1);
  assert.match(await says(pi, "/undo"), /1 file \(a\.txt\)\.\nNot covered.*secret \(unreadable\)/);
});

for (const [place, cause, options] of [
  ["the home folder", /home folder/, (project) => ({ cwd: project.home })],
  ["a folder past the file limit", /more than 2 files/, () => ({ settings: { timeline: { maxFiles: 2 } } })],
]) {
  test(`in ${place} only named paths are covered, and the user is told once`, async (t) => {
    const project = createProject(t, SAMPLE);
    const { cwd = project.cwd, ...more } = options(project);
    const pi = await startPi(project, { cwd, ...more });
    await pi.prompt("One", write("named/n", "1"), hiddenBash("echo 1 > unnamed"));
    await pi.prompt("Two", bash("echo 2 >> named/n"));
    assert.equal(count(pi, cause), 1);
    assert.match(await says(pi, "/undo 2"), /Only files that Pi named/);
    assert.deepEqual([fs.existsSync(join(cwd, "named")), fs.existsSync(join(cwd, "unnamed"))], [false, true]);
  });
}

for (const [budget, timeline, left] of [
  ["the copy budget", { maxStoreMB: 0.1 }, /will not cover data\/0 \(too large\)\./],
  ["the file limit", { maxFiles: 20 }, /will not cover data \(too large\)\./],
]) {
  test(`past ${budget} the largest things are left out by name, and the rest is covered`, async (t) => {
    const data = Object.fromEntries(
      Array.from({ length: 30 }, (_, n) => [`data/${n}`, n ? "small" : randomBytes(1e5)]),
    );
    const { project, pi } = await startInProject(t, { ...SAMPLE, ...data }, { git: false, settings: { timeline } });
    await roundTrip(project, pi, hiddenBash("echo 1 > src/c.txt; rm a.txt"));
    assert.equal(count(pi, left), 1);
  });
}

test("a session from another folder restores nothing", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt("One", write("a.txt", "1"));
  const other = createProject(t, { "a.txt": "theirs" }, { home: project.home });
  const copy = await startPi(other, { args: ["--fork", (await pi.state()).sessionFile] });
  assert.match(await says(copy, "/undo"), /recorded in another folder/);
  assert.deepEqual([project.read("a.txt"), other.read("a.txt")], ["1", "theirs"]);
});

test("a subfolder, reached through a link, shares the repository's workspace", async (t) => {
  const project = createProject(t, { ...SAMPLE, "../shortcut": { link: "project/src" } });
  project.commit();
  const pi = await startPi(project, { cwd: project.path("../shortcut") });
  await roundTrip(project, pi, write("c.txt", "1"), hiddenBash("echo 1 > ../a.txt"));
});

test("a bad setting is named, and its default is used", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, {
    settings: { timeline: { maxFiles: "many", wach: false } },
  });
  await roundTrip(project, pi, hiddenBash("echo 1 > a.txt"));
  assert.equal(count(pi, /timeline\.maxFiles must be a positive whole number|no setting timeline\.wach/), 2);
});

test("a session file with CRLF, blank lines, unknown entries and a cut-off end still undoes", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt("One", write("a.txt", "1"));
  const [{ sessionFile }, parentId] = [await pi.state(), await pi.leaf()];
  await pi.stop();
  const odd = [
    { type: "future", id: "f1", parentId, timestamp: "never" },
    {
      type: "custom",
      customType: "pi-timeline",
      id: "f2",
      parentId: "f1",
      data: { v: 1, kind: "restore", id: 7, path: "/etc" },
    },
  ];
  const lines = [
    ...project.read(sessionFile).trim().split("\n"),
    "",
    ...odd.map((entry) => JSON.stringify(entry)),
    '{"type":"mess',
  ];
  project.write({ [sessionFile]: lines.join("\r\n") });
  await pi.start(["--session", sessionFile]);
  await pi.command("/undo");
  assert.equal(project.read("a.txt"), "a\n");
  await pi.restart();
  await pi.command("/redo");
  assert.equal(project.read("a.txt"), "1");
});

test("the old version of a file that outgrew the limit can be recovered", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, { settings: { timeline: { maxFileMB: 0.01 } } });
  await pi.prompt("Grow", hiddenBash("head -c 20000 /dev/zero > a.txt"));
  assert.match(await says(pi, "/undo"), /The earlier a\.txt is in the recovered edits/);
  assert.match(await says(pi, "/recover"), /a\.txt is in the way/);
  project.write({ "a.txt": null });
  await pi.command("/recover");
  assert.equal(project.read("a.txt"), "a\n");
});

test("a store that is deleted under a running Pi is made anew, and history follows a new repository above", async (t) => {
  const project = createProject(t, SAMPLE);
  const pi = await startPi(project, { cwd: project.path("src") });
  await pi.prompt("One", write("c.txt", "1"));
  project.write({ [join(project.agentDir, "timeline")]: null });
  await pi.prompt("Two", write("c.txt", "2"), hiddenBash("git init -q .."));
  await pi.restart();
  await pi.command("/undo");
  assert.equal(project.read("src/c.txt"), "1");
});
