// One review from start to end: each test goes on from where the last one left the files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { bash, createGate, edit, write } from "../support/script.ts";
import { eventually } from "../support/wait.ts";

const text = (words) => `${words.replaceAll(" ", "\n")}\n`;
const MOVED = "north east south west up down left right";
const project = createProject(
  { after },
  {
    "a.txt": text("one two three four five six seven eight nine ten"),
    "b.txt": text("red green blue"),
    "gone.txt": "gone\n",
    "old.txt": text(MOVED),
    "picture.bin": "\0one",
    "icon.png": readFileSync(join(repository, "media/icon.png")),
  },
);
project.commit("Start");
// This Pi notes each time that the window starts it.
const [launcher, starts] = ["counted-pi", "starts"].map((name) => join(project.root, name));
writeFileSync(launcher, `#!/bin/sh\necho started >> ${starts}\nexec ${project.home}/bin/pi "$@"\n`, { mode: 0o755 });
const settings = { "editor.hover.delay": 10_000, "piTimeline.piPath": launcher };
const editor = await startEditor(project, { height: 1000, settings });
const { page } = editor;
const pi = await startPi(project);
await pi.prompt(
  "Shout $(zap)",
  edit("a.txt", "two", "TWO"),
  edit("a.txt", "five\nsix\n", ""),
  write("new.txt", "new\n"),
);
await pi.prompt(
  "Tidy",
  [edit("a.txt", "TWO", "TWO!"), edit("b.txt", "green", "lime\nolive")],
  edit("a.txt", "nine", "NINE"),
  bash("rm gone.txt; mv old.txt moved.txt; sed -i s/up/UP/ moved.txt; printf '\\0two' > picture.bin"),
);

const group = page.locator(".editor-group-container.active");
const lensRows = group.locator(".codelens-decoration").filter({ visible: true });
const tidy = (words) => words.replace(/\s+/g, " ").trim();
const lenses = async () =>
  (await lensRows.evaluateAll((all) => all.map((one) => [one.offsetTop, one.textContent])))
    .sort(([a], [b]) => a - b)
    .map(([, words]) => tidy(words));
const lens = (row, name) => lensRows.filter({ hasText: row }).first().getByRole("button", { name });
const tints = () =>
  group
    .locator(".view-overlays .cdr[class*=TextEditorDecorationType]")
    .evaluateAll((all) => all.filter((one) => getComputedStyle(one).backgroundColor !== "rgba(0, 0, 0, 0)").length);
const cursorTo = (word) =>
  group
    .locator(".view-line", { hasText: word })
    .last()
    .click({ position: { x: 2, y: 8 } });
const isAt = (line) => editor.statusItem(new RegExp(`Ln ${line},`)).waitFor();
const holds = (path, words) => eventually(() => assert.equal(project.read(path), text(words)));
const equals = (read, expected) => eventually(async () => assert.deepEqual(await read(), expected));
const row = (name) => editor.row("Review", name);
const reads = (name, counts) => row(new RegExp(`${name}\\s*${RegExp.escape(counts)}`)).waitFor();
const clipboard = () => page.evaluate(() => navigator.clipboard.readText());

test("the Review view lists the pending files, and the badge and the status bar count them", async () => {
  await editor.statusItem("6 files to review").click();
  await equals(
    () => editor.rows("Review"),
    [
      "a.txt +2 −4",
      "b.txt +2 −1",
      "gone.txt −1",
      "moved.txt +1 −1",
      "Renamed from old.txt",
      "new.txt +1",
      "picture.bin whole file",
    ],
  );
  await page
    .locator(".activitybar")
    .getByRole("tab", { name: /Pi Timeline.*6 files to review/ })
    .waitFor();
});

test("the patch is that of /diff, and git takes it", async () => {
  await editor.command("Pi Timeline: Copy Pending Changes as Patch");
  const [shown] = (await pi.command("/diff")).notices;
  await equals(async () => (await clipboard()).trim(), shown.trim());
  execFileSync("git", ["apply", "--check", "--cached"], { cwd: project.cwd, input: await clipboard() });
  await editor.contextMenu(editor.row("Timeline", "Shout"), "Copy as Patch");
  await equals(async () => (await clipboard()).trim(), (await pi.command("/diff 1")).notices[0].trim());
});

