// These tests run on Windows' Node, where windows.test.ts starts them. There is no git, and the shell cannot fork.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { answering, contents, interleave, undoUnasked, work } from "../support/busy.ts";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { bash, edit, write } from "../support/script.ts";
import { SAMPLE, says, sql } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { openWindow } from "../support/window.ts";

assert.equal(process.platform, "win32");

/** libuv's flag for a file that no other program may open. Node has no name for it. */
const EXCLUSIVE = 0x1000_0000;
const MODEL = join(repository, "test/support/scripted-model.ts");

/** A shell call that runs JavaScript with `fs`, and so does not show which files it changes. */
const script = (code) =>
  bash(`exec '${process.execPath}' -e 'eval(Buffer.from("${Buffer.from(code).toString("hex")}", "hex") + "")'`);

/** The usual home folder is made of symbolic links, which Wine cannot make. */
async function startOnWindows(t, files = SAMPLE, { name, env } = {}) {
  const project = createProject(t, files, { name, home: "unfurnished" });
  const home = join(project.root, "Zoë Müller");
  const { SystemRoot, TEMP, WINDOWS_BASH } = process.env;
  Object.assign(project, { home, agentDir: join(home, ".pi/agent") });
  project.env = { USERPROFILE: home, SystemRoot, TEMP, PI_OFFLINE: "1", ...env?.(project) };
  project.write({ [join(project.agentDir, "auth.json")]: '{ "scripted": { "type": "api_key", "key": "unused" } }' });
  return { project, pi: await startPi(project, { extensions: [MODEL], settings: { shellPath: WINDOWS_BASH } }) };
}

/** Wine starts a shell so slowly that a busy machine makes any call long, so undo's question is answered with yes. */
async function roundTrip(project, pi, ...turns) {
  const before = project.state();
  await work(pi, ...turns);
  const after = project.state();
  assert.notDeepEqual(after, before);
  const said = await says(pi, "/undo");
  assert.deepEqual(project.state(), before, said);
  const saidAgain = await says(pi, "/redo");
  assert.deepEqual(project.state(), after, saidAgain);
}

test("capture, undo and redo", async (t) => {
  const files = {
    ...SAMPLE,
    ".gitignore": ".env\n",
    ".env": "KEY=1\r\n",
    "readme.md": "old\r\n",
    binary: Buffer.alloc(1_500_000, 7),
    locked: { content: "read-only", mode: 0o444 },
    "说明/é 😀.md": "old",
  };
  const { project, pi } = await startOnWindows(t, files, { name: "Мой проект" });
  const long = `${Array.from({ length: 6 }, (_, level) => String(level).repeat(50)).join("/")}/файл.txt`;
  for (const [name, turns] of Object.entries({
    "write and edit": [edit("a.txt", "a", "1"), write("new\\deep\\x.css", "x"), edit(".env", "1", "2")],
    "a shell command that names its files": [bash("echo more >> b.txt; echo new > src/d.txt")],
    "a script": [
      script(`fs.renameSync("src", "lib"); fs.appendFileSync("binary", "x"); fs.unlinkSync(".env");
        fs.unlinkSync("b.txt"); fs.mkdirSync("b.txt/empty", { recursive: true })`),
    ],
    "a read-only file": [script(`fs.chmodSync("locked", 0o666); fs.writeFileSync("locked", "new")`)],
    "a write in another letter case": [write("README.MD", "new\r\n")],
    "an absolute path with another drive letter's case": [write(project.path("a.txt").replace("C:", "c:"), "2")],
    "a rename that changes only case": [script(`fs.renameSync("readme.md", "x"); fs.renameSync("x", "README.md")`)],
    "the same for a folder": [script(`fs.renameSync("lib", "x"); fs.renameSync("x", "Lib")`)],
    "names that are not ASCII": [edit("说明/é 😀.md", "old", "new"), script(`fs.renameSync("说明", "größe")`)],
    "a new path of over 260 characters": [write(long, "one")],
    "a script's change to that path": [script(`fs.appendFileSync("${long}", "two")`)],
    "its deletion": [script(`fs.rmSync("${long.split("/")[0]}", { recursive: true })`)],
  }))
    await t.test(name, () => roundTrip(project, pi, ...turns));

  await t.test("a file outside the project", async () => {
    project.write({ "../outside.txt": "old" });
    await work(pi, write("..\\outside.txt", "new"));
    await undoUnasked(pi);
    assert.equal(project.read("../outside.txt"), "old");
  });
  await t.test("what the user writes between calls stays, or comes back", async () => {
    const turns = (gate) => [write("first", "pi"), [gate.model, script(`fs.unlinkSync("draft")`)]];
    await interleave(project, pi, turns, () => project.write({ draft: "mine", notes: "mine" }));
    await pi.command("/undo");
    assert.deepEqual(contents(project, "first", "draft", "notes"), [undefined, "mine", "mine"]);
  });
  await t.test("a file in use stops the whole undo, which works once the file is free", async () => {
    await work(pi, write("one", "pi"), write("notes", "pi"), write("zero", "pi"));
    const [after, held] = [project.state(), fs.openSync(project.path("notes"), EXCLUSIVE)];
    const said = await says(pi, "/undo").finally(() => fs.closeSync(held));
    assert.match(said, /notes.*another program is using it/);
    assert.deepEqual(project.state(), after);
    await undoUnasked(pi);
    assert.deepEqual(contents(project, "one", "notes", "zero"), [undefined, "mine", undefined]);
  });
});

