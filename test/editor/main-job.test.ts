import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject, piCli } from "../support/project.ts";
import { bash, edit, hiddenBash, teach, write } from "../support/script.ts";
import { eventually, until } from "../support/wait.ts";

// One story, from an empty view to a cleared store: each test goes on from the one before.

const project = createProject(
  { after },
  { "greet.ts": 'export const greeting = "Hello";\r\n', "run.sh": { content: "#!/bin/sh\n", mode: 0o755 } },
);
project.commit();
const editor = await startEditor(project);
const installed = join(project.agentDir, "extensions/pi-timeline");
const piOnPath = join(project.home, "bin/pi");
const original = project.state();
let changed = original;

const filesAre = (state) => eventually(() => assert.deepEqual(project.state(), state));
const status = (text) => editor.page.locator(".statusbar").getByLabel(text).first().waitFor();

async function quitPi() {
  await editor.typeInTerminal("/quit");
  await status(/Pi is not connected/);
  // A terminal that closes moves the focus, which would shut a picker.
  await editor.page.locator(".terminal-wrapper.active").waitFor({ state: "hidden" });
}

test("without Pi, Start Pi says how to get it", async () => {
  await editor.showContainer("Pi Timeline");
  project.write({ [piOnPath]: null });
  await editor.view("Timeline").locator(".welcome-view").getByRole("button", { name: "Start Pi" }).click();
  await editor.toast("npm install -g @earendil-works/pi-coding-agent").waitFor();
});

test("a prompt typed into Pi shows in the Timeline, opens as a diff, and is undone and redone", async () => {
  project.write({ [piOnPath]: { link: piCli } });
  await editor.command("Pi Timeline: Start Pi");
  await editor.waitForTerminal("scripted-model");
  await status(/Pi is connected/);
  const turns = [edit("greet.ts", "Hello", "Good day"), bash("rm run.sh; mkdir docs; printf '\\377' > docs/a.bin")];
  teach(project, "Be polite", ...turns);
  await editor.typeInTerminal("Be polite");
  await editor
    .view("Timeline")
    .getByLabel(/Prompt 1: Be polite, changed/)
    .first()
    .waitFor();
  changed = project.state();
  assert.deepEqual(Object.keys(changed), ["docs", "docs/a.bin", "greet.ts"]);

  await editor.row("Timeline", "greet.ts").click();
  await eventually(async () => {
    assert.equal((await editor.lines(".editor.original"))[0], 'export const greeting = "Hello";');
    assert.equal((await editor.lines(".editor.modified"))[0], 'export const greeting = "Good day";');
  });

  await editor.command("Pi Timeline: Undo");
  await filesAre(original);
  await status(/0 steps to undo, 1 to redo/);
  await editor.command("Pi Timeline: Redo");
  await filesAre(changed);
  await status(/1 step to undo, 0 to redo/);
});

test("after a reload the two find each other, and F8 reaches Pi", async () => {
  editor.configure({ "piTimeline.piPath": piCli });
  await editor.reload();
  await status(/Pi is connected/);
  await editor.waitForTerminal("scripted-model");
  await editor.typeInTerminal("/undo");
  await status(/0 steps to undo, 1 to redo/);
  await filesAre(original);
  await editor.page.keyboard.press("F8");
  await editor.waitForTerminal("Next redo");
  await editor.page.keyboard.press("Escape");
  await until(async () => !(await editor.terminalText()).includes("Next redo"));
});

test("storage is not cleared under a running Pi", async () => {
  await editor.command("Pi Timeline: Show Storage");
  await editor.pick(/project.*\d [KM]B · Pi is running/);
  await editor.toast("Nothing was cleared: a Pi is running").waitFor();
});

test("with Pi closed, history is still there and Redo works through the Pi that the setting names", async () => {
  project.write({ [piOnPath]: null });
  await quitPi();
  await editor.command("Pi Timeline: Redo");
  await filesAre(changed);
  await status(/Pi is not connected.*1 step to undo/);
});