test("the editor marks each hunk with its prompts and what it removed, until the setting says not to", async () => {
  await editor.openFile("a.txt");
  const buttons = "Keep | Reject | Comment |";
  const shout = 'Prompt 1 "Shout $\u200b(zap)"';
  await equals(lenses, [
    `${buttons} ${shout}, prompt 2 "Tidy"`,
    `${buttons} 2 lines removed | ${shout}`,
    `${buttons} Prompt 2 "Tidy"`,
  ]);
  await equals(tints, 2);
  const excerpts = await group
    .locator(".view-line span[class*=TextEditorDecorationType]")
    .evaluateAll((all) => all.map((one) => getComputedStyle(one, "::after").content));
  assert.match(excerpts.join(), /− two.*− five … 1 more.*− nine/);
  await lens("2 lines removed", "2 lines removed").click();
  await group.locator(".peekview-widget .view-line", { hasText: "six" }).waitFor();
  await page.keyboard.press("Escape");

  editor.configure({ "piTimeline.reviewMarks": false });
  await equals(async () => [await lenses(), await tints()], [[], 0]);
  editor.configure({ "piTimeline.reviewMarks": true });
  await equals(tints, 2);
});

test("Comment opens a box at the hunk", async () => {
  await lens("2 lines removed", "Comment").click();
  const box = group.locator(".review-widget");
  await box.getByRole("button", { name: "Cancel" }).click();
  await box.waitFor({ state: "hidden" });
});

test("keys step through the changes of every file, and a keep moves on and can be taken back", async () => {
  await cursorTo("one");
  for (const [key, line] of [
    ["j", 2],
    ["j", 5],
    ["k", 2],
    ["y", 5],
  ]) {
    await page.keyboard.press(`Alt+${key}`);
    await isAt(line);
  }
  await reads("a.txt", "+1 −3");
  await editor.statusItem("Take Back Keep").click();
  await reads("a.txt", "+2 −4");
  await cursorTo("NINE");
  await page.keyboard.press("Alt+j");
  await editor.activeTab("b.txt").waitFor();
  await isAt(2);
});

test("only the selected lines are rejected", async () => {
  await cursorTo("olive");
  await page.keyboard.press("Shift+End");
  await page.keyboard.press("Alt+n");
  await holds("b.txt", "red lime blue");
  await reads("b.txt", "+1 −1");
});

test("the marks follow typing, and a reject keeps the unsaved text", async () => {
  await editor.openFile("a.txt");
  await cursorTo("one");
  await page.keyboard.type("mine\n");
  await page.keyboard.press("Alt+j");
  await isAt(3);
  await page.keyboard.press("Alt+n");
  await holds("a.txt", "mine one two three four seven eight NINE ten");
  await equals(tints, 1);
  // While the editor still has the unsaved text, Undo would ask before replacing it.
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
  await editor.command("Pi Timeline: Undo");
  await holds("a.txt", "mine one TWO! three four seven eight NINE ten");
  await equals(tints, 2);
  await editor.command("Pi Timeline: Redo");
  await equals(tints, 1);
});

test("marks appear while Pi works, and a reject waits for the prompt's end", async () => {
  const gate = createGate(project);
  const done = pi.prompt("More", edit("a.txt", "three", "THREE"), gate.model);
  await lens('"More"', "Keep").waitFor();
  await lens('"Tidy"', "Reject").click();
  await lensRows.filter({ hasText: "Reject is waiting for Pi to finish" }).waitFor();
  await editor.statusItem("1 reject waiting").waitFor();
  await row(/a\.txt\s*reject waiting/).waitFor();
  // This keep gives the waiting hunk another id.
  await lens("2 lines removed", "Keep").click();
  await equals(async () => (await lenses()).length, 2);
  assert.match(project.read("a.txt"), /NINE/);
  gate.open();
  await done;
  await holds("a.txt", "mine one two THREE four seven eight nine ten");
});

