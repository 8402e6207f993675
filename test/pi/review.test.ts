import assert from "node:assert/strict";
import { test } from "node:test";
import { keep, withWritableStore } from "../../core/review/keeps.ts";
import { pick } from "../../core/review/pending.ts";
import { Review } from "../../core/review/review.ts";
import { Store } from "../../core/store/store.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { text } from "../support/review-scene.ts";
import { bash, edit, hiddenBash, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";
import { lastAnswer, makeCleanupDue, says, sql, startInProject, storeOf } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { openWindow } from "../support/window.ts";
import { seeded } from "../unit/line-edits.ts";

const FIVE = text("a b c d e");

/** The added and removed lines of a /diff. */
const diff = async (pi, what = "") => (await says(pi, `/diff ${what}`)).match(/^[+-](?![+-]{2} ).*/gm)?.join(" ") ?? "";

test("the commands review what scripts and tools did, from a subfolder and across sessions", async (t) => {
  const { project, pi: first } = await startInProject(t, {
    "src/f.txt": FIVE,
    "top.txt": "top\n",
    ".gitignore": ".env\n",
  });
  const before = project.state();
  await first.prompt("One", write("src/f.txt", text("X b c d Y")), write(".env", "secret\n"));
  assert.match(await says(first, "/diff"), /^Ignored or outside the project, .*: \.env\.\ndiff --git a\/src\/f.txt/);
  assert.equal(await diff(first, ".env"), "+secret");
  await first.stop();

  const pi = await startPi(project, { cwd: project.path("src") });
  await pi.prompt("Two", hiddenBash("echo more >> ../top.txt; mkdir -p new/deep; echo n > new/deep/n.txt"));
  await pi.prompt("Three", edit("f.txt", "c\n", "log(1)\n"));
  await until(() => pi.widget.endsWith("3 files pending"));
  assert.equal(await diff(pi), "-a +X -c +log(1) -e +Y +n +more");
  assert.equal(await diff(pi, "1-2 ../top.txt"), "+more");
  assert.equal(await diff(pi, "2"), "-c +log(1)");

  for (const [command, message] of [
    ["/diff 9", /no prompt 9\. Usage: \/diff/],
    ["/diff 2-1", /low to high\. Usage: \/diff/],
    ["/diff nope", /no path "nope"\. Usage: \/diff/],
    ["/diff f.txt:3", /no path "f.txt:3"\. Usage: \/diff/],
    ["/diff ../.gitignore", /Nothing is pending in \.\.\/\.gitignore\. Usage: \/diff/],
    ["/keep src/f.txt", /^Pi's folder has no path "src\/f.txt"/],
    ["/keep f.txt:5-1", /low to high\. Usage: \/keep/],
    ["/keep f.txt:2", /Nothing is pending at f.txt:2\. Usage: \/keep/],
    ["/reject f.txt:0", /Usage: \/reject/],
    ["/reject top.txt", /Usage: \/reject/],
    ["/revert", /Usage: \/revert/],
    ["/revert 1-2", /one prompt\. Usage: \/revert/],
    ["/revert 2 ../top.txt", /Prompt 2 did not change \.\.\/top.txt\. Usage: \/revert/],
  ])
    assert.match(await says(pi, command), message);

  assert.equal(await says(pi, "/keep f.txt:1"), "Kept a change to src/f.txt.");
  assert.equal(await says(pi, "/keep --undo"), "Took back the last keep: src/f.txt.");
  await pi.command("/revert 1 ../top.txt");
  project.write({ "src/f.txt": text("X b log(1,2) d Y") });
  assert.match(
    await says(pi, "/reject f.txt:3"),
    /^Rejected a change to src\/f.txt\.\nWhat was in src\/f.txt has been saved/,
  );
  assert.equal(project.read("src/f.txt"), text("X b c d Y"));
  assert.match(await says(pi, "/undo"), /^Undid the reject of a change to src\/f.txt/);
  assert.equal(await diff(pi), "-a +X -c +log(1,2) -e +Y +n");
  const { dialogs } = await pi.command("/reject");
  assert.match(
    JSON.stringify(dialogs),
    /2 files will change: src\/f.txt, src\/new\/deep\/n.txt\.\\nYour edits to src\/f.txt are saved/,
  );
  project.write({ ".env": null });
  assert.deepEqual(project.state(), before);
  assert.equal(await says(pi, "/reject"), "Nothing is pending.");
  await pi.prompt("Four");
  assert.match(JSON.stringify(pi.context), /Rejected the changes to src\/f.txt.*These paths start at \.\.\/, not/);
  await pi.command("/recover f.txt");
  assert.equal(project.read("src/f.txt"), text("X b log(1,2) d Y"));
});

test("other commits' content is never pending, a prompt's own commit is, and a reject leaves git alone", async (t) => {
  const { project, pi } = await startInProject(t, { "f.txt": FIVE, "gone.txt": "gone\n" });
  project.git("checkout", "-qb", "other");
  project.write({ "f.txt": text("O b c d e"), "theirs.txt": "theirs\n", "gone.txt": null });
  project.commit();
  project.git("checkout", "-q", "main");
  await pi.prompt("Switch", bash("git checkout other"));
  assert.equal(await diff(pi), "");
  await pi.prompt("Commit", bash("git checkout main"), edit("f.txt", "e\n", "E\n"), bash("git commit -qam e"));
  assert.equal(await diff(pi), "-e +E");
  await pi.prompt("Merge", hiddenBash("git merge --no-edit other && sed -i s/c/C/ f.txt"));
  assert.equal(await diff(pi), "-c +C -e +E");
  assert.equal(await diff(pi, "3"), "-c +C");
  const head = project.git("rev-parse", "HEAD");
  await pi.command("/reject");
  assert.equal(project.read("f.txt"), text("O b c d e"));
  assert.equal(project.git("rev-parse", "HEAD"), head);
});

test("an unsure change is marked, and its reject asks; a sync brings the other branch's changes", async (t) => {
  const { project, pi } = await startInProject(t, { "f.txt": FIVE, "g.txt": "g\n" });
  await pi.prompt("Sure", edit("f.txt", "a\n", "A\n"));
  const sure = await lastAnswer(pi);
  await pi.prompt("Slow", hiddenBash("sleep 2.1; echo maybe >> g.txt"));
  const slow = await lastAnswer(pi);
  await pi.navigate(sure);
  assert.equal(await diff(pi), "-a +A");
  await pi.navigate(slow);
  assert.match(await says(pi, "/diff"), /^May not be Pi's work: g.txt changed while `echo/);
  pi.answer = ({ options }) => options.find((option) => option.startsWith("Leave"));
  assert.equal((await pi.command("/reject")).dialogs.length, 1);
  assert.deepEqual([project.read("f.txt"), await diff(pi)], [FIVE, "+maybe"]);
  assert.match(await says(pi, "/reject g.txt"), /Nothing was rejected\.$/);
  assert.equal(await says(pi, "/undo"), "Undid the reject of the changes to f.txt.");
});

test("a reject overwrites nothing at a file's old name, and says only what happened", async (t) => {
  const { project, pi } = await startInProject(t, { f: FIVE, older: "older\n", "dir/x": "x\n" });
  await pi.prompt("Move", bash("mv f g; sed -i s/e/E/ g"));
  await pi.prompt("Move again", bash("mv older f; rm -r dir; echo file > dir"));
  await pi.prompt("Nothing");
  assert.match(await says(pi, "/revert 3"), /^There is nothing to take out of prompt 3/);
  assert.equal(
    await says(pi, "/reject dir").then((said) => said.split("\n").at(-1)),
    "Rejected the changes to dir, dir/x.",
  );
  project.write({ older: "mine\n" });
  const before = project.state();
  pi.answer = () => false;
  await pi.command("/reject");
  assert.deepEqual(project.state(), before);
  pi.answer = () => true;
  assert.match(await says(pi, "/reject"), /Rejected a change to g\.\nThe rename to f, g stays, as .* old name\.$/);
  assert.deepEqual(
    ["older", "f", "g", "dir/x"].map((path) => project.read(path)),
    ["mine\n", "older\n", FIVE, "x\n"],
  );
  project.write({ older: null });
  await pi.command("/reject");
  assert.equal(project.git("status", "--porcelain"), "");
});

test("pending changes go with a file that the user moves", async (t) => {
  const long = "a b c d e f g h i j k l";
  const { project, pi } = await startInProject(t, { f: text(long), other: FIVE });
  await pi.prompt("One", write("f", text(long.replace(/[ae]/g, "$&1"))), write("new", text("n e w")));
  project.write({ f: null, g: `${project.read("f")}mine\n`, new: null, newer: text("n e w") });
  assert.equal(await diff(pi), "-a +a1 -e +e1 +n +e +w");
  assert.doesNotMatch(await says(pi, "/diff"), /rename/);
  await pi.command("/keep g:1");
  await pi.prompt("Two", edit("g", "i\n", "I\n"), edit("other", "c\n", "C\n"));
  await pi.restart();
  project.git("commit", "-qm", "Before its move", "other");
  project.write({ g: null, "dir/h": project.read("g"), other: null, another: project.read("other") });
  assert.equal(await diff(pi), "-e +e1 -i +I +n +e +w");
  await pi.command("/reject dir/h:5");
  await pi.prompt("Three", write("last", "last\n"));
  await pi.restart();
  assert.equal(await diff(pi), "-i +I +last +n +e +w");
  await pi.command("/reject");
  assert.deepEqual(
    ["f", "g", "dir/h", "new", "newer"].map((path) => project.exists(path) && project.read(path)),
    [false, false, text(`${long.replace("a", "a1")} mine`), false, false],
  );
  await pi.command("/undo");
  project.commit();
  assert.equal(await diff(pi), "");
});

test("a reject of nothing leaves the run going", async (t) => {
  const { project, pi } = await startInProject(t, { f: FIVE });
  const running = pi.prompt("Wait", bash("touch ../started; until [ -e ../go ]; do sleep 0.05; done"));
  await until(() => project.exists("../started"));
  assert.deepEqual((await pi.command("/reject f")).dialogs, []);
  project.write({ "../go": "" });
  await running;
});

test("a window's reject keeps unsaved edits elsewhere, and saves those inside the hunk", async (t) => {
  const { project, pi } = await startInProject(t, { f: FIVE });
  let unsaved = text("log(1); b U d Y");
  const editors = () => (unsaved ? [{ path: project.path("f"), bytes: btoa(unsaved), version: 1 }] : []);
  const peer = await (await openWindow(project, { handlers: { unsaved: editors } })).connected();
  await pi.prompt("One", write("f", text("log(1) b c d Y")));
  const store = Store.read(storeOf(project));
  project.defer(() => store.close());
  const review = new Review(store, project.cwd);
  await review.refresh(undefined);
  const file = review.file("f", Buffer.from(unsaved));
  const reject = (at) => peer.request("restore", { action: { op: "reject", files: [pick(file, [file.hunks[at]])] } });

  assert.deepEqual((await reject(1)).overwritten, []);
  assert.equal(project.read("f"), text("log(1); b U d e"));
  unsaved = undefined;
  assert.match((await reject(1)).message, /f has changed since/);
  await pi.command("/undo");
  assert.equal(await diff(pi), "-a +log(1); -e +Y");
  unsaved = project.read("f").replace("U", "V");
  assert.deepEqual((await reject(0)).overwritten, ["f"]);
  assert.equal(project.read("f"), text("a b V d Y"));

  await until(() => pi.widget.endsWith("1 file pending"));
  await review.refresh(undefined);
  withWritableStore(store, (writable) => keep(writable, [{ file: review.file("f") }]));
  peer.notify("reviewed", {});
  await until(() => !pi.widget.includes("pending"));
});

test("a path completes with Tab", async (t) => {
  const project = createProject(t, { "src/notes.txt": "old\n" });
  const terminal = await startTerminal(project, { columns: 100, rows: 30 });
  await terminal.prompt("One", write("src/notes.txt", "new\n"));
  terminal.type("/keep no");
  await terminal.waitFor(/→ src\/notes.txt/);
  terminal.press("Tab");
  await terminal.waitFor("/keep src/notes.txt");
  terminal.press("Enter");
  await terminal.waitFor("Kept the changes to src/notes.txt.");
});

test("clean-up leaves an unused session while its changes are pending", async (t) => {
  const { project, pi: first } = await startInProject(t, { "f.txt": FIVE });
  await first.prompt("One", write("f.txt", text("X b c d Y")));
  await first.command("/keep f.txt:1");
  await first.stop();
  const afterCleanUp = async () => {
    sql(project, "UPDATE sessions SET time = 0");
    const isDone = makeCleanupDue(project);
    const pi = await startPi(project);
    await until(isDone);
    return pi;
  };
  const pi = await afterCleanUp();
  assert.equal(await diff(pi), "-e +Y");
  await pi.command("/keep");
  await pi.stop();
  await afterCleanUp();
  assert.deepEqual([...sql(project, "SELECT key FROM calls"), ...sql(project, "SELECT key FROM keeps")], []);
});

const [FIRST, LAST] = (process.env.SEEDS ?? "1-3").split("-").map(Number);

// Each file is a row of slots between lines that never change. A version of a slot that Pi wrote points at the one that
// it replaced, until it is kept.
for (let seed = FIRST; seed <= LAST; seed++) {
  test(`rejecting everything leaves the user's work and what was kept, seed ${seed}`, async (t) => {
    const below = seeded(seed * 2654435761);
    let serial = 0;
    const fresh = () => Array.from({ length: below(4) }, () => `${(++serial * 2654435761).toString(36)}\n`);
    const files = Object.fromEntries(["f", "g"].map((name) => [name, [0, 1, 2, 3].map(() => ({ lines: fresh() }))]));
    const reviewed = (slot) => (slot.replaced ? reviewed(slot.replaced) : slot);
    const linesOf = (slots) => slots.flatMap(({ lines }, at) => [`above ${at}\n`, ...lines, `below ${at}\n`]);
    const texts = (view) =>
      Object.fromEntries(["f", "g"].map((name) => [name, linesOf(files[name].map(view)).join("")]));
    const current = () => texts((slot) => slot);
    const { project, pi } = await startInProject(t, current(), { git: seed % 2 === 0 });
    const [undo, redo, log] = [[], [], []];
    for (let turn = 0; turn < 40; turn++) {
      const [name, at, act] = [below(2) ? "f" : "g", below(4), below(11)];
      const slots = files[name];
      const slot = slots[at];
      const isPending = reviewed(slot).lines.join() !== slot.lines.join();
      const place = `${name}:${linesOf(slots.slice(0, at)).length + 2}`;
      const addStep = (next) => {
        files[name] = slots.with(at, next);
        undo.push({ name, before: slots, after: files[name] });
        redo.length = 0;
      };
      log.push(`${act} ${place}`);
      if (act < 4) {
        const lines = fresh();
        if (lines.length + slot.lines.length === 0) continue;
        addStep({ lines, replaced: slot });
        await pi.prompt(`Turn ${turn}`, write(name, current()[name]));
      } else if (act < 6 && !isPending) {
        files[name] = slots.with(at, { lines: fresh() });
        project.write({ [name]: current()[name] });
      } else if (act < 7 && isPending) {
        await pi.command(`/keep ${place}`);
        for (let kept = slot; kept; ) [kept.replaced, kept] = [undefined, kept.replaced];
      } else if (act === 7 && isPending) {
        await pi.command(`/reject ${place}`);
        addStep(reviewed(slot));
      } else if (act > 7 && (act < 10 ? undo : redo).length > 0) {
        const step = (act < 10 ? undo : redo).pop();
        (act < 10 ? redo : undo).push(step);
        files[step.name] = act < 10 ? step.before : step.after;
        await pi.command(act < 10 ? "/undo" : "/redo");
      }
      assert.deepEqual({ f: project.read("f"), g: project.read("g") }, current(), log.join());
    }
    await pi.restart();
    await pi.command("/reject");
    assert.deepEqual({ f: project.read("f"), g: project.read("g") }, texts(reviewed), log.join());
  });
}
