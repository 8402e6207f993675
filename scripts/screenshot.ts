// Makes the README's picture from the sample that `npm start` opens.
import { startEditor } from "../test/support/editor.ts";
import { ensureProgram, npmRun } from "../test/support/programs.mjs";
import { withScope } from "../test/support/project.ts";
import { until } from "../test/support/wait.ts";
import { played } from "./sample/prompts.ts";
import { createSample } from "./sample/sample.ts";

const PICTURE = "docs/images/timeline.png";

for (const program of ["code-server", "chromium"]) ensureProgram(program);
npmRun("package");

await withScope(async (scope) => {
  const { project, profile } = createSample(scope, { "breadcrumbs.enabled": false });
  const editor = await startEditor(project, { profile, width: 1600, height: 900, scale: 1.25 });
  await editor.waitForTerminal(played.at(-1).at(-1).text.slice(0, 40));
  const { page } = editor;
  await editor.statusItem(/Pi\s+4\s+0/).waitFor();
  await editor.command("Pi Timeline: Undo");
  await editor.statusItem(/Pi\s+3\s+1/).waitFor();

  const sideBar = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(sideBar.x + sideBar.width, 300);
  await page.mouse.down();
  await page.mouse.move(sideBar.x + 340, 300);
  await page.mouse.up();

  for (const prompt of [/Add discount/, /Rename utils/, /Raise prices/]) {
    const row = editor.row("Timeline", prompt);
    if ((await row.getAttribute("aria-expanded")) !== "true") await row.locator(".monaco-tl-twistie").click();
  }
  await editor.row("Timeline", /cart\.js\s*\+4/).click();
  await page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await page.locator(".monaco-diff-editor .view-line .mtk12").first().waitFor(); // Syntax colours come last.
  await editor.command("Notifications: Clear All Notifications");
  await editor
    .view("Timeline")
    .locator(".monaco-list")
    .hover({ position: { x: 200, y: 400 } });
  await until(async () => (await page.locator(".sidebar .monaco-progress-container.active").count()) === 0);
  await editor.screenshot(PICTURE);
});
console.log(`Wrote ${PICTURE}`);