test("a row opens a diff that can be edited, and whose left side follows a keep", async () => {
  // VS Code drops a click on a row that it is redrawing.
  await reads("a.txt", "+1 −1");
  await row("a.txt").click();
  await editor.activeTab("a.txt (pending)").waitFor();
  const left = async () => (await editor.lines(".monaco-diff-editor .editor.original")).join(" ").trim();
  await equals(left, "mine one two three four seven eight nine ten");
  await group.getByRole("button", { name: "Keep File" }).click();
  await equals(left, "mine one two THREE four seven eight nine ten");
  await group.locator(".editor.modified .view-line", { hasText: "ten" }).click();
  await page.keyboard.type("!");
  await page.keyboard.press("Control+s");
  await holds("a.txt", "mine one two THREE four seven eight nine ten!");
  await editor.clickAction(editor.view("Review"), "Open All Pending Changes");
  await editor.activeTab(/Pending Changes \(5 files\)/).waitFor();
  await page.locator(".multiDiffEntry .view-line", { hasText: "lime" }).first().waitFor();
  assert.equal(await group.getByRole("button", { name: /Keep File|Reject File|Pending Change/ }).count(), 0);
});

test("with Pi closed, the viewer keeps and rejects, one hidden Pi serves a run of rejects, and they share a row", async () => {
  await pi.stop();
  await editor.command("Pi Timeline: Open Diff Viewer");
  const viewer = editor.webview();
  await viewer.getByRole("button", { name: "Pending", exact: true }).click();
  const card = (name) => viewer.getByRole("group", { name, exact: true });
  await card("b.txt").getByRole("button", { name: "Comment" }).click();
  await page.locator(".review-widget .monaco-editor.focused").waitFor();
  await page.locator(".review-widget").getByRole("button", { name: "Cancel" }).click();
  await page.locator(".tab", { hasText: "Pi Diff Viewer" }).click();
  await card("b.txt").getByRole("button", { name: "Reject Change at Line 2" }).click();
  await holds("b.txt", "red green blue");
  await card("new.txt").getByRole("button", { name: "Keep File" }).click();
  await card("new.txt").waitFor({ state: "detached" });
  await sleep(3200); // After any other request, an idle hidden Pi would have gone by now.
  await editor.clickAction(row("Renamed from old.txt"), "Reject");
  await holds("old.txt", MOVED.replace("up", "UP"));
  assert.equal(project.read(starts), "started\n");
  await editor.row("Timeline", "3 rejects").waitFor();
  await viewer.getByRole("heading", { name: "Pending: 3 files" }).waitFor();
});

test("rejecting everything says first what it will do, and then nothing of the review shows", async () => {
  await editor.command("Pi Timeline: Reject All…");
  assert.match(
    await editor.dialog().innerText(),
    /3 changes made by 1 prompt\. It brings back gone\.txt\..*picture\.bin/s,
  );
  assert.ok(!existsSync(project.path("gone.txt")));
  assert.doesNotMatch((await editor.rows("Review")).join(), /rejecting/);
  await editor.answerDialog("Reject");
  await holds("old.txt", MOVED);
  await editor.statusItem("Rejected the changes to gone.txt, old.txt and 1 more.").waitFor();
  await editor.webview().getByRole("heading", { name: "Nothing is pending" }).waitFor();
  assert.deepEqual(["gone.txt", "picture.bin", "new.txt"].map(project.read), ["gone\n", "\0one", "new\n"]);
  await editor.view("Review").waitFor({ state: "detached" });
  await editor.statusItem("to review").waitFor({ state: "hidden" });
  await editor.command("Pi Timeline: Undo");
  await editor.statusItem("3 files to review").waitFor();
});

