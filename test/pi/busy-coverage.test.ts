// What is covered: ignored files, budgets, links, and the copies that must not outlive Pi.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { answering, contents, interleave, LONG_MS, undoUnasked, work } from "../support/busy.ts";
import { startPi } from "../support/pi.ts";
import { createProject, folderState } from "../support/project.ts";
import { bash, createGate, hiddenBash, write } from "../support/script.ts";
import { roundTrip, SAMPLE, says, startInProject, storeOf } from "../support/timeline.ts";
import { eventually } from "../support/wait.ts";

const IGNORING = { ...SAMPLE, ".gitignore": ".env\n*.local\nprivate/\n", ".env": "KEY=1\n" };
const numbered = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));
const filesHolding = (folder, text) =>
  Object.entries(folderState(folder)).flatMap(([path, state]) => (state.includes(text) ? [path] : []));

describe("what is covered", { concurrency: 4 }, () => {
  for (const watch of [true, false]) {
    const settings = { timeline: { watch } };
    const mode = `with the watcher ${watch ? "on" : "off"}`;

    test(`ignored files are guarded, ${mode}`, async (t) => {
      const { project, pi } = await startInProject(t, { ...IGNORING, "private/a/b/old": "old" }, { settings });
      await work(pi, hiddenBash("echo 1 > first"));

      await t.test("also those made or edited after Pi started", async () => {
        project.write({ "new.local": "new", "private/x/y/z": "deep", "private/a/b/old": "edited", "src/.env": "s" });
        await roundTrip(project, pi, bash("git clean -fdxq"));
        await pi.command("/undo");
      });
      await t.test("also one that an earlier call of the prompt made", async () => {
        await work(pi, hiddenBash("echo made > made.local; echo 1 > second"));
        await undoUnasked(pi);
        assert.deepEqual(contents(project, "made.local", "second"), ["made\n", undefined]);
        await roundTrip(project, pi, hiddenBash("rm made.local"));
      });
      await t.test("one that has changed again is left, and its old version is offered", async () => {
        await work(pi, hiddenBash("echo KEY=pi > .env; echo 1 > third"));
        project.write({ ".env": "KEY=mine\n" });
        assert.match(await undoUnasked(pi), /\.env.*\/recover/s);
        assert.deepEqual(contents(project, ".env", "third"), ["KEY=mine\n", undefined]);
        await pi.command("/recover .env");
        assert.equal(project.read(".env"), "KEY=1\n");
        await pi.command("/recover .env");
        assert.equal(project.read(".env"), "KEY=mine\n");
      });
      await t.test("one that is renamed goes back", async () => {
        await work(pi, hiddenBash("mv .env moved.local; mv private/x private/w"));
        await pi.command("/undo");
        assert.deepEqual(contents(project, ".env", "private/x/y/z"), ["KEY=mine\n", "deep"]);
      });
      await t.test("a call that stops ignoring a folder owns what it changes there, at any depth", async () => {
        const script = "echo .env > .gitignore; mkdir private/a/b/c; echo pi | tee private/a/b/c/new private/a/b/old";
        await roundTrip(project, pi, hiddenBash(script));
        await pi.command("/undo");
      });
      await t.test("and so in a folder that was not guarded", async () => {
        project.write({ ".gitignore": ".env\ndist/\n", "dist/a/b/old": "old" });
        await roundTrip(project, pi, hiddenBash("echo .env > .gitignore; echo pi > dist/a/b/new"));
      });
      await t.test("an edit that the running call then deletes can be recovered", async () => {
        const edit = async () => {
          project.write({ ".env": "KEY=typed meanwhile\n" });
          await sleep(LONG_MS);
        };
        await interleave(project, pi, (gate) => [hiddenBash(`${gate.shell}; rm .env`)], edit);
        await pi.command("/recover .env");
        assert.equal(project.read(".env"), "KEY=typed meanwhile\n");
      });
      await t.test("a kill in the middle of a call loses none", async () => {
        project.write({ ".env": "KEY=last\n" });
        const gate = createGate(project);
        pi.prompt("Killed", hiddenBash(`rm .env; ${gate.shell}`)).catch(() => {});
        await gate.reached();
        await pi.restart({ crash: true });
        gate.open();
        assert.match((await answering(pi, "/undo")).asked, /\.env/);
        assert.equal(project.read(".env"), "KEY=last\n");
      });
    });

    test(`writes through links, ${mode}`, async (t) => {
      const links = { out: { link: "../outside/file" }, folder: { link: "../outside/folder" } };
      const outside = { "../outside/file": "old", "../outside/folder/file": "old" };
      const { project, pi } = await startInProject(t, { ...SAMPLE, ...links, ...outside }, { settings });
      fs.linkSync(project.path("b.txt"), project.path("../outside/hard"));
      await work(pi, hiddenBash("echo 1 > first"));

      await t.test("a script's write through a link to a file outside is undone", async () => {
        await work(pi, hiddenBash("echo pi > out; echo 1 > second"));
        await pi.command("/undo");
        assert.deepEqual(contents(project, "../outside/file", "second"), ["old", undefined]);
      });
      await t.test("a named write through a link to a folder outside is undone", async () => {
        await work(pi, bash("echo pi > folder/file"));
        await undoUnasked(pi);
        assert.equal(project.read("../outside/folder/file"), "old");
      });
      await t.test("a script's write through a link to a folder outside is undone", async () => {
        await work(pi, hiddenBash("echo pi > folder/file; echo 1 > third"));
        const said = await says(pi, "/undo");
        assert.equal(project.read("../outside/folder/file"), "old", said);
      });
      await t.test("the user's edit through a hard link outside is not lost to a script", async () => {
        project.write({ "../outside/hard": "mine\n" });
        await work(pi, hiddenBash("echo pi >> b.txt"));
        await pi.command("/undo");
        assert.deepEqual(contents(project, "b.txt", "../outside/hard"), ["mine\n", "mine\n"]);
      });
      await t.test("nor is one through a link that was made while Pi ran", async () => {
        fs.linkSync(project.path("src/c.txt"), project.path("../outside/late"));
        project.write({ "../outside/late": "mine\n" });
        await work(pi, hiddenBash("echo pi >> src/c.txt"));
        await pi.command("/undo");
        // No watcher reports that edit, but a sweep finds it.
        if (watch) await pi.command("/recover src/c.txt");
        assert.equal(project.read("src/c.txt"), watch ? "mine\npi\n" : "mine\n");
      });
    });
  }

  test("no copy of a secret that Pi did not change outlives it", async (t) => {
    const files = { ...IGNORING, ".env": "made-up-secret 1", "../keys/id": "made-up-secret 2" };
    const { project, pi } = await startInProject(t, files);
    const touchNothing = () => work(pi, hiddenBash("echo 1 >> a.txt"), bash("chmod -R u+r ../keys .env"));
    const links = () =>
      fs.globSync("**", { cwd: storeOf(project) }).filter((path) => {
        const stats = fs.statSync(`${storeOf(project)}/${path}`);
        return stats.isFile() && stats.nlink > 1;
      });
    await touchNothing();
    project.write({ ".env": "made-up-secret 3" });
    await touchNothing();
    await pi.stop();
    assert.deepEqual([filesHolding(project.home, "made-up-secret"), links()], [[], []]);

    await pi.start();
    await touchNothing();
    await pi.kill();
    project.write({ ".env": null });
    await pi.start();
    await eventually(() => assert.deepEqual(filesHolding(project.home, "made-up-secret"), []));
  });

  test("the budget for ignored files goes to the shallowest and smallest, and the rest is named", async (t) => {
    const { project, pi } = await startInProject(t, IGNORING);
    const many = numbered(10_000, (n) => [`private/many/${n}`, ""]);
    project.write({ ...many, "private/small": "small", "private/many/large": "large", "huge.local": "" });
    fs.truncateSync(project.path("huge.local"), 300 * 2 ** 20);
    await work(pi, hiddenBash("rm .env huge.local private/small private/many/large"));
    const { said } = await answering(pi, "/undo");
    assert.deepEqual(contents(project, ".env", "private/small"), ["KEY=1\n", "small"]);
    assert.match(said, /Not covered.*huge\.local.*private\/many\/large/);
  });

  test("a named ignored folder of 20,000 files comes back", async (t) => {
    const { project, pi } = await startInProject(t, { ...SAMPLE, ".gitignore": "dist/\n" });
    project.write(numbered(20_000, (n) => [`dist/${n % 100}/${n}`, `${n % 7}`]));
    await work(pi, bash("rm -rf dist"));
    await undoUnasked(pi);
    assert.equal(fs.globSync("dist/*/*", { cwd: project.cwd }).length, 20_000);
    assert.equal(project.read("dist/99/19999"), "0");
  });

  for (const [timeline, largest] of [
    [{ maxFiles: 100 }, () => numbered(200, (n) => [`data/${n}`, "old"])],
    [{ maxStoreMB: 4 }, () => numbered(5, (n) => [`data/${n}`, randomBytes(2 ** 20)])],
  ]) {
    test(`${Object.keys(timeline)} leaves out the largest things, by name`, async (t) => {
      const project = createProject(t, SAMPLE);
      project.commit();
      project.write(largest());
      const pi = await startPi(project, { settings: { timeline } });
      await roundTrip(project, pi, hiddenBash("echo pi | tee a.txt src/c.txt src/new"));
      assert.match(pi.notices.join("\n"), /\bdata\b/);
      await roundTrip(project, pi, write("data/0", "named"));
    });
  }
});
