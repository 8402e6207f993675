import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { bash, createGate, edit, hiddenBash, read, say, write } from "../support/script.ts";
import { eventually } from "../support/wait.ts";

// The tests follow one session from its start to the loss of its store.

const MARKUP = "<img src=x> $(bug) [a](command:workbench.action.closeSidebar)";
const MARKUP_FILE = `${MARKUP}.txt`;
const OUT_OF_SYNC = "Out of sync click to sync 1 file";

const project = createProject(
  { after },
  {
    "src/app.ts": "const one = 1;\nconst two = 2;\n",
    "old.md": "# Notes\n",
    "gone.txt": "last words\n",
    "mine.txt": "mine\n",
    "run.sh": "echo hi\n",
    "data.bin": Buffer.of(0, 1, 2),
    "logo.png": readFileSync(join(repository, "media/icon.png")),
  },
);
project.commit();
const editor = await startEditor(project, {
  height: 1300,
  settings: { "diffEditor.useInlineViewWhenSpaceIsLimited": false },
});
const { page } = editor;
await editor.showContainer("Pi Timeline");
let pi: Awaited<ReturnType<typeof startPi>>;

const row = (name) => editor.row("Timeline", name);
const touched = (name) => editor.row("Files Touched", name);
const rowsOf = async (view) => (await editor.rows(view)).map((text) => text.replace(/ \d\d:\d\d$/, ""));
const same = (probe, expected) => eventually(async () => assert.deepEqual(await probe(), expected));
const startsWith = (...expected) => same(async () => (await rowsOf("Timeline")).slice(0, expected.length), expected);
const textOf = async (selector) => (await editor.lines(selector)).join("\n").trim();
const showsDiff = (before, now) =>
  same(() => Promise.all([".editor.original", ".editor.modified"].map(textOf)), [before, now]);
const showsFiles = (...names) =>
  same(
    async () =>
      (
        await page
          .locator(".multiDiffEntry .header .title.modified .label-name")
          .filter({ visible: true })
          .allInnerTexts()
      ).sort(),
    names,
  );
const badgeOf = (locator) =>
  locator
    .locator(".monaco-icon-label")
    .evaluate((label) => getComputedStyle(label, "::after").content.replaceAll('"', ""));
/** A row's buttons do nothing while VS Code redraws it, so this waits for the prompt's last redraw. */
async function prompt(text, ...turns) {
  await pi.prompt(text, ...turns);
  await settled(text);
}
const settled = (text) =>
  editor
    .view("Timeline")
    .getByRole("treeitem", { name: new RegExp(`: ${RegExp.escape(text)}, (changed|no change)[^…]*$`) })
    .waitFor();
const collapse = () => editor.clickAction(editor.view("Timeline"), "Collapse All");

test("the empty view offers to start Pi, then waits for a prompt", async () => {
  await editor.view("Timeline").getByRole("button", { name: "Install Bridge" }).waitFor();
  await editor.view("Timeline").locator(".welcome-view").getByRole("button", { name: "Start Pi" }).waitFor();
  await editor.command("Pi Timeline: Pick Session");
  await editor.toast("this folder has none yet").getByRole("button", { name: "Start Pi" }).waitFor();
  await editor.command("Notifications: Clear All Notifications");
  pi = await startPi(project);
  await editor.view("Timeline").getByText("Pi is connected").waitFor();
  assert.deepEqual(await editor.commands("Pi Timeline: Open"), ["Pi Timeline: Open Diff Viewer"]);
});

test("a running prompt fills in, keeps the selection, and marks what was not Pi's", async () => {
  const gate = createGate(project);
  const done = pi.prompt(
    "Tidy up\nall of it",
    read("src/app.ts"),
    edit("src/app.ts", "two = 2", "two = 22"),
    [gate.model, write("added.txt", "a\nb\n")],
    hiddenBash("rm gone.txt; mv old.md new.md"),
  );
  await gate.reached();
  await startsWith("1 Tidy up running", "app.ts +1 −1 · src");
  assert.match(await row("Tidy up").getAttribute("aria-label"), /^Prompt 1: Tidy up, running/);
  await row("app.ts").click();
  await editor.activeTab("app.ts (Prompt 1: Tidy up)").waitFor();
  project.write({ "mine.txt": "mine\nmore\n" });
  gate.open();
  await done;
  await settled("Tidy up");
  await startsWith(
    "1 Tidy up +3 −2 · 1 not Pi's",
    "added.txt +2",
    "gone.txt −1",
    "mine.txt not Pi's · +1",
    "new.md from old.md",
    "app.ts +1 −1 · src",
  );
  await same(() => Promise.all(["added.txt", "app.ts", "gone.txt", "new.md"].map(row).map(badgeOf)), [..."AMDR"]);
  await same(() => badgeOf(row("Tidy up")), "4");
  assert.equal(await row("app.ts").getAttribute("aria-selected"), "true");
});

