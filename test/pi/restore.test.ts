import assert from "node:assert/strict";
import { test } from "node:test";
import { piArguments, startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { bash, createGate, hiddenBash, read, teach, write } from "../support/script.ts";
import { roundTrip, SAMPLE, says, startInProject } from "../support/timeline.ts";

test("steps stack up; one that changed nothing is passed over, and a new one ends redo", async (t) => {
  const { project, pi } = await startInProject(t);
  assert.equal(await says(pi, "/undo"), "Nothing to undo.");
  assert.equal(pi.widget, "");
  const states = [project.state()];
  for (const n of [1, 2, 3]) {
    await pi.prompt(`Write ${n}`, hiddenBash(`echo ${n} >> a.txt; echo ${n} > n${n}`));
    await pi.prompt(`Read ${n}`, read("a.txt"), bash("echo 1 > tmp; rm tmp"));
    states.push(project.state());
  }
  assert.equal(await says(pi, "/undo"), 'Undid prompt 5 "Write 3": 2 files (a.txt, n3).');
  assert.match(pi.widget, /^Undo 2 · Redo 1 · F8 details( · \d files? pending)?$/);
  for (const [command, at] of [
    ["/undo 99", 0],
    ["/redo 2", 2],
    ["/undo 0", 2],
    ["/undo x", 2],
    ["/undo", 1],
  ]) {
    await pi.command(command);
    assert.deepEqual(project.state(), states[at], command);
  }
  await pi.prompt("Other", write("other", "x"));
  assert.equal(await says(pi, "/redo"), "Nothing to redo.");
});

test("hand edits, deletions and replacements give way, and /recover returns them after a restart", async (t) => {
  const { project, pi } = await startInProject(t, { ...SAMPLE, "lib/l": "l", "../outside/l": "not ours" });
  const before = project.state();
  await pi.prompt(
    "Work",
    hiddenBash("for f in a.txt b.txt src/c.txt lib/l; do echo pi > $f; done; mkdir -m 750 new; echo pi > new/n"),
  );
  project.write({ "a.txt": "mine", "b.txt": null, "src/c.txt": null, lib: null, "new/n": "mine too" });
  project.write({ "src/c.txt/inner/file": "a folder now", lib: { link: "../outside" } });
  const mine = project.state();
  assert.match(await says(pi, "/undo"), /What was in a\.txt, .* has been saved; \/recover brings it back/);
  assert.deepEqual(project.state(), before);
  assert.equal(project.read("../outside/l"), "not ours");
  await pi.restart();
  await pi.command("/recover");
  assert.deepEqual(project.state(), mine);
  assert.match(pi.widget, /^Undo 0 · Redo 1 · F8 details( · \d files? pending)?$/);
  const { dialogs } = await pi.command("/recover");
  assert.equal(dialogs[0].options.length, 2);
  assert.deepEqual(project.state(), before);
});

test("edits between the calls and prompts of one undo can each be recovered", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt("One", write("a.txt", "1"));
  project.write({ "a.txt": "between prompts" });
  const gate = createGate(project);
  const done = pi.prompt("Two", write("a.txt", "2"), [gate.model, write("a.txt", "3")]);
  await gate.reached();
  project.write({ "a.txt": "between calls" });
  gate.open();
  await done;
  await pi.command("/undo 2");
  assert.equal(project.read("a.txt"), "a\n");
  await pi.command("/recover 1");
  assert.equal(project.read("a.txt"), "between calls");
  await pi.command("/recover 3");
  assert.equal(project.read("a.txt"), "between prompts");
});

test("a folder that the user has put files in stays", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt("Work", write("new/deep/n", "pi"));
  project.write({ "new/mine": "mine" });
  assert.match(await says(pi, "/undo"), /holds other files: new\./);
  assert.deepEqual([project.read("new/mine"), project.exists("new/deep")], ["mine", false]);
});

test("a restore that fails half-way is rolled back", async (t) => {
  const { project, pi } = await startInProject(t, { "a/1": "1", "m/2": "2", "z/3": "3" });
  const before = project.state();
  await pi.prompt("Work", hiddenBash("for f in a/1 m/2 z/3 z/new; do echo x >> $f; done"));
  const [program, lock, unlock] = process.getuid() === 0 ? ["chattr", "+i", "-i"] : ["chmod", "u-w", "u+w"];
  project.run(program, lock, "m", "m/2");
  project.defer(() => project.run(program, unlock, "m", "m/2"));
  const after = project.state();
  assert.match(await says(pi, "/undo"), /^Cannot undo .*m\/2 could not be written.*No file was changed\.$/);
  assert.deepEqual(project.state(), after);
  project.run(program, unlock, "m", "m/2");
  await pi.command("/undo");
  assert.deepEqual(project.state(), before);
});

