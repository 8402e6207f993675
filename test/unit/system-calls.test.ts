// Calls that are harmless on Linux, and that end the process, open a dialog or block git elsewhere.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { removeFile, removeTree, watchPath } from "../../core/files.ts";
import { Git, gitProgram } from "../../core/git/run.ts";
import { record, WINDOWS } from "../support/engine.ts";
import { createProject, repository } from "../support/project.ts";
import { until } from "../support/wait.ts";

test("the product calls neither rmSync nor cpSync, and watches only real paths", () => {
  const files = fs.globSync("{core,bridge,client}/**/*.ts", { cwd: repository }).sort();
  const matching = (pattern) => files.filter((file) => pattern.test(fs.readFileSync(`${repository}/${file}`, "utf8")));
  assert.deepEqual(matching(/\b(rm|cp)Sync\(/), []);
  // The workspace's root is a real path.
  assert.deepEqual(matching(/\bfs\.watch\(|\bwatch\b[\w\s,]*\} from "node:fs"/), [
    "bridge/engine/working-copy/watcher.ts",
    "core/files.ts",
  ]);
});

test("what is removed need not exist, and no link is followed", (t) => {
  const project = createProject(t, { "速/a/b": "b", "速/link": { link: "../kept" }, "kept/c": "c", é: "e" });
  for (const path of ["速", "missing", "é/below"]) removeTree(project.path(path));
  for (const path of ["é", "é"]) removeFile(project.path(path));
  assert.deepEqual(Object.keys(project.state()), ["kept", "kept/c"]);
  assert.throws(() => removeFile(project.path("kept")));
});

test("a folder is watched under its real path", (t) => {
  const project = createProject(t, { "long name/": "", "LONGNA~1": { link: "long name" } });
  const watch = t.mock.method(fs, "watch");
  watchPath(project.path("LONGNA~1"), () => {}).close();
  assert.equal(watch.mock.calls[0].arguments[0], project.path("long name"));
});

test("Apple's stand-in for git is not run", (t) => {
  const { cwd } = createProject(t, { git: "" });
  t.mock.method(fs, "existsSync", (path) => [`${cwd}/git`, "/usr/bin/git"].includes(path));
  const rows = [
    ["darwin", "/opt/none:/usr/bin", 2, "/Library/Developer/CommandLineTools/usr/bin/git"],
    ["darwin", "/opt/none:/usr/bin", 0, "git"],
    ["darwin", `${cwd}:/usr/bin`, 2, "git"],
    ["linux", "/usr/bin", 2, "git"],
  ];
  for (const [platform, path, status, expected] of rows)
    assert.equal(
      gitProgram(platform, path, () => ({ status })),
      expected,
      `${platform} ${path} ${status}`,
    );
});

/** Puts a git on the PATH that notes its process id and arguments. Returns a reader of those lines. */
function logGit(project) {
  const [log, real] = [`${project.root}/git.log`, project.run("sh", "-c", "command -v git")];
  const content = `#!/bin/sh\necho $$ "$@" >> '${log}'\nexec '${real}' "$@"\n`;
  project.write({ [log]: "", [`${project.home}/bin/git`]: { content, mode: 0o755 } });
  const { PATH, HOME } = process.env;
  Object.assign(process.env, { PATH: project.env.PATH, HOME: project.home });
  project.defer(() => Object.assign(process.env, { PATH, HOME }));
  return () => project.read(log).split("\n").slice(0, -1);
}

test("outside a repository git is not run", async (t) => {
  const project = createProject(t, { a: "a" });
  const runs = logGit(project);
  const undo = await record(project, undefined, () => project.write({ a: "b" }));
  await undo.opened.workspace.review.refresh("session");
  await assert.rejects(new Git(project.cwd, project.home).run(["log"]), /not a git repository/);
  await undo();
  assert.deepEqual([project.read("a"), runs()], ["a", []]);
});

test("outside a repository the user's own ignore file still counts", async (t) => {
  const project = createProject(t, { "../home/ignore": "*.bak\n", a: "a" });
  logGit(project);
  project.git("config", "--global", "core.excludesFile", "~/ignore");
  const undo = await record(project, undefined, () => project.write({ a: "b", "a.bak": "a" }));
  assert.match((await undo()).message, /1 file \(a\)/);
});

test("on Windows our git lets go of the packs as soon as it has copied from them", async (t) => {
  const project = createProject(t, { a: "a" });
  project.commit();
  const runs = logGit(project);
  const undo = await record(project, WINDOWS, () => project.write({ a: "b" }));
  await undo.opened.workspace.copier.copy();
  const readers = runs().filter((line) => line.endsWith("cat-file --batch"));
  const started = Date.now();
  await until(() => !readers.some((line) => fs.existsSync(`/proc/${line.split(" ")[0]}`)));
  assert.ok(readers.length > 0 && Date.now() - started < 30_000);
});
