import assert from "node:assert/strict";
import { closeSync, openSync, symlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, createGate, edit, write } from "../support/script.ts";
import { eventually, until } from "../support/wait.ts";

// The window is opened through a link, and finds Pi's folder only by its variable. Each test has a session and files of its own.

const project = createProject({ after }, { "sub/keep.txt": "keep\n" });
project.commit();
const link = join(project.root, "link");
symlinkSync(project.cwd, link);
const elsewhere = { HOME: createProject({ after }).home, PI_CODING_AGENT_DIR: project.agentDir };
const editor = await startEditor({ ...project, cwd: link }, { env: elsewhere });
await editor.showContainer("Pi Timeline");
const pi = await startPi(project);

const FIVE = "one\ntwo\nthree\nfour\nfive\n";
const holds = (path, text) => eventually(() => assert.equal(project.read(path), text));
const status = (text, timeout = undefined) =>
  editor.page.locator(".statusbar").getByLabel(text).first().waitFor({ timeout });
const row = (text) => editor.row("Timeline", text);

async function answer(button, says) {
  assert.match(await editor.dialog().innerText(), says);
  await editor.answerDialog(button);
}

/** The page tells the extension host things in order, so once a command has run, it knows all that came before. */
async function letExtensionCatchUp() {
  await editor.command("Pi Timeline: Pick Session");
  await editor.pick("Follow the Active Pi");
}

async function typeAtStart(path, text) {
  await editor.openFile(path);
  await editor.page.keyboard.press("Control+Home");
  await editor.page.keyboard.type(text);
  await editor.page.locator(".tab.dirty", { hasText: path }).waitFor();
  await letExtensionCatchUp();
}

afterEach(async () => {
  await editor.command("Notifications: Clear All Notifications");
  await pi.request("new_session");
  await status(/Session: New session/);
});

test("an undo over a hand edit asks first; the edit can be recovered, or kept", async () => {
  project.write({ "hand.txt": FIVE });
  await pi.prompt("Shout", edit("hand.txt", "one", "ONE"));
  const edited = FIVE.replace("one", "ONE").replace("five", "mine");
  project.write({ "hand.txt": edited });
  await editor.command("Pi Timeline: Undo");
  await answer(/^Undo$/, /Undo prompt 1 "Shout"\?.*hand\.txt \(edited since\)/s);
  await holds("hand.txt", FIVE);

  await editor.toast("What was in hand.txt has been saved").getByRole("button", { name: "Recover" }).click();
  await eventually(async () => assert.ok((await editor.lines(".editor.modified")).includes("mine")));
  await editor.page.getByPlaceholder("Put back the saved version of hand.txt?").waitFor();
  await editor.page.locator(".editor.modified .view-line", { hasText: "mine" }).click();
  await editor.pick("Recover");
  await holds("hand.txt", edited);

  await pi.prompt("Shout again", edit("hand.txt", "two", "TWO"));
  project.write({ "hand.txt": `${project.read("hand.txt")}six\n` });
  await editor.command("Pi Timeline: Undo");
  await answer("Undo, Keeping My Edits", /Shout again/);
  await holds("hand.txt", `${edited}six\n`);
});

test("unsaved text is saved into the recovered edits by Pi's /undo, and other unsaved text stays", async () => {
  project.write({ "dirty.txt": "old\n", "other.txt": "other\n" });
  await pi.prompt("Renew", write("dirty.txt", "new\n"));
  await typeAtStart("dirty.txt", "typed ");
  await typeAtStart("other.txt", "mine ");
  await pi.command("/undo");
  await editor.page.locator(".tab.dirty", { hasText: "dirty.txt" }).waitFor({ state: "detached" });
  await editor.activeTab("other.txt").waitFor();
  assert.equal((await editor.lines())[0], "mine other");
  await editor.command("File: Revert File");
  await editor.openFile("dirty.txt");
  await eventually(async () => assert.equal((await editor.lines())[0], "old"));
  await pi.command("/recover");
  await holds("dirty.txt", "typed new\n");

  await pi.prompt("Create", write("made.txt", "made\n"));
  await typeAtStart("made.txt", "typed ");
  await pi.command("/undo");
  await editor.page.locator(".tab", { hasText: "made.txt" }).waitFor({ state: "detached" });
  assert.equal(project.exists("made.txt"), false);
});

