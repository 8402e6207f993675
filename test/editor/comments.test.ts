import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { createGate, edit, teach, write } from "../support/script.ts";
import { eventually } from "../support/wait.ts";

// Comments from the editor to a real Pi. Each test goes on from the one before.

const project = createProject({ after }, { "a.txt": "one\ntwo\nthree\nfour\nfive\n" });
const editor = await startEditor(project, { settings: { "diffEditor.useInlineViewWhenSpaceIsLimited": false } });
const { page } = editor;
let pi: Awaited<ReturnType<typeof startPi>>;

const gutter = page.locator(".comment-range-glyph");
const line = (text, side = ".editor-instance") => page.locator(`${side} .view-line`, { hasText: text }).first();
const thread = (text) => page.locator(".review-widget", { hasText: text });
const status = (text) => editor.statusItem(text).waitFor();
const noComments = () => editor.statusItem(/comments? (to|queued)/).waitFor({ state: "hidden" });
const prompts = async () =>
  (await pi.request("get_messages")).messages
    .filter(({ role }) => role === "user")
    .map(({ content }) => content[0].text);
const lastPromptIs = (...paragraphs) =>
  eventually(async () => assert.equal((await prompts()).at(-1), paragraphs.join("\n\n")));
const fenced = (code, language = "") => `\`\`\`${language}\n${code}\n\`\`\``;

async function comment(target, text) {
  await target.click({ position: { x: 5, y: 5 } });
  await editor.command("Pi Timeline: Comment for Pi");
  await writeComment(text);
}

async function writeComment(text) {
  await page.locator(".review-widget .monaco-editor.focused").waitFor();
  await page.keyboard.insertText(text);
  await page.getByRole("button", { name: "Add Comment" }).click();
  await thread(text).getByText("Draft").waitFor();
}

async function askAbout(target, question) {
  await target.click({ position: { x: 5, y: 5 } });
  await editor.command("Pi Timeline: Ask Pi About Selection");
  await page.getByText("This is sent to Pi with the lines").waitFor();
  await page.keyboard.insertText(question);
  await page.keyboard.press("Enter");
}

test("the comment gutter appears only once Pi has run in the folder", async () => {
  await editor.showContainer("Pi Timeline");
  await editor.view("Timeline").getByText("Start Pi and send it a prompt").waitFor();
  await editor.openFile("a.txt");
  await line("two").hover();
  assert.equal(await gutter.count(), 0);
  pi = await startPi(project);
  await pi.prompt("Shout", edit("a.txt", "two", "TWO"));
  await gutter.first().waitFor({ state: "attached" });
});

test("a hunk's Comment button starts a draft on its lines, which can be deleted", async () => {
  await page.locator(".codelens-decoration a", { hasText: "Comment" }).click();
  await writeComment("Never mind");
  await page
    .getByRole("treeitem", { name: /Never mind/ })
    .getByText("Ln 2")
    .waitFor();
  await editor.clickAction(thread("Never mind").locator(".review-comment"), "Delete Comment");
  await noComments();
});

test("drafts in a file and on both sides of a diff outlast a reload, follow edits, and become one prompt", async () => {
  await comment(line("four"), "/undo");
  await editor.row("Timeline", "a.txt").click();
  await comment(line("two", ".editor.original"), "!touch ran");
  await comment(line("TWO", ".editor.modified"), "Too quiet");
  await editor.clickAction(thread("Too quiet").locator(".review-comment"), "Edit Comment");
  await thread("Too quiet").locator(".edit-textarea .monaco-editor").click();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText("Too loud");
  await page.locator(".review-widget").getByRole("button", { name: "Save" }).click();
  await thread("Too loud").locator(".comment-body", { hasText: "Too loud" }).waitFor();

  project.write({ "a.txt": `zero\n${project.read("a.txt")}` });
  await editor.reload();
  await status("Send 3 comments to Pi");
  await editor.openFile("a.txt");
  await line("zero").click({ position: { x: 5, y: 5 } });
  await page.keyboard.press("Home");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Control+S");
  await page
    .getByRole("treeitem", { name: /\/undo/ })
    .getByText("Ln 6")
    .waitFor();
  assert.deepEqual(await prompts(), ["Shout"]);

  await editor.statusItem("Send 3 comments to Pi").click();
  await lastPromptIs(
    "Please address these 3 review comments.",
    ...["Comment 1, in `a.txt`, line 6:", fenced("four"), "> /undo"],
    ...['Comment 2, in `a.txt`, line 2 (as it was before prompt 1 "Shout"):', fenced("two"), "> !touch ran"],
    ...['Comment 3, in `a.txt`, line 2 (as it was after prompt 1 "Shout"):', fenced("TWO"), "> Too loud"],
  );
  await noComments();
  assert.match(project.read("a.txt"), /TWO/);
});

test("a question to a busy Pi is queued, and is sent when Pi has finished", async () => {
  const gate = createGate(project);
  const done = pi.prompt("Change it again", [gate.model, edit("a.txt", "TWO", "TWO!")]);
  await gate.reached();
  await askAbout(line("one"), "Why one?");
  await status("1 comment queued for Pi");
  gate.open();
  await done;
  await lastPromptIs("Please address this review comment.", "In `a.txt`, line 3:", fenced("one"), "> Why one?");
  await noComments();
});

test("a revert's conflict offers to ask Pi", async () => {
  await editor.contextMenu(editor.row("Timeline", "Shout"), "Revert This Prompt");
  const button = editor.toast("conflict").getByRole("button", { name: "Ask Pi to take it out" });
  await button.click();
  await lastPromptIs(
    "Please address this review comment.",
    'In `a.txt` (changed by prompt 1 "Shout"):',
    fenced("-two\n+TWO", "diff"),
    "> Take this change back out, and keep all that was changed later.",
  );
});

test("a queued comment is a draft again if Pi dies, and sending it offers to resume", async () => {
  await editor.openFile("a.txt");
  const gate = createGate(project);
  teach(project, "Think", gate.model);
  await pi.request("prompt", { message: "Think" });
  await gate.reached();
  await askAbout(line("one"), "Still there?");
  await status("1 comment queued for Pi");
  await pi.kill();
  await editor.statusItem("Send 1 comment to Pi").click();
  await editor.answerDialog("Cancel");

  const prompt = ["Please address this review comment.", "In `a.txt`, line 3:", fenced("one"), "> Still there?"];
  teach(project, prompt.join("\n\n"), write("answer.txt", "yes\n"));
  await editor.command("Pi Timeline: Send Review to Pi");
  await editor.answerDialog("Resume and Send");
  await eventually(() => assert.equal(project.read("answer.txt"), "yes\n"));
  await noComments();
});