test("a file opens as a read-only diff, and Open File opens the working copy", async () => {
  await showsDiff("const one = 1;\nconst two = 2;", "const one = 1;\nconst two = 22;");
  await page.locator(".editor.modified .view-line").first().click();
  await page.keyboard.type("x");
  await page.getByText("Editor is read-only").first().waitFor();
  await row("added.txt").click();
  await showsDiff("", "a\nb");
  await row("gone.txt").click();
  await showsDiff("last words", "");
  await row("new.md").click();
  await editor.activeTab("old.md → new.md (Prompt 1").waitFor();
  await showsDiff("# Notes", "# Notes");
  await page.locator(".editor-actions").getByRole("button", { name: "Open File" }).click();
  await editor.activeTab(/^new\.md$/).waitFor();
});

test("Files Touched lists, filters and opens what Pi touched, and the Explorer marks it", async () => {
  await same(
    () => rowsOf("Files Touched"),
    ["new.md moved", "gone.txt deleted", "added.txt written", "app.ts read, edited · src"],
  );
  // In the Timeline above, M means "modified" and R "renamed".
  assert.equal(await badgeOf(touched("new.md")), "none");
  await touched("gone.txt").click();
  await editor.activeTab("gone.txt (deleted, last content)").waitFor();
  await same(textOf, "last words");
  await editor.clickAction(touched("app.ts"), "Open Whole Change on This Branch");
  await showsDiff("const one = 1;\nconst two = 2;", "const one = 1;\nconst two = 22;");

  await editor.command("Pi Timeline: Filter Files Touched…");
  await editor.pick("Read");
  await page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await editor.clickAction(editor.view("Files Touched"), "View Files Touched as Tree");
  await same(() => rowsOf("Files Touched"), ["src 1 file", "app.ts read, edited"]);
  await editor.clickAction(editor.view("Files Touched"), "Clear the Filter");

  await editor.showContainer("Explorer");
  const inExplorer = (name) => badgeOf(page.locator(".explorer-folders-view").getByRole("treeitem", { name }));
  await eventually(async () => assert.match(await inExplorer("added.txt"), /π/));
  assert.doesNotMatch(await inExplorer("mine.txt"), /π/);
  editor.configure({ "piTimeline.explorerDecorations": false });
  await eventually(async () => assert.doesNotMatch(await inExplorer("added.txt"), /π/));
  await editor.showContainer("Pi Timeline");
});

test("images, binaries, links, modes and folders each open sensibly, alone and together", async () => {
  await collapse();
  await pi.prompt(
    "Odd files",
    bash(
      "printf x >> logo.png; printf x >> data.bin; chmod +x run.sh; ln -s run.sh go; mkdir empty; cp logo.png z.png",
    ),
  );
  await startsWith(
    "2 Odd files",
    "data.bin binary",
    "empty folder",
    "go link",
    "logo.png binary",
    "run.sh mode 644 → 755",
  );
  for (const [name, expected] of [
    ["data.bin", /^4 bytes/m],
    ["empty", /^Folder/],
    [/^golink/, /^Symbolic link to run\.sh$/],
    ["run.sh", /Mode 755 \(executable\)/],
  ]) {
    await row(name).click();
    await eventually(async () => assert.match(await textOf(), expected));
  }
  await row("logo.png").click();
  await same(() => page.locator("iframe.webview.ready").count(), 2);
  for (const at of [0, 1]) {
    const image = page.frameLocator("iframe.webview.ready").nth(at).frameLocator("#active-frame").locator("img");
    await eventually(async () => assert.ok(await image.evaluate((img) => img.naturalWidth)));
  }
  await row("z.png").click();
  await editor.activeTab("z (added, Prompt 2: Odd files).png").waitFor();
  await editor.clickAction(row("Odd files"), "Open Changes");
  await showsFiles(
    "data.bin (binary)",
    "empty (folder)",
    "go (link)",
    "logo.png (binary)",
    "run.sh (mode)",
    "z.png (binary)",
  );
  await collapse();
});

test("markup in a prompt or a file name stays text", async () => {
  await prompt(MARKUP, write(MARKUP_FILE, "safe\n"));
  await startsWith(`3 ${MARKUP} +1`, `${MARKUP_FILE} +1`);
  // A redraw cancels a hover, and only a pointer that comes anew asks for another.
  await eventually(async () => {
    await editor.view("Files Touched").hover();
    await row("3  <img").locator(".label-name").hover();
    await page.locator(".monaco-hover", { hasText: MARKUP }).waitFor({ timeout: 3000 });
  });
  const live = page.locator('.codicon-bug, img[src="x"], a[href*="closeSidebar"], a[data-href*="closeSidebar"]');
  assert.equal(await live.count(), 0);
  await page.keyboard.press("Escape");
  await editor.view("Files Touched").hover();
  await row(MARKUP_FILE).click();
  await editor.activeTab(MARKUP_FILE).waitFor();
  await pi.command("/undo");
  await row(/undone/).waitFor();
  await editor.clickAction(row(MARKUP_FILE), "Open File");
  await editor.toast("does not exist now").waitFor();
  await touched(/removed by undo/).waitFor();
  assert.equal(await live.count(), 0);
  await editor.command("Notifications: Clear All Notifications");
});

