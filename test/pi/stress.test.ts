// STRESS=full runs these at full size: eight Pi processes for 25 rounds, and 2,000 prompts.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, hiddenBash, write } from "../support/script.ts";
import { makeCleanupDue, SAMPLE, says, sql, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { openWindow } from "../support/window.ts";

const isFull = process.env.STRESS === "full";

test("many Pi processes in one workspace, with clean-ups beside them, lose nothing", async (t) => {
  const [processes, rounds] = isFull ? [8, 25] : [4, 4];
  const project = createProject(
    t,
    Object.fromEntries(Array.from({ length: processes }, (_, n) => [`pi${n}/f`, "start\n"])),
  );
  project.commit();
  const before = project.state();
  const pis = await Promise.all(Array.from({ length: processes }, () => startPi(project)));
  let isWorking = true;
  const work = Promise.all(
    pis.map(async (pi, n) => {
      for (let round = 0; round < rounds; round++) {
        await pi.prompt(
          `Round ${round} of ${n}`,
          write(`pi${n}/${round}`, `${n} ${round}`),
          bash(`echo ${n} ${round} >> pi${n}/f`),
        );
        assert.match(await says(pi, "/undo"), new RegExp(`2 files \\(pi${n}/${round}, pi${n}/f\\)\\.$`));
        assert.match(await says(pi, "/redo"), /^Redid/);
      }
    }),
  ).finally(() => {
    isWorking = false;
  });
  work.catch(() => {});
  do {
    await until(() => sql(project, "SELECT 1 FROM meta WHERE key = 'last clean-up'").length);
    await until(() => sql(project, "SELECT 1 FROM processes WHERE record LIKE '%snapshot%'").length === processes);
    const isDone = makeCleanupDue(project);
    const cleaner = await startPi(project);
    await until(isDone);
    await cleaner.stop();
  } while (isWorking);
  await work;
  await Promise.all(pis.map((pi) => pi.command(`/undo ${rounds}`)));
  assert.deepEqual(project.state(), before);
  assert.deepEqual(sql(project, "SELECT record FROM recovered"), []);
});

test("a build that writes thousands of files throughout does not get in the way", async (t) => {
  const { project, pi } = await startInProject(t, { ...SAMPLE, ".gitignore": "*.o\n", "out/keep": "" });
  const loop =
    "for round in $(seq 300); do for n in $(seq 1000); do echo $round > out/$n.o; echo $round > out/$n.js; done; done";
  const build = spawn("sh", ["-c", loop], { cwd: project.cwd, stdio: "ignore" });
  project.defer(() => build.kill("SIGKILL") && once(build, "exit"));
  await until(() => project.exists("out/1000.js"));
  for (let round = 0; round < (isFull ? 20 : 2); round++) {
    await pi.prompt(`Round ${round}`, write("a.txt", `${round}`), hiddenBash(`echo ${round} >> b.txt`));
    const said = await says(pi, "/undo");
    assert.deepEqual(["a.txt", "b.txt"].map(project.read), ["a\n", "b\n"], said);
  }
});

test("one more prompt sends as many bytes late in a session as early", async (t) => {
  const { project, pi } = await startInProject(t);
  const window = await openWindow(project);
  const peer = await window.connected();
  const sizes = [];
  for (let n = 0; n < (isFull ? 2000 : 60); n++) {
    await pi.prompt(`Prompt ${n}`, write("a.txt", `${n}`));
    await peer.request("preview", { op: "sync" });
    sizes.push(window.received.splice(0).reduce((sum, { bytes }) => sum + bytes, 0));
    pi.records.length = 0;
    if (n % 500 === 499)
      t.diagnostic(`${n + 1} prompts: ${/VmRSS:\s+(.*)/.exec(project.read(`/proc/${pi.process.pid}/status`))[1]}`);
  }
  assert.ok(Math.min(...sizes.slice(-20)) <= Math.max(...sizes.slice(0, 20)), `${sizes}`);
  await pi.command("/undo 99999");
  assert.equal(project.read("a.txt"), "a\n");
});
