import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gitState } from "../support/git-state.ts";
import { startPi } from "../support/pi.ts";
import { piCli, repository } from "../support/project.ts";
import { bash, createGate, teach, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";
import { says, sql, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { openWindow } from "../support/window.ts";

const FILES = { "a.txt": "a\n", "config.txt": "ok\n", "notes.md": "notes\n", ".gitignore": ".env\n", ".env": "key\n" };
const CHECK = "! grep -q broken a.txt config.txt";

/** Four prompts, of which the third breaks `CHECK`, and then some work of the user's. */
async function brokenProject(t, options = {}) {
  const { project, pi } = await startInProject(t, FILES, options);
  for (const n of [1, 2, 3, 4])
    await pi.prompt(`Step ${n}`, bash(`echo ${n === 3 ? "broken" : n} >> a.txt`), write(`new/${n}`, "n"));
  project.write({ "a.txt": `${project.read("a.txt")}mine\n`, "notes.md": "uncommitted\n" });
  return { project, pi };
}

const bisect = async (pi, command) => (await pi.command(`/bisect ${command}`)).notices.at(-1);
/** A command that waits at a gate in its run on the files from the start. */
const pausing = (gate, first = "true") => `[ -e new/1 ] || { ${first}; ${gate.shell}; }; ${CHECK}`;
const isRunning = (pid) =>
  /^\d+ \(.*\) [^Z]/.test(fs.existsSync(`/proc/${pid}`) ? fs.readFileSync(`/proc/${pid}/stat`, "utf8") : "");

test("it names the prompt, reads exit codes as git does, and leaves no trace", async (t) => {
  const { project, pi } = await brokenProject(t);
  project.write({ "new/mine.test": CHECK });
  project.git("add", "notes.md");
  const all = async () => [project.state(), gitState(project), await pi.entries()];
  const before = await all();
  const { notices } = await pi.command("/bisect sh new/mine.test");
  assert.match(notices[0], /files will change for a while/);
  assert.match(
    notices.at(-1),
    /^Prompt 3 "Step 3" is the first after which .* \/diff 3 .*\nThe files are as they were\.$/,
  );
  assert.ok(pi.records.some(({ statusText }) => statusText === "Run 2 of about 5: the files at the start"));
  for (const [command, said] of [
    ["", /^Usage/],
    ["true", /^`true` passes now/],
    ["echo no such thing; false", /already fails at the start \(exit code 1: no such thing\)/],
    ["exit 125", /cannot test the files now/],
    [`[ -e new/1 ] || exit 128; ${CHECK}`, /^The bisect was aborted .*exit code 128.* at the start/],
    ["[ -e new/1 ] || kill -9 $$; false", /^The bisect was aborted .*SIGKILL/],
    [`[ "$(tail -1 a.txt)" = 1 ] && exit 125; ${CHECK}`, /^Prompt 3 /],
    [`[ "$(tail -1 a.txt)" = 2 ] && exit 125; ${CHECK}`, /these 2 broke it: prompt 2 "Step 2", prompt 3 "Step 3"/],
    ["! grep -q mine a.txt", /^A change since the last prompt broke .* a\.txt/],
  ]) {
    assert.match(await bisect(pi, command), said);
    assert.deepEqual(await all(), before, command);
  }
  assert.match(await says(pi, "/recover"), /no overwritten edits/);
});

test("changes between prompts, undone prompts, reverts and ignored files", async (t) => {
  const { project, pi } = await startInProject(t, FILES);
  const window = await openWindow(project);
  await pi.prompt("One", write("a.txt", "broken\n"));
  await pi.prompt("Two", write("undone", "bad"));
  await pi.prompt("Three");
  await pi.command("/undo");
  await pi.prompt("Four", write(".env", "changed\n"));
  project.write({ "config.txt": "by hand\n" });
  await pi.prompt("Five", write("b", "b"));
  const [{ key }] = sql(project, "SELECT key FROM prompts ORDER BY time");
  await (await window.connected()).request("restore", { action: { op: "revert", prompt: key } });
  await pi.prompt("Six", write("a.txt", "broken again\n"), write("undone", "bad"));
  project.write({ ".env": "changed\nmine\n" });
  const before = project.state();
  for (const [command, said] of [
    [CHECK, /^Prompt 6 /],
    ["[ ! -e undone ]", /^Prompt 6 /],
    ["grep -q key .env", /^Prompt 4 /],
    ["grep -q ok config.txt", /^A change between prompts 4 and 5 broke .* config\.txt/],
    ["[ ! -e b ] || grep -qx broken a.txt", /^A revert between prompts 5 and 6 broke/],
  ]) {
    assert.match(await bisect(pi, command), said);
    assert.deepEqual(project.state(), before, command);
  }
  assert.equal(window.received.filter(({ method }) => method === "discard").length, 0);
});

test("what the command or the user changes meanwhile goes to the recovered edits, and a live file stays", async (t) => {
  const { project, pi } = await brokenProject(t);
  const log = fs.openSync(project.path("new/4"), "a");
  t.after(() => fs.closeSync(log));
  const before = project.state();
  const gate = createGate(project);
  const done = bisect(pi, pausing(gate, "mkdir out; echo report > out/report; rm .env; echo x > config.txt"));
  await gate.reached();
  project.write({ "a.txt": "typed meanwhile\n", "notes.md": "typed too\n" });
  fs.writeSync(log, " and more");
  gate.open();
  const said = await done;
  assert.match(said, /^Prompt 3 .*another program is writing it.*: new\/4\..*a\.txt.*\/recover/s);
  assert.deepEqual(project.state(), { ...before, "new/4": `${before["new/4"]} and more` });
  await pi.command("/recover");
  assert.deepEqual(["a.txt", "notes.md", "out/report"].map(project.read), [
    "typed meanwhile\n",
    "typed too\n",
    "report\n",
  ]);
});

test("a log that a server keeps appending to loses no line", async (t) => {
  const { project, pi } = await startInProject(t, { ...FILES, "server.txt": "" });
  let lines = "";
  const server = setInterval(() => {
    fs.appendFileSync(project.path("server.txt"), "line\n");
    lines += "line\n";
  }, 40);
  t.after(() => clearInterval(server));
  for (const word of ["fine", "broken", "broken still"]) await pi.prompt(word, write("a.txt", word));
  assert.match(await bisect(pi, CHECK), /^Prompt 2 .*Left alone.*server\.txt/s);
  clearInterval(server);
  assert.equal(project.read("server.txt"), lines);
});

test("prompts wait in every Pi, restores are refused, and an abort ends the whole process group", async (t) => {
  const { project, pi } = await brokenProject(t);
  const other = await startPi(project);
  const working = createGate(project);
  const work = other.prompt("Think", [working.model]);
  await working.reached();
  await until(() => sql(project, "SELECT 1 FROM processes WHERE record ->> 'isInPrompt'").length > 0);
  assert.match(await bisect(pi, CHECK), /another Pi is working in this folder/);
  working.open();
  await work;

  const before = project.state();
  const gate = createGate(project);
  const done = bisect(pi, pausing(gate, "trap '' TERM; sleep 600 & echo $! > ../pid"));
  await gate.reached();
  for (const one of [pi, other]) {
    assert.match(await says(one, "/bisect true"), /a bisect is running/);
    assert.match(await says(one, "/undo"), one === pi ? /a bisect is running/ : /Nothing to undo/);
  }
  const prompts = [pi, other].map((one) => one.prompt("Look", bash("cat a.txt")));
  await until(() => other.notices.at(-1).startsWith("Waiting for another Pi's bisect"));
  await pi.request("abort");
  assert.match(await done, /^The bisect was cancelled/);
  assert.equal(isRunning(project.read("../pid").trim()), false);
  for (const { results } of await Promise.all(prompts))
    assert.equal(results[0].text.trim(), "a\n1\n2\nbroken\n4\nmine");
  assert.deepEqual(project.state(), before);
});

test("after a kill the files come back, with a question if any has changed since", async (t) => {
  const { project, pi } = await brokenProject(t);
  const before = project.state();
  const { sessionFile } = await pi.state();
  async function interrupt(first = "true", end = () => pi.kill()) {
    const gate = createGate(project);
    pi.command(`/bisect ${pausing(gate, `echo $$ > ../pid; ${first}`)}`).catch(() => {});
    await gate.reached();
    await end();
    await until(() => !isRunning(project.read("../pid").trim()));
  }
  async function restart(answer) {
    const asked = [];
    pi.answer = ({ title, options }) => asked.push(title) && options[answer];
    const notice = pi.next(({ message }) => /was interrupted/.test(message ?? ""));
    await pi.start(["--session", sessionFile]);
    await notice;
    return asked;
  }

  await interrupt("true", () => pi.stop());
  assert.deepEqual(project.state(), before);
  await pi.start(["--session", sessionFile]);

  await interrupt();
  assert.deepEqual(await restart(0), []);
  assert.deepEqual(project.state(), before);

  await interrupt("rm .env config.txt");
  project.write({ "a.txt": "since\n" });
  const since = project.state();
  teach(project, "Hello");
  assert.match(
    project.run("sh", "-c", `node ${piCli} -e ${repository} -p Hello 2>&1 </dev/null`),
    /stay as they are for now/,
  );
  assert.deepEqual(project.state(), since);
  assert.match((await restart(0))[0], /Changed since: \.env, a\.txt, config\.txt/);
  assert.deepEqual(project.state(), before);
  await pi.command("/recover a.txt");
  assert.equal(project.read("a.txt"), "since\n");
  project.write({ "a.txt": "broken\n" });

  const second = project.state();
  await interrupt();
  project.write({ "notes.md": "since\n" });
  const left = project.state();
  await restart(1);
  assert.deepEqual(project.state(), left);
  await pi.command("/recover 1");
  assert.deepEqual(project.state(), second);
});

test("ignored files outlast an earlier .gitignore and a kill, and links, modes and folders come back", async (t) => {
  const { project, pi } = await startInProject(t, { ...FILES, swap: "file", link: { link: "a.txt" } });
  await pi.prompt("One", write(".gitignore", ".env\nprivate\nnode_modules\n"));
  await pi.prompt("Two", bash("rm swap; mkdir swap new; echo 1 > swap/in; echo 1 > new/1; ln -sfn notes.md link"));
  await pi.prompt("Three", bash("echo broken >> a.txt; chmod 700 a.txt new"));
  project.write({ "private/diary": "secret", "node_modules/x/index.js": "x", "swap/mine": "mine" });
  const before = project.state();
  assert.match(await bisect(pi, `rm .gitignore; ${CHECK}`), /^Prompt 3 /);
  assert.deepEqual(project.state(), before);
  const gate = createGate(project);
  pi.command(`/bisect ${pausing(gate)}`).catch(() => {});
  await gate.reached();
  await pi.restart({ crash: true });
  assert.deepEqual(project.state(), before);
});

test("a kill at any write loses nothing", async (t) => {
  const plan = join(fs.mkdtempSync("/tmp/pi-timeline-"), "plan");
  t.after(() => fs.rmSync(join(plan, ".."), { recursive: true }));
  const env = { CRASH_PLAN: plan, NODE_OPTIONS: `--require ${join(repository, "test/support/crash-hook.cjs")}` };
  const { project, pi } = await brokenProject(t, { env });
  const before = project.state();
  const { sessionFile } = await pi.state();
  async function killAt(write) {
    fs.rmSync(`${plan}.count`, { force: true });
    fs.writeFileSync(plan, String(write));
    await bisect(pi, CHECK).catch((error) => assert.match(error.message, /Pi exited/));
    await pi.kill();
    fs.rmSync(plan);
    await pi.start(["--session", sessionFile]);
    assert.deepEqual(project.state(), before, `killed at write ${write}`);
    return fs.statSync(`${plan}.count`).size;
  }
  const writes = await killAt(Number.POSITIVE_INFINITY);
  const points = Math.min(writes, Number(process.env.CRASH_POINTS ?? 7));
  t.diagnostic(`${points} of ${writes} writes`);
  assert.ok(writes > 20);
  for (let n = 1; n <= points; n++) await killAt(Math.ceil((writes * n) / (points + 1)));
  assert.match(await bisect(pi, CHECK), /^Prompt 3 /);
});

test("the terminal shows the progress, and Esc cancels", async (t) => {
  const { project, pi } = await brokenProject(t);
  await pi.stop();
  const before = project.state();
  const terminal = await startTerminal(project, { args: ["--continue"] });
  const gate = createGate(project);
  project.write({ "../check.sh": pausing(gate) });
  await terminal.submit("/bisect sh ../check.sh");
  await gate.reached();
  await terminal.waitFor(
    /files will change for a\s+while[\s\S]*Run 2 of about 5: the files at the start \(Esc cancels\)/,
  );
  terminal.press("Escape");
  await terminal.waitFor("The bisect was cancelled.");
  assert.deepEqual(project.state(), before);
  gate.open();
  await terminal.submit("/bisect sh ../check.sh");
  await terminal.waitFor('Prompt 3 "Step 3" is the first');
  await terminal.waitForGone("Esc cancels");
  assert.deepEqual(project.state(), before);
});
