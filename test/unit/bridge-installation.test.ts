import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Installation } from "../../client/install/installation.ts";
import { createProject, folderState } from "../support/project.ts";

function setUp(t) {
  const project = createProject(t, { "old/index.js": "old", "old/gone.cjs": "old", "new/index.js": "new" });
  const older = new Installation(project.agentDir, project.path("old"), "0.9.0");
  const newer = new Installation(project.agentDir, project.path("new"), "0.10.0");
  return { project, older, newer, inside: (name) => join(newer.folder, name) };
}

test("the copy is updated and repaired, but never downgraded", async (t) => {
  const { project, older, newer, inside } = setUp(t);
  assert.equal(await older.isInstalled(), false);
  await older.install();
  assert.equal(project.read(inside("index.js")), "old");
  await newer.install();
  await older.install();
  assert.equal(project.read(inside("index.js")), "new");
  assert.equal(project.exists(inside("gone.cjs")), false);
  project.write({ [inside("index.js")]: null });
  await newer.install();
  assert.equal(project.read(inside("index.js")), "new");
  await older.uninstall();
  assert.deepEqual([project.exists(newer.folder), await newer.isInstalled()], [false, false]);
});

test("files that are not ours are neither replaced nor removed", async (t) => {
  const { project, newer, inside } = setUp(t);
  await newer.install();
  project.write({ [inside("notes.md")]: "mine" });
  await newer.uninstall();
  assert.deepEqual(readdirSync(newer.folder), ["notes.md"]);

  project.write({ [inside("index.js")]: "my own checkout" });
  const before = folderState(project.agentDir);
  await assert.rejects(newer.install(), /did not put there/);
  await newer.uninstall();
  assert.deepEqual(folderState(project.agentDir), before);
});

test("a receipt cannot name a file outside the folder", async (t) => {
  const { project, newer, inside } = setUp(t);
  project.write({
    [inside("installed-by-vscode.json")]: JSON.stringify({ version: "0", files: ["../model/package.json"] }),
  });
  await newer.uninstall();
  assert.ok(project.exists(inside("../model/package.json")));
});
