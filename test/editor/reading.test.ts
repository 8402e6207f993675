// What the Timeline, the Diff Viewer and the native diffs say of each change. The tests share one session, in order.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, createGate, edit, say, write } from "../support/script.ts";
import { eventually, until } from "../support/wait.ts";

const LONG = "Please add a discount to the cart, and make sure that the total is rounded to whole cents afterwards";
const CART = `// Prices are in cents.\nexport function total(items: Item[]) {\n  return sum(items, "price") * 1;\n}\n`;
const TWINS = ["admin", "shop"].map((app) => `packages/applications/${app}/source/components/checkout/index.ts`);
const keyWith = (middle) => `${"a".repeat(3000)}${middle}${"b".repeat(3000)}\n`;

const project = createProject({ after }, { "cart.ts": CART, "key.txt": keyWith("X"), "list.txt": "one\n" });
project.commit();
const editor = await startEditor(project, { height: 1100 });
const { page } = editor;
await editor.showContainer("Pi Timeline");
let pi = await startPi(project);

const viewer = editor.webview();
const row = (name) => editor.row("Timeline", name);
const file = (name) => viewer.getByRole("group", { name, exact: true });
const button = (name, within = viewer) => within.getByRole("button", { name, exact: true });
const shows = (locator, texts) => eventually(async () => assert.deepEqual(await locator.allTextContents(), texts));
const inMultiDiff = page.locator(".multiDiffEntry .header .title.modified .label-name").filter({ visible: true });

async function view(number, scope = "This prompt") {
  await editor.command("Pi Timeline: Open Diff Viewer");
  await viewer.getByRole("tab", { name: `Prompt ${number},` }).click();
  await viewer.getByRole("button", { name: `Prompt ${number} of` }).waitFor();
  await button(scope).click();
}

test("a prompt's label is its whole first line, and long folders keep what tells them apart", async () => {
  const twins = TWINS.map((path) => write(path, "export const open = true;\n"));
  await pi.prompt(`${LONG}\nThanks.`, edit("cart.ts", "* 1", "* 0.9"), write("key.txt", keyWith("Y")), twins);
  await shows(row(LONG).locator(".label-name"), [`1  ${LONG}`]);
  for (const app of ["admin", "shop"]) await row(`…/${app}/…/checkout`).waitFor();
});

test("the viewer colours syntax for each theme, and shows a change inside a long token", async () => {
  await view(1);
  await shows(file("key.txt").locator("del, ins"), ["X", "Y"]);
  await shows(file("cart.ts").locator(".change .new .syntax-string"), ['"price"']);
  await shows(file("cart.ts").locator(".change .new code"), ['  return sum(items, "price") * 0.9;']);
  const keyword = file("cart.ts").locator(".syntax-keyword").first();
  const colours = new Set();
  for (const theme of ["high-contrast", "light", "dark"]) {
    await editor.theme(theme);
    await viewer.locator(`body.vscode-${theme}`).waitFor();
    colours.add(await keyword.evaluate((token) => getComputedStyle(token).color));
  }
  assert.equal(colours.size, 3);
  const policy = await viewer.locator("meta[http-equiv]").getAttribute("content");
  assert.doesNotMatch(policy, /unsafe|blob:|data:/);
});

test("a revert marks only the prompt that it was asked to take out, and an undo marks its prompt", async () => {
  await pi.prompt("Count in Spanish", write("list.txt", "uno\n"));
  await pi.prompt("Back to English", write("list.txt", "one\n"));
  await pi.prompt("Count in German", write("list.txt", "eins\n"));
  await view(4);
  await viewer.getByRole("group", { name: "Line 1:" }).hover();
  await button("Revert Change at Line 1").click();
  // The file is now as it was before prompt 2, which nobody reverted.
  await shows(viewer.getByRole("tab"), ["●1", "●2", "●3", "⊘4"]);
  await row(/German\s*reverted/).waitFor();
  await row("Revert 4: part of list.txt").waitFor();
  await view(2);
  await button("Revert File", file("list.txt")).waitFor();
  await shows(viewer.locator(".badge"), []);
  await pi.command("/undo 2");
  await shows(viewer.getByRole("tab"), ["●1", "●2", "●3", "↶4"]);
});

