// How a restore writes a file, and what a roll-back makes of one that was written in part.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { test } from "node:test";
import { CurrentFiles } from "../../bridge/engine/restore/current-files.ts";
import { rollBack, settlePending } from "../../bridge/engine/restore/journal.ts";
import { Writer } from "../../bridge/engine/restore/writer.ts";
import { Workspace } from "../../bridge/engine/working-copy/workspace.ts";
import { contentOf, fileState } from "../../core/file-state.ts";
import { readSettings } from "../../core/settings.ts";
import { createProject } from "../support/project.ts";

const ID = "00000000-0000-4000-8000-000000000000";
const failure = (code) => Object.assign(new Error(code), { code });

/** `targets` maps a path to `{ content, mode, names }`, where `names` is how many the file had when Pi wrote it. */
function plan(project, targets) {
  const workspace = new Workspace(project.cwd, project.agentDir, readSettings(undefined).settings);
  project.defer(() => workspace.close());
  const { disk, store } = workspace;
  const files = new CurrentFiles(disk, [], (path, stat) => disk.read(path, stat, store.contents));
  const changes = Object.entries(targets).map(([path, { content, mode = 0o644, names }]) => ({
    path,
    before: files.stateOf(path),
    after: fileState(mode, store.contents.put(Buffer.from(content))),
    ...(names && { hardLinks: { inode: files.statOf(path).ino, count: names } }),
  }));
  const sessionFile = project.path("../session.jsonl");
  const record = { status: "pending", op: "undo", title: "Undo", session: "s", sessionFile, changes, drift: [] };
  store.restores.put(ID, "pending", record);
  const recovered = () =>
    store
      .recoverable()
      .flatMap((row) => row.record.changes.map((one) => `${store.contents.get(contentOf(one.before))}`));
  return {
    workspace,
    record,
    recovered,
    write: () => new Writer(disk, files, ID, store.contents).apply(changes, "stop"),
  };
}

const inodeOf = (project, path) => fs.lstatSync(project.path(path)).ino;

// The file `a` holds "old" and has the other names listed. The last column is what a, b and c hold afterwards.
for (const [name, others, targets, isInPlace, expected] of [
  ["a file with one name", "", { a: { content: "n" } }, true, "n"],
  ["a file with the names that Pi wrote through", "b", { a: { content: "new", names: 2 } }, true, "new new"],
  ["a file that has lost a name", "b", { a: { content: "new", names: 3 } }, true, "new new"],
  ["a file that has gained a name", "bc", { a: { content: "new", names: 2 } }, false, "new old old"],
  ["a file that was replaced with a link", "b", { a: { content: "new" } }, false, "new old"],
  [
    "a file under two names that agree",
    "bc",
    { a: { content: "1", names: 3 }, b: { content: "1", names: 3 } },
    true,
    "1 1 1",
  ],
  [
    "a file under two names that differ",
    "bc",
    { a: { content: "1", names: 3 }, b: { content: "2", names: 3 } },
    false,
    "1 2 old",
  ],
]) {
  test(`${name} is written ${isInPlace ? "in place" : "by rename"}`, async (t) => {
    const project = createProject(t, { a: "old" });
    for (const other of others) fs.linkSync(project.path("a"), project.path(other));
    const inode = inodeOf(project, "a");
    assert.deepEqual(await plan(project, targets).write(), []);
    assert.equal(["a", ...others].map(project.read).join(" "), expected);
    assert.equal(inodeOf(project, "a") === inode, isInPlace);
  });
}

test("a change of mode alone writes no bytes, and a secret is never readable under the looser mode", async (t) => {
  const project = createProject(t, { script: "run", key: "public" });
  const { write } = plan(project, { script: { content: "run", mode: 0o755 }, key: { content: "secret", mode: 0o600 } });
  const { writeSync } = fs;
  const modes = [];
  t.mock.method(fs, "writeSync", (fd, ...rest) => {
    modes.push(fs.fstatSync(fd).mode & 0o777);
    return writeSync(fd, ...rest);
  });
  assert.deepEqual(await write(), []);
  assert.deepEqual(modes, [0o600]);
  assert.deepEqual(project.state(), { script: "file 755 run", key: "file 600 secret" });
});

