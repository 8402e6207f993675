// Finding things in other sessions and other attempts. Each test goes on from where the last one left the files.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, edit, write } from "../support/script.ts";
import { lastAnswer } from "../support/timeline.ts";
import { eventually } from "../support/wait.ts";

const lines = (words) => `${words.replaceAll(" ", "\n")}\n`;
const project = createProject({ after }, { "words.txt": lines("one two three four five"), "plan.txt": "none\n" });
project.commit();
const pi = await startPi(project);
await pi.prompt(`Shout two\n${"and so on ".repeat(500)}mind the aardvark $(zap)`, edit("words.txt", "two", "TWO"));
await pi.prompt("Move the words", bash("mkdir src && mv words.txt src/list.txt"));
await pi.prompt("Shout four", edit("src/list.txt", "four", "FOUR"));
await pi.request("new_session");
await pi.prompt("Start afresh", write("notes.txt", "notes\n"));
const branchPoint = await lastAnswer(pi);
await pi.prompt("Try a queue", write("plan.txt", "queue\n"), write("queue.txt", "queue\n"));
await pi.prompt("Polish the queue", write("queue.txt", "polished\n"));
await pi.navigate(branchPoint);
await pi.prompt("Try a stack", write("plan.txt", "stack\n"));

const editor = await startEditor(project, { settings: { "editor.hover.delay": 10_000 } });
const { page } = editor;
const hover = page.locator(".monaco-hover").filter({ visible: true });
const choices = page.locator(".quick-input-list .monaco-list-row");
const holds = (path, text) => eventually(() => assert.equal(project.read(path), text));
const lists = (...labels) =>
  eventually(async () =>
    assert.deepEqual(await choices.locator(".quick-input-list-row:first-child .label-name").allInnerTexts(), labels),
  );
const showsDiff = (before, after) =>
  eventually(async () => {
    const sides = [await editor.lines(".editor.original"), await editor.lines(".editor.modified")];
    assert.deepEqual(
      sides.map((side) => side.join(" ").trim()),
      [before, after],
    );
  });
const row = (name) => editor.row("Timeline", name);

test("a hover names the prompt and the session of a line that another session wrote, through a rename", async () => {
  await editor.showContainer("Pi Timeline");
  await editor.openFile("src/list.txt");
  await eventually(async () => {
    await page.keyboard.press("Escape");
    await page.locator(".view-line", { hasText: /^TWO$/ }).click({ position: { x: 4, y: 8 } });
    await editor.command("Show or Focus Hover");
    await hover.getByText('Changed by Pi in prompt 1 · session "Shout two"').waitFor({ timeout: 2000 });
  });
  assert.deepEqual(await hover.locator("a").allInnerTexts(), ["Open Diff", "Show in Chat"]);
  await hover.getByText("Open Diff").click();
  await showsDiff("one two three four five", "one TWO three four five");
  await editor.command("View: Close All Editors");
});

test("a file's history goes through its rename, and a version is restored as a step of the session on show", async () => {
  await editor.openFile("src/list.txt");
  await editor.command("Pi Timeline: Show File History");
  await lists("3. Shout four", "2. Move the words", "1. Shout two", "Before the first of these");
  assert.match(await choices.nth(1).innerText(), /renamed from words\.txt to src\/list\.txt/);
  await editor.pick("1. Shout two");
  await showsDiff("one two three four five", "one TWO three four five");
  await page.locator(".editor-actions").getByRole("button", { name: "Restore This Version" }).click();
  await holds("src/list.txt", lines("one TWO three four five"));
  assert.equal(project.exists("words.txt"), false);
  await row("Restore list.txt").waitFor();
  await editor.command("View: Close All Editors");

  project.write({ "src/list.txt": "mine\n" });
  await editor.openFile("src/list.txt");
  await editor.command("Pi Timeline: Show File History");
  await editor.clickAction(choices.filter({ hasText: "Before the first" }), "Restore This Version");
  await editor.dialog().getByText("src/list.txt (edited since)").waitFor();
  await editor.answerDialog("Restore");
  await holds("src/list.txt", lines("one two three four five"));
  await pi.command("/undo");
  assert.equal(project.read("src/list.txt"), "mine\n");
  await pi.command("/undo");
  assert.equal(project.read("src/list.txt"), lines("one TWO three FOUR five"));
  await editor.command("View: Close All Editors");
  await editor.command("Notifications: Clear All Notifications");
});

