// Kills Pi at points spread over all the writes of an operation. CRASH_POINTS=200 tries that many in all.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { gitState } from "../support/git-state.ts";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { hiddenBash, write } from "../support/script.ts";
import { makeCleanupDue, SAMPLE, says, sql } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

const POINTS = Number(process.env.CRASH_POINTS ?? 20);
const LARGE = Array.from({ length: 170_000 }, (_, line) => line).join("\n");
const FILES = {
  ...SAMPLE,
  swap: "s",
  "dir/f": "f",
  link: { link: "a.txt" },
  key: { content: "secret\n", mode: 0o600 },
  large: LARGE,
};
const CHANGE = `for f in a.txt b.txt; do echo pi >> $f; done; rm -r src swap dir; mkdir -p swap new/deep; echo 1 > swap/in
  echo 2 > dir; ln -sfn b.txt link; chmod 700 new; echo x > key; chmod 644 key; sed -i 100000d large
  for n in $(seq 8); do echo $n > new/deep/$n; done`;

/** `attempt` arms the plan, runs the operation and checks what is left. The first attempt only counts the writes. */
async function crashEverywhere(t, share, attempt) {
  const run = async (point) => {
    const cleanups = [];
    const project = createProject({ after: (cleanup) => cleanups.push(cleanup) }, FILES);
    try {
      project.commit();
      const plan = join(project.root, "plan");
      const env = { CRASH_PLAN: plan, NODE_OPTIONS: `--require ${join(repository, "test/support/crash-hook.cjs")}` };
      const pi = await startPi(project, { env });
      await attempt(project, pi, async (operation) => {
        const { sessionFile } = await pi.state();
        fs.writeFileSync(plan, String(point));
        await operation().catch((error) => assert.match(error.message, /Pi exited/));
        await pi.kill();
        fs.rmSync(plan);
        await pi.start(["--session", sessionFile]);
      });
      assert.deepEqual(sql(project, "PRAGMA integrity_check").map(Object.values), [["ok"]]);
      return fs.statSync(`${plan}.count`).size;
    } catch (error) {
      throw new Error(`Killed at write ${point}`, { cause: error });
    } finally {
      for (const cleanup of cleanups) await cleanup();
    }
  };
  const writes = await run(Number.POSITIVE_INFINITY);
  const points = Math.min(writes, Math.ceil(POINTS * share));
  t.diagnostic(`${points} of ${writes} writes`);
  assert.ok(writes > 20);
  for (let n = 1; n <= points; n++) await run(Math.ceil((writes * n) / points));
}

test("a restore that is killed leaves the files wholly before or after, and history agrees", (t) =>
  crashEverywhere(t, 0.39, async (project, pi, crashDuring) => {
    fs.linkSync(project.path("b.txt"), project.path("../deployed"));
    const before = project.state();
    await pi.prompt("Work", hiddenBash(CHANGE));
    const after = project.state();
    project.write({ "a.txt": "mine" });
    const mine = project.state();
    await crashDuring(() => pi.command("/undo"));
    const isUndone = isDeepStrictEqual(project.state(), before);
    if (!isUndone) assert.deepEqual(project.state(), mine);
    assert.equal(project.read("../deployed"), project.read("b.txt"));
    await pi.command("/sync");
    assert.match(pi.widget, isUndone ? /Undo 0 · Redo 1/ : /Undo 1 · Redo 0/);
    if (!isUndone) await pi.command("/undo");
    await pi.command("/redo");
    assert.deepEqual(project.state(), after);
    await pi.command("/recover");
    assert.deepEqual(project.state(), mine);
  }));

test("a restore of files and git that is killed leaves both before or both after", (t) =>
  crashEverywhere(t, 0.4, async (project, pi, crashDuring) => {
    const look = () => [project.state(), gitState(project)];
    const before = look();
    await pi.prompt(
      "Work",
      hiddenBash(`echo 1 > b.txt; git stash; git checkout -b side; echo side > a.txt; git commit -am Side
        git checkout -b topic main; echo topic > a.txt; git commit -am Topic; git branch -D main; git rebase side`),
    );
    const after = look();
    await crashDuring(() => pi.command("/undo"));
    await pi.command("/sync");
    assert.deepEqual(look(), /Undo 0/.test(pi.widget) ? before : after);
    await pi.command("/undo");
    assert.deepEqual(look(), before);
  }));

test("a capture that is killed loses at most the call in flight", (t) =>
  crashEverywhere(t, 0.28, async (project, pi, crashDuring) => {
    const start = project.state();
    await pi.prompt("First", write("first", "1"));
    const calls = [
      write("one", "1"),
      hiddenBash("for n in 1 2 3 4 5 6; do echo $n > two$n; done"),
      write("three", "3"),
    ];
    await crashDuring(() => pi.prompt("Second", ...calls));
    const inFlight = ["three", "two", "one"].find((name) =>
      Object.keys(project.state()).some((path) => path.startsWith(name)),
    );
    assert.match(await says(pi, "/undo 2"), /^Undid/);
    const left = Object.keys(project.state()).filter((path) => !(path in start));
    assert.ok(left.every((path) => path.startsWith(inFlight)) && [0, 1, 6].includes(left.length), `${left}`);
  }));

test("a clean-up that is killed loses nothing that is in use", (t) =>
  crashEverywhere(t, 0.33, async (project, pi, crashDuring) => {
    await pi.prompt("Old", hiddenBash("for n in $(seq 20); do echo old$n > old$n; done"), hiddenBash("rm old*"));
    await pi.request("new_session");
    const before = project.state();
    await pi.prompt("Work", hiddenBash(CHANGE));
    sql(project, "UPDATE sessions SET time = 0 WHERE key != ?", (await pi.state()).sessionId);
    await crashDuring(async () => {
      await pi.kill();
      const isDone = makeCleanupDue(project);
      await pi.start();
      await until(() => isDone() || pi.process.signalCode);
    });
    await pi.command("/undo");
    assert.deepEqual(project.state(), before);
    await until(() => sql(project, "SELECT 1 FROM contents WHERE CAST(data AS TEXT) LIKE 'old%'").length === 0);
  }));