test("a waiting reject strikes only the selected lines, and diffs close once they would be untrue", async () => {
  await editor.command("Pi Timeline: Keep All");
  await editor.view("Review").waitFor({ state: "detached" });
  await editor.command("View: Close All Editors");
  const next = await startPi(project);
  const gate = createGate(project);
  const shell = bash("mv old.txt far.txt; printf x >> icon.png");
  const changes = [edit("b.txt", "red", "red\npink\nrose"), write("late.txt", "late\n"), shell];
  const done = next.prompt("Add more", ...changes, [gate.model]);
  await gate.reached();
  await editor.openFile("b.txt");
  await equals(async () => (await lenses()).length, 1);
  await group.locator(".view-line", { hasText: "rose" }).getByText("rose").dblclick();
  await page.keyboard.press("Alt+N");
  const struck = () =>
    group
      .locator(".view-line span span")
      .evaluateAll((all) =>
        all.filter((one) => getComputedStyle(one).textDecorationLine === "line-through").map((one) => one.textContent),
      );
  await equals(struck, ["rose"]);
  await group.locator(".view-line").getByText("pink").dblclick();
  await page.keyboard.press("Alt+N");
  await editor.toast("about to be rejected already").waitFor();
  gate.open();
  await done;
  await holds("b.txt", "red pink green blue");

  const tab = (name) => page.locator(".tab", { hasText: name });
  // VS Code drops a click on a row that it is redrawing.
  const open = (name, title) =>
    eventually(async () => {
      await row(name).click();
      await tab(title).waitFor({ timeout: 3000 });
    });
  await open("late.txt", "late.txt (added, pending)");
  await group.getByRole("button", { name: "Keep File" }).click();
  await tab("late.txt").waitFor({ state: "detached" });

  await open("icon.png", /icon\.png.*pending/);
  await editor.clickAction(row("icon.png"), "Keep");
  await tab("icon.png").waitFor({ state: "detached" });

  await open("far.txt", "old.txt → far.txt");
  await tab("old.txt → far.txt").dblclick();
  await editor.command("Pi Timeline: Open All Pending Changes");
  await tab("Pending Changes (2 files)").waitFor();
  await editor.command("Pi Timeline: Reject All…");
  assert.match(await editor.dialog().innerText(), /It moves far\.txt back to old\.txt\./);
  await editor.answerDialog("Reject");
  await tab(/far\.txt|Pending Changes/)
    .first()
    .waitFor({ state: "detached" });
});

test("keys work from a row, a second click spares the next row, and a reload offers the rejects that waited", async () => {
  const last = await startPi(project);
  const gate = createGate(project);
  const done = last.prompt(
    "Add four",
    [..."wxyz"].map((name) => write(`${name}.txt`, "new\n")),
    [gate.model],
  );
  await gate.reached();
  await eventually(async () => {
    await row("w.txt").click();
    await editor.activeTab("w.txt (added, pending)").waitFor({ timeout: 3000 });
  });
  await page.keyboard.press("Alt+y");
  await equals(() => editor.rows("Review"), ["x.txt +1", "y.txt +1", "z.txt +1"]);

  await editor.clickAction(row("x.txt"), "Keep");
  // This is done inside the page, as a loaded machine could delay a real click for longer than the guard lasts.
  await editor.view("Review").evaluate(async (view) => {
    const first = () => view.querySelector("[role=treeitem][data-index='0']");
    while (!first()?.textContent.includes("y.txt")) await new Promise(requestAnimationFrame);
    first().querySelector(".action-label[aria-label^=Keep]").click();
  });
  await editor.statusItem("only just moved").waitFor();

  await editor.command("Pi Timeline: Reject All…");
  assert.match(await editor.dialog().innerText(), /y\.txt, z\.txt when Pi has finished\?/);
  await editor.answerDialog("Reject");
  await editor.clickAction(row(/y\.txt\s*reject waiting/), "Cancel");
  await reads("z.txt", "+1");
  await editor.clickAction(row("z.txt"), "Reject");
  await editor.statusItem("1 reject waiting").waitFor();
  await editor.reload();
  gate.open();
  await done;
  await editor.toast("did not happen in z.txt").getByRole("button", { name: "Reject Again" }).click();
  await equals(() => [..."wxyz"].filter((name) => project.exists(`${name}.txt`)), [..."wxy"]);
});
