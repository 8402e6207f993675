import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { timelineRoot, windowsFolder } from "../../core/locations.ts";
import { MESSAGE_LIMIT, PROTOCOL_HEADER, PROTOCOL_VERSION, SECRET_HEADER } from "../../core/protocol.ts";
import { DAY_MS } from "../../core/settings.ts";
import { lockFile, tryLock } from "../../core/store/locks.ts";
import { createProject } from "../support/project.ts";
import { until } from "../support/wait.ts";
import { connectBridge, dial, startWindow, windowFiles } from "../support/window-model.ts";

const refusal = async (socket) => (await once(socket, "unexpected-response"))[1];

test("the window's file is private, follows its folders and goes with it", async (t) => {
  const project = createProject(t);
  const { server } = await startWindow(project);
  const [first] = windowFiles(project);
  assert.equal(statSync(first.path).mode & 0o777, 0o600);
  assert.equal(statSync(dirname(first.path)).mode & 0o777, 0o700);
  assert.equal(statSync(join(project.agentDir, "timeline")).mode & 0o777, 0o700);

  await server.publish([project.cwd, project.home]);
  assert.deepEqual(windowFiles(project), [{ ...first, folders: [project.cwd, project.home] }]);
  server.dispose();
  assert.deepEqual(windowFiles(project), []);
  assert.deepEqual(readdirSync(join(timelineRoot(project.agentDir), "locks")), []);
});

test("only the old files of windows that hold no lock are removed, whatever their process id", async (t) => {
  const project = createProject(t);
  const root = timelineRoot(project.agentDir);
  const unknownPid = spawnSync("true").pid;
  const windows = {
    "old-and-dead": { days: 31, pid: process.pid, stays: false },
    "old-in-a-container": { days: 31, pid: unknownPid, isLocked: true, stays: true },
    "in-a-virtual-machine": { days: 29, pid: unknownPid, stays: true },
  };
  const file = (name) => join(windowsFolder(project.agentDir), `${name}.json`);
  for (const [name, { days, pid, isLocked }] of Object.entries(windows)) {
    project.write({ [file(name)]: JSON.stringify({ lock: name, pid }) });
    const time = new Date(Date.now() - days * DAY_MS);
    utimesSync(file(name), time, time);
    const lock = tryLock(root, name);
    if (isLocked) project.defer(lock.release);
    else lock.release();
  }
  await startWindow(project);
  for (const [name, { stays }] of Object.entries(windows))
    assert.deepEqual([file(name), lockFile(root, name)].map(project.exists), [stays, stays], name);
});

test("a bridge that has the secret gets the window's proof", async (t) => {
  const project = createProject(t);
  await startWindow(project);
  const [{ headers }] = await once(dial(project), "upgrade");
  assert.equal(headers[SECRET_HEADER], windowFiles(project)[0].windowSecret);
  assert.equal(headers[PROTOCOL_HEADER], String(PROTOCOL_VERSION));
});

test("a stranger learns nothing", async (t) => {
  const project = createProject(t);
  const window = await startWindow(project);
  const [{ port, windowSecret }] = windowFiles(project);
  for (const headers of [
    { [SECRET_HEADER]: undefined },
    { [SECRET_HEADER]: "" },
    { [SECRET_HEADER]: windowSecret },
    { [SECRET_HEADER]: "0", [PROTOCOL_HEADER]: "99" },
    { origin: "http://127.0.0.1" },
    { origin: "null" },
  ]) {
    const response = await refusal(dial(project, headers));
    assert.equal(response.statusCode, 403);
    assert.deepEqual(Object.keys(response.headers), ["connection", "content-length"]);
  }
  const page = await fetch(`http://127.0.0.1:${port}/`);
  assert.deepEqual([page.status, await page.text()], [403, ""]);
  assert.deepEqual([window.server.bridges.size, window.mismatches], [0, []]);
});

test("another version is told apart, and the user hears once which side to update", async (t) => {
  const project = createProject(t);
  const { mismatches } = await startWindow(project);
  for (const version of [PROTOCOL_VERSION + 1, PROTOCOL_VERSION + 1, PROTOCOL_VERSION - 1]) {
    const response = await refusal(dial(project, { [PROTOCOL_HEADER]: String(version) }));
    assert.deepEqual([response.statusCode, response.headers[PROTOCOL_HEADER]], [426, String(PROTOCOL_VERSION)]);
  }
  assert.equal(mismatches.length, 2);
  assert.match(mismatches[0], /Update the extension/);
  assert.match(mismatches[1], /bridge in Pi is older/);
});

test("a malformed or oversized message is logged, and the connection goes on", async (t) => {
  const project = createProject(t);
  const window = await startWindow(project);
  const { socket, send, update } = await connectBridge(project, { session: "one" });
  const messages = [
    "not json",
    "null",
    Buffer.of(0xff, 0xfe),
    JSON.stringify({ method: "constructor", params: {} }),
    JSON.stringify({ method: "state", params: { session: 1 } }),
    JSON.stringify({ id: 7, result: {} }),
    Buffer.alloc(MESSAGE_LIMIT + 1, " "),
  ];
  for (const message of messages) socket.send(message, { binary: false });
  send("entries", { entries: [null, 1, { id: "a" }, { id: "b", type: "message", message: null }] });
  update({ name: "Still here" });
  await until(() => window.sessions.current?.label === "Still here");
  assert.equal(window.logged.length, messages.length);
  assert.match(window.logged.at(-1), /too large/);
});

test("a request fails when its bridge goes away", async (t) => {
  const project = createProject(t);
  const { sessions } = await startWindow(project);
  const { socket } = await connectBridge(project, { session: "one" });
  const session = await until(() => sessions.current);
  socket.on("message", () => socket.terminate());
  await assert.rejects(session.request("stop", {}), /connection closed/);
  await assert.rejects(session.request("stop", {}), /was not saved, and its Pi has closed/);
});
