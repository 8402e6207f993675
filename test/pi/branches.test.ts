import assert from "node:assert/strict";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { write } from "../support/script.ts";
import { lastAnswer, says, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

async function twoPrompts(t) {
  const { project, pi } = await startInProject(t);
  const start = project.state();
  await pi.prompt("One", write("a.txt", "1"));
  const one = { state: project.state(), answer: await lastAnswer(pi) };
  await pi.prompt("Two", write("b.txt", "2"), write("new/n", "2"));
  return { project, pi, start, one, two: { state: project.state(), answer: await lastAnswer(pi) } };
}

test("a move in the tree asks once; if declined, the files are out of sync until /sync", async (t) => {
  const { project, pi, one, two } = await twoPrompts(t);
  pi.answer = () => false;
  const { dialogs } = await pi.navigate(one.answer);
  assert.equal(dialogs.length, 1);
  assert.match(dialogs[0].message, /2 files will change: b\.txt, new\/n/);
  assert.equal(await says(pi, "/redo"), "Nothing to redo.");
  assert.deepEqual(project.state(), two.state);
  await pi.restart();
  await pi.command("/redo");
  assert.match(pi.widget, /Undo 1 .* 2 files out of sync: \/sync/);
  await pi.command("/sync");
  assert.deepEqual(project.state(), one.state);
  assert.doesNotMatch(pi.widget, /sync/);
});

test("going back to the branch that the files are on asks nothing, even after hand edits", async (t) => {
  const { project, pi, one, two } = await twoPrompts(t);
  pi.answer = () => false;
  await pi.navigate(one.answer);
  project.write({ "b.txt": "mine" });
  assert.deepEqual((await pi.navigate(two.answer)).dialogs, []);
  assert.doesNotMatch(pi.widget, /sync/);
});

test("sync covers only the steps on which the branches differ", async (t) => {
  const { project, pi, one, two } = await twoPrompts(t);
  await pi.navigate(one.answer);
  await pi.prompt("Other", write("src/c.txt", "3"));
  project.write({ "a.txt": "mine" });
  await pi.navigate(two.answer);
  assert.deepEqual(project.state(), { ...two.state, "a.txt": "file 644 mine" });
});

test("an undo that overlaps files out of sync asks first", async (t) => {
  const { project, pi, two } = await twoPrompts(t);
  await pi.prompt("Three", write("b.txt", "3"));
  pi.answer = () => false;
  await pi.navigate(two.answer);
  assert.match((await pi.command("/undo")).dialogs[0].message, /Out of sync with this branch: b\.txt/);
  assert.equal(project.read("b.txt"), "3");
});

test("a branch that ends inside a prompt counts only the calls on it", async (t) => {
  const { project, pi, one } = await twoPrompts(t);
  const results = (await pi.entries()).filter((entry) => entry.message?.role === "toolResult");
  await pi.navigate(results.at(-2).id);
  assert.deepEqual([project.read("b.txt"), project.exists("new")], ["2", false]);
  assert.match(await says(pi, "/undo"), /1 file \(b\.txt\)/);
  assert.deepEqual(project.state(), one.state);
});

test("a fork asks to sync, and can undo what it inherits", async (t) => {
  const { project, pi, start, one } = await twoPrompts(t);
  await pi.request("fork", { entryId: await pi.promptId("Two") });
  assert.deepEqual(project.state(), one.state);
  await pi.request("clone");
  await pi.command("/undo");
  assert.deepEqual(project.state(), start);
});

test("/rewind takes back the files, or the conversation too", async (t) => {
  const { project, pi, start, one, two } = await twoPrompts(t);
  const choose =
    (...wanted) =>
    (dialog) =>
      dialog.options.find((option) => wanted.some((text) => option.includes(text)));
  pi.answer = choose("One", "Files only");
  await pi.command("/rewind");
  assert.deepEqual(project.state(), start);
  await pi.command("/redo 2");
  pi.answer = choose("Two", "conversation");
  assert.match(await says(pi, "/rewind"), /^Rewound to before prompt 2/);
  assert.deepEqual(project.state(), one.state);
  assert.match(pi.widget, /^Undo 1 · Redo 0 · F8 details( · \d files? pending)?$/);
  pi.answer = () => true;
  await pi.navigate(two.answer);
  assert.deepEqual(project.state(), two.state);
});

test("a second Pi on the same session says so at once, and may not restore", async (t) => {
  const { project, pi, one, two } = await twoPrompts(t);
  const second = await startPi(project, { args: ["--continue"] });
  await until(() => second.notices.some((notice) => notice.includes("already open in another Pi")));
  assert.match(await says(second, "/undo"), /open in another Pi/);
  assert.deepEqual(project.state(), two.state);
  await pi.kill();
  await second.command("/undo");
  assert.deepEqual(project.state(), one.state);
});

test("a step on files that are out of sync hides that only until it is undone", async (t) => {
  const { project, pi, one } = await twoPrompts(t);
  pi.answer = () => false;
  await pi.navigate(one.answer);
  await pi.prompt("Other", write("b.txt", "3"));
  await pi.command("/sync");
  assert.deepEqual([project.read("b.txt"), project.exists("new")], ["3", false]);
  await pi.command("/undo");
  assert.match(pi.widget, /1 file out of sync/);
  await pi.command("/sync");
  assert.deepEqual(project.state(), one.state);
});

test("a hand edit between the prompts that a sync takes back can be recovered", async (t) => {
  const { project, pi, one } = await twoPrompts(t);
  project.write({ "b.txt": "mine" });
  await pi.prompt("Three", write("b.txt", "3"));
  await pi.navigate(one.answer);
  await pi.command("/recover");
  assert.equal(project.read("b.txt"), "mine");
});