test("review, and the link to a window", async (t) => {
  const lines = (text) => `${text.replaceAll(" ", "\r\n")}\r\n`;
  const { project, pi } = await startOnWindows(t, { "src/f.txt": lines("a b c d e") });
  await t.test("one hunk is kept and the other rejected", async () => {
    await work(pi, write("src/f.txt", lines("X b c d Y")), write("src/new.txt", "new"));
    assert.match(await says(pi, "/diff"), /^diff --git a\/src\/f\.txt b\/src\/f\.txt/);
    assert.equal(await says(pi, "/keep src\\f.txt:1"), "Kept a change to src/f.txt.");
    await pi.command("/reject");
    assert.deepEqual(contents(project, "src/f.txt", "src/new.txt"), [lines("X b c d e"), undefined]);
    assert.equal(await says(pi, "/diff"), "Nothing is pending.");
    await undoUnasked(pi);
    assert.deepEqual(contents(project, "src/f.txt", "src/new.txt"), [lines("X b c d Y"), "new"]);
  });
  await t.test("a window that opens later hears of a change, and undoes it", async () => {
    // VS Code gives a drive letter in lower case.
    const window = await openWindow(project, { file: { folders: [project.cwd.replace("C:", "c:")] } });
    const peer = await window.connected();
    await work(pi, write("src/linked.txt", "pi"));
    await until(() => window.received.some(({ params }) => params?.files?.includes("src/linked.txt")));
    await until(() => window.last("state").busy === false);
    assert.equal((await peer.request("restore", { action: { op: "undo" } })).kind, "done");
    assert.equal(project.exists("src/linked.txt"), false);
  });
});

test("a crash", async (t) => {
  const planOf = (project) => join(project.root, "plan");
  const hook = JSON.stringify(join(repository, "test/support/crash-hook.cjs"));
  const env = (project) => ({ CRASH_PLAN: planOf(project), NODE_OPTIONS: `--require ${hook}` });
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`src/${n}.txt`, `old ${n}`]));
  const { project, pi } = await startOnWindows(t, files, { env });
  const { sessionFile } = await pi.state();
  const plan = planOf(project);

  await t.test("in the middle of an undo is rolled back by the next Pi", async () => {
    const before = project.state();
    await work(
      pi,
      bash(
        Object.keys(files)
          .map((path) => `echo new > ${path}`)
          .join("; "),
      ),
    );
    const after = project.state();
    // Each file takes two writes, so this one falls among them.
    fs.writeFileSync(`${plan}.new`, "100");
    fs.renameSync(`${plan}.new`, plan);
    await assert.rejects(pi.command("/undo"), /Pi exited/);
    fs.rmSync(plan);
    assert.ok(![before, after].some((whole) => isDeepStrictEqual(project.state(), whole)), "The undo is half done.");
    await pi.start(["--session", sessionFile]);
    assert.deepEqual(project.state(), after);
    await undoUnasked(pi);
    assert.deepEqual(project.state(), before);
  });
  await t.test("in the middle of a call leaves a step that can be undone", async () => {
    const before = project.state();
    const kill = `fs.writeFileSync("src/0.txt", "pi"); fs.unlinkSync("src/1.txt"); process.kill(${pi.process.pid})`;
    await assert.rejects(pi.prompt("Cut off", script(kill)), /Pi exited/);
    await pi.start(["--session", sessionFile]);
    assert.match((await answering(pi, "/undo")).asked, /src\/0\.txt/);
    assert.deepEqual(project.state(), before);
    assert.deepEqual(sql(project, "PRAGMA integrity_check").map(Object.values), [["ok"]]);
    await pi.stop();
  });
});
