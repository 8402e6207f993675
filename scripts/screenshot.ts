// Makes the pictures in docs/images from the sample that `npm start` opens.
import { execFileSync } from "node:child_process";
import { startEditor } from "../test/support/editor.ts";
import { ensureProgram, findProgram, npmRun } from "../test/support/programs.mjs";
import { withScope } from "../test/support/project.ts";
import { startTerminal } from "../test/support/terminal.ts";
import { until } from "../test/support/wait.ts";
import { played } from "./sample/prompts.ts";
import { createSample } from "./sample/sample.ts";

const LAST_ANSWER = played.at(-1).at(-1).text.slice(0, 40);
const REVERTED = "Reverted prompt 3";
/** Leaves out what is not part of Pi Timeline and would draw the eye. */
const PLAIN_EDITOR = {
  "breadcrumbs.enabled": false,
  "editor.minimap.enabled": false,
  "editor.lightbulb.enabled": "off",
  "editor.scrollbar.horizontal": "hidden",
  "git.enabled": false,
  "window.commandCenter": false,
  "workbench.layoutControl.enabled": false,
};

async function save(screen, name) {
  const path = `docs/images/${name}.png`;
  await screen.screenshot(path);
  execFileSync(findProgram("pngquant"), ["--force", "--strip", "--nofs", "--speed=1", "--output", path, path]);
  console.log(`Wrote ${path}`);
}

async function drag({ mouse }, from, to) {
  await mouse.move(...from);
  await mouse.down();
  await mouse.move(...to);
  await mouse.up();
}

async function pictureEditor(scope) {
  const { project, profile } = createSample(scope, PLAIN_EDITOR);
  const editor = await startEditor(project, { profile, width: 1390, height: 788, scale: 1.25 });
  const { page } = editor;
  const settled = () =>
    until(async () => (await page.locator(".sidebar .monaco-progress-container.active").count()) === 0);
  await editor.waitForTerminal(LAST_ANSWER);
  await editor.statusItem(/Pi\s+4\s+0/).waitFor();

  const sideBar = await page.locator(".part.sidebar").boundingBox();
  await drag(page, [sideBar.x + sideBar.width, 300], [sideBar.x + 375, 300]);
  const panel = await page.locator(".part.panel").boundingBox();
  await drag(page, [800, panel.y], [800, panel.y + panel.height - 215]);
  await editor.view("Files Touched").locator(".pane-header").click();

  await editor.typeInTerminal("/revert 3");
  await editor.waitForTerminal(REVERTED);
  await editor.row("Timeline", /Raise prices.*reverted/).waitFor();
  await editor.waitForTerminal("5 files pending");
  await editor.statusItem("5 files to review").waitFor();
  await page.locator(".codelens-decoration", { hasText: "Deliver free" }).first().waitFor();
  await editor.command("Notifications: Clear All Notifications");
  await editor.row("Review", "cart.js").hover();
  await settled();
  await save(editor, "timeline");

  await editor.command("View: Toggle Panel Visibility");
  await editor.contextMenu(editor.row("Timeline", "Add discount codes"), "Open Diff Viewer");
  await editor.webview().locator(".syntax-string", { hasText: "REGULAR" }).first().waitFor();
  await editor.row("Timeline", "Add discount codes").click({ button: "right", position: { x: 30, y: 18 } });
  await page.getByRole("menuitem", { name: "Revert This Prompt" }).hover();
  await settled();
  await save(editor, "viewer");
}

async function pictureTerminal(scope) {
  const terminal = await startTerminal(createSample(scope).project, {
    columns: 120,
    rows: 29,
    settings: { theme: "dark" },
  });
  await terminal.waitFor(LAST_ANSWER);
  await terminal.waitFor("Undo 4");
  await terminal.submit("/revert 3");
  await terminal.waitFor(REVERTED);
  await terminal.submit("/timeline");
  await terminal.waitFor(/Pending changes +5 files/);
  await save(terminal, "browser-list");

  terminal.press("Down", "Down", "Enter");
  await terminal.waitFor("→ Change 1 of 5");
  terminal.press("n", "n", "c");
  terminal.type("Take this logging out");
  terminal.press("Enter");
  await terminal.waitFor("send 1 comment");
  terminal.press("n");
  await terminal.waitFor("→ Change 4 of 5");
  await save(terminal, "browser");
}

for (const program of ["code-server", "chromium", "tmux", "pngquant"]) ensureProgram(program);
npmRun("package");
await withScope(pictureTerminal);
await withScope(pictureEditor);
