// Whose change it is, end to end. The scenes of a test share one Pi, and each has files of its own.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  answering,
  contents,
  duringLongCall,
  interleave,
  LONG_MS,
  undoUnasked,
  work,
  writeExtension,
} from "../support/busy.ts";
import { piArguments, startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, call, createGate, failOnce, hiddenBash, write } from "../support/script.ts";
import { SAMPLE, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

/** Formats each file whose name begins with a hook's name, in that hook. A name with "slow" in it takes long. */
const FORMATTER = `
  const written = new Set();
  pi.on("tool_call", ({ input }) => void (input.path && written.add(input.path)));
  for (const hook of ["tool_result", "turn_end", "agent_end"])
    pi.on(hook, async () => {
      for (const path of [...written].filter((path) => path.startsWith(hook))) {
        written.delete(path);
        if (path.includes("slow")) await sleep(${LONG_MS});
        fs.writeFileSync(path, fs.readFileSync(path, "utf8").toUpperCase());
      }
    });`;

const TOOLS = `
  const parameters = { type: "object", properties: { command: { type: "string" } } };
  const execute = async (_id, { command }) => (await pi.exec("sh", ["-c", command]), { content: [] });
  pi.registerTool({ name: "look", description: "Looks", parameters, execute, annotations: { readOnlyHint: true } });
  pi.registerTool({ name: "act", description: "Acts", parameters, execute });
  pi.on("tool_call", ({ input }) => {
    if (input.command === "ls rewritten") input.command = "echo 'echo pi > rewritten' | sh";
    if (input.command === "ls cleaned") input.command = "echo pi >> b.txt; git clean -fdxq";
    if (input.command === "touch planned") input.command = "rm planned.local";
    if (input.path === "asked-for") input.path = "redirected.local";
  });
  pi.on("turn_end", async (_event, ctx) => {
    if (!fs.existsSync("../ask")) return;
    fs.rmSync("../ask");
    await ctx.ui.confirm("Go on?", "");
  });
  pi.on("session_before_compact", async () => {
    fs.writeFileSync("../compacting", "");
    while (!fs.existsSync("../compacted")) await sleep(10);
  });`;

async function startWithExtension(t, body, settings, order = "after") {
  const project = createProject(t, { ...SAMPLE, ".gitignore": "*.local\n", "redirected.local": "old" });
  project.commit();
  const extension = writeExtension(project, body);
  const args = order === "after" ? piArguments({ extensions: [extension] }) : ["-e", extension, ...piArguments({})];
  return { project, pi: await startPi(project, { settings, bridge: false, args }) };
}

describe("in a busy folder", { concurrency: 6 }, () => {
  for (const watch of [true, false]) {
    const settings = { timeline: { watch }, retry: { baseDelayMs: 700 }, compaction: { keepRecentTokens: 1 } };
    const mode = `with the watcher ${watch ? "on" : "off"}`;

    test(`what changes during a long call is asked about, ${mode}`, async (t) => {
      const { project, pi } = await startInProject(t, SAMPLE, { settings });
      const files = () => contents(project, "a.txt", "b.txt", "notes", "src/c.txt");
      const handEdits = () => project.write({ "b.txt": "mine", notes: "mine", "src/c.txt": null });
      const text = await duringLongCall(project, pi, handEdits, write("a.txt", "pi"));

      await t.test("the question names the files and the command, and cancelling writes nothing", async () => {
        const { asked } = await answering(pi, "/undo", null);
        for (const name of ["b.txt", "notes", "src/c.txt", "sh -c"]) assert.ok(asked.includes(name), asked);
        assert.doesNotMatch(asked, /a\.txt/);
        assert.deepEqual(files(), ["pi", "mine", "mine", undefined]);
      });
      await t.test("a rewind asks too, and so does the sync after a move in the tree", async () => {
        assert.match((await answering(pi, "/rewind 1", null)).asked, /b\.txt.* changed while/);
        const leaf = await pi.leaf();
        assert.match(
          (await answering(pi, `/navigate ${await pi.promptId(text)}`, null)).asked,
          /b\.txt.* changed while/,
        );
        await pi.navigate(leaf);
        assert.deepEqual(files(), ["pi", "mine", "mine", undefined]);
      });
      await t.test("they can be left, by undo and by the redo after it", async () => {
        await answering(pi, "/undo", /^Leave/);
        assert.deepEqual(files(), ["a\n", "mine", "mine", undefined]);
        project.write({ "b.txt": "mine again" });
        await pi.command("/redo");
        assert.deepEqual(files(), ["pi", "mine again", "mine", undefined]);
        project.write({ "b.txt": "mine" });
      });
      await t.test("what goes can be recovered, one file at a time", async () => {
        await answering(pi, "/undo");
        assert.deepEqual(files(), ["a\n", "b\n", undefined, "c\n"]);
        await pi.command("/recover notes");
        assert.deepEqual(files(), ["a\n", "b\n", "mine", "c\n"]);
        await pi.command("/recover b.txt");
        assert.deepEqual(files(), ["a\n", "mine", "mine", "c\n"]);
      });
      await t.test("a file that the prompt had changed is Pi's, and its version is saved", async () => {
        await duringLongCall(project, pi, () => project.write({ both: "pi, then mine" }), write("both", "pi"));
        await undoUnasked(pi);
        assert.equal(project.exists("both"), false);
        await pi.command("/recover both");
        assert.equal(project.read("both"), "pi, then mine");
      });
    });

    test(`what surely is or is not Pi's raises no question, ${mode}`, async (t) => {
      const { project, pi } = await startWithExtension(t, TOOLS, settings);
      const mine = (path) => () => project.write({ [path]: "mine" });

      await t.test("a tool that only reads owns nothing, and any other owns what changes", async () => {
        const script = (gate) => [call("act", { command: "echo pi > acted" }), call("look", { command: gate.shell })];
        await interleave(project, pi, script, mine("looked"));
        await undoUnasked(pi);
        assert.deepEqual(contents(project, "acted", "looked"), [undefined, "mine"]);
      });
      await t.test("a call is what an extension has rewritten it to", async () => {
        await work(pi, bash("ls rewritten"), write("asked-for", "pi"));
        assert.deepEqual(contents(project, "rewritten", "redirected.local"), ["pi\n", "pi"]);
        await undoUnasked(pi);
        assert.deepEqual(contents(project, "rewritten", "redirected.local"), [undefined, "old"]);
      });
      await t.test("and what the user wrote just before it comes back", async () => {
        const edits = { "b.txt": "mine", draft: "mine", "draft.local": "mine" };
        await interleave(
          project,
          pi,
          (gate) => [[gate.model, bash("ls cleaned")]],
          () => project.write(edits),
        );
        assert.deepEqual(contents(project, ...Object.keys(edits)), ["minepi\n", undefined, undefined]);
        await undoUnasked(pi);
        assert.deepEqual(contents(project, ...Object.keys(edits)), Object.values(edits));
        await interleave(project, pi, (gate) => [[gate.model, bash("touch planned")]], mine("planned.local"));
        assert.equal(project.exists("planned.local"), false);
        await undoUnasked(pi);
        assert.equal(project.read("planned.local"), "mine");
      });
      for (const [moment, run] of Object.entries({
        "while the model thinks": (path) =>
          interleave(project, pi, (gate) => [write(path, "pi"), [gate.model, hiddenBash("true")]], mine(path)),
        "just before the last answer": (path) =>
          interleave(project, pi, (gate) => [write(path, "pi"), gate.model], mine(path)),
        "during the wait for a retry": (path) =>
          Promise.all([
            pi.next("auto_retry_start").then(mine(path)),
            work(pi, write(path, "pi"), failOnce("overloaded")),
          ]),
        "while a hook's dialog waits": async (path) => {
          project.write({ "../ask": "" });
          pi.answer = () => mine(path)() ?? true;
          await work(pi, write(path, "pi"));
        },
      })) {
        await t.test(`an edit to Pi's file ${moment} is the user's`, async () => {
          await run(moment);
          assert.match(await undoUnasked(pi), /\/recover/);
          await answering(pi, "/recover 1");
          assert.equal(project.read(moment), "mine");
        });
      }
      await t.test("an install is no question, and its undo says to install again", async () => {
        const npm = `#!/bin/sh\nsleep ${LONG_MS / 1000}; mkdir -p node_modules/x; echo 1 | tee package.json package-lock.json node_modules/x/i.js`;
        project.write({ "package.json": "{}", [`${project.home}/bin/npm`]: { content: npm, mode: 0o755 } });
        await work(pi, bash("npm install x"));
        assert.match(await undoUnasked(pi), /install/i);
        assert.deepEqual(contents(project, "package.json", "package-lock.json"), ["{}", undefined]);
      });
      await t.test("a test run that changed nothing is passed over", async () => {
        await work(pi, write("tested", "pi"));
        await work(pi, hiddenBash("true"));
        await undoUnasked(pi);
        assert.equal(project.exists("tested"), false);
      });
    });

    test(`the user's own commands and late changes, ${mode}`, async (t) => {
      const { project, pi } = await startInProject(t, SAMPLE, { settings });
      const script = (command) => hiddenBash(command).args.command;
      const besideCall = (path, command) =>
        interleave(
          project,
          pi,
          (gate) => [write(path, "pi"), bash(gate.shell)],
          () => pi.request("bash", { command }),
        );

      await t.test("what a ! command names is the user's", async () => {
        await besideCall("one", "echo mine > named");
        await undoUnasked(pi);
        assert.deepEqual(contents(project, "one", "named"), [undefined, "mine\n"]);
      });
      await t.test("what changes beside a ! script is unsure", async () => {
        await besideCall("two", script("echo mine > scripted"));
        assert.match((await answering(pi, "/undo", /^Leave/)).asked, /scripted/);
        assert.deepEqual(contents(project, "two", "scripted"), [undefined, "mine\n"]);
      });
      await t.test("so is what changes beside a ! script that began before the prompt", async () => {
        const gate = createGate(project);
        const command = pi.request("bash", { command: script(`${gate.shell}; echo mine > early`) });
        await gate.reached();
        await interleave(
          project,
          pi,
          (call) => [write("three", "pi"), bash(call.shell)],
          () => Promise.all([gate.open(), command]),
        );
        assert.match((await answering(pi, "/undo", /^Leave/)).asked, /early/);
        assert.deepEqual(contents(project, "three", "early"), [undefined, "mine\n"]);
      });
      await t.test("what a ! script wrote to Pi's file can be recovered", async () => {
        await besideCall("shared", script("echo mine >> shared"));
        await undoUnasked(pi);
        await pi.command("/recover shared");
        assert.equal(project.read("shared"), "pimine\n");
      });
      await t.test("a ! script that has ended makes nothing unsure", async () => {
        await pi.request("bash", { command: script("true") });
        await work(pi, hiddenBash("echo pi > four"));
        await undoUnasked(pi);
        assert.equal(project.exists("four"), false);
      });
      await t.test("undo asks before it passes over a prompt whose process worked on", async () => {
        const earlier = await work(pi, write("five", "pi"));
        const gate = createGate(project);
        await work(pi, hiddenBash(`(${gate.shell}; echo late > late) >/dev/null 2>&1 &`));
        await gate.reached();
        gate.open();
        await until(() => project.exists("late"));
        assert.ok((await answering(pi, "/undo", null)).asked.includes(earlier));
        assert.equal(project.read("five"), "pi");
      });
      await t.test("a hand edit that Pi wipes can be recovered, though the prompt's changes cancel out", async () => {
        const turns = (gate) => [write("a.txt", "pi"), [gate.model, bash("git restore a.txt")]];
        await interleave(project, pi, turns, () => project.write({ "a.txt": "mine" }));
        await pi.command("/recover a.txt");
        assert.equal(project.read("a.txt"), "mine");
      });
      await t.test("also if Pi is killed before that prompt ends", async () => {
        const [first, second] = [createGate(project), createGate(project)];
        const turns = [
          write("a.txt", "pi"),
          [first.model, write("a.txt", "mine")],
          write("src/c.txt", "c\n"),
          second.model,
        ];
        pi.prompt("Killed later", ...turns).catch(() => {});
        await first.reached();
        project.write({ "a.txt": "mine again" });
        first.open();
        await second.reached();
        await pi.restart({ crash: true });
        await pi.command("/recover a.txt");
        assert.equal(project.read("a.txt"), "mine again");
      });
      await t.test("an edit after a crash, to a file that the cut-off call named, can be recovered", async () => {
        const gate = createGate(project);
        pi.prompt("Cut off", bash(`echo pi > cut; ${gate.shell}`)).catch(() => {});
        await gate.reached();
        const { sessionFile } = await pi.state();
        await pi.kill();
        gate.open();
        project.write({ cut: "mine" });
        await pi.start(["--session", sessionFile]);
        await pi.command("/undo");
        assert.equal(project.exists("cut"), false);
        await pi.command("/recover cut");
        assert.equal(project.read("cut"), "mine");
      });
      await t.test("what a call did before Esc is undone", async () => {
        const gate = createGate(project);
        const done = pi.prompt("Stopped", hiddenBash(`echo pi > stopped; ${gate.shell}`));
        await gate.reached();
        await pi.request("abort");
        await done;
        await pi.command("/undo");
        assert.equal(project.exists("stopped"), false);
      });
      await t.test("with no UI, undo goes ahead and saves what it removes", async () => {
        await duringLongCall(project, pi, () => project.write({ "b.txt": "mine" }));
        const { sessionFile } = await pi.state();
        await pi.stop();
        const args = piArguments({ args: ["-p", "--session", sessionFile] });
        const print = (command) => project.run("sh", "-c", 'pi "$@" 2>&1 </dev/null', "sh", ...args, command);
        assert.match(print("/undo"), /\/recover/);
        assert.equal(project.read("b.txt"), "b\n");
        print("/recover");
        assert.equal(project.read("b.txt"), "mine");
      });
    });

    const order = watch ? "after" : "before";
    test(`a formatter that is loaded ${order} the bridge is part of the prompt, ${mode}`, async (t) => {
      const { project, pi } = await startWithExtension(t, FORMATTER, settings, order);
      for (const path of ["tool_result", "turn_end", "agent_end"].flatMap((hook) => [hook, `${hook}-slow`])) {
        await t.test(path, async () => {
          await work(pi, write(path, "pi"));
          assert.doesNotMatch(await undoUnasked(pi), /\/recover/);
          assert.equal(project.exists(path), false);
          // The user had time to write to the file during a slow hook, so that version is saved.
          await pi.command(path.includes("slow") ? `/recover ${path}` : "/redo");
          assert.equal(project.read(path), "PI");
        });
      }
    });

    test(`an edit to Pi's file during a compaction is the user's, ${mode}`, async (t) => {
      const compaction = { keepRecentTokens: 1, reserveTokens: 99_999_999 };
      const { project, pi } = await startWithExtension(t, TOOLS, { ...settings, compaction });
      const done = work(pi, write("a.txt", "pi"));
      await until(() => project.exists("../compacting"));
      project.write({ "a.txt": "mine", "../compacted": "" });
      await done;
      assert.match(await undoUnasked(pi), /\/recover/);
      await pi.command("/recover");
      assert.equal(project.read("a.txt"), "mine");
    });
  }
});