test("an undo alone makes no row between prompts, and a hand edit does", async () => {
  await collapse();
  await prompt("Just talk", say("Yes."));
  project.write({ "mine.txt": "by hand\n" });
  await prompt("Again", edit("src/app.ts", "one = 1", "one = 11"));
  await startsWith(
    "5 Again +1 −1",
    "app.ts +1 −1 · src",
    "Between prompts +1 −2",
    "4 Just talk no change",
    `3 ${MARKUP} undone`,
    "2 Odd files",
  );
  await editor.clickAction(row("Between prompts"), "Open Changes");
  await showsFiles("mine.txt");
});

test("prompts compare with the baseline, with each other and with the files as they are now", async () => {
  await editor.contextMenu(row("Tidy up"), "Open Changes Up to This Prompt");
  await showsFiles("added.txt", "app.ts", "gone.txt", "mine.txt", "new.md");
  await row("Just talk").click();
  await row("Again").click({ modifiers: ["Control"] });
  await editor.contextMenu(row("Again"), "Compare Selected Prompts");
  await showsFiles("app.ts");
  project.write({ "now.txt": "now\n" });
  await row("Just talk").click();
  await editor.contextMenu(row("Just talk"), "Compare with Files as They Are Now");
  await showsFiles("app.ts", "mine.txt", "now.txt");
});

test("a revert is a step with a row of its own, and what it took out is marked", async () => {
  await collapse();
  await row("Again").click();
  await editor.clickAction(row("app.ts"), "Revert");
  const revert = ["Revert 5: app.ts +1 −1", "app.ts +1 −1 · src"];
  await startsWith(...revert, "5 Again reverted", "app.ts reverted · +1 −1 · src");
  await pi.command("/undo");
  await row(/Revert \d+: app.*undone/).waitFor();
  await row(/Again\s*\+1 −1/).waitFor();

  // Prompt 5 changed the file too, so this revert does not bring back its old bytes.
  await collapse();
  await row("Tidy up").click();
  await editor.clickAction(row(/^app\.ts/), "Revert");
  await row(/^app\.ts\s*reverted/).waitFor();
  await pi.command("/undo");
  await row(/^app\.ts\s*reverted/).waitFor({ state: "detached" });
});

test("another branch shows as out of sync, and a fork folds what it inherited", async () => {
  pi.answer = () => undefined;
  await pi.request("fork", { entryId: await pi.promptId("Again") });
  await startsWith(OUT_OF_SYNC, "Inherited 4 prompts");
  await editor.view("Timeline").getByText("Fork · Tidy up").waitFor();
  await prompt("Own work", write("fork.txt", "fork\n"));
  await row("fork.txt").click();
  await showsDiff("", "fork");
  assert.equal((await rowsOf("Timeline")).at(-1), "Inherited 4 prompts");
});

test("the tree of touched files has a folder for those outside the workspace", async () => {
  const outside = join(project.root, "outside.txt");
  project.write({ [outside]: "out\n" });
  await prompt("Look outside", read(outside));
  await touched("outside.txt").waitFor();
  assert.deepEqual((await rowsOf("Files Touched")).slice(0, 2), [`${project.root} 1 file`, "outside.txt read"]);
});

test("only the latest prompt stays open, beside one that the user is in", async () => {
  for (const name of ["one", "two"]) {
    await prompt(`Add ${name}`, write(`${name}.txt`, "1\n"));
    await row(`${name}.txt`).waitFor();
  }
  await startsWith(
    OUT_OF_SYNC,
    "8 Add two +1",
    "two.txt +1",
    "7 Add one +1",
    "6 Look outside no change",
    "5 Own work +1",
    "fork.txt +1",
  );
});

test("a prompt whose Pi was killed is marked as interrupted", async () => {
  const gate = createGate(project);
  const ended = assert.rejects(pi.prompt("Cut off", write("half.txt", "1\n"), gate.model), /Pi exited/);
  await gate.reached();
  await startsWith(OUT_OF_SYNC, "9 Cut off running", "half.txt +1");
  await pi.kill();
  await ended;
  await startsWith("Resume in Pi not running", OUT_OF_SYNC, "9 Cut off interrupted", "half.txt +1");
});

test("a diff tab survives a reload, and closes with the reason once its content is gone", async () => {
  await editor.reload();
  await editor.activeTab("fork.txt (added, Prompt 5").waitFor();
  await showsDiff("", "fork");
  const stores = join(project.agentDir, "timeline/stores");
  for (const store of readdirSync(stores)) rmSync(join(stores, store), { recursive: true });
  await editor.reload();
  await editor.toast(/fork\.txt cannot be shown.*was cleaned up/).waitFor();
  await editor.activeTab("fork.txt").waitFor({ state: "detached" });
  await row(/Own work\s*cleaned up/).waitFor();
});
