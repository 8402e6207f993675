import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { test } from "node:test";
import { createProjectOn } from "../support/disks.ts";
import { startPi } from "../support/pi.ts";
import { edit, hiddenBash } from "../support/script.ts";
import { roundTrip } from "../support/timeline.ts";

const KINDS = {
  NTFS: { ignoresCase: true, listed: "notes.txt" },
  exFAT: { ignoresCase: true, listed: "Notes.txt" },
  "old ext4": { ignoresCase: false, listed: "Notes.txt", hasWholeSeconds: true },
};

for (const [kind, { ignoresCase, listed, hasWholeSeconds }] of Object.entries(KINDS)) {
  test(`${kind} is the disk that the tests take it for, and a prompt on it is undone`, async (t) => {
    const project = createProjectOn(t, kind, { "Notes.txt": "one\n" });
    assert.equal(project.exists("NOTES.TXT"), ignoresCase);
    assert.deepEqual(readdirSync(project.cwd), [listed]);
    if (hasWholeSeconds) assert.equal(statSync(project.path(listed)).ctimeMs % 1000, 0);
    await roundTrip(project, await startPi(project), edit(listed, "one", "two"), hiddenBash("echo new > new.txt"));
  });
}

test("on old ext4, a renamed folder goes back with the ignored files inside it", async (t) => {
  const project = createProjectOn(t, "old ext4", {
    ".gitignore": ".env\n",
    "app/.env": "K",
    "app/node_modules/m": "m",
  });
  project.run("touch", "-d", "yesterday", "app/.env", "app/node_modules");
  await roundTrip(project, await startPi(project), hiddenBash("mv app web"), hiddenBash("mkdir deep; mv web deep/"));
});
