// With `core.autocrlf`, files are borrowed from git only where its blob gives back their very bytes.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { releaseOrphans } from "../../bridge/engine/cleanup/orphans.ts";
import { TICK_MS } from "../../bridge/engine/fs/disk.ts";
import { WorkingCopy } from "../../bridge/engine/working-copy/working-copy.ts";
import { Workspace } from "../../bridge/engine/working-copy/workspace.ts";
import { contentId } from "../../core/file-state.ts";
import { readSettings } from "../../core/settings.ts";
import { record } from "../support/engine.ts";
import { createProject } from "../support/project.ts";

const BORROWED = {
  crlf: "one\r\ntwo\r\n",
  twin: "one\r\ntwo\r\n",
  unended: "one\r\ntwo",
  latin1: Buffer.from("caf\xe9\r\n", "latin1"),
  lf: "one\ntwo\n",
  binary: "\0\r\n\n",
};
const COPIED = { mixed: "one\r\ntwo\nthree\r\n", edited: "old\r\n", large: "line\r\n".repeat(200_000) };

async function checkedOut(t) {
  const project = createProject(t, { ...BORROWED, ...COPIED });
  project.git("config", "--global", "core.autocrlf", "true");
  project.commit();
  project.write({ edited: "new\r\n" });
  // A file is remembered only once the file system's clock has moved on.
  await sleep(2 * TICK_MS);
  return project;
}

const names = Object.keys({ ...BORROWED, ...COPIED });
const copied = (project, { store }) =>
  names.filter((name) => store.contents.has(contentId(fs.readFileSync(project.path(name)))));
const removeAll = (project) => () => project.run("rm", "-rf", ".git", ...names);

test("only what git cannot give back exactly is copied, and undo restores every byte without .git", async (t) => {
  const project = await checkedOut(t);
  const before = project.state();
  const afterBaseline = ({ workspace }) => assert.deepEqual(copied(project, workspace), Object.keys(COPIED));
  await (await record(project, undefined, removeAll(project), { afterBaseline }))();
  assert.deepEqual(project.state(), before);
});

async function startAndExit(project) {
  const workspace = new Workspace(project.cwd, project.agentDir, readSettings(undefined).settings);
  (await WorkingCopy.start(workspace)).close();
  workspace.close();
}

test("the next Pi does not read those files again, unless git has lost their blobs", async (t) => {
  const project = await checkedOut(t);
  const before = project.state();
  await startAndExit(project);
  const lost = project.git("rev-parse", "HEAD:unended");
  project.write({ [`.git/objects/${lost.slice(0, 2)}/${lost.slice(2)}`]: null });
  const open = t.mock.method(fs, "openSync");
  const afterBaseline = () => {
    const opened = open.mock.calls.map((call) => call.arguments[0]);
    const read = ["crlf", "twin", "unended", "latin1"].filter((name) => opened.includes(project.path(name)));
    assert.deepEqual(read, ["unended"]);
  };
  await (await record(project, undefined, removeAll(project), { afterBaseline }))();
  assert.deepEqual(project.state(), before);
});

test("when git drops a blob, clean-up copies only the file that needed it", async (t) => {
  const project = await checkedOut(t);
  const before = project.state();
  const afterBaseline = async ({ workspace }) => {
    const lost = project.git("rev-parse", "HEAD:unended");
    project.write({ [`.git/objects/${lost.slice(0, 2)}/${lost.slice(2)}`]: null });
    await releaseOrphans(workspace, () => false);
    assert.deepEqual(copied(project, workspace), ["unended", ...Object.keys(COPIED)]);
  };
  await (await record(project, undefined, removeAll(project), { afterBaseline }))();
  assert.deepEqual(project.state(), before);
});
