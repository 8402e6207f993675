// What differs on macOS and Windows, run here with the facts injected and, where it takes that, `fs` made to agree.
import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join, win32 } from "node:path";
import { test } from "node:test";
import { contains, toAbsolutePath, toStoredPath } from "../../core/paths.ts";
import { MACOS, record, WINDOWS } from "../support/engine.ts";
import { createProject } from "../support/project.ts";

const failure = (code) => Object.assign(new Error(code), { code });

/** Makes a name find the file that has it in any case or Unicode form. */
function foldNames(t, root) {
  const key = (name) => name.normalize("NFD").toLowerCase();
  const { readdirSync, existsSync } = fs;
  const onDisk = (path) => {
    if (!String(path).startsWith(`${root}/`)) return path;
    const folder = onDisk(dirname(path));
    const match = existsSync(folder) && readdirSync(folder).find((name) => key(name) === key(basename(path)));
    return join(folder, match || basename(path));
  };
  for (const name of ["lstatSync", "openSync", "unlinkSync", "rmdirSync", "mkdirSync"]) {
    const original = fs[name];
    t.mock.method(fs, name, (path, ...rest) => original(onDisk(path), ...rest));
  }
}

test("a rename that changes only case or Unicode form is undone, and deletes nothing", async (t) => {
  const project = createProject(t, { "readme.md": "r", "caf\u00e9": "c", "src/a": "a" });
  const before = project.state();
  foldNames(t, project.cwd);
  const undo = await record(project, MACOS, () => {
    for (const [from, to] of [
      ["readme.md", "README.md"],
      ["caf\u00e9", "cafe\u0301"],
      ["src", "Src"],
    ]) {
      fs.renameSync(project.path(from), project.path(to));
    }
  });
  assert.equal((await undo()).kind, "done");
  assert.deepEqual(project.state(), before);
});

test("a write that is spelled otherwise than its file is undone", async (t) => {
  const project = createProject(t, { "docs/readme.md": "r", "caf\u00e9": "c", ".env": "K", ".gitignore": ".env\n" });
  const before = project.state();
  foldNames(t, project.root);
  const named = ["DOCS/README.md", "cafe\u0301", "../PROJECT/.ENV"];
  const write = () => project.write({ "docs/readme.md": "1", "caf\u00e9": "2", ".env": "3" });
  const undo = await record(project, MACOS, write, { named, watch: false });
  assert.match((await undo()).message, /3 files \(\.env, caf\u00e9, docs\/readme\.md\)/);
  assert.deepEqual(project.state(), before);
});

test("a file of the user's that differs only in case is not overwritten", async (t) => {
  const project = createProject(t, { notes: "old" });
  foldNames(t, project.cwd);
  const undo = await record(project, MACOS, () => fs.unlinkSync(project.path("notes")));
  project.write({ NOTES: "mine" });
  assert.equal((await undo()).kind, "refused");
  assert.deepEqual(project.state(), { NOTES: "file 644 mine" });
});

test("on Windows a briefly locked file is waited for, and one that stays locked rolls all back", async (t) => {
  const project = createProject(t, { a: "a", z: "z" });
  const undo = await record(project, WINDOWS, () => project.write({ a: "1", z: { content: "2", mode: 0o444 } }));
  const after = project.state();
  let refusals = Number.POSITIVE_INFINITY;
  const { openSync } = fs;
  t.mock.method(fs, "openSync", (path, flags, ...rest) => {
    if (String(path).endsWith("/z") && flags & fs.constants.O_WRONLY) throw failure("EBUSY");
    return openSync(path, flags, ...rest);
  });
  t.mock.method(fs.promises, "rename", async (from, to) => {
    if (to.endsWith("/z") && (refusals-- > 0 || !(fs.statSync(to).mode & 0o200))) throw failure("EBUSY");
    fs.renameSync(from, to);
  });
  assert.match((await undo()).message, /z could not be written \(another program is using it\)\. No file was changed/);
  assert.deepEqual(project.state(), after);
  refusals = 3;
  assert.equal((await undo()).kind, "done");
  assert.deepEqual(project.state(), { a: "file 644 a", z: "file 644 z" });
});

test("where links cannot be made, a restore that needs one changes nothing", async (t) => {
  const project = createProject(t, { a: "a", link: { link: "a" } });
  const undo = await record(project, WINDOWS, () => project.write({ a: "1", link: null }));
  t.mock.method(fs, "symlinkSync", () => {
    throw failure("EPERM");
  });
  assert.match((await undo()).message, /link could not be written/);
  assert.deepEqual(project.state(), { a: "file 644 1" });
});

test("Windows paths are stored with slashes, whatever the drive letter's case", () => {
  const root = "C:\\Users\\dev\\app";
  assert.equal(toStoredPath(root, "c:\\users\\dev\\app\\src\\a.ts", win32), "src/a.ts");
  assert.equal(toStoredPath(root, "D:\\other\\b.ts", win32), "D:/other/b.ts");
  assert.equal(toAbsolutePath(root, "src/a.ts", win32), "C:\\Users\\dev\\app\\src\\a.ts");
  assert.equal(toAbsolutePath(root, "D:/other/b.ts", win32), "D:\\other\\b.ts");
  assert.deepEqual(
    [`${root}\\..x`, `${root}2`, "D:\\Users\\dev\\app"].map((path) => contains(root, path, win32)),
    [true, false, false],
  );
});
