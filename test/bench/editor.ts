// What a user waits for in VS Code, with a long session and then a huge prompt. Times are read inside the page.
import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createProfile } from "../support/code-server.ts";
import { startEditor } from "../support/editor.ts";
import { ensureProgram, npmRun } from "../support/programs.mjs";
import { createGate, hiddenBash, write } from "../support/script.ts";
import { until } from "../support/wait.ts";
import { OURS, withContender } from "./contenders.ts";
import { probe, timeClick, watchFor } from "./page-times.ts";
import { lists, longFiles, review } from "./review.ts";
import { commitAndPack, range, sourceText, writeSources } from "./trees.ts";

const TREE = '.sidebar .pane:has(> .pane-header[aria-label*="Timeline"]) .monaco-list';
const DIFF = ".monaco-diff-editor .editor.modified .view-lines";

const watchStalls = async (run, editor) => ({ host: await probe(run, editor, "Stall"), pi: await run.probe("stalls") });

/** Since the last look. A stall that is much longer than the CPU time of any turn was a wait for a core. */
async function noteStalls(run, editor, when) {
  const { host, pi } = await watchStalls(run, editor);
  run.add(`longest stall of the host ${when}, ms`, host.ms);
  run.add(`most CPU in a turn of the host ${when}, ms`, host.cpuMs);
  run.add(`longest stall of Pi's thread ${when}, ms`, pi.stallMs);
}

/** Reloads the window with an extension's view in sight. */
async function timeReload(run, editor, { id, title, text }, whose) {
  await editor.showContainer(title);
  await editor.page.locator(TREE, { hasText: text }).waitFor();
  await editor.reload();
  const { shownAt } = await (await watchFor(editor.page, TREE, text))();
  await editor.command("Developer: Show Running Extensions");
  const report = editor.page.locator(".runtime-extensions-editor .extension", { hasText: title });
  run.add(`activation${whose}, ms`, Number(/(\d+)ms/.exec(await report.locator(".activation-time").innerText())[1]));
  const lines = editor.log("remoteexthost").split("\n");
  const activations = lines.filter((line) => line.includes(`_doActivateExtension ${id},`));
  const activatedAt = Math.max(...activations.map((line) => Date.parse(line.slice(0, 23))));
  run.add(`from activation to the rows${whose}, ms`, shownAt - activatedAt);
  await editor.command("View: Close All Editors");
}

async function reloads(run, editor, { rounds, lastPrompt }) {
  const ours = { id: "pi-timeline.pi-timeline", title: "Pi Timeline", text: lastPrompt };
  const least = { id: "pi-timeline.probe", title: "Probe", text: "Only row" };
  for (const _ of range(rounds)) {
    await timeReload(run, editor, least, " of a one-row extension");
    await timeReload(run, editor, ours, "");
  }
}

/** Opens the long session in a window that has settled, and that has not read it before. */
async function picks(run, editor, { rounds, lastPrompt }) {
  const { sessionFile } = await run.pi.state();
  await run.pi.request("new_session");
  await run.prompt("Short", write("short.txt", "short\n"));
  for (const _ of range(rounds)) {
    await editor.reload();
    await editor.row("Timeline", "short.txt").waitFor();
    await editor.command("Pi Timeline: Pick Session");
    const choice = editor.page.locator(".quick-input-list .monaco-list-row", { hasText: "Prompt 1." });
    await choice.waitFor();
    await timeClick(run, "from Pick Session to the rows", choice, editor.page, TREE, lastPrompt);
    await editor.command("Pi Timeline: Unpin Session");
    await editor.row("Timeline", "short.txt").waitFor();
  }
  await run.pi.request("switch_session", { sessionPath: sessionFile });
  await editor.row("Timeline", lastPrompt).waitFor();
}

async function changeAndDiff(run, editor, round) {
  const { project } = run;
  const name = `live-${round}.txt`;
  const [left, right] = ["left", "right"].map((side) => `${side}-${round}\n${sourceText(round, 100)}`);
  project.write({ [`../left-${round}.txt`]: left, [`../right-${round}.txt`]: right, [name]: left });

  const gate = createGate(project);
  const seen = await watchFor(editor.page, TREE, name);
  await run.pause();
  const done = run.prompt(`Live ${round}`, write(name, `pi-${right}`), gate.model);
  run.add("from a tool's write to its row, ms", (await seen()).shownAt - statSync(project.path(name)).mtimeMs);
  gate.open();
  await done;

  const { page } = editor;
  await timeClick(run, "click to a diff of plain files", editor.statusItem("Plain diff"), page, DIFF, `right-${round}`);
  await editor.command("View: Close All Editors");
  await timeClick(run, "click to a prompt's diff", editor.row("Timeline", name), page, DIFF, `pi-right-${round}`);
  await editor.command("View: Close All Editors");
}