test("an unsaved notebook goes to the recovered edits too; one with outputs stays in its editor", async () => {
  const cell = (text, outputs = []) => ({
    cell_type: "code",
    execution_count: null,
    metadata: { tags: ["mine"] },
    outputs,
    source: [text],
  });
  const notebook = (...args) =>
    JSON.stringify({ cells: [cell(...args)], metadata: {}, nbformat: 4, nbformat_minor: 2 });
  const line = (text) => editor.page.locator(".notebookOverlay .view-line", { hasText: text });
  async function typeAfter(text) {
    await line(text).click();
    await editor.page.keyboard.press("End");
    await editor.page.keyboard.type("123");
    await line(`${text}123`).waitFor();
    await letExtensionCatchUp();
  }
  project.write({ "book.ipynb": notebook("old") });
  await pi.prompt("Renew", write("book.ipynb", notebook("new")));
  await editor.showContainer("Explorer");
  await editor.page.locator(".explorer-folders-view").getByText("book.ipynb").dblclick();
  await editor.showContainer("Pi Timeline");
  await typeAfter("new");
  await pi.command("/undo");
  await line("old").waitFor();
  assert.equal(await editor.page.locator(".tab.dirty").count(), 0);
  await pi.command("/recover");
  assert.deepEqual(JSON.parse(project.read("book.ipynb")).cells, [cell("new123")]);

  await pi.prompt(
    "Run it",
    write("book.ipynb", notebook("ran", [{ name: "stdout", output_type: "stream", text: ["42"] }])),
  );
  await typeAfter("ran");
  await pi.command("/undo");
  await editor.toast("Your unsaved changes to book.ipynb stay in its editor").waitFor();
  await line("ran123").waitFor();
  await editor.command("View: Revert and Close Editor");
});

test("Undo offers to stop a run, and spares what the user saved during its shell call", async () => {
  project.write({ "saved.txt": "text\n" });
  const [first, second] = [createGate(project), createGate(project)];
  const run = pi.prompt("Work", bash(`echo pi > work.txt; ${first.shell}`), [second.model, write("late.txt", "")]);
  await first.reached();
  await status(/Pi is working/);
  await typeAtStart("saved.txt", "my ");
  await editor.command("File: Save");
  await editor.page.locator(".tab.dirty", { hasText: "saved.txt" }).waitFor({ state: "detached" });
  await letExtensionCatchUp();
  first.open();
  await second.reached();
  await editor.command("Pi Timeline: Undo");
  await answer("Stop and Undo", /Pi is still working/);
  await run;
  await until(() => !project.exists("work.txt"));
  assert.deepEqual([project.read("saved.txt"), project.exists("late.txt")], ["my text\n", false]);
});

test("a file or an older prompt is reverted; a conflict writes nothing and opens the diff", async () => {
  project.write({ "merge.txt": FIVE, "from.txt": "moved\n" });
  await pi.prompt("First [x](command:noop)", edit("merge.txt", "one", "1"));
  await pi.prompt("Second", edit("merge.txt", "five", "5"), bash("mv from.txt to.txt"));
  await editor.view("Timeline").getByRole("treeitem", { name: "Second, changed" }).waitFor();
  await editor.contextMenu(row("to.txt"), "Revert This File");
  await holds("from.txt", "moved\n");
  await until(() => !project.exists("to.txt"));

  project.write({ "merge.txt": project.read("merge.txt").replace("1", "uno") });
  await editor.contextMenu(row("First"), "Revert This Prompt");
  await editor.activeTab("merge.txt (before prompt 1").waitFor();
  assert.equal(await editor.toast("merge.txt").locator(".notification-list-item-message a").count(), 0);
  assert.equal(project.read("merge.txt"), "uno\ntwo\nthree\nfour\n5\n");

  project.write({ "merge.txt": "1\ntwo\nthree\nfour\n5\n" });
  await sleep(400); // Any sooner, the same request counts as the second half of a double click.
  await editor.contextMenu(row("First"), "Revert This Prompt");
  await holds("merge.txt", "one\ntwo\nthree\nfour\n5\n");
});