test("a search finds a word deep in a prompt, a changed path, and a prompt of another attempt", async () => {
  await editor.command("Pi Timeline: Search Prompts");
  const input = page.getByPlaceholder("Words in a prompt");
  await page.getByText("Search Prompts: 7 prompts").waitFor();
  await input.fill("list.txt");
  await lists("3. Shout four", "2. Move the words");
  await input.fill("shout");
  await lists("3. Shout four", "1. Shout two");
  await input.fill("AARDVARK");
  await lists("1. Shout two");
  assert.match(await choices.innerText(), /session "Shout two".*mind the aardvark \$\W*\(zap\)/s);
  await page.keyboard.press("Enter");
  await editor.webview().getByText("words.txt").first().waitFor();
  await editor.command("View: Close All Editors");

  await editor.command("Pi Timeline: Search Prompts");
  await input.fill("polish");
  await lists("3. Polish the queue");
  await editor.clickAction(choices.filter({ hasText: "other attempt" }), "Show in Chat");
  await editor.webview().getByText("Polish the queue").first().waitFor();
  await editor.webview().getByText("Other attempt").first().waitFor();
  await editor.command("View: Close All Editors");
});

test("another attempt is folded where the session branched, with its diffs and a comparison of the ends", async () => {
  const labels = (await editor.rows("Timeline")).filter((text) => /^(\d|Other)/.test(text));
  assert.match(labels.join("\n"), /^2 Try a stack.*\nOther attempt: Try a queue prompts 2–3.*\n1 Start afresh.*$/);
  await editor.clickAction(row("Other attempt"), "Compare with Other Attempt");
  await editor.activeTab("This branch ↔ Other attempt").waitFor();
  await page.locator(".multiDiffEntry .view-line", { hasText: "polished" }).waitFor();
  await row("Other attempt").click();
  await row("Polish the queue").click();
  await editor.view("Timeline").getByRole("treeitem", { name: "queue.txt, modified" }).click();
  await editor.activeTab("Prompt 3 of another attempt").waitFor();
  await showsDiff("queue", "polished");
  await editor.command("View: Close All Editors");
});

test("one file is taken from the attempt as a step, and a switch takes the conversation and the files there", async () => {
  const differing = editor.view("Timeline").getByRole("treeitem", { name: "queue.txt, added" });
  await editor.clickAction(differing, "Take This File");
  await holds("queue.txt", "polished\n");
  assert.equal(project.read("plan.txt"), "stack\n");
  await row("Restore queue.txt").waitFor();
  await editor.command("Pi Timeline: Undo");
  await eventually(() => assert.equal(project.exists("queue.txt"), false));

  await pi.stop();
  await row("Resume in Pi").waitFor();
  await editor.command("Pi Timeline: Switch to Other Attempt");
  await editor.dialog().getByText("2 files will change").waitFor();
  await editor.answerDialog("Sync Files");
  await holds("plan.txt", "queue\n");
  await holds("queue.txt", "polished\n");
  await row("Other attempt: Try a stack").waitFor();
});

test("Pick Session lists the sessions of the repository's other worktrees, which can be read but not restored here", async (t) => {
  const other = createProject(t, {}, { home: project.home });
  project.git("worktree", "add", "--detach", other.cwd);
  const otherPi = await startPi(other);
  await otherPi.prompt("Work over there", write("there.txt", "there\n"));
  await otherPi.stop();
  await editor.command("Pi Timeline: Pick Session");
  await choices.filter({ hasText: "Work over there" }).filter({ hasText: "other worktrees" }).waitFor();
  await editor.pick("Work over there");
  await row("there.txt").click();
  await editor.activeTab("there.txt (added").waitFor();
  await editor.command("Pi Timeline: Undo");
  await editor.toast("that session is in another worktree").waitFor();
  assert.equal(other.read("there.txt"), "there\n");
});
