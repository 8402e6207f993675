// Undo on real disks whose names ignore case, or whose times tell less than Linux's usually do.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createProjectOn } from "../support/disks.ts";
import { startPi } from "../support/pi.ts";
import { bash, edit, hiddenBash, write } from "../support/script.ts";
import { roundTrip, says } from "../support/timeline.ts";

test("on NTFS, a write in another letter case is undone", async (t) => {
  const files = { "readme.md": "old\n", "src/a.ts": "one\n", ".gitignore": "dist/\n", "dist/out.js": "built\n" };
  const project = createProjectOn(t, "NTFS", files);
  const pi = await startPi(project);
  assert.match(await roundTrip(project, pi, write("README.md", "new\n")), /1 file \(readme\.md\)/);
  assert.match(await roundTrip(project, pi, edit("SRC/A.ts", "one", "two")), /1 file \(src\/a\.ts\)/);
  await roundTrip(project, pi, write("SRC/new.ts", "new\n"), bash("echo more >> DIST/OUT.js; rm ReadMe.md"));
  await roundTrip(project, pi, write("Docs/New.md", "1\n"), write("dist/Sub/New.js", "1\n"), write("NEW.md", "1\n"));
});

test("on exFAT, which leaves a folder's times alone, a rename that changes only case is undone", async (t) => {
  const project = createProjectOn(t, "exFAT", { "src/notes.md": "n\n" });
  project.run("touch", "-d", "2020-01-01", "src", ".");
  const before = project.state();
  const pi = await startPi(project, { settings: { timeline: { watch: false } } });
  await pi.prompt("Rename", hiddenBash("mv src/notes.md src/x; mv src/x src/NOTES.md"));
  assert.match(await says(pi, "/undo"), /^Undid/);
  assert.deepEqual(project.state(), before);
});

test("on exFAT, a reject brings back a file that Pi replaced with one in another case", async (t) => {
  const project = createProjectOn(t, "exFAT", { "notes.md": "old\n", "src/a.ts": "one\n" });
  const before = project.state();
  const pi = await startPi(project);
  await pi.prompt("Replace", hiddenBash("rm -r notes.md src; echo new > NOTES.md; mkdir SRC; echo two > SRC/a.ts"));
  const said = await says(pi, "/reject");
  assert.deepEqual(project.state(), before, said);
});

test("on exFAT, a folder goes back to its old case with all else that is in it", async (t) => {
  const project = createProjectOn(t, "exFAT", { "app/src/a.ts": "one\n", "app/node_modules/m": "m" });
  const before = project.state();
  const pi = await startPi(project);
  await roundTrip(project, pi, hiddenBash("mv app x; mv x App"), edit("App/src/a.ts", "one", "two"));
  project.write({ "App/src/mine": "mine" });
  assert.doesNotMatch(await says(pi, "/undo"), /Left in place/);
  assert.deepEqual(project.state(), { ...before, "app/src/mine": "file 777 mine" });
});

for (const kind of ["NTFS", "old ext4"]) {
  test(`on ${kind}, undo takes away what tar made, and /recover brings back what was moved in`, async (t) => {
    const project = createProjectOn(t, kind, { ".gitignore": "out/\n", "out/a": "a", "out/only": "only" });
    project.run("sh", "-c", "touch -d 2020-01-01 out/*; tar cf out/a.tar -C out a");
    const pi = await startPi(project);
    await pi.prompt("Unpack", hiddenBash("tar xf out/a.tar; mv out/only ."));
    assert.match(await says(pi, "/undo"), /What was in a(,| and) only has been saved/);
    assert.deepEqual(["a", "only"].map(project.exists), [false, false]);
    await pi.command("/recover");
    assert.equal(project.read("only"), "only");
  });
}