test("a prompt during which only someone else wrote is no change in both views", async () => {
  const gate = createGate(project);
  const done = pi.prompt("Only talk", [gate.model, say("Hello.")]);
  await gate.reached();
  project.write({ "mine.txt": "mine\n" });
  gate.open();
  await done;
  await row(/Only talk\s*no change · 1 not Pi's/).waitFor();
  await view(5);
  await viewer.getByRole("heading", { name: "No change by Pi · 1 file changed by someone else" }).waitFor();
});

test("Up to this prompt does not credit Pi with the user's file that it renamed", async () => {
  await pi.prompt("Rename my notes", bash("mv mine.txt notes.txt"));
  await view(6, "Up to this prompt");
  await shows(file("notes.txt").locator(".badge"), ["Partly Pi's"]);
});

test("selected prompts show what Pi did in them, both ends included, and no undo", async () => {
  await pi.prompt("Add a draft", write("draft.txt", "draft\n"));
  await pi.prompt("Think it over", say("No."));
  await pi.command("/undo");
  await pi.prompt("Add a plan", write("plan.txt", "plan\n"));
  for (const [first, title, names] of [
    ["Think it over", "Prompts 8 to 9", ["plan.txt"]],
    ["Add a draft", "Prompts 7 to 9, with 7 since undone", ["draft.txt", "plan.txt"]],
  ]) {
    await row(first).click();
    await row("Add a plan").click({ modifiers: ["Control"] });
    await editor.contextMenu(row("Add a plan"), "Compare Selected Prompts");
    await editor.activeTab(title).waitFor();
    await eventually(async () => assert.deepEqual((await inMultiDiff.allInnerTexts()).sort(), names));
  }
});

test("the Now side of a comparison follows the file", async () => {
  project.write({ "plan.txt": "second plan\n" });
  await row("Add a plan").click();
  await editor.contextMenu(row("Add a plan"), "Compare with Files as They Are Now");
  await page.locator(".multiDiffEntry .view-line", { hasText: /second\splan/ }).waitFor();
  project.write({ "plan.txt": "third plan\n" });
  await page.locator(".multiDiffEntry .view-line", { hasText: /third\splan/ }).waitFor();
  await editor.command("View: Close All Editors");
});

test("after a rewind, Up to this prompt credits nobody else", async () => {
  await pi.prompt("Raise the discount", edit("cart.ts", "0.9", "0.8"));
  await row(/Raise the discount\s*\+1/).waitFor();
  await editor.contextMenu(row("Raise the discount"), "Rewind Files and Conversation");
  await editor.answerDialog("Rewind");
  await row(/Other attempt.*Raise the discount/).waitFor();
  await eventually(() => assert.match(project.read("cart.ts"), /0\.9/));
  await pi.prompt("Halve the price", edit("cart.ts", "0.9", "0.5"));
  await view(10, "Up to this prompt");
  await file("cart.ts").getByText("0.5").first().waitFor();
  await shows(file("cart.ts").locator(".badge"), []);
});

test("N and P stop at every change, also in files that are not drawn or listed yet", async () => {
  await pi.prompt("Many files", bash('for n in $(seq 100 164); do seq -f "$n %g" 40 > f$n.txt; done'));
  await view(11);
  await file("f100.txt").locator(".line").first().waitFor();
  await until(() => viewer.locator("body").evaluate(() => document.hasFocus()));
  const focused = viewer.locator(".file:has(.change:focus) .name");
  for (let presses = 0; presses < 63; presses++) await page.keyboard.press("n");
  await shows(focused, ["f162.txt"]);
  await view(10);
  await view(11);
  await file("f100.txt").locator(".line").first().waitFor();
  for (const key of ["End", "p", "p", "p", "p", "p"]) await page.keyboard.press(key);
  await shows(focused, ["f154.txt"]);
});

test("a change that may not be Pi's names the command in every view, as text", async () => {
  const remark = "changed while `sh check.sh # $(bug) <b>` ran";
  project.write({ "check.sh": "sleep 2.2; echo checked > report.txt\n" });
  await pi.prompt("Run the checks", bash("sh check.sh # $(bug) <b>"));
  await row(`1 ${remark}`).waitFor();
  await row("report.txt").getByText(remark).waitFor();
  await view(12);
  await shows(file("report.txt").locator(".badge"), [remark.replace("c", "C")]);
  await button("Open Changes").click();
  await editor.activeTab(`report.txt ${remark}`).waitFor();
  await row("report.txt").click();
  await editor.activeTab(`report.txt (added, ${remark}, Prompt 12`).waitFor();

  await editor.openFile("report.txt");
  const hover = page.locator(".monaco-hover").filter({ visible: true });
  await eventually(async () => {
    await editor.command("Show or Focus Hover");
    await hover.getByText(`${remark} in prompt 12`).waitFor({ timeout: 2000 });
  });
  assert.doesNotMatch(await hover.innerText(), /by Pi/);
  assert.equal(await page.locator(".codicon-bug").count(), 0);
  await editor.showContainer("Explorer");
  const label = page.locator(".explorer-folders-view .monaco-icon-label", { hasText: "report.txt" });
  await eventually(async () => {
    assert.match(await label.evaluate((element) => getComputedStyle(element, "::after").content), /π\?/);
    assert.ok((await label.getAttribute("aria-label")).includes(remark.slice(1)));
  });
  await editor.showContainer("Pi Timeline");
});

test("a session that spans days has a row for each", async () => {
  const { sessionFile } = await pi.state();
  await pi.stop();
  await editor.command("View: Close All Editors");
  const last = JSON.parse(readFileSync(sessionFile, "utf8").trim().split("\n").at(-1));
  const later = new Date(2099, 2, 9, 12);
  const message = { role: "user", content: "Much later", timestamp: Number(later) };
  const entry = { type: "message", id: "later", parentId: last.id, timestamp: later.toISOString(), message };
  writeFileSync(sessionFile, `${JSON.stringify(entry)}\n`, { flag: "a" });
  pi = await startPi(project, { args: ["--session", sessionFile] });
  await eventually(async () => {
    const [day, prompt, ...rest] = await editor.rows("Timeline");
    assert.deepEqual([day, prompt], ["Mon, Mar 9, 2099", "13 Much later no record 12:00"]);
    assert.ok(rest.some((text) => /^\w{3}, \w{3} \d+, \d{4}$/.test(text)));
  });
});
