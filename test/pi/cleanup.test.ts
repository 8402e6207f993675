import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { contentOf } from "../../core/file-state.ts";
import { clearSession } from "../../core/store/removal.ts";
import { Store } from "../../core/store/store.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { hiddenBash, write } from "../support/script.ts";
import { makeCleanupDue, roundTrip, SAMPLE, says, sql, startInProject, storeOf } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

const DAY = 24 * 60 * 60 * 1000;
const noise = (file, megabytes) => hiddenBash(`head -c ${megabytes}000000 /dev/urandom > ${file}`);
const megabytesOf = (project) => Number.parseInt(project.run("du", "-sm", storeOf(project)), 10);

const hasLinks = (project) => fs.existsSync(join(storeOf(project), "git"));
const orphansOf = (project) => project.run("find", join(storeOf(project), "git/objects"), "-type", "f", "-links", "1");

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
  await old.command("/keep");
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
  const smallFiles = hiddenBash("head -c 4000000 /dev/urandom | split -b 500000 - small-");
  for (const n of [1, 2, 3]) await pi.prompt(`Old ${n}`, smallFiles);
  await pi.prompt("Tidy", hiddenBash("rm small-*"));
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
  assert.equal(hasLinks(project), false);
  await pi.start(["--continue"]);
  await pi.command("/undo");
  assert.equal(project.read("a.txt"), "a\n");
});

test("above the size limit large contents go before any small step, and undo says what is missing", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, { settings: { timeline: { maxStoreMB: 16 } } });
  await pi.prompt("Small", write("a.txt", "1"));
  const small = await pi.state();
  await pi.request("new_session");
  await pi.prompt("Make", noise("big", 6));
  await pi.prompt("Change", noise("big", 6), write("b.txt", "2"));
  const large = await pi.state();
  await pi.request("new_session");
  await pi.prompt("New", noise("new", 7));
  await until(() => sql(project, "SELECT 1 FROM large_contents WHERE pieces IS NULL").length > 0);
  await until(() => megabytesOf(project) <= 16);
  await pi.request("switch_session", { sessionPath: small.sessionFile });
  await pi.command("/undo");
  assert.equal(project.read("a.txt"), "a\n");
  await pi.request("switch_session", { sessionPath: large.sessionFile });
  const big = project.read("big");
  const { dialogs, notices } = await pi.command("/undo");
  assert.match(JSON.stringify(dialogs), /big.*size limit/);
  assert.match(notices.join("\n"), /^Undid prompt 2 "Change": 1 file \(b\.txt\).*big/s);
  assert.ok(project.read("b.txt") === "b\n" && project.read("big") === big);
});

test("the links to git's objects go with the last Pi, and an old prompt still has both its sides", async (t) => {
  const { project, pi } = await startInProject(t);
  const others = await Promise.all([startPi(project), startPi(project)]);
  for (const other of others) await other.prompt("Look", hiddenBash("true"));
  await pi.prompt("Work", hiddenBash("rm b.txt"));
  await pi.stop();
  project.write({ ".git": null });
  await roundTrip(project, others[0], hiddenBash("rm a.txt"));
  await Promise.all(others.map((other) => other.stop()));
  assert.equal(hasLinks(project), false);
  const store = Store.read(storeOf(project));
  project.defer(() => store.close());
  const changes = store.prompts.since().flatMap(({ record }) => store.snapshots.diff(record.before, record.after));
  assert.deepEqual(
    changes.map(({ before }) => String(store.contents.get(contentOf(before)))),
    ["b\n", "a\n"],
  );
});

test("after a crash in a command that removed .git, the links go only once its files are safe", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt("First", write("a.txt", "1"));
  const { sessionFile } = await pi.state();
  await pi.prompt("Destroy", hiddenBash(`rm -rf .git src; kill -9 ${pi.process.pid}`)).catch(() => {});
  await pi.exited;
  await pi.start(["--session", sessionFile]);
  await until(() => orphansOf(project) === "");
  await pi.command("/undo");
  assert.equal(project.read("src/c.txt"), "c\n");
});

test("a pack that git has dropped counts towards the limit, and goes before any history", async (t) => {
  const project = createProject(t, { ...SAMPLE, old: randomBytes(9e6) });
  project.commit();
  project.git("gc", "-q");
  project.git("rm", "-q", "old");
  project.write({ staged: "only in the index" });
  project.git("add", "staged");
  const pi = await startPi(project, { settings: { timeline: { maxStoreMB: 8 } } });
  await pi.prompt("First", write("a.txt", "1"));
  project.git("rm", "-q", "--cached", "staged");
  project.run(
    "sh",
    "-c",
    "git commit -q --amend -m Again; git reflog expire --expire=now --all; git gc -q --prune=now",
  );
  assert.notEqual(orphansOf(project), "");
  await pi.prompt("Second", write("a.txt", "2"));
  await until(() => orphansOf(project) === "");
  await roundTrip(project, pi, hiddenBash("rm staged b.txt"));
});

test("with the store on another disk, a first command that removes .git loses nothing", async (t) => {
  const files = Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`src/${n}`, `${n}`]));
  const project = createProject(t, files);
  project.commit();
  // A machine need not have a second disk, so Pi is given the error that a link to one gets.
  const hook = project.path("../no-links.cjs");
  project.write({
    [hook]: `const fs = require("node:fs");
      fs.linkSync = () => { throw Object.assign(new Error("EXDEV"), { code: "EXDEV" }); };
      require("node:module").syncBuiltinESMExports();`,
  });
  const pi = await startPi(project, { env: { NODE_OPTIONS: `--require ${hook}` } });
  await pi.prompt("Destroy", hiddenBash("mv src ../away; rm -rf .git"));
  await pi.command("/undo");
  assert.equal(Object.keys(files).filter((path) => !project.exists(path)).length, 0);
});

test("clearing one session frees its space, and keeps other sessions and the overwritten edits", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt("Big", noise("big", 8), hiddenBash("echo small > big"));
  await pi.prompt("Edit", write("b.txt", "pi"));
  project.write({ "b.txt": "mine" });
  await pi.command("/undo");
  const cleared = await pi.state();
  await pi.request("new_session");
  await pi.prompt("Kept", write("a.txt", "1"));
  const kept = await pi.state();
  await assert.rejects(clearSession(storeOf(project), cleared.sessionId), /a Pi is running/);
  await pi.stop();
  await clearSession(storeOf(project), cleared.sessionId);
  assert.ok(megabytesOf(project) <= 2);
  await pi.start(["--session", cleared.sessionFile]);
  assert.match(await says(pi, "/undo"), /cleared in Show Storage/);
  await pi.request("switch_session", { sessionPath: kept.sessionFile });
  await pi.command("/undo");
  await pi.command("/recover");
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["a\n", "mine"]);
});