test("the Timeline offers to resume a session whose Pi has ended", async () => {
  await editor.row("Timeline", "Resume in Pi").click();
  await status(/Pi is connected.*Session: Be polite/);
  await editor.row("Timeline", "Resume in Pi").waitFor({ state: "detached" });
  await editor.waitForTerminal("scripted-model");
  await quitPi();
});

test("an installed bridge is kept current, loaded by a plain pi beside another, and removed again", async () => {
  await editor.command("Pi Timeline: Install Bridge");
  await editor.toast("The bridge is installed").waitFor();
  const main = join(installed, "main.cjs");
  const current = project.read(main);
  project.write({ [main]: "// of an earlier build" });
  await editor.reload();
  await until(() => project.read(main) === current);

  project.write({ [piOnPath]: { link: piCli } });
  await editor.command("Terminal: Create New Terminal");
  await editor.waitForTerminal("$ ");
  await editor.typeInTerminal("pi --continue");
  await editor.waitForTerminal("scripted-model");
  await status(/Pi is connected.*1 step to undo/);

  await editor.command("Pi Timeline: Start Pi");
  await status(/2 are running.*New session/);
  await editor.command("Terminal: Focus Previous Terminal Group");
  await status(/Session: Be polite/);
  await editor.command("Terminal: Focus Next Terminal Group");
  await status(/New session/);
  await editor.command("Pi Timeline: Start Pi");
  await editor.page.locator(".terminal-tabs-entry", { hasText: "Pi 2" }).waitFor();
  await editor.command("Terminal: Kill All Terminals");
  await status(/Pi is not connected.*Be polite/);

  await editor.command("Pi Timeline: Uninstall Bridge");
  await until(() => !project.exists(installed));
});

test("with Pi closed, a fork is made and resumed in a terminal", async () => {
  await editor.contextMenu(editor.row("Timeline", "Be polite"), "Fork from Here");
  await editor.answerDialog(/^Fork/);
  await editor.toast("The fork is ready").getByRole("button", { name: "Resume in Pi" }).click();
  await status(/Pi is connected.*1 step to undo/);
  await editor.row("Timeline", "Inherited").waitFor();
  await editor.waitForTerminal("scripted-model");
  await quitPi();
  await editor.command("Pi Timeline: Pick Session");
  await editor.pick(/Be polite(?!.*fork)/);
  await status(/Pinned session: Be polite/);
});

test("Show Storage clears one session", async () => {
  const pi = await startPi(project);
  await pi.prompt("A passing session", write("passing.txt", "1"), hiddenBash("rm passing.txt"));
  await pi.stop();
  await editor.command("Pi Timeline: Show Storage");
  await editor.pick("project");
  await editor.answerDialog("Clear One Session…");
  await editor.pick(/A passing session.*1 prompt/);
  await editor.answerDialog("Clear Session");
  await editor.toast("Cleared the session").waitFor();
  await status(/1 step to undo/);
});

test("clearing the storage leaves the files, and the Timeline says what is missing", async () => {
  await editor.command("Pi Timeline: Show Storage");
  await editor.pick("project");
  await editor.answerDialog("Clear History");
  await editor
    .view("Timeline")
    .getByLabel(/Prompt 1: Be polite, snapshot missing/)
    .first()
    .waitFor();
  await status(/0 steps to undo, 0 to redo.*1 step out of reach/);
  await editor
    .view("Files Touched")
    .getByLabel(/may be incomplete.*was cleared/)
    .first()
    .waitFor();
  assert.deepEqual(project.state(), changed);
});

test("a session recorded without the bridge shows its prompts and touched files", async () => {
  const pi = await startPi(project, { bridge: false });
  await pi.prompt("Without the bridge", write("bare.txt", "bare\n"));
  await editor.command("Pi Timeline: Pick Session");
  await editor.pick("Without the bridge");
  await editor.row("Timeline", "Without the").waitFor();
  await editor.row("Files Touched", "bare.txt").waitFor();
});
