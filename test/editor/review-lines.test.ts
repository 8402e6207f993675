// One session, reviewed from start to end: each test goes on from where the last one left the files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { renameSync } from "node:fs";
import { dirname } from "node:path";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, edit } from "../support/script.ts";
import { eventually, until } from "../support/wait.ts";

const HOSTILE = 'Shout <img src=x onerror="alert(1)"> [here](command:workbench.action.closeWindow) $(zap) **now**';
const ODD_NAME = "50%25 (<b>) [x](command:y).txt";
const crlf = (words) => `${words.replaceAll(" ", "\r\n")}\r\n`;

const project = createProject(
  { after },
  { "words.txt": crlf("one two three four five six seven"), [ODD_NAME]: "left\nright\n", "plain.txt": "plain\n" },
);
const editor = await startEditor(project, {
  settings: { "editor.scrollBeyondLastLine": false, "editor.hover.delay": 10_000 },
});
const { page } = editor;
const pi = await startPi(project);
await pi.prompt(
  HOSTILE,
  edit("words.txt", "two", "TWO"),
  edit("words.txt", "six", "SIX"),
  edit(ODD_NAME, "right", "RIGHT"),
);
await pi.prompt("Shout the middle", edit("words.txt", "four", "FOUR"));

const group = page.locator(".editor-group-container.active");
const hover = page.locator(".monaco-hover").filter({ visible: true });
const lineOf = (word, side = "") =>
  group.locator(`${side} .view-line`, { hasText: new RegExp(`^${word}$`) }).filter({ visible: true });
const cursorTo = (word, side) => lineOf(word, side).click({ position: { x: 4, y: 8 } });
const holds = (words, path = "words.txt") => eventually(() => assert.equal(project.read(path), crlf(words)));

const isServerRunning = () =>
  execFileSync("ps", ["-Awwo", "args"], { encoding: "utf8" })
    .split("\n")
    .some((line) => line.includes(dirname(project.cwd)) && line.includes("server.cjs"));

/** The hover at a line, by keyboard. */
async function hoverAt(word, side) {
  await page.keyboard.press("Escape");
  await cursorTo(word, side);
  await page.keyboard.press("Control+K");
  await page.keyboard.press("Control+I");
}

const credits = (word, number) =>
  eventually(async () => {
    await hoverAt(word);
    await hover.getByText(`Changed by Pi in prompt ${number}`).waitFor({ timeout: 2000 });
  });

/** No hover cannot be waited for, but the answer that there is no code action can, and the same lookup gives both. */
async function creditsNobody(word) {
  await page.keyboard.press("Escape");
  await cursorTo(word);
  await page.keyboard.press("Control+Shift+R");
  await page.locator(".monaco-editor-overlaymessage", { hasText: "No refactorings available" }).waitFor();
}

/** Undoes through the palette, once the window has seen the step. */
async function undo(step) {
  await editor.row("Timeline", step).waitFor();
  await editor.command("Pi Timeline: Undo");
}

test("the server starts only when a file that Pi changed is shown", async () => {
  await editor.showContainer("Pi Timeline");
  await editor.openFile("plain.txt");
  await editor.row("Timeline", "Shout the").waitFor();
  assert.equal(isServerRunning(), false);
  await editor.openFile("words.txt");
  await until(isServerRunning);
});

test("a hover names the prompt as plain text, and links only to its diff, its transcript and a revert", async () => {
  await credits("FOUR", 2);
  await credits("TWO", 1);
  assert.ok((await hover.innerText()).includes(HOSTILE));
  assert.deepEqual(await hover.locator("a").allInnerTexts(), ["Open Diff", "Show in Chat", "Revert Hunk"]);
  assert.equal(await hover.locator("img, .codicon-zap").count(), 0);
  await hover.getByText("Show in Chat").click();
  await editor.activeTab(/Chat|Transcript/i).waitFor();
  await editor.command("View: Close All Editors");
});

test("the hover follows unsaved typing, and a typed line is nobody's", async () => {
  await editor.openFile("words.txt");
  await cursorTo("one");
  await page.keyboard.press("Home");
  await page.keyboard.type("mine\n");
  await cursorTo("SIX");
  await page.keyboard.press("End");
  await page.keyboard.type("TY");
  await credits("TWO", 1);
  for (const word of ["mine", "one", "SIXTY"]) await creditsNobody(word);
  await editor.command("File: Revert File");
  await lineOf("SIX").waitFor();
  project.write({ "words.txt": crlf("mine one TWO three FOUR five SIX seven") });
  await lineOf("mine").waitFor();
  await credits("SIX", 1);
});