test("restore to a prompt, rewind, sync and fork each say what they will change", async () => {
  for (const n of ["1", "2", "3"]) await pi.prompt(`Step ${n}`, write("step.txt", n));
  const end = await pi.leaf();
  await status(/3 steps to undo/);
  await row("Step 3").waitFor();
  await editor.contextMenu(row("Step 2"), "Restore Files to Before This Prompt");
  await answer("Restore Files", /1 file will change.*step\.txt/s);
  await holds("step.txt", "1");
  await status(/1 step to undo, 2 to redo/);
  await pi.command("/redo 2");

  await editor.command("Pi Timeline: Rewind Files and Conversation");
  await editor.pick("Step 3");
  await answer("Rewind", /1 prompt will leave the conversation.*step\.txt/s);
  await holds("step.txt", "2");
  await row(/Other attempt.*Step 3/).waitFor();

  pi.answer = () => false;
  await pi.navigate(end);
  await editor.statusItem("out of sync").click();
  await answer("Sync Files", /step\.txt/);
  await holds("step.txt", "3");

  const { sessionId } = await pi.state();
  await editor.contextMenu(row("Step 1"), "Fork from Here");
  await answer("Fork and Restore Files", /step\.txt/);
  await holds("step.txt", "1");
  await row("Inherited").waitFor();
  assert.notEqual((await pi.state()).sessionId, sessionId);
});

test("a note that the last restore gave too goes to the status bar", async () => {
  project.write({ "package.json": '{ "dependencies": {} }\n' });
  for (const name of ["one", "two"])
    await pi.prompt(`Install ${name}`, write("package.json", `{ "dependencies": { "${name}": "1" } }\n`));
  await status(/2 steps to undo/);
  const note = "Installed dependencies are not covered";
  await editor.command("Pi Timeline: Undo");
  await editor.toast(note).waitFor();
  await editor.command("Notifications: Clear All Notifications");
  await editor.command("Pi Timeline: Undo");
  await editor.statusItem(note).waitFor();
  assert.equal(await editor.toast(note).count(), 0);
});

test("a server's growing log makes no row between prompts", async (t) => {
  const log = openSync(project.path("server.log"), "a");
  t.after(() => closeSync(log));
  const serve = () => writeSync(log, "GET /\n");
  serve();
  const gate = createGate(project);
  const run = pi.prompt("Call it", bash(gate.shell));
  await gate.reached();
  serve();
  gate.open();
  await run;
  serve();
  await pi.prompt("After the log", write("served.txt", "1\n"));
  project.write({ "served.txt": "mine\n" });
  await pi.prompt("After my edit", write("served.txt", "2\n"));
  // Rows are compared in turn, so the older gap has been looked at once the newer has its line counts.
  await row(/Between prompts\s*\+1 −1/).waitFor();
  assert.equal((await editor.rows("Timeline")).filter((text) => text.startsWith("Between prompts")).length, 1);
});

test("Stop and Undo only stops a prompt that has written nothing", async () => {
  await pi.prompt("Earlier", write("earlier.txt", "stays\n"));
  const gate = createGate(project);
  const run = pi.prompt("Think", [gate.model, write("never.txt", "")]);
  await gate.reached();
  await status(/Pi is working/);
  await editor.command("Pi Timeline: Undo");
  await answer("Stop and Undo", /Pi is still working/);
  await run;
  await editor.toast("Stopped prompt 2, which had changed no file").waitFor();
  assert.equal(project.read("earlier.txt"), "stays\n");
});

test("an unsure change is asked about in one dialog, and what the editor renamed or deleted is not Pi's", async () => {
  project.write({ "elsewhere.txt": "old\n", "named.txt": "mine\n", "unwanted/x.txt": "x\n" });
  const gate = createGate(project);
  const run = pi.prompt("Run the tests", write("tested.txt", "pi\n"), bash(`sleep 2.1; ${gate.shell}`));
  await gate.reached();
  await status(/Pi is working/);
  project.write({ "elsewhere.txt": "from another editor\n" });
  await editor.showContainer("Explorer");
  const file = (name) => editor.page.locator(".explorer-folders-view").getByText(name, { exact: true });
  await editor.contextMenu(file("named.txt"), "Rename");
  await editor.page.locator(".explorer-folders-view input").fill("renamed.txt");
  await editor.page.keyboard.press("Enter");
  await file("renamed.txt").waitFor();
  await editor.contextMenu(file("unwanted"), "Delete");
  await editor.answerDialog("Delete");
  await file("unwanted").waitFor({ state: "detached" });
  await editor.showContainer("Pi Timeline");
  await letExtensionCatchUp();
  gate.open();
  await run;

  await status(/1 step to undo/);
  await editor.contextMenu(row("Run the tests"), "Rewind Files and Conversation");
  await answer("Cancel", /Leave elsewhere\.txt and rewind the rest/);
  await editor.command("Pi Timeline: Undo");
  await answer("Leave elsewhere.txt and undo the rest", /\nelsewhere\.txt changed while.*• tested\.txt/s);
  await until(() => !project.exists("tested.txt"));
  assert.deepEqual(["elsewhere.txt", "renamed.txt"].map(project.read), ["from another editor\n", "mine\n"]);
  assert.equal(project.exists("unwanted"), false);
});

