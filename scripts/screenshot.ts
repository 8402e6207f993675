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

  const sideBar = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(sideBar.x + sideBar.width, 300);
  await page.mouse.down();
  await page.mouse.move(sideBar.x + 340, 300);
  await page.mouse.up();

  await page
    .locator(".codelens-decoration", { hasText: /Add discount.*Deliver free/ })
    .first()
    .waitFor();
  await editor.command("Notifications: Clear All Notifications");
  await editor.row("Review", "cart.js").hover();
  await until(async () => (await page.locator(".sidebar .monaco-progress-container.active").count()) === 0);
  await editor.screenshot(PICTURE);
});
console.log(`Wrote ${PICTURE}`);
