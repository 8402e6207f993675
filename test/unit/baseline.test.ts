// What the baseline works out for itself, held to what git says.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { GitIndex } from "../../bridge/engine/git/index-file.ts";
import { WorkingCopy } from "../../bridge/engine/working-copy/working-copy.ts";
import { Workspace } from "../../bridge/engine/working-copy/workspace.ts";
import { readSettings } from "../../core/settings.ts";
import { createProject } from "../support/project.ts";
import { seeded } from "./line-edits.ts";

const NAMES = ["a", "a.b", "a-b", "a0", "ab", "B", "b.log", ".x", "a b", "à", "日本", "😀", "[a]", "#c", "!d"];
const PATTERNS = [...NAMES, "*", "*.log", "a*", "*b", "a?b", "[ab]", "[!a]", "a[.-]b", "\\[a]", "\\#c", "\\!d", ".*"];
const pick = (random, list) => list[random(list.length)];
const gitPaths = (project, ...args) =>
  project
    .git("ls-files", "-z", ...args)
    .split("\0")
    .filter(Boolean);

function randomTree(random, folder = "", depth = 0) {
  const names = new Set(Array.from({ length: 6 }, () => pick(random, NAMES)));
  return [...names].flatMap((name) =>
    depth < 2 && random(3) === 0 ? randomTree(random, `${folder}${name}/`, depth + 1) : [folder + name],
  );
}

function randomPattern(random) {
  const parts = Array.from({ length: 1 + random(2) }, () => pick(random, PATTERNS));
  return pick(random, ["", "", "!", "/", "**/", "!/"]) + parts.join("/") + pick(random, ["", "", "/", "/**", " "]);
}

async function coveredFiles(project) {
  const workspace = new Workspace(project.cwd, project.agentDir, readSettings(undefined).settings);
  const workingCopy = await WorkingCopy.start(workspace);
  try {
    const changes = workspace.store.snapshots.diff(workspace.store.snapshots.put([]), workingCopy.snapshot);
    return changes.filter(({ after }) => after.startsWith("file:")).map(({ path }) => path);
  } finally {
    workingCopy.close();
    workspace.close();
  }
}

test("the files covered are those that git tracks or would add", async (t) => {
  for (let seed = 1; seed <= 40; seed++) {
    const random = seeded(seed * 7919);
    const paths = randomTree(random);
    const project = createProject(t, Object.fromEntries(paths.map((path) => [path, path])));
    project.git("init", "-q");
    project.git("--literal-pathspecs", "add", "--", ...paths.filter(() => random(5) === 0));
    for (const path of ["", ...paths.filter(() => random(4) === 0)]) {
      const text = Array.from({ length: 1 + random(4) }, () => randomPattern(random)).join(
        pick(random, ["\n", "\r\n"]),
      );
      project.write({ [`${path.replace(/[^/]*$/, "")}.gitignore`]: `${text}\n` });
    }
    const expected = gitPaths(project, "--cached", "--others", "--exclude-standard");
    assert.deepEqual((await coveredFiles(project)).sort(), expected.sort(), `seed ${seed}`);
  }
});

for (const version of [2, 3, 4]) {
  test(`git's index is read in version ${version}`, (t) => {
    const paths = [1, 2, 3].flatMap((seed) => randomTree(seeded(seed), `${NAMES[seed]}/`));
    const project = createProject(t, Object.fromEntries(paths.map((path) => [path, path])));
    project.commit();
    const tooLongForItsField = `${"long/".repeat(900)}name`;
    project.git("update-index", "--add", "--cacheinfo", `100644,${"1".repeat(40)},${tooLongForItsField}`);
    if (version > 2) project.git("update-index", "--skip-worktree", paths[1]);
    project.git("update-index", "--index-version", String(version));
    const bytes = readFileSync(project.path(".git/index"));
    assert.equal(bytes.readUInt32BE(4), version);

    const index = new GitIndex(bytes, 0);
    const listed = gitPaths(project, "--stage").map((line) => /^\d+ (\w+) 0\t(.*)$/.exec(line));
    assert.equal(index.length, listed.length);
    for (const [entry, [, id, path]] of [...listed.entries(), ...[...listed.entries()].reverse()]) {
      assert.deepEqual([index.entryOf(path), index.pathOf(entry), index.id(entry)], [entry, path, id]);
      const folder = path.slice(0, path.lastIndexOf("/"));
      assert.deepEqual([index.tracksBelow(folder), index.tracksBelow(path)], [true, false]);
      assert.deepEqual([index.entryOf(folder), index.entryOf(`${path}~`)], [undefined, undefined]);
    }
  });
}