test("after git's HEAD has moved, an undo asks first if the files differ", async (t) => {
  const { project, pi } = await startInProject(t);
  await pi.prompt("Work", write("a.txt", "pi"));
  project.commit("Pi's work");
  assert.deepEqual((await pi.command("/undo")).dialogs, []);
  await pi.command("/redo");
  project.write({ "a.txt": "later" });
  project.commit("Later");
  pi.answer = () => false;
  assert.match((await pi.command("/undo")).dialogs[0].message, /HEAD has moved/);
  assert.equal(project.read("a.txt"), "later");
  pi.answer = () => true;
  await pi.command("/undo");
  assert.deepEqual([project.read("a.txt"), project.git("log", "-1", "--format=%s")], ["a\n", "Later"]);
});

test("/undo during a run asks to stop it first", async (t) => {
  const { project, pi } = await startInProject(t);
  const gate = createGate(project);
  const done = pi.prompt("Long", hiddenBash(`echo 1 > a.txt; ${gate.shell}; echo 2 > b.txt`));
  await gate.reached();
  pi.answer = () => false;
  assert.equal((await pi.command("/undo")).dialogs[0].title, "Stop the run?");
  assert.equal(project.read("a.txt"), "1\n");
  pi.answer = () => true;
  await pi.command("/undo");
  await done;
  assert.deepEqual(["a.txt", "b.txt"].map(project.read), ["a\n", "b\n"]);

  await pi.command("/redo");
  const second = createGate(project);
  const idle = pi.prompt("Idle", hiddenBash(second.shell));
  await second.reached();
  assert.equal(await says(pi, "/undo"), "Stopped prompt 2, which had changed no file.");
  await idle;
});

test("the model is told what was put back, and entries stay small", async (t) => {
  const { pi } = await startInProject(t);
  await pi.prompt("Many", hiddenBash(`for n in $(seq 300); do echo 1 > ${"长".repeat(30)}$n; done; echo 1 > a.txt`));
  await pi.command("/undo");
  await pi.prompt("Next");
  assert.match(JSON.stringify(pi.context.at(-2)), /Undid prompt 1.*a\.txt \(rewritten\)/);
  const ours = (await pi.entries()).filter((entry) => entry.customType === "pi-timeline");
  assert.equal(ours.length, 3);
  for (const entry of ours) assert.ok(Buffer.byteLength(JSON.stringify(entry)) < 1024);
});

test("history outlives /reload, compaction and a crash, and works without a session file", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, { settings: { compaction: { keepRecentTokens: 1 } } });
  const before = project.state();
  await pi.prompt("One", write("a.txt", "1"));
  await pi.reload();
  await pi.prompt("Two", write("b.txt", "2"));
  await pi.request("compact");
  const gate = createGate(project);
  pi.prompt("Three", hiddenBash("rm -r src"), [write("new", "3"), bash(gate.shell)]).catch(() => {});
  await pi.next((record) => record.type === "tool_execution_end" && record.toolName === "write");
  await pi.restart({ crash: true });
  await pi.command("/undo 3");
  assert.deepEqual(project.state(), before);
  await roundTrip(project, await startPi(project, { args: ["--no-session"] }), write("a.txt", "4"));
});

test("print mode records, undoes and exits", (t) => {
  const project = createProject(t, SAMPLE);
  teach(project, "Work", hiddenBash("echo 1 > a.txt"));
  const print = (...args) => project.run("sh", "-c", 'pi "$@" 2>&1 </dev/null', "sh", "-p", ...piArguments({ args }));
  assert.equal(print("Work"), "Done.");
  assert.match(print("--continue", "/undo"), /^Undid prompt 1 "Work"/);
  assert.equal(project.read("a.txt"), "a\n");
});

test("loaded twice, the bridge works once; beside another /undo, it says so", async (t) => {
  const project = createProject(t, {
    ...SAMPLE,
    "../rival.ts": 'export default (pi) => pi.registerCommand("redo", { handler: async () => {} });',
  });
  project.run("cp", "-r", `${repository}/dist/bridge`, `${project.agentDir}/extensions/copy`);
  const pi = await startPi(project, { extensions: [project.path("../rival.ts")] });
  await pi.prompt("Work", write("a.txt", "1"));
  assert.equal(pi.notices.filter((notice) => /rival\.ts also has \/redo.*\/timeline-redo/.test(notice)).length, 1);
  await pi.request("new_session");
  await pi.prompt("More", write("a.txt", "2"));
  await pi.command("/undo");
  assert.equal(project.read("a.txt"), "1");
  await pi.command("/timeline-redo");
  assert.equal(project.read("a.txt"), "2");
});
