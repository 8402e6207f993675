import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { bash, call, edit, hiddenBash, read, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";
import { until } from "../support/wait.ts";

const CELLS = join(import.meta.dirname, "code-cells.ts");

async function list(pi) {
  pi.answer = () => undefined;
  const { dialogs, notices } = await pi.command("/files-touched");
  return { rows: dialogs[0]?.options, notices };
}

const savedResults = async (pi) =>
  (await pi.entries()).flatMap(({ message }) => (message?.role === "toolResult" ? message : []));

/** Puts a `code` on the PATH that notes its arguments, and returns a function that reads them. */
function installCode(project) {
  project.write({ "../home/bin/code": { content: '#!/bin/sh\nprintf "%s|" "$@" >> "$HOME/opened"\n', mode: 0o755 } });
  return () => project.read("../home/opened");
}

test("the list follows the branch, warns once, and opens a file through code", async (t) => {
  const odd = "it's $(odd) & spaced.txt";
  const project = createProject(t, { "a.txt": "a\n", "b.txt": "b\n" });
  const opened = installCode(project);
  const pi = await startPi(project);
  assert.deepEqual(await list(pi), { rows: undefined, notices: ["No files touched on this branch yet."] });

  await pi.prompt("One", read("a.txt"), edit("a.txt", "a", "1"), write(odd, ""));
  const afterOne = await pi.leaf();
  await pi.prompt("Two", bash('cd "$PWD" && rm b.txt'));
  const { notices } = await list(pi);
  assert.deepEqual(notices, [
    "The list of files may be incomplete: 1 tool call could not be read in full (latest: the folder of a cd is computed).",
  ]);
  assert.deepEqual((await list(pi)).notices, []);

  await pi.navigate(afterOne);
  assert.deepEqual((await list(pi)).rows, [`W ${odd}`, "RE a.txt"]);
  pi.answer = ({ options }) => options[0];
  await pi.command("/files-touched");
  assert.equal(opened(), `-g|${project.path(odd)}|`);

  project.write({ "../home/bin/code": "#!/bin/sh\necho no display >&2; exit 1" });
  assert.deepEqual((await pi.command("/files-touched")).notices, [`Cannot open ${odd}: no display`]);

  project.write({ "../home/bin/code": null });
  const withoutCode = await startPi(project, { env: { PATH: project.path("../home/bin") } });
  await withoutCode.prompt("Read", read("a.txt"));
  assert.deepEqual((await withoutCode.command("/files-touched")).notices, [
    "Cannot open a.txt: the `code` command is not on the PATH",
  ]);
});

test("what only the snapshots saw is listed too", async (t) => {
  const pi = await startPi(createProject(t, { "a.txt": "a\n", "b.log": "b\n" }));
  await pi.prompt("Run", read("a.txt"), hiddenBash("mv a.txt c.txt"), bash("rm *.log; false"));
  assert.deepEqual((await list(pi)).rows, ["D b.log", "RM c.txt"]);
});

test("commands that did not run, and files that never existed, are not listed", async (t) => {
  const project = createProject(t, {
    "a.txt": "a\n",
    "b.txt": "b\n",
    "seen.txt": "",
    "shown.txt": "shown\n",
    ".gitignore": "dist\n.env\n",
    ".env": "",
  });
  const pi = await startPi(project);
  await pi.prompt(
    "Maybe",
    edit("a.txt", "a", "1"),
    bash("if [ -f .legacy ]; then mv a.txt a.old; fi"),
    bash("test -f nope && rm b.txt ../outside; rm -rf dist; cat nope seen.txt .env; true"),
    bash("test -f nope && cat b.txt; test -f a.txt && nl shown.txt; echo done"),
  );
  for (const name of ["seen.txt", ".env"]) rmSync(project.path(name));
  assert.deepEqual(await list(pi), { rows: ["R shown.txt", "R .env", "R seen.txt", "E a.txt"], notices: [] });
});

test("a file that is reached through a linked folder has one row", async (t) => {
  const pi = await startPi(createProject(t, { "real/a.txt": "a\n", linked: { link: "real" } }));
  await pi.prompt("Edit", read("real/a.txt"), edit("linked/a.txt", "a", "1"), bash("echo > linked/b.txt"));
  assert.deepEqual((await list(pi)).rows, ["W real/b.txt", "RE real/a.txt"]);
});

test("a row says if an undo removed the file or put it back, and a file that is gone opens its last content", async (t) => {
  const project = createProject(t, { "gone.txt": "last words\n" });
  const opened = installCode(project);
  const pi = await startPi(project);
  const openRow = async (at) => {
    pi.answer = ({ options }) => options[at];
    assert.deepEqual((await pi.command("/files-touched")).notices, []);
    return opened().split("|").at(-2);
  };
  await pi.prompt("Replace", bash("rm gone.txt"), write("new.txt", "new\n"));
  const copy = await openRow(1);
  assert.deepEqual([basename(copy), readFileSync(copy, "utf8")], ["gone (last content).txt", "last words\n"]);
  assert.equal(statSync(dirname(copy)).mode & 0o077, 0);

  await pi.command("/undo");
  assert.deepEqual((await list(pi)).rows, ["W new.txt (removed by undo)", "D gone.txt (put back by undo)"]);
  assert.equal(readFileSync(await openRow(0), "utf8"), "new\n");
  await pi.command("/redo");
  assert.deepEqual((await list(pi)).rows, ["W new.txt", "D gone.txt"]);
  await pi.command("/undo");
  await pi.prompt("Again", write("new.txt", "again\n"));
  assert.equal((await list(pi)).rows[0], "W new.txt");
  await pi.restart();
  assert.equal(existsSync(copy), false);
  await pi.command("/reject new.txt");
  assert.equal((await list(pi)).rows[0], "W new.txt (removed by reject)");
});

test("a file that changed during a long command that does not name it says so", async (t) => {
  const project = createProject(t, { "a.txt": "a\n", "slow-test": "sleep 2.1; echo 1 >> a.txt" });
  const pi = await startPi(project);
  await pi.prompt("Test", bash("sh slow-test > log.txt"));
  assert.deepEqual((await list(pi)).rows, ["E a.txt (changed while `sh slow-test > log.txt` ran)", "W log.txt"]);
});

test("once history is cleared, the list says that it may be incomplete and keeps what calls confirmed", async (t) => {
  const project = createProject(t, { "a.txt": "a\n" });
  const first = await startPi(project);
  await first.prompt("Look", read("a.txt"));
  await first.prompt("Change", edit("a.txt", "a", "1"), hiddenBash("touch made"), bash("false && mv a.txt b; true"));
  await first.stop();
  rmSync(join(project.agentDir, "timeline/stores"), { recursive: true });
  assert.deepEqual(await list(await startPi(project, { args: ["--continue"] })), {
    rows: ["REM b", "RE a.txt"],
    notices: ["The list of files may be incomplete: the history of 2 prompts was cleared or cleaned up."],
  });
});

test("calls nested in Pi's codemode are listed, even one too large for Pi to save", async (t) => {
  const pi = await startPi(createProject(t, { "a.txt": "a\n" }), { settings: { defaultTools: ["+codemode"] } });
  const code = `
    await tools.read({ path: "a.txt" });
    await tools.bash({ command: "mv a.txt b.txt" });
    await tools.bash({ command: "rm absent.txt" }).catch(() => {});
    await tools.write({ path: "big.txt", content: "x".repeat(20000) });
    await tools.read({ path: "missing.txt" });`;
  await pi.prompt("Script", call("codemode", { code }));
  const [{ isError, nestedCalls, details }] = await savedResults(pi);
  assert.deepEqual([isError, nestedCalls.complete, details.filesTouched.incomplete], [true, false, false]);
  await pi.restart();
  assert.deepEqual(await list(pi), { rows: ["W big.txt", "RM b.txt"], notices: [] });
});

test("the completion hook gives each result of a cell what finished since the last", async (t) => {
  const pi = await startPi(createProject(t, { "long.txt": "" }), { extensions: [CELLS] });
  const reads = Array.from({ length: 60 }, (_, n) => ({ name: "read", input: { path: `file-${n}` } }));
  const command = { name: "exec_command", input: { cmd: `cat ${"./".repeat(100)}long.txt` } };
  const refused = {
    name: "rp",
    input: { call: "read_file", args: { path: "no" } },
    result: { details: { error: "blocked" } },
  };
  await pi.prompt(
    "Cell",
    call("exec", { calls: reads, status: "yielded" }),
    call("wait", { cell_id: "1", calls: [command, refused], status: "result" }),
  );
  const records = (await savedResults(pi)).map(({ details }) => details.filesTouched);
  assert.deepEqual(
    records.map(({ calls, incomplete }) => [calls.length, incomplete]),
    [
      [60, false],
      [2, false],
    ],
  );
  const { rows, notices } = await list(pi);
  assert.deepEqual([rows.length, rows[0], notices], [61, "R long.txt", []]);

  const unfinished = { name: "write", input: { path: "never" }, hangs: true };
  await pi.reload();
  await pi.prompt(
    "Abort",
    call("exec", { calls: [{ name: "edit", input: { path: "done" } }, unfinished], throws: true }),
  );
  assert.equal((await savedResults(pi)).at(-1).details.filesTouched.incomplete, true);
  assert.deepEqual((await list(pi)).rows.slice(0, 2), ["E done", "R long.txt"]);
});

test("the example in docs/touched-api.md runs, and shares the bridge's recorder", async (t) => {
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(join(repository, "docs/touched-api.md"), "utf8"));
  const project = createProject(t, {
    "a.txt": "a\n",
    "../example/index.ts": example,
    "../example/node_modules/pi-timeline": { link: repository },
  });
  const pi = await startPi(project, { extensions: [project.path("../example/index.ts"), CELLS] });
  await pi.prompt("Earlier", write("earlier.txt", ""));
  await pi.prompt(
    "Latest",
    read("a.txt"),
    write("b.txt", ""),
    call("exec", { calls: [{ name: "edit", input: { path: "c.txt" } }] }),
  );
  assert.deepEqual((await pi.command("/changed")).notices, ["c.txt (edit)\nb.txt (write)"]);
  assert.equal((await savedResults(pi)).at(-1).details.listeners, 1);
});

test("the picker pages, filters, opens a file and stays open", async (t) => {
  const project = createProject(t);
  const opened = installCode(project);
  const terminal = await startTerminal(project, { columns: 60, rows: 40 });
  const names = Array.from({ length: 19 }, (_, n) => `file-${n + 1}.txt`);
  const deep = `${"folder/".repeat(12)}日本語.txt`;
  await terminal.prompt("Make", bash(`touch ${names.join(" ")}`), write(deep, ""));
  await terminal.submit("/files-touched");
  assert.match(await terminal.waitFor("Files touched (20) · page 1/2"), /→ W …\S+\/日本語\.txt\n {2}W file-19\.txt/);
  terminal.press("Right");
  await terminal.waitFor(/page 2\/2.*→ W file-5\.txt/s);
  terminal.press("Left");
  await terminal.waitFor("page 1/2");
  terminal.type("FILE 7");
  await terminal.waitFor("(2 of 20)");
  terminal.press("Down", "Enter");
  assert.equal(await until(opened), `-g|${project.path("file-7.txt")}|`);
  terminal.type("zz");
  await terminal.waitFor("No file matches");
  terminal.press("Enter", "Escape");
  await terminal.waitForGone("Files touched (");
});
