// The other suites run the newest Pi. These tests install the oldest one that the bridge supports, and one before it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { OLDEST_PI } from "../../bridge/index.ts";
import { launchOf } from "../../client/connection/find-pi.ts";
import { piArguments, startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { edit, hiddenBash, read, teach, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";
import { startWindow } from "../support/window-model.ts";

const TOO_OLD = "0.87.1";
const NEED = `Pi Timeline needs Pi ${OLDEST_PI} or later, and this is Pi ${TOO_OLD}`;
const UNDO = { action: { op: "undo" } };
/** An older Pi may choose its model before it has learnt that the scripted one is available. */
const args = ["--model", "scripted/scripted-model"];

/** Returns the path of that version's script. */
function installPi(version) {
  const prefix = join(homedir(), ".cache/pi-timeline", `pi-${version}`);
  const script = join(prefix, "node_modules/.bin/pi");
  const flags = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"];
  if (!existsSync(script)) execFileSync("npm", ["install", ...flags, `@earendil-works/pi-coding-agent@${version}`]);
  return script;
}

const [oldest, tooOld] = [OLDEST_PI, TOO_OLD].map(installPi);

async function sessionInWindow(project, pi) {
  const launch = (flags) => ({ ...launchOf(pi, [...flags, "-e", repository]), env: project.env });
  return (await startWindow(project, { launch })).sessions.current;
}

test(`Pi ${OLDEST_PI} records, undoes, redoes, reviews and pages, and serves a window once it is closed`, async (t) => {
  const files = { "a.txt": "a\n", "b.txt": "b\n", "c d.txt": "c\n", long: "line\n".repeat(300) };
  const project = createProject(t, files, { pi: oldest });
  project.commit();
  const before = project.state();
  const pi = await startPi(project, { args });
  // This Pi drops the "@" and makes the space plain.
  const renamed = [edit("@a.txt", "a", "1"), write("c\u00A0d.txt", "3\n")];
  const { results } = await pi.prompt("Change", read("long"), hiddenBash("rm b.txt"), ...renamed);
  assert.match(results[0].text, /Showing lines 1-100 of 300/);
  assert.deepEqual(["a.txt", "c d.txt"].map(project.read), ["1\n", "3\n"]);
  const after = project.state();
  await pi.command("/undo");
  assert.deepEqual(project.state(), before);
  await pi.command("/redo");
  assert.deepEqual(project.state(), after);

  await pi.command("/keep a.txt");
  await pi.command("/reject");
  assert.deepEqual(project.state(), { ...before, "a.txt": after["a.txt"] });
  await pi.stop();
  assert.equal((await (await sessionInWindow(project, oldest)).request("restore", UNDO)).kind, "done");
  assert.deepEqual(project.state(), after);
});

test(`Pi ${OLDEST_PI} shows /timeline in its terminal`, async (t) => {
  const project = createProject(t, { "a.txt": "old text\n" }, { pi: oldest });
  teach(project, "Renew", write("a.txt", "new text\n"));
  // An older Pi refuses a prompt that is typed as it starts.
  const terminal = await startTerminal(project, { args: [...args, "Renew"] });
  await terminal.waitFor("1 file pending");
  await terminal.submit("/timeline");
  await terminal.waitFor(/Pending changes.*M a\.txt.*1 Renew/s);
  terminal.press("Enter");
  await terminal.waitFor(/old text.*new text/s);
});

test(`Pi ${TOO_OLD} says once which version is needed, and works on without the bridge`, async (t) => {
  const project = createProject(t, {}, { pi: tooOld });
  teach(project, "Add", write("a.txt", "a\n"));
  const secondCopy = join(project.root, "bridge");
  cpSync(join(repository, "dist/bridge"), secondCopy, { recursive: true });
  const terminal = await startTerminal(project, { args: [...args, "Add"], columns: 200, extensions: [secondCopy] });
  await terminal.waitFor(NEED);
  const screen = await terminal.waitFor("Done.");
  assert.deepEqual([screen.split(NEED).length - 1, project.read("a.txt")], [1, "a\n"]);
  assert.doesNotMatch(screen, /error/i);

  teach(project, "Add another", write("b.txt", "b\n"));
  const printed = project.run("sh", "-c", '"$@" 2>&1', "sh", "pi", ...piArguments({ args }), "-p", "Add another");
  assert.match(printed, new RegExp(`^${RegExp.escape(NEED)}\\. [^\\n]*"pi update"[^\\n]*\\nDone\\.$`));
  assert.equal(project.exists(join(project.agentDir, "timeline")), false);
});

test(`a window that finds Pi ${TOO_OLD} says which version is needed, and writes nothing`, async (t) => {
  const project = createProject(t);
  const pi = await startPi(project);
  await pi.prompt("Add", write("a.txt", "a\n"));
  await pi.stop();
  const session = await sessionInWindow(project, tooOld);
  await assert.rejects(session.request("restore", UNDO), { message: `Pi ended before it connected (${NEED})` });
  assert.equal(project.read("a.txt"), "a\n");
});