test("unsaved text outlasts a revert and its undo; one file of a set can be recovered", async () => {
  project.write({ "notes.txt": FIVE });
  await pi.prompt("Note it", edit("notes.txt", "five", "FIVE"), write("notes/new.txt", "pi\n"));
  await typeAtStart("notes.txt", "my ");
  await editor.contextMenu(row("notes.txt"), "Revert This File");
  await holds("notes.txt", `my ${FIVE}`);
  await status(/2 steps to undo/);
  await editor.command("Pi Timeline: Undo");
  await holds("notes.txt", `my ${FIVE.replace("five", "FIVE")}`);

  project.write({ "notes/new.txt": "mine\n" });
  await eventually(async () => assert.equal((await editor.lines())[4], "FIVE"));
  await typeAtStart("notes.txt", "all ");
  await pi.command("/undo");
  await editor.command("Pi Timeline: Recover Overwritten Edits");
  await editor.pick("notes.txt (unsaved text), notes/new.txt");
  await editor.page.getByText("Recover all 2 files").waitFor();
  await editor.pick("Recover only notes/new.txt");
  await holds("notes/new.txt", "mine\n");
  assert.equal(project.read("notes.txt"), FIVE);
});

test("a conflict opens each of its files, and offers to overwrite the later changes", async () => {
  project.write({ "gone.txt": FIVE, "logo.bin": "\0old" });
  await pi.prompt("Restyle", edit("gone.txt", "one", "1"), write("logo.bin", "\0new"));
  await pi.prompt("Tidy", bash("rm gone.txt"), write("logo.bin", "\0newer"));
  await status(/2 steps to undo/);
  await editor.contextMenu(row("Restyle"), "Revert This Prompt");
  await editor.activeTab(/gone\.txt.*before prompt 1/).waitFor();
  const button = (name) => editor.toast("gone.txt is gone").getByRole("button", { name });
  await button("Open Another File").click();
  await editor.pick("logo.bin");
  await editor.activeTab("logo.bin (before prompt 1").waitFor();
  await button("Overwrite Later Changes").click();
  await answer("Revert", /gone\.txt \(edited since\).*logo\.bin/s);
  await holds("gone.txt", FIVE);
  await holds("logo.bin", "\0old");
});

test("with two Pis the views follow the active one or the pinned one, and Undo says which", async () => {
  await pi.prompt("At the top", write("top.txt", "top\n"));
  const second = await startPi(project, { cwd: join(link, "sub"), args: ["--no-session"] });
  await second.prompt("In the subfolder", write("low.txt", "low\n"));
  await row("In the sub").waitFor();

  await editor.command("Pi Timeline: Pick Session");
  await editor.pick("At the top");
  await second.prompt("Once more", write("low.txt", "lower\n"));
  await status(/Pinned session: At the top/);
  await editor.command("Pi Timeline: Undo");
  await editor.toast('Session: "At the top"').waitFor();
  assert.deepEqual([project.exists("top.txt"), project.read("sub/low.txt")], [false, "lower\n"]);

  await editor.clickAction(editor.view("Timeline"), "Unpin Session");
  await status(/2 are running\)\. Session:/);
  await second.stop();
  await status(/Pi is connected\. Session: At the top/);
});

test("a folder that is added to the window brings its running Pi", async (t) => {
  const other = createProject(t, {}, { home: project.home, name: "other" });
  const workspace = join(project.root, "both.code-workspace");
  const save = (paths) => project.write({ [workspace]: JSON.stringify({ folders: paths.map((path) => ({ path })) }) });
  // VS Code in a browser can miss a change to the file while it starts, so the change is made until it shows.
  const holdFolders = (paths, shown) =>
    eventually(() => {
      save(paths);
      return status(shown, 2000);
    });
  save([link]);
  await editor.page.goto(editor.page.url().replace(/\?.*/, `?workspace=${workspace}`));
  await holdFolders([link], /Pi is connected/);
  const second = await startPi(other);
  await second.prompt("In the other root", write("far.txt", "far\n"));
  await holdFolders([link, other.cwd], /2 are running.*Session: In the other root/);
  await editor.command("Pi Timeline: Undo");
  await until(() => !other.exists("far.txt"));
  await holdFolders([link], /Pi is connected\. Session: New session/);
});
