import assert from "node:assert/strict";
import { test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { bash, createGate } from "../support/script.ts";
import { startInProject } from "../support/timeline.ts";

test("Find the Prompt That Broke…, cancelled with Pi open, then killed and run to its end with Pi closed", async (t) => {
  const { project, pi } = await startInProject(t, { "a.txt": "a\n" });
  for (const word of ["one", "broken", "three"]) await pi.prompt(`Add ${word}`, bash(`echo ${word} >> a.txt`));
  const before = project.state();
  const editor = await startEditor(project);
  const { page } = editor;
  await editor.showContainer("Pi Timeline");
  await editor.row("Timeline", "Add three").waitFor();
  await editor.openFile("a.txt");
  await page.keyboard.type("unsaved ");

  async function start(atTheStart) {
    project.write({ "../check.sh": `grep -q one a.txt || ${atTheStart}; ! grep -q broken a.txt` });
    await editor.command("Pi Timeline: Find the Prompt That Broke…");
    await page.locator(".quick-input-widget", { hasText: "files will change for a while" }).waitFor();
    await page.locator(".quick-input-widget input[type=text]").fill(". ../check.sh");
    await page.keyboard.press("Enter");
  }

  const gate = createGate(project);
  await start(gate.shell);
  await gate.reached();
  const progress = editor.toast("Run 2 of about 4: the files at the start");
  await progress.waitFor();
  await progress.getByRole("button", { name: "Cancel" }).click();
  await editor.toast("The bisect was cancelled.").waitFor();
  assert.deepEqual(project.state(), before);

  await pi.stop();
  await start("{ echo x > stray; kill -9 $PPID; sleep 60; }");
  assert.match(await editor.dialog().innerText(), /Put the files back.*Changed since: stray/s);
  await editor.answerDialog("Put Them Back");
  await editor.toast("was interrupted").waitFor();
  assert.deepEqual(project.state(), before);

  await start("true");
  const result = editor.toast('Prompt 2 "Add broken" is the first');
  await result.waitFor();
  assert.deepEqual(project.state(), before);
  assert.equal((await editor.lines())[0], "unsaved a");
  await page.keyboard.press("Control+s");
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
  assert.equal(project.read("a.txt"), "unsaved a\none\nbroken\nthree\n");
  await result.getByRole("button", { name: "Show Changes" }).click();
  await editor.activeTab("Prompt 2: Add broken").waitFor();
});
