import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { hiddenBash, write } from "../support/script.ts";
import { makeCleanupDue, roundTrip, SAMPLE, says, sql, startInProject, storeOf } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

const DAY = 24 * 60 * 60 * 1000;
const noise = (file, megabytes) => hiddenBash(`head -c ${megabytes}000000 /dev/urandom > ${file}`);
const megabytesOf = (project) => Number.parseInt(project.run("du", "-sm", storeOf(project)), 10);

async function cleanUp(project, options = {}) {
  const isDone = makeCleanupDue(project);
  const cleaner = await startPi(project, options);
  await until(isDone);
  await cleaner.stop();
}

test("unused sessions go and the space returns; forks, running sessions and recovered edits stay", async (t) => {
  const { project, pi: old } = await startInProject(t);
  await old.prompt("Shared", write("a.txt", "1"));
  const parent = await old.state();
  await old.prompt("Big", noise("big", 8), hiddenBash("echo small > big"));
  await old.request("fork", { entryId: await old.promptId("Big") });
  const fork = await old.state();
  await old.stop();
  const running = await startPi(project);
  await running.prompt("Live", write("b.txt", "2"));
  project.write({ "b.txt": "mine" });
  await running.command("/undo");
  sql(project, "UPDATE sessions SET time = time - ? WHERE key != ?", 91 * DAY, fork.sessionId);
  assert.ok(megabytesOf(project) >= 8);
  await cleanUp(project);
  assert.ok(megabytesOf(project) <= 2);

  await running.command("/recover");
  assert.equal(project.read("b.txt"), "mine");
  await running.command("/redo");
  assert.equal(project.read("b.txt"), "2");
  await old.start(["--session", parent.sessionFile]);
  assert.match(await says(old, "/undo"), /^Cannot undo prompt 2 "Big": it was cleaned up after 90 days/);
  await old.stop();
  await old.start(["--session", fork.sessionFile]);
  await old.command("/undo");
  assert.equal(project.read("a.txt"), "a\n");
});

test("above the size limit the oldest history goes, after a step, and the space returns", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, { settings: { timeline: { maxStoreMB: 16 } } });
  for (const n of [1, 2, 3]) await pi.prompt(`Old ${n}`, noise("big", 4));
  await pi.prompt("Tidy", hiddenBash("rm big"));
  const { sessionFile } = await pi.state();
  await pi.request("new_session");
  await pi.prompt("New", noise("new", 7));
  await until(() => sql(project, "SELECT 1 FROM prompts WHERE record LIKE '%size limit%'").length > 0);
  await until(() => megabytesOf(project) <= 16);
  await pi.command("/undo");
  assert.equal(project.exists("new"), false);
  await pi.request("switch_session", { sessionPath: sessionFile });
  assert.match(await says(pi, "/undo 4"), /"Old 1": it was cleaned up to keep the store under its size limit/);
});

test("objects that git has dropped, and the stores of unused workspaces, are let go", async (t) => {
  const { project, pi } = await startInProject(t);
  const unused = createProject(t, SAMPLE, { home: project.home });
  for (const [where, who] of [
    [project, pi],
    [unused, await startPi(unused)],
  ]) {
    await roundTrip(where, who, write("a.txt", "1"));
    await who.stop();
  }
  const longAgo = new Date(Date.now() - 100 * DAY);
  for (const name of ["store.db", ""]) fs.utimesSync(join(storeOf(unused), name), longAgo, longAgo);
  project.git("gc", "-q", "--prune=now");
  await cleanUp(project);
  await until(() => !fs.existsSync(storeOf(unused)));
  assert.equal(project.run("find", join(storeOf(project), "git/objects"), "-type", "f", "-links", "1"), "");
  await pi.start(["--continue"]);
  await pi.command("/undo");
  assert.equal(project.read("a.txt"), "a\n");
});