test("a file whose mode cannot be set is replaced", async (t) => {
  const project = createProject(t, { a: "old" });
  const { write } = plan(project, { a: { content: "new", mode: 0o600 } });
  t.mock.method(fs, "fchmodSync", () => assert.fail(failure("EPERM")));
  assert.deepEqual(await write(), []);
  assert.deepEqual(project.state(), { a: "file 600 new" });
});

test("a file that became a link, or was edited, since the plan is not written", async (t) => {
  for (const meanwhile of [{ link: "../moved" }, "edited"]) {
    const project = createProject(t, { a: "old" });
    const { write } = plan(project, { a: { content: "new" } });
    if (meanwhile !== "edited") fs.renameSync(project.path("a"), project.path("../moved"));
    project.write({ a: meanwhile });
    assert.match((await write())[0].message, /something else was written there/);
    assert.equal(project.read("a"), meanwhile !== "edited" ? "old" : "edited");
  }
});

test("of a large file, only the pieces that differ are written", async (t) => {
  const old = randomBytes(8e6);
  const content = Buffer.from(old).fill(1, 4e6, 4e6 + 100);
  const project = createProject(t, { a: old });
  const { write } = plan(project, { a: { content } });
  const { mock } = t.mock.method(fs, "writeSync");
  assert.deepEqual(await write(), []);
  assert.ok(mock.calls.reduce((sum, { result }) => sum + result, 0) < 2e6);
  assert.ok(fs.readFileSync(project.path("a")).equals(content));
});

test("a write that fills the disk is rolled back, though the first file needs the room that the second took", async (t) => {
  const project = createProject(t, { a: "a".repeat(50), b: "b".repeat(10) });
  const before = project.state();
  const { workspace, record, write, recovered } = plan(project, {
    a: { content: "1" },
    b: { content: "2".repeat(99) },
  });
  const { writeSync } = fs;
  t.mock.method(fs, "writeSync", (fd, bytes, offset, length, position) => {
    const room = 60 - project.read("a").length - project.read("b").length + fs.fstatSync(fd).size - position;
    if (room <= 0) throw failure("ENOSPC");
    return writeSync(fd, bytes, offset, Math.min(length, room), position);
  });
  assert.match((await write())[0].message, /^b could not be written \(the disk is full\)/);
  await rollBack(workspace, ID, record);
  assert.deepEqual(project.state(), before);
  assert.deepEqual(recovered(), []);
});

// The restore was writing "NEW TEXT, LONGER" over "old text".
for (const [name, found, expected, saved] of [
  ["untouched", "old text", "old text", []],
  ["written", "NEW TEXT, LONGER", "old text", []],
  ["half written", "NEW text", "old text", ["NEW text"]],
  ["written out of order", "old TEXT\0\0LO", "old text", ["old TEXT\0\0LO"]],
  ["cut short", "old", "old text", ["old"]],
  ["empty", "", "old text", [""]],
  ["edited since", "NEW text, and mine", "NEW text, and mine", ["old text"]],
]) {
  test(`after a crash, no version of a file that is ${name} is lost`, async (t) => {
    const project = createProject(t, { a: "old text" });
    const { workspace, recovered } = plan(project, { a: { content: "NEW TEXT, LONGER" } });
    project.write({ a: found });
    await settlePending(workspace);
    assert.deepEqual([project.read("a"), recovered()], [expected, saved]);
  });
}

const entry = (id) => ({
  id: "1",
  type: "custom",
  customType: "pi-timeline",
  data: { v: 1, kind: "restore", id, op: "undo" },
});
const output = { id: "2", type: "message", message: { role: "toolResult", content: `?? .pi-timeline-${ID}-0.tmp` } };
for (const [name, lines, status] of [
  ["a command's output that holds its id", [output], "rolled back"],
  ["another extension's entry", [{ ...entry(ID), customType: "other" }], "rolled back"],
  ["its entry, whatever follows", [output, entry(ID), output], "done"],
]) {
  test(`a restore is ${status} if the session has ${name}`, async (t) => {
    const project = createProject(t, {
      a: "old",
      "../session.jsonl": lines.map((line) => JSON.stringify(line)).join("\n"),
    });
    const { workspace, write } = plan(project, { a: { content: "new" } });
    await write();
    await settlePending(workspace);
    assert.deepEqual(
      [workspace.store.restores.get(ID).status, project.read("a")],
      [status, status === "done" ? "new" : "old"],
    );
  });
}