async function hovers(run, editor, rounds) {
  await editor.openFile("live-0.txt");
  await until(async () => (await probe(run, editor, "Hover")).found);
  for (const _ of range(rounds)) run.add("hover, ms", (await probe(run, editor, "Hover")).ms);
}

async function viewer(run, editor, rounds) {
  await editor.command("Pi Timeline: Open Diff Viewer");
  const page = editor.webview();
  await page.getByRole("tab", { name: /: Live 0$/ }).click();
  await page.locator("main", { hasText: "pi-right-0" }).waitFor();
  const next = page.getByRole("button", { name: "Next Prompt" });
  for (const round of range(rounds).slice(1)) {
    await timeClick(run, "Next in the viewer", next, page, "main", `pi-right-${round}`);
  }
  await editor.command("View: Close All Editors");
}

/** Times run from the click on the command in the palette. */
async function find(run, editor, { rounds }) {
  const { page } = editor;
  await editor.openFile("file-0.ts");
  for (const _ of range(rounds)) {
    for (const [command, title] of [
      ["Search Prompts", "Search Prompts:"],
      ["Show File History", "History of"],
    ]) {
      await run.pause();
      const seen = await watchFor(page, ".quick-input-title", title);
      await editor.command(`Pi Timeline: ${command}`);
      const { shownAt, clickedAt } = await seen();
      run.add(`from ${command} to its list, ms`, shownAt - clickedAt);
      await page.keyboard.press("Escape");
    }
  }
  await editor.command("View: Close All Editors");
}

async function hugePrompt(run, editor, { scaled }) {
  const { project } = run;
  const count = Math.max(2, scaled(10_000));
  writeSources(project, "../generated", count);
  await watchStalls(run, editor);
  const files = `${count.toLocaleString("en")} files`;
  const seen = await watchFor(editor.page, TREE, files);
  await run.time(`prompt of ${files}`, () => run.prompt("Generate", hiddenBash("cp -R ../generated .")));
  const endedAt = Date.now();
  run.add("from its end to its row, ms", (await seen()).shownAt - endedAt);
  await until(async () => /\+[\d,]+(?![\d,]| …)/.test(await editor.row("Timeline", "Generate").innerText()));
  run.add("from its end to its line counts, ms", Date.now() - endedAt);
  await noteStalls(run, editor, "in that prompt");
}

async function idle(run, editor) {
  await run.probe();
  run.add("CPU of the host in 3 idle seconds, ms", (await probe(run, editor, "Idle")).ms);
  await run.probe();
  await sleep(3000);
  run.add("CPU of Pi in 3 idle seconds, ms", (await run.probe()).cpuMs);
}

async function everydayUse(run, editor, { rounds }) {
  await watchStalls(run, editor);
  for (const round of range(rounds + 1)) await changeAndDiff(run, editor, round);
  await noteStalls(run, editor, "in those");
  await viewer(run, editor, rounds + 1);
  await hovers(run, editor, rounds);
  await noteStalls(run, editor, "in viewer and hovers");
}

export const PARTS = {
  reload: reloads,
  pick: picks,
  use: everydayUse,
  find,
  review,
  long: longFiles,
  lists,
  huge: hugePrompt,
  idle,
};

async function measure(run, { scaled, rounds, part }) {
  const { project } = run;
  const files = writeSources(project, "src", 200);
  commitAndPack(project);
  await run.start();
  const prompts = range(scaled(1000)).map((index) => `Prompt ${index + 1}.`);
  for (const [index, text] of prompts.entries()) await run.prompt(text, write(files[index % 200], sourceText(text, 5)));

  const profile = createProfile(project, { "git.enabled": false });
  cpSync(join(import.meta.dirname, "editor-probe"), join(profile.folder, "extensions/probe"), { recursive: true });
  const editor = await startEditor(project, { profile, env: { PROBE_FOLDER: project.root } });
  await editor.showContainer("Pi Timeline");
  await editor.row("Timeline", prompts.at(-1)).waitFor();
  for (const name of part?.split(",") ?? Object.keys(PARTS)) {
    await PARTS[name](run, editor, { scaled, rounds, lastPrompt: prompts.at(-1) });
  }
}

export async function inEditor(figures, options) {
  for (const program of ["code-server", "chromium"]) ensureProgram(program);
  npmRun("package");
  await withContender(OURS, undefined, figures, (run) => measure(run, options));
}
