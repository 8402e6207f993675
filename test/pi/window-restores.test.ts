import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { launchOf } from "../../client/connection/find-pi.ts";
import { leaseName, tryLock } from "../../core/store/locks.ts";
import { startPi } from "../support/pi.ts";
import { createProject, piCli, repository } from "../support/project.ts";
import { write } from "../support/script.ts";
import { until } from "../support/wait.ts";
import { startWindow } from "../support/window-model.ts";

const UNDO = { action: { op: "undo" } };
const REDO = { action: { op: "redo" } };

/** A session of one step, whose Pi is still running. */
async function setUp(t) {
  const project = createProject(t, { "a.txt": "old\n" });
  const pi = await startPi(project);
  await pi.prompt("Renew", write("a.txt", "new\n"));
  const launches = [];
  const launch = (args) => {
    launches.push(args);
    return { ...launchOf(piCli, [...args, "-e", repository]), env: project.env };
  };
  return { project, pi, launch, launches };
}

test("two windows share a running Pi, and then each restores through a headless one", async (t) => {
  const { project, pi, launch, launches } = await setUp(t);
  const windows = [await startWindow(project, { launch }), await startWindow(project, { launch })];
  await until(() => windows.every(({ sessions }) => sessions.current?.bridge));
  const [first, second] = windows.map(({ sessions }) => sessions.current);
  assert.equal((await first.request("restore", UNDO)).kind, "done");
  await until(() => second.history.stacks.redo.length === 1);
  assert.deepEqual([project.read("a.txt"), launches.length], ["old\n", 0]);

  await pi.kill();
  await until(() => !first.bridge && !second.bridge);
  const { token } = await first.request("preview", REDO.action);
  assert.equal((await first.request("restore", { ...REDO, token })).kind, "done");
  assert.deepEqual([project.read("a.txt"), launches.length, first.history.stacks.undo.length], ["new\n", 1, 1]);
  assert.equal(first.bridge, undefined);

  assert.equal((await second.request("restore", UNDO)).kind, "done");
  assert.equal(project.read("a.txt"), "old\n");
  await windows[1].headless.endAll();
  assert.equal(second.store.isRunning(second.id), false);
});

test("a headless Pi that may not or cannot start says why, and nothing is written", async (t) => {
  const { project, pi, launch, launches } = await setUp(t);
  await pi.stop();
  const broken = { program: "sh", args: ["-c", "echo Node is too old >&2; exit 1"], env: {} };
  const failures = [broken, { ...broken, program: project.path("no-such-pi") }];
  const { sessions } = await startWindow(project, { launch: (args) => failures.shift() ?? launch(args) });
  const session = sessions.current;
  await assert.rejects(session.request("restore", UNDO), /ended before it connected \(Node is too old\)/);
  await assert.rejects(session.request("restore", UNDO), /could not be started.*ENOENT/);

  const lease = tryLock(session.store.folder, leaseName(session.id));
  await assert.rejects(session.request("restore", UNDO), /not connected to this window has the session open/);
  lease.release();
  rmSync(session.file);
  await assert.rejects(session.request("restore", UNDO), /session file .* is gone/);
  assert.deepEqual([project.read("a.txt"), launches], ["new\n", []]);
});

test("a headless Pi forks and puts the files back, and picks no model", async (t) => {
  const { project, pi, launch } = await setUp(t);
  await pi.prompt("Again", write("a.txt", "newer\n"));
  await pi.stop();
  project.env.ANTHROPIC_API_KEY = "never used";
  const { sessions, headless } = await startWindow(project, { launch });
  const session = sessions.current;
  const saved = project.read(session.file);
  const prompt = session.history.prompts[0].key;
  const { outcome } = await headless.fork(session, prompt, { choice: {} });
  await headless.endAll();
  assert.deepEqual([outcome.kind, project.read("a.txt"), project.read(session.file)], ["done", "new\n", saved]);
  await until(() => sessions.current.isFork);
  const models = sessions.current.entries.filter(({ type }) => type === "model_change");
  assert.deepEqual(
    models.map(({ provider }) => provider),
    ["scripted"],
  );
});

test("an undo made while a Pi without the bridge has the session open outlasts that Pi's next prompt", async (t) => {
  const { project, pi, launch } = await setUp(t);
  await pi.prompt("Again", write("a.txt", "newer\n"));
  await pi.stop();
  const bare = await startPi(project, { bridge: false, args: ["--continue"] });
  const { sessions, headless } = await startWindow(project, { launch });
  const session = sessions.current;
  for (const _step of [1, 2]) await session.request("restore", UNDO);
  await headless.endAll();
  await bare.prompt("Only talk");
  await bare.stop();
  await session.refresh();
  assert.deepEqual([session.history.prompts.length, session.history.stacks.undone.size], [3, 2]);

  const resumed = await startPi(project, { args: ["--continue"] });
  await resumed.command("/redo");
  assert.equal(project.read("a.txt"), "new\n");
});

test("a move in the tree to before a window's undo leaves that undo", async (t) => {
  const { project, pi, launch } = await setUp(t);
  const leaf = await pi.leaf();
  await pi.stop();
  const { sessions, headless } = await startWindow(project, { launch });
  await sessions.current.request("restore", UNDO);
  await headless.endAll();
  const resumed = await startPi(project, { args: ["--continue"] });
  await resumed.navigate(leaf);
  await resumed.restart();
  assert.equal(project.read("a.txt"), "new\n");
  await resumed.command("/undo");
  assert.equal(project.read("a.txt"), "old\n");
});
