import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { test } from "node:test";
import { compareMoments } from "../../core/history/compare.ts";
import { answering } from "../support/busy.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, edit, write } from "../support/script.ts";
import { says, sql, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { openWindow } from "../support/window.ts";
import { startWindow } from "../support/window-model.ts";

const keyOf = (project, number) => sql(project, "SELECT key FROM prompts ORDER BY substr(key, 10)")[number - 1].key;
const text = (name, ...changed) =>
  Array.from({ length: 12 }, (_, n) => `${changed.includes(n) ? "NEW" : name} line ${n}.\n`).join("");
const moveAndEdit = (from, to, line) =>
  bash(`git mv ${from} ${to} && sed -i 's/.* line ${line}\\./NEW line ${line}./' ${to}`);

async function setUp(t, files, handlers = {}) {
  const { project, pi } = await startInProject(t, files);
  const peer = await (await openWindow(project, { handlers })).connected();
  const revertOf = (number, more) => ({ op: "revert", prompt: keyOf(project, number), ...more });
  const revert = (number, more = {}) => peer.request("restore", { action: revertOf(number, more) });
  return { project, pi, peer, revertOf, revert };
}

test("the previews of a rewind and a fork name the files that then change, also after an undo", async (t) => {
  const { project, pi, peer } = await setUp(t, { keep: "keep" });
  for (const name of ["a", "b", "c"]) await pi.prompt(`Write ${name}`, write(name, name));
  await pi.prompt("Scratch", write("scratch", "x"));
  await pi.prompt("Tidy", bash("rm scratch"));
  await pi.command("/undo 5");
  project.write({ a: "mine" });
  const preview = (op, number) => peer.request("previewMove", { op, prompt: keyOf(project, number) });
  const [rewind, fork] = [await preview("rewind", 3), await preview("fork", 2)];
  for (const { files, overwritten } of [rewind, fork]) assert.deepEqual([files, overwritten], [["a", "b"], ["a"]]);

  pi.answer = () => undefined;
  await pi.command("/rewind 3");
  const { title } = pi.records.findLast((record) => record.options);
  assert.match(
    title,
    /Files only: No file will change\.\nFiles and conversation: 2 files will change: a, b\. Your edits to a /,
  );

  const prompt = keyOf(project, 3);
  project.write({ b: "typed while the dialog was open" });
  assert.match((await peer.request("rewind", { prompt, token: rewind.token })).message, /since you were asked/);
  const outcome = await peer.request("rewind", { prompt, token: (await preview("rewind", 3)).token });
  assert.deepEqual([outcome.overwritten, project.read("a"), project.read("b")], [["a", "b"], "a", "b"]);
});

test("a rewind says that it passes an unrecorded prompt, and outlasts Pi though no file changed", async (t) => {
  const project = createProject(t, {});
  const bare = await startPi(project, { bridge: false });
  await bare.prompt("First");
  await bare.prompt("Unseen", write("a", "a"));
  await bare.stop();
  const pi = await startPi(project, { args: ["--continue"] });
  pi.answer = ({ options }) => options?.at(-1) ?? true;
  const { dialogs, notices } = await pi.command("/rewind 2");
  assert.equal(dialogs.length, 1);
  assert.match(dialogs[0].title, /no record of prompt 2 "Unseen".* stay/);
  assert.match(notices.join(), /no record of prompt 2.* stay/);
  await pi.restart();
  assert.match(await says(pi, "/rewind 2"), /no prompt 2/);
});

test("a restore names both sides of a move, and advises an install only if the dependencies differ", async (t) => {
  const manifest = (fields) => JSON.stringify({ version: "1", dependencies: { a: "1" }, ...fields });
  const lock = (version, a = "1") => JSON.stringify({ version, packages: { "": { version }, a: { version: a } } });
  const { pi } = await startInProject(t, {
    old: text("old"),
    "package.json": manifest(),
    "package-lock.json": lock("1"),
  });
  await pi.prompt("Move", bash("mv old new"));
  assert.match((await answering(pi, "/rewind 1", null)).asked, /1 file will change: new → old\./);
  assert.match(await says(pi, "/undo"), /: 1 file \(new → old\)\.$/);
  for (const [path, content, advises] of [
    ["package.json", manifest({ version: "2", scripts: { test: "true" } }), false],
    ["package.json", manifest({ devDependencies: { b: "1" } }), true],
    ["package.json", "not JSON", true],
    ["package-lock.json", lock("2"), false],
    ["package-lock.json", lock("1", "2"), true],
  ]) {
    await pi.prompt(`Write ${content}`, write(path, content));
    assert.equal(/Install them again/.test(await says(pi, "/undo")), advises, content);
  }
});

test("unsaved text that a merge wrote out is kept by the undo or redo that reverses the merge", async (t) => {
  let unsaved = [];
  const { project, pi, peer, revert } = await setUp(t, { f: text("f") }, { unsaved: () => unsaved.splice(0) });
  const type = (typed) => {
    unsaved = [{ path: project.path("f"), bytes: Buffer.from(typed).toString("base64"), version: 1 }];
  };
  await pi.prompt("Edit", write("f", text("f", 9)));
  type(text("f", 1, 9));
  await revert(1, { paths: ["f"] });
  assert.equal(project.read("f"), text("f", 1));
  await pi.command("/undo");
  assert.equal(project.read("f"), text("f", 1, 9));

  type(text("f", 1, 3, 9));
  await peer.request("restore", { action: { op: "undo", keepEdits: true } });
  assert.equal(project.read("f"), text("f", 1, 3));
  await pi.command("/redo");
  assert.equal(project.read("f"), text("f", 1, 3, 9));
});

test("a file that one call moved and edited is one rename, whose hunk or whole can be reverted", async (t) => {
  const { project, pi, peer, revert, revertOf } = await setUp(t, { a: text("a") });
  await pi.prompt("Move", moveAndEdit("a", "b", 3), write("fresh", "fresh\n"));
  await revert(1, { paths: ["b"], lines: { start: 3, end: 4 } });
  assert.deepEqual([project.exists("a"), project.read("b")], [false, text("a")]);
  await pi.command("/undo");

  project.write({ b: text("a", 3, 9) });
  assert.match((await revert(1, { paths: ["b"] })).message, /: 1 file \(b → a\)/);
  assert.deepEqual([project.read("a"), project.exists("b")], [text("a", 9), false]);

  const { cautions } = await peer.request("preview", revertOf(1, { paths: ["fresh"], lines: { start: 0, end: 1 } }));
  assert.match(cautions.join(), /deletes the file/);
});

test("a revert follows later renames, by Pi or by the user, and Pi gets no credit for a file that it only moved", async (t) => {
  const { project, pi, revert } = await setUp(t, { a: text("a"), u: text("u") });
  await pi.prompt("Edit", write("a", text("a", 1)), write("u", text("u", 1)), write("added", text("added")));
  project.write({ mine: text("mine") });
  await pi.prompt("Move", moveAndEdit("a", "b", 9), bash("mv added moved; mv mine ours"));
  renameSync(project.path("u"), project.path("v"));
  project.write({ v: text("u", 1, 7) });
  assert.equal((await revert(1)).kind, "done");
  assert.deepEqual(
    [project.read("b"), project.read("v"), project.exists("moved")],
    [text("a", 9), text("u", 7), false],
  );

  const { sessions } = await startWindow(project);
  await until(() => sessions.current?.history.prompts[1]?.after);
  const { store, history } = sessions.current;
  const [first, second] = history.prompts;
  const { files } = compareMoments(
    store,
    history,
    { prompt: first, side: "before" },
    { prompt: second, side: "after" },
  );
  const shown = files.map(({ from, path, author }) => [from, path, author].join(" ").trim());
  assert.deepEqual(shown, ["a b pi", "moved pi", "ours mixed", "u pi"]);
});

test("a conflict names every file, what became of it, and the change that is in the way", async (t) => {
  const { project, pi, revert } = await setUp(t, { a: text("a"), bin: "\0a", gone: "g\n", hand: "h\n" });
  await pi.prompt(
    "One",
    write("a", text("a", 1)),
    write("bin", "\0b"),
    write("gone", "G\n"),
    write("hand", "H\n"),
    write("n", "n\n"),
  );
  await pi.prompt("Two", edit("a", "a line 9", "two"), write("bin", "\0c"), write("n", "N\n"));
  await pi.prompt("Three", edit("a", "NEW line 1", "three"), bash("rm gone"));
  await pi.prompt("Four", edit("a", "a line 7", "four"));
  project.write({ hand: "mine\n" });
  const before = project.state();
  const { message, files } = await revert(1);
  for (const sentence of [
    'a was changed at line 2 by prompt 3 "Three".',
    'bin is binary, and was changed by prompt 2 "Two".',
    'gone is gone, removed by prompt 3 "Three".',
    "hand was changed at line 1 by an edit that is not Pi's.",
    'n would be removed, but was changed by prompt 2 "Two".',
  ])
    assert.ok(message.includes(sentence), message);
  assert.deepEqual(project.state(), before);

  const { overwritten } = await revert(1, { overwrite: files.map(({ path }) => path) });
  assert.deepEqual([overwritten.length, project.read("gone"), project.exists("n")], [5, "g\n", false]);
  await pi.command("/recover hand");
  assert.equal(project.read("hand"), "mine\n");
});
