import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, write } from "../support/script.ts";
import { SAMPLE } from "../support/timeline.ts";
import { eventually } from "../support/wait.ts";

const project = createProject({ after }, SAMPLE);
project.commit("Before the session");
const editor = await startEditor(project);
await editor.showContainer("Pi Timeline");
const pi = await startPi(project);

const head = () => project.git("rev-parse", "--short=7", "HEAD");

/** The rows of prompts and commits, by how each begins. */
const shows = (...expected) =>
  eventually(async () => {
    const rows = (await editor.rows("Timeline")).filter((text) => /^\d|\b[0-9a-f]{7}\b.* \d\d:\d\d$/.test(text));
    assert.deepEqual(
      rows.map((text, at) => text.slice(0, expected[at]?.length)),
      expected,
    );
  });

test("commits show where they fell, the user's and Pi's, and go when they are undone", async () => {
  await pi.prompt("Write", write("a.txt", "1\n"));
  project.commit("Mine");
  const mine = `Mine ${head()}`;
  await shows(mine, "1 Write");

  await pi.prompt("Edit", write("b.txt", "2\n"));
  await pi.prompt("Commit", bash("git commit -qam 'Edit b'"));
  await shows(`Edit b ${head()} · Pi`, "3 Commit git only", "2 Edit", mine, "1 Write");

  await editor.command("Pi Timeline: Undo");
  await editor
    .dialog()
    .getByText(/main at/)
    .waitFor();
  await editor.answerDialog("Undo files and git");
  await shows("3 Commit undone", "2 Edit", mine, "1 Write");
  assert.equal(project.git("status", "--short"), " M b.txt");
});
