import assert from "node:assert/strict";
import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject, piCli } from "../support/project.ts";
import { teach, write } from "../support/script.ts";
import { eventually } from "../support/wait.ts";

// How Pi is started and resumed, and how its sessions are found again. Each test goes on from the one before.

const project = createProject({ after }, { "a.txt": "a\n", "b.txt": "b\n" });
project.commit();
// This extension notes the terminals that the Python extension would type its activation command into.
project.write({
  "../editor/extensions/activator/package.json": JSON.stringify({
    name: "activator",
    publisher: "test",
    version: "1.0.0",
    engines: { vscode: "^1.105.0" },
    activationEvents: ["*"],
    main: "main.cjs",
  }),
  "../editor/extensions/activator/main.cjs": `exports.activate = () => require("vscode").window.onDidOpenTerminal((terminal) =>
    require("fs").appendFileSync(process.env.HOME + "/terminals", terminal.creationOptions.hideFromUser ? "spared " : "typed "));`,
});
const editor = await startEditor(project);
const piOnPath = join(project.home, "bin/pi");
const { page } = editor;

const status = (text) => page.locator(".statusbar").getByLabel(text).first().waitFor();
const holds = (path, text) => eventually(() => assert.equal(project.read(path), text));
const terminalClosed = () => page.locator(".terminal-wrapper.active").waitFor({ state: "hidden" });

async function quitPi() {
  await editor.waitForTerminal("scripted-model");
  await editor.typeInTerminal("/quit");
  await status(/Pi is not connected/);
  await terminalClosed();
}

test("the error of a Pi that dies at launch stays on screen, with what to do", async () => {
  project.write({ [piOnPath]: null });
  project.write({ [piOnPath]: { content: "#!/bin/sh\necho 'SyntaxError: no globSync' >&2; exit 1\n", mode: 0o755 } });
  await editor.showContainer("Pi Timeline");
  await editor.command("Pi Timeline: Start Pi");
  await editor.waitForTerminal(/SyntaxError: no globSync.*22\.19 or later.*Press Enter/s);
  await editor.typeInTerminal("");
  await terminalClosed();
  project.write({ [piOnPath]: null });
  project.write({ [piOnPath]: { link: piCli } });
});

test("a Pi without the bridge in the terminal is noticed, and so is its session", async () => {
  await editor.command("Terminal: Create New Terminal");
  await editor.waitForTerminal("$ ");
  await editor.typeInTerminal("pi");
  await editor.toast("has not connected").getByRole("button", { name: "Install Bridge" }).waitFor();
  await editor.waitForTerminal("scripted-model");
  teach(project, "Look around");
  await editor.typeInTerminal("Look around");
  await editor.view("Timeline").getByText("Pi ran without the bridge").waitFor();
  await editor.command("Terminal: Kill All Terminals");
  await editor.command("Notifications: Clear All Notifications");
});

test("the Python extension would type into the user's shell, but not into Pi's terminal", () =>
  holds("../home/terminals", "spared typed "));

test("two sessions with the same first prompt can be told apart", async () => {
  for (const path of ["b.txt", "a.txt"]) {
    const pi = await startPi(project);
    await pi.prompt("Fix the tests", write(path, "one\n"));
    await pi.prompt(`Now redo ${path}`, write(path, "two\n"));
    await pi.stop();
  }
  await status(/Pi is not connected.*Session: \d\d:\d\d:\d\d · Fix the tests/);
  await editor.command("Pi Timeline: Pick Session");
  await page.locator(".quick-input-list").getByText("Last prompt: Now redo b.txt").waitFor();
  await editor.pick(/Fix the tests.*Started .*Last prompt: Now redo a\.txt/);
  await editor.row("Timeline", "Now redo a").waitFor();
});

test("Start Pi shows the new session though another was pinned", async () => {
  await status(/Pinned session/);
  await editor.command("Pi Timeline: Start Pi");
  await status(/Pi is connected.*Session: New session/);
  await quitPi();
});

test("a double click on Undo takes back one step, through the Pi that recorded it, which is not on the PATH", async () => {
  project.write({ [piOnPath]: null });
  await status(/Fix the tests.*2 steps to undo/);
  await editor.view("Timeline").hover();
  await editor.view("Timeline").locator(".pane-header").getByRole("button", { name: /^Undo/ }).dblclick();
  await status(/1 step to undo, 1 to redo/);
  await editor.command("Pi Timeline: Redo");
  await status(/2 steps to undo, 0 to redo/);
  assert.deepEqual([project.read("a.txt"), await editor.toast("No file was changed").count()], ["two\n", 0]);
});

test("a double click on Resume in Pi starts one Pi", async () => {
  await editor.row("Timeline", "Resume in Pi").dblclick({ delay: 30 });
  await status(/Pi is connected.*Fix the tests/);
  // A second terminal would stay open.
  await quitPi();
});

test("a renamed project shows its sessions, and one of them is resumed and undone", async () => {
  const cwd = project.path("../renamed");
  renameSync(project.cwd, cwd);
  await editor.open({ cwd });
  await editor.showContainer("Pi Timeline");
  await editor.row("Timeline", "Resume in Pi").click();
  await status(/Pi is connected.*2 steps to undo/);
  await editor.waitForTerminal("scripted-model");
  await editor.typeInTerminal("/undo");
  await holds(join(cwd, "a.txt"), "one\n");
  await quitPi();
});

test("the history of a project that went to another disk is offered, and then undone with Pi closed", async () => {
  const [from, cwd] = ["../renamed", "../disk/renamed"].map(project.path);
  cpSync(from, cwd, { recursive: true });
  rmSync(from, { recursive: true });
  await editor.open({ cwd });
  await editor.showContainer("Pi Timeline");
  const offer = editor.toast(`Was this folder moved from ${from}?`);
  await offer.waitFor();
  await editor.view("Timeline").getByRole("button", { name: "Use History of a Moved Project" }).waitFor();
  await offer.getByRole("button", { name: "Not Now" }).click();
  await editor.view("Timeline").getByRole("button", { name: "Use History of a Moved Project" }).click();
  await editor.answerDialog("Use Its History");
  await status(/1 step to undo, 1 to redo/);
  await editor.command("Pi Timeline: Undo");
  await holds(join(cwd, "a.txt"), "a\n");
  assert.deepEqual([project.exists(from), project.exists(".")], [false, false]);
});