test("the code action reverts one hunk, keeps hand edits and CRLF, and can be undone", async () => {
  await page.keyboard.press("Escape");
  await cursorTo("TWO");
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget").getByText("Revert Pi's change from prompt 1").waitFor();
  await page.keyboard.press("Enter");
  await holds("mine one two three FOUR five SIX seven");
  await creditsNobody("two");
  await undo(/Revert/);
  await holds("mine one TWO three FOUR five SIX seven");
  await credits("TWO", 1);
});

test("the diff editor reverts a hunk from its title bar, its menus and its hover, on either side", async () => {
  await hover.getByText("Open Diff").click();
  await cursorTo("SIX", ".editor.modified");
  assert.deepEqual(await group.locator(".monaco-breadcrumb-item").allInnerTexts(), ["words.txt"]);
  await group.getByRole("button", { name: "Revert Hunk at Cursor" }).click();
  await holds("mine one TWO three FOUR five six seven");
  await editor.contextMenu(lineOf("two", ".editor.original"), "Revert Hunk at Cursor");
  await holds("mine one two three FOUR five six seven");
  await pi.command("/undo 2");
  await holds("mine one TWO three FOUR five SIX seven");

  await editor.contextMenu(
    group.locator(".editor.modified .line-numbers", { hasText: "4" }),
    "Revert Hunk at This Line",
  );
  await editor.toast("Pi did not change this line").waitFor();
  await hoverAt("SIX", ".editor.modified");
  await hover.getByText("Revert Hunk").click();
  await holds("mine one TWO three FOUR five six seven");
  await pi.command("/undo");
});

test("a link carries a name with HTML, brackets and a percent sign", async () => {
  await editor.openFile(ODD_NAME);
  await credits("RIGHT", 1);
  await hover.getByText("Revert Hunk").click();
  await until(() => project.read(ODD_NAME) === "left\nright\n");
  await pi.command("/undo");
});

test("a file, or a whole older prompt, is reverted and the later prompt stays", async () => {
  const before = project.state();
  await editor.command("Pi Timeline: Revert This Prompt");
  await editor.pick("1. Shout");
  await holds("mine one two three FOUR five six seven");
  await until(() => project.read(ODD_NAME) === "left\nright\n");
  await pi.command("/undo");
  assert.deepEqual(project.state(), before);

  const prompt = editor.row("Timeline", "Shout the");
  await editor.row("Timeline", /Revert prompt 1.*undone/).waitFor();
  const index = Number(await prompt.getAttribute("data-index")) + 1;
  await editor.contextMenu(editor.view("Timeline").locator(`[data-index="${index}"]`), "Revert This File");
  await holds("mine one TWO three four five SIX seven");
  await pi.command("/undo");
  assert.deepEqual(project.state(), before);
});

test("a conflict writes nothing, and opens the diff at its line", async () => {
  project.write({ "words.txt": crlf("mine one TWO three FOUR five SIXTY seven") });
  const before = project.state();
  await editor.command("Pi Timeline: Revert This Prompt");
  await editor.pick("1. Shout");
  await editor.activeTab("before prompt 1 ↔ now").waitFor();
  await editor.statusItem("Ln 7, Col 1").waitFor();
  assert.deepEqual(project.state(), before);
});

test("an undo can keep hand edits, and the hover follows it and its redo", async () => {
  await editor.command("Pi Timeline: Undo");
  await editor.answerDialog("Undo, Keeping My Edits");
  await holds("mine one TWO three four five SIXTY seven");
  await editor.command("View: Close All Editors");
  await editor.openFile("words.txt");
  await creditsNobody("four");
  await pi.command("/redo");
  await credits("FOUR", 2);
});

test("renames by Pi and by the user are followed, and a revert goes to the new name", async () => {
  await pi.prompt("Move it", bash("mv words.txt moved.txt"));
  await editor.openFile("moved.txt");
  await credits("FOUR", 2);
  await creditsNobody("three");
  renameSync(project.path("moved.txt"), project.path("by-hand.txt"));
  await editor.openFile("by-hand.txt");
  await credits("TWO", 1);
  await hover.getByText("Revert Hunk").click();
  await holds("mine one two three FOUR five SIXTY seven", "by-hand.txt");
  await credits("FOUR", 2);

  await editor.showContainer("Explorer");
  await page.locator(".explorer-folders-view").getByText("by-hand.txt").click();
  await page.keyboard.press("F2");
  await page.locator(".explorer-folders-view input").fill("in-editor.txt");
  await page.keyboard.press("Enter");
  await editor.activeTab("in-editor.txt").waitFor();
  await credits("FOUR", 2);
});

test("a setting stops the server, and starts it again", async () => {
  editor.configure({ "piTimeline.lineHover": false });
  await until(() => !isServerRunning());
  editor.configure({ "piTimeline.lineHover": true });
  await credits("FOUR", 2);
});
