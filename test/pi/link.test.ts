import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { contentId } from "../../core/file-state.ts";
import { timelineRoot } from "../../core/locations.ts";
import { MESSAGE_LIMIT } from "../../core/protocol.ts";
import { tryLock } from "../../core/store/locks.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { createGate, edit, hiddenBash, write } from "../support/script.ts";
import { SAMPLE, sql, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { openWindow } from "../support/window.ts";

const keyOf = (project, number) => sql(project, "SELECT key FROM prompts ORDER BY substr(key, 10)")[number - 1].key;
const restore = (peer, action) => peer.request("restore", { action });

test("either side may start first or restart, and a running call's files arrive live", async (t) => {
  const project = createProject(t, SAMPLE);
  // As in another container, the process id says the opposite of the lock.
  project.defer(tryLock(timelineRoot(project.agentDir), "held").release);
  const first = await openWindow(project, { file: { lock: "held", pid: spawnSync("true").pid } });
  const gone = await openWindow(project, { file: { lock: "free" } });
  const elsewhere = await openWindow(project, { file: { folders: [project.path("../other")] } });
  const pi = await startPi(project);
  await first.connected();
  first.sockets[0].terminate();
  await first.connected(2);
  first.close();
  const window = await openWindow(project);
  const peer = await window.connected();

  const gate = createGate(project);
  const done = pi.prompt("Long", hiddenBash(`echo 1 > a.txt; ${gate.shell}`));
  await until(() => window.last("changed")?.files[0] === "a.txt");
  assert.equal(window.last("state").busy, true);
  assert.match((await restore(peer, { op: "undo" })).message, /Pi is working/);
  await peer.request("stop", {});
  await done;
  assert.equal((await restore(peer, { op: "undo" })).kind, "done");
  assert.deepEqual([project.read("a.txt"), elsewhere.sockets.length, gone.sockets.length], ["a\n", 0, 0]);
  await until(() => pi.widget.includes("Redo 1"));
});

test("a listener that cannot show the window's secret is told nothing; another version is named", async (t) => {
  const project = createProject(t, SAMPLE);
  const impostor = await openWindow(project, { answerSecret: "0".repeat(32) });
  await openWindow(project, { file: { protocol: 99 } });
  const pi = await startPi(project);
  await until(() => impostor.sockets.length >= 2);
  assert.deepEqual(impostor.received, []);
  await until(() => pi.notices.some((notice) => /bridge in Pi is older/.test(notice)));
});

test("malformed and oversized messages, and a window that stops reading, end nothing", async (t) => {
  const { project, pi } = await startInProject(t);
  const window = await openWindow(project);
  const peer = await window.connected();
  for (const junk of ["{", "null", '{"method":"constructor","params":{}}', "x".repeat(MESSAGE_LIMIT + 1)])
    await new Promise((sent) => window.sockets[0].send(junk, sent));
  await assert.rejects(restore(peer, { op: "undo", count: -1 }), /malformed/);
  assert.equal((await peer.request("preview", { op: "undo" })).kind, "nothing");
  window.sockets[0].pause();
  await pi.prompt("Work", write("a.txt", "1"));
  await pi.command("/undo");
  assert.equal(project.read("a.txt"), "a\n");
  await pi.stop();
});

test("a save during a shell call is the user's, and unsaved text is recovered", async (t) => {
  const { project, pi } = await startInProject(t);
  const typed = { path: project.path("a.txt"), bytes: btoa("typed"), version: 7 };
  const window = await openWindow(project, { handlers: { unsaved: () => [typed] } });
  const peer = await window.connected();
  const gate = createGate(project);
  const done = pi.prompt("Long", hiddenBash(`echo 1 > a.txt; ${gate.shell}; echo pi >> src/c.txt`));
  await gate.reached();
  for (const path of ["b.txt", "src/c.txt"]) {
    project.write({ [path]: "saved\n" });
    peer.notify("saved", { path: project.path(path), content: contentId(Buffer.from("saved\n")) });
  }
  await peer.request("preview", { op: "sync" });
  gate.open();
  await done;
  await pi.command("/undo");
  assert.deepEqual(Object.keys(SAMPLE).map(project.read), ["a\n", "saved\n", "saved\n"]);
  assert.deepEqual(window.last("discard").files, [{ path: typed.path, version: 7 }]);
  await pi.command("/recover");
  assert.equal(project.read("a.txt"), "typed");
});

test("reverts merge, are steps, follow renames, and write nothing on a conflict", async (t) => {
  const lines = (...changed) =>
    [1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => `${changed.includes(n) ? "new" : "old"} ${n}\r\n`).join("");
  const { project, pi } = await startInProject(t, { f: lines() });
  const peer = await (await openWindow(project)).connected();
  await pi.prompt("One", write("f", lines(1, 5)), write("new/n", "n"));
  await pi.prompt("Two", edit("f", "old 9", "new 9"), hiddenBash("mv f g"));
  const [after, prompt] = [project.state(), keyOf(project, 1)];

  await restore(peer, { op: "revert", prompt, paths: ["f"], lines: { start: 4, end: 5 } });
  assert.equal(project.read("g"), lines(1, 9));
  await restore(peer, { op: "revert", prompt, paths: ["new/n"] });
  assert.equal(project.exists("new"), false);
  await restore(peer, { op: "revert", prompt });
  assert.equal(project.read("g"), lines(9));
  await pi.command("/undo 3");
  assert.deepEqual(project.state(), after);

  project.write({ g: lines(1, 5, 9).replace("new 5", "mine") });
  const mine = project.state();
  const { kind, files } = await restore(peer, { op: "revert", prompt });
  const [{ path, line }] = files;
  assert.deepEqual({ kind, path, line }, { kind: "conflict", path: "g", line: 4 });
  assert.deepEqual(project.state(), mine);

  project.write({ g: "\n".repeat(1_100_000) });
  assert.match((await restore(peer, { op: "revert", prompt })).message, /g was changed by .* would take too long/);
});

test("an undo that keeps edits keeps those made between calls too, and redo returns the same bytes", async (t) => {
  const { project, pi } = await startInProject(t, { f: "1\n2\n3\n4\n5\n6\n7\n" });
  const peer = await (await openWindow(project)).connected();
  const gate = createGate(project);
  const done = pi.prompt("Work", edit("f", "1", "pi"), [gate.model, edit("f", "5", "pi too")]);
  await gate.reached();
  project.write({ f: project.read("f").replace("3", "mine") });
  gate.open();
  await done;
  project.write({ f: project.read("f").replace("7", "mine too") });
  const mine = project.read("f");
  await restore(peer, { op: "undo", keepEdits: true });
  assert.equal(project.read("f"), "1\n2\nmine\n4\n5\n6\nmine too\n");
  await pi.command("/redo");
  assert.equal(project.read("f"), mine);
});

test("a window can rewind and fork, and a stale preview is refused", async (t) => {
  const { project, pi } = await startInProject(t);
  const window = await openWindow(project);
  const peer = await window.connected();
  await pi.prompt("One", write("a.txt", "1"));
  const { token } = await peer.request("preview", { op: "undo" });
  for (const n of ["2", "3"]) await pi.prompt(`Write ${n}`, write("a.txt", n));
  assert.match((await peer.request("restore", { action: { op: "undo" }, token })).message, /moved on/);
  await peer.request("rewind", { prompt: keyOf(project, 3) });
  assert.equal(project.read("a.txt"), "2");
  assert.equal((await peer.request("fork", { prompt: keyOf(project, 1) })).kind, "done");
  await restore(await window.connected(2), { op: "sync" });
  assert.equal(project.read("a.txt"), "1");
});
