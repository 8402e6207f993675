// Other Pis in the same folder: sub-agents, whose work is their prompt's, and strangers, whose work is their own.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { answering, contents, interleave, undoUnasked, work } from "../support/busy.ts";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { bash, call, createGate, hiddenBash, teach, write } from "../support/script.ts";
import { SAMPLE, says, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

/** The bridge is installed, so that every Pi with the project's home folder loads it. */
const installed = (more, ...packages) => ({
  bridge: false,
  settings: { packages: [repository, ...packages], ...more },
});

/** Has a prompt start a sub-agent in the background. Returns a function that lets it do `turns` and waits for it. */
async function startInBackground(project, pi, name, turns, folder = ".") {
  const gate = createGate(project);
  teach(project, name, [gate.model, turns[0]], ...turns.slice(1));
  const done = join(project.root, `${name}.done`);
  await work(pi, hiddenBash(`(cd ${folder}; pi -p --no-session ${name}; touch ${done}) </dev/null >/dev/null 2>&1 &`));
  await gate.reached();
  return () => {
    gate.open();
    return until(() => project.exists(done));
  };
}

describe("beside other agents", { concurrency: 4 }, () => {
  for (const watch of [true, false]) {
    const mode = `with the watcher ${watch ? "on" : "off"}`;

    test(`a sub-agent's work is part of the prompt that started it, ${mode}`, async (t) => {
      const { project, pi } = await startInProject(t, SAMPLE, installed({ timeline: { watch } }));
      const twoFiles = (name) => [write(name, "child"), hiddenBash(`echo child > ${name}.script`)];
      const isGone = (name) => assert.deepEqual(contents(project, name, `${name}.script`), [undefined, undefined]);
      await work(pi, write("earlier", "pi"));

      await t.test("in the foreground, in a subfolder", async () => {
        teach(project, "front", ...twoFiles("front"));
        await work(pi, bash("cd src; sleep 1; pi -p --no-session front </dev/null"));
        assert.equal(project.read("src/front"), "child");
        await undoUnasked(pi);
        isGone("src/front");
      });
      await t.test("in the background, during a later prompt's call", async () => {
        const finish = await startInBackground(project, pi, "back", twoFiles("back"));
        await interleave(project, pi, (gate) => [write("later", "pi"), bash(gate.shell)], finish);
        // Two scripts that run at once cannot be told apart.
        assert.match((await answering(pi, "/undo", /^Leave/)).asked, /\nback\.script changed while/);
        assert.deepEqual(contents(project, "later", "back", "back.script"), [undefined, "child", "child\n"]);
        await answering(pi, "/undo");
        isGone("back");
      });
      await t.test("while its parent is not running", async () => {
        const finish = await startInBackground(project, pi, "orphan", twoFiles("orphan"));
        const { sessionFile } = await pi.state();
        await pi.stop();
        await finish();
        await pi.start(["--session", sessionFile]);
        await undoUnasked(pi);
        isGone("orphan");
      });
      await t.test("after its parent was killed and started again", async () => {
        const finish = await startInBackground(project, pi, "revived", twoFiles("revived"));
        await pi.restart({ crash: true });
        await finish();
        await undoUnasked(pi);
        isGone("revived");
      });
      await t.test("after its parent was killed in the middle of the prompt", async () => {
        const [child, parent] = [createGate(project), createGate(project)];
        const [first, second] = twoFiles("cut");
        teach(project, "cut", [child.model, first], second);
        const start = hiddenBash("(pi -p --no-session cut; touch ../cut.done) </dev/null >/dev/null 2>&1 &");
        pi.prompt("Cut off", start, parent.model).catch(() => {});
        await Promise.all([child.reached(), parent.reached()]);
        await pi.restart({ crash: true });
        child.open();
        await until(() => project.exists("../cut.done"));
        await undoUnasked(pi);
        isGone("cut");
      });
      await t.test("in a nested repository, which has a store of its own", async () => {
        project.git("init", "-q", "nested");
        await (await startInBackground(project, pi, "inner", twoFiles("inner"), "nested"))();
        await undoUnasked(pi);
        isGone("nested/inner");
      });
      assert.equal(project.read("earlier"), "pi");
    });

    test(`another Pi's work is its own, ${mode}`, async (t) => {
      const { project, pi } = await startInProject(t, SAMPLE, { settings: { timeline: { watch } } });
      project.git("init", "-q", "nested");
      project.write({ "../sibling/": "" });
      const [same, nested, sibling] = await Promise.all(
        [".", "nested", "../sibling"].map((folder) => startPi(project, { cwd: project.path(folder) })),
      );
      for (const [name, other, turn, path] of [
        ["in the same folder", same, write("same", "other"), "same"],
        ["in a nested repository", nested, write("named", "other"), "nested/named"],
        ["by a script in a nested repository", nested, hiddenBash("printf other > script"), "nested/script"],
        ["from a sibling project", sibling, write("../project/sibling", "other"), "sibling"],
      ]) {
        await t.test(name, async () => {
          await interleave(
            project,
            pi,
            (gate) => [write("a.txt", "pi"), bash(gate.shell)],
            () => work(other, turn),
          );
          const { asked } = await answering(pi, "/undo", /^Leave/);
          assert.deepEqual(contents(project, "a.txt", path), ["a\n", "other"]);
          if (turn.tool === "write") assert.equal(asked, "");
          await pi.command("/redo");
          await answering(other, "/undo");
          assert.equal(project.exists(path), false);
          await answering(pi, "/undo", /^Leave/);
        });
      }
    });
  }

  test("the pi-subagents package, with its default options", async (t) => {
    const project = createProject(t, SAMPLE);
    project.commit();
    const options = installed({}, join(repository, "node_modules/pi-subagents"));
    const pi = await startPi(project, { ...options, env: { TMPDIR: project.root } });
    const before = project.state();
    const gate = createGate(project);
    teach(project, "Task: Edit the files", [gate.model, write("a.txt", "child")], hiddenBash("echo child > new"));
    await work(pi, write("b.txt", "earlier"));
    await pi.prompt("Delegate", call("subagent", { agent: "delegate", task: "Edit the files" }));
    await gate.reached();
    const told = pi.next("agent_settled");
    gate.open();
    await told;
    assert.deepEqual(contents(project, "a.txt", "new"), ["child", "child\n"]);
    assert.match(await undoUnasked(pi), /"Delegate"/);
    assert.deepEqual(contents(project, "a.txt", "new", "b.txt"), ["a\n", undefined, "earlier"]);
    await says(pi, "/undo");
    assert.deepEqual(project.state(), before);
  });
});
