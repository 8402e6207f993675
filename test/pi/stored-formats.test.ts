// Each folder of test/fixtures was written by a release, and is never regenerated. Only its paths were made neutral.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { sql, storeOf } from "../support/timeline.ts";

test("a store and session of format 1 open whole", async (t) => {
  const fixture = (name) => readFileSync(join(repository, "test/fixtures/format-1", name));
  const long = "a line\n".repeat(500);
  const project = createProject(t, { ".env": "KEY=2\n", "long.txt": `${long}end\n`, "src/new.txt": "new\n" });
  project.write({
    [join(storeOf(project), "store.db")]: fixture("store.db"),
    "../session.jsonl": String(fixture("session.jsonl")).replace(
      '"cwd":"/project"',
      `"cwd":${JSON.stringify(project.cwd)}`,
    ),
  });
  // However old the fixture gets, clean-up must not take it for unused.
  sql(project, "UPDATE recovered SET time = ?", Date.now());
  const pi = await startPi(project, { args: ["--session", project.path("../session.jsonl")] });

  await pi.command("/recover");
  assert.equal(project.read("src/new.txt"), "mine\n");
  await pi.command("/redo");
  assert.equal(project.read("src/new.txt"), "rewritten\n");
  await pi.command("/undo 3");
  assert.deepEqual(project.state(), {
    ".env": "file 644 KEY=1\n",
    link: "link long.txt",
    "long.txt": `file 644 ${long}`,
    "run.sh": "file 755 run\n",
  });
});
