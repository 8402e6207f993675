// Files that Windows has locked, or that a cloud drive has not downloaded. `fs` is made to behave as it does there.
import assert from "node:assert/strict";
import fs from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { alterStats, MACOS, record, WINDOWS } from "../support/engine.ts";
import { createProject } from "../support/project.ts";

const failure = (code, syscall) => Object.assign(new Error(code), { code, syscall });

function onOpen(t, react) {
  const { openSync } = fs;
  t.mock.method(fs, "openSync", (path, ...rest) => {
    react(basename(String(path)));
    return openSync(path, ...rest);
  });
}

/** A project whose files named "cloud…" take no room until they are opened. Returns the names of those that were. */
function inCloud(t, files) {
  const project = createProject(t, files);
  project.run("sh", "-c", "find . -type f -name 'cloud*' | xargs touch -d 2020-01-01");
  const downloaded = new Set();
  alterStats(t, (stat, path) => {
    if (basename(path).startsWith("cloud") && !downloaded.has(basename(path))) stat.blocks = 0;
  });
  onOpen(t, (name) => name.startsWith("cloud") && downloaded.add(name));
  return { project, downloaded };
}

const CLOUD = { ".gitignore": "*.env\n", a: "a", cloud1: "1", "docs/cloud2": "2", "cloud.env": "K" };

test("no snapshot downloads a file, and Pi and undo name what that leaves uncovered", async (t) => {
  const { project, downloaded } = inCloud(t, CLOUD);
  const undo = await record(project, MACOS, () => project.write({ a: "b", cloud1: null, "cloud.env": null }));
  assert.deepEqual(undo.warnings, ["Undo will not cover cloud1 (not downloaded), docs/cloud2 (not downloaded)."]);
  assert.deepEqual((await undo()).notes, [
    "Not covered, so left as it is: cloud1 (not downloaded), cloud.env (ignored).",
  ]);
  assert.deepEqual([project.read("a"), [...downloaded]], ["a", []]);
});

test("a call that names a file or its folder has it downloaded first, and is undone", async (t) => {
  const { project, downloaded } = inCloud(t, { ...CLOUD, cloud3: "3" });
  const change = () => project.write({ cloud1: "new", docs: null, "cloud.env": null });
  await (await record(project, MACOS, change, { named: ["cloud1", "docs", "cloud.env"] }))();
  assert.deepEqual([...downloaded].sort(), ["cloud.env", "cloud1", "cloud2"]);
  assert.deepEqual(["cloud1", "docs/cloud2", "cloud.env"].map(project.read), ["1", "2", "K"]);
});

test("a small file on NTFS, and one that was just written, are covered though they take no room", async (t) => {
  const project = createProject(t, { small: "s" });
  project.run("touch", "-d", "2020-01-01", "small");
  const before = project.state();
  alterStats(t, (stat) => Object.assign(stat, { blocks: 0 }));
  await (await record(project, WINDOWS, () => project.write({ small: null, sparse: Buffer.alloc(9000) })))();
  assert.deepEqual(project.state(), before);
});

test("a file that was locked when Pi started is covered once it is free", async (t) => {
  const project = createProject(t, { "book.xlsx": "old" });
  let isLocked = true;
  onOpen(t, (name) => {
    if (isLocked && name === "book.xlsx") throw failure("EBUSY", "open");
  });
  const afterBaseline = () => {
    isLocked = false;
  };
  await (await record(project, WINDOWS, () => project.write({ "book.xlsx": null }), { afterBaseline }))();
  assert.equal(project.read("book.xlsx"), "old");
});

test("undo says that a locked file is in use, changes nothing, and works once it is free", async (t) => {
  const project = createProject(t, { a: "a", "book.xlsx": "old" });
  const undo = await record(project, WINDOWS, () => project.write({ a: "b", "book.xlsx": "new" }));
  project.write({ "book.xlsx": "the user's" });
  let isLocked = true;
  onOpen(t, (name) => {
    if (isLocked && name === "book.xlsx") throw failure("EBUSY", "open");
  });
  assert.match((await undo()).message, /another program is using book\.xlsx; close it there and try again/);
  assert.equal(project.read("a"), "b");
  isLocked = false;
  assert.deepEqual((await undo()).overwritten, ["book.xlsx"]);
  assert.deepEqual(["a", "book.xlsx"].map(project.read), ["a", "old"]);
});

test("a file that can be read but not deleted is said to be in use, and all is rolled back", async (t) => {
  const project = createProject(t, { a: "a" });
  const undo = await record(project, WINDOWS, () => project.write({ a: "b", "app.exe": "new", z: "new" }));
  const after = project.state();
  const { unlinkSync } = fs;
  t.mock.method(fs, "unlinkSync", (path) => {
    if (String(path).endsWith("app.exe")) throw failure("EPERM", "unlink");
    unlinkSync(path);
  });
  assert.match((await undo()).message, /app\.exe could not be written \(another program is using it, or you may not/);
  assert.deepEqual(project.state(), after);
});
