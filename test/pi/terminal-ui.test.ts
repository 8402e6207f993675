import assert from "node:assert/strict";
import { test } from "node:test";
import { visibleWidth } from "@earendil-works/pi-tui";
import { createProject } from "../support/project.ts";
import { hiddenBash, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";
import { SAMPLE } from "../support/timeline.ts";

const frameOf = (screen) => screen.split("\n").flatMap((line) => line.match(/[╭│╰].*[╮│╯]/) ?? []);

test("the widget and the F8 window, wide and narrow", async (t) => {
  const project = createProject(t, SAMPLE);
  const terminal = await startTerminal(project, { columns: 100, rows: 24 });
  assert.doesNotMatch(terminal.screen(), /Undo \d/);
  await terminal.prompt("Tidy up", write("a.txt", "1"), hiddenBash(`rm b.txt; echo 1 > ${"很长的名字".repeat(9)}.md`));
  await terminal.prompt("Generate", hiddenBash("mkdir gen; for n in $(seq 10 49); do echo $n > gen/$n; done"));
  await terminal.submit("/undo");
  await terminal.waitFor("Undo 1 · Redo 1 · F8 details");

  terminal.press("F8");
  const wide = await terminal.waitFor("Esc closes");
  assert.match(wide, /Next undo +│ Next redo/);
  assert.match(
    wide,
    /Added \(1\) +│ Added \(40\)[\s\S]*….*名字\.md[\s\S]*Modified \(1\)[\s\S]*a\.txt[\s\S]*Deleted \(1\)/,
  );
  assert.equal(new Set(frameOf(wide).map(visibleWidth)).size, 1);
  terminal.press("End");
  await terminal.waitFor("gen/49");

  terminal.resize(36, 24);
  terminal.press("Home");
  const narrow = await terminal.waitFor(/Next undo +│\s*\n[\s\S]*Next redo[\s\S]*╯/);
  assert.equal(new Set(frameOf(narrow).map(visibleWidth)).size, 1);
  terminal.press("Escape");
  await terminal.waitForGone("Next undo");
});

test("the sync question after /tree and /fork, and a rebound key", async (t) => {
  const project = createProject(t, SAMPLE);
  const terminal = await startTerminal(project, { settings: { timeline: { shortcut: "f6" } } });
  await terminal.prompt("First", write("a.txt", "1"));
  await terminal.prompt("Second", write("b.txt", "2"));
  await terminal.submit("/fork");
  await terminal.waitFor(/Fork from/i);
  terminal.press("Enter");
  await terminal.waitFor(/Sync files to this branch\?[\s\S]*1 file will change: b\.txt/);
  terminal.press("Escape");
  await terminal.waitFor("Undo 1 · Redo 0 · F6 details · 1 file out of sync: /sync");
  assert.equal(project.read("b.txt"), "2");
  await terminal.waitFor("Forked to new session");
  terminal.press("F6");
  await terminal.waitFor("Nothing to redo");
  terminal.press("F6");
  await terminal.waitForGone("Nothing to redo");

  terminal.press("C-u");
  await terminal.submit("/tree");
  await terminal.waitFor(/Session Tree/i);
  terminal.type("First");
  await terminal.waitForGone(/assistant: Done/);
  terminal.press("Enter");
  await terminal.waitFor(/Summarize/i);
  terminal.press("Enter");
  await terminal.waitFor(/2 files will change: a\.txt, b\.txt/);
  terminal.press("Enter");
  await terminal.waitFor("Synced files to this branch");
  assert.deepEqual(["a.txt", "b.txt"].map(project.read), ["a\n", "b\n"]);
});

test("the F8 window says how a step left git", async (t) => {
  const project = createProject(t, SAMPLE);
  project.commit();
  const terminal = await startTerminal(project, { columns: 100, rows: 24 });
  await terminal.prompt("Branch off", hiddenBash("git checkout -qb topic"));
  await terminal.waitFor("Undo 1 · Redo 0");
  terminal.press("F8");
  assert.match(await terminal.waitFor("Esc closes"), /│ git [\s\S]*HEAD on topic[\s\S]*branch topic at \w{7}/);
});
