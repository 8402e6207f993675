// /timeline in a real terminal. The checks share one Pi, and each goes on from the files that the one before left.
import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { test } from "node:test";
import { visibleWidth } from "@earendil-works/pi-tui";
import { createProject } from "../support/project.ts";
import { bash, createGate, edit, hiddenBash, read, teach, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";
import { says, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

const CODE = Array.from({ length: 30 }, (_, at) => `const line${at + 1} = ${at + 1};\n`).join("");
const withValues = (values) => CODE.replace(/= (\d+);/g, (same, line) => (values[line] ? `= ${values[line]};` : same));
const set = (line, value) => edit("code.ts", `= ${line};`, `= ${value};`);
const ASKS_PERMISSION = `export default (pi) => pi.on("tool_call", async ({ toolName }, { ui }) => {
  if (toolName === "read") await ui.confirm("Allow it?", "");
});`;
const WIDE = "很长的名字".repeat(9);

test("/timeline in a terminal", async (t) => {
  const project = createProject(t, { "code.ts": CODE, "old.txt": "a\nb\n" });
  project.commit();
  project.write({ "../ask.mjs": ASKS_PERMISSION });
  const terminal = await startTerminal(project, { columns: 120, rows: 30, extensions: [project.path("../ask.mjs")] });
  const { press, type, waitFor } = terminal;
  const holds = (path, text) => until(() => project.read(path) === text);
  const open = async (command, wanted) => {
    await terminal.submit(command);
    return waitFor(wanted);
  };
  const leave = async () => {
    press("q");
    await terminal.waitForGone("Timeline  ");
  };

  await terminal.prompt(`Yesterday\n${"and so on ".repeat(60)}with a throttle`, write("limiter.txt", "limit\n"));
  await open("/keep", "Kept the changes");
  await open("/new", "New session started");
  await terminal.prompt("Three values", set(2, "two"), set(15, "fifteen"), set(28, "late"));
  await terminal.prompt("First try", write("try.txt", "first\n"));
  await open("/rewind 2", "Take back what");
  press("Down", "Enter");
  await waitFor("Rewound");
  press("C-u");
  await terminal.prompt("Second try", write("try.txt", "second\n"), hiddenBash("git checkout -qb topic"));
  await terminal.prompt(
    "Odd files",
    write(`${WIDE}.md`, `a\x1b[2Jb\x07\u202ec\n${WIDE}\n`),
    bash("mv old.txt new.txt"),
  );
  project.write({ "../slow.sh": "sleep 2.1; echo 1 > slow.txt" });
  await terminal.prompt("Slow", bash("sh ../slow.sh"));

  await t.test("F8 marks an unsure change and leads to the list, which marks it too", async () => {
    press("F8");
    assert.match(await waitFor("Enter opens the timeline"), /changed while `sh \.\.\/slow\.sh`[\s\S]*slow\.txt/);
    press("Enter");
    const screen = await waitFor(/Pending changes +5 files \+7 -3[\s\S]*1 Three values/);
    assert.match(screen, /4 Slow +changed while `sh \.\.\/slow\.sh` ran · 1 file/);
    assert.match(screen, /2 Second try +1 file and git .*\n.*Other attempt: First try +prompt 2 *\n +1 Three values/);
  });

  await t.test("the filter finds a word deep in another session's prompt, and a changed path", async () => {
    type("THROTTLE");
    await waitFor(/1 prompt found[\s\S]*1 Yesterday .*session "Yesterday"[\s\S]*Found: .*with a throttle/);
    press("C-u");
    type("limiter.t");
    press("Enter");
    await waitFor(/Prompt 1 of the session "Yesterday"[\s\S]*\+1 limit/);
    press("C-c", "C-c");
    await waitFor("Timeline  4 prompts");
  });

  await t.test("another attempt is compared in two keys, and a file is taken from it", async () => {
    press("NPage", "Up", "Enter", "Enter");
    await waitFor("From this branch (-) to the attempt (+)");
    press("Left", "Left");
    await waitFor(/-1 second[\s\S]*\+1 first/);
    press("t");
    await holds("try.txt", "first\n");
    press("u");
    await holds("try.txt", "second\n");
    await leave();
  });

  await t.test("a hunk is kept or rejected, and either is taken back", async () => {
    await open("/diff code.ts", /Pending changes in code\.ts[\s\S]*→ Change 1 of 3 · prompt 1 "Three values"/);
    assert.match(terminal.styledScreen(), /\[1(;7)?m\S*two/, "the changed word is marked");
    press("k", "r");
    await waitFor(/→ Change 1 of 1[\s\S]*Rejected a change to code\.ts/);
    assert.equal(project.read("code.ts"), withValues({ 2: "two", 28: "late" }));
    press("u", "u");
    await waitFor(/Change 1 of 3[\s\S]*Took back the keep/);
    assert.equal(project.read("code.ts"), withValues({ 2: "two", 15: "fifteen", 28: "late" }));
  });

  await t.test("the wheel scrolls at once, a file is kept or rejected, and Esc leaves /diff", async () => {
    terminal.resize(120, 20);
    await terminal.waitForGone("Change 3 of 3");
    press("Home");
    await waitFor(/→ +1 const line1/);
    type("\x1b[<65;60;15M");
    await terminal.waitForGone("const line1 =");
    terminal.resize(120, 30);
    press("K");
    await waitFor(/Nothing is pending[\s\S]*Kept the changes to code\.ts/);
    press("u", "R");
    await holds("code.ts", CODE);
    press("u");
    await waitFor("Undid the reject");
    press("C-c");
    await terminal.waitForGone("Timeline  ");
  });

  await t.test("a hunk that has changed since it was drawn is not rejected", async () => {
    const edited = withValues({ 2: "two + mine", 15: "fifteen", 28: "late" });
    // A browser that has just opened has no reload due, which would show the edit before the key.
    await open("/diff code.ts", "→ Change 1 of 3");
    project.write({ "../edited.ts": edited });
    renameSync(project.path("../edited.ts"), project.path("code.ts"));
    press("r");
    await waitFor(/two \+ mine[\s\S]*has changed since/);
    assert.equal(project.read("code.ts"), edited);
    project.write({ "code.ts": withValues({ 2: "two", 15: "fifteen", 28: "late" }) });
    await leave();
  });

  await t.test("a prompt's hunk is reverted, and the whole prompt only after a question", async () => {
    await open("/diff 1", 'Prompt 1 "Three values"');
    press("n", "r");
    await waitFor(/partly reverted[\s\S]*Change 2 of 3 · reverted/);
    assert.equal(project.read("code.ts"), withValues({ 2: "two", 28: "late" }));
    press("u", "X");
    await waitFor(/Revert prompt 1[\s\S]*1 file will change: code\.ts/);
    assert.equal(project.read("code.ts"), withValues({ 2: "two", 15: "fifteen", 28: "late" }));
    press("Enter");
    await waitFor("Timeline  reverted");
    assert.equal(project.read("code.ts"), CODE);
    press("u");
    await waitFor("Timeline  Prompt 1");
    press("R");
    await waitFor("Timeline  reverted");
    press("u");
    await waitFor("Timeline  Prompt 1");
    await leave();
    await open("/diff 2", "Changed git: HEAD on topic");
    await leave();
  });

  await t.test("60 columns hold wide characters, and control characters show as text", async () => {
    terminal.resize(60, 24);
    await open("/diff 3", /Prompt 3 "Odd files"[\s\S]*Renamed from old\.txt/);
    press("Right");
    const screen = await waitFor("+1 a^[[2Jb^G<U+202E>c");
    const lines = screen.trimEnd().split("\n");
    assert.deepEqual([lines.length, lines[0], lines.at(-1)], [24, "─".repeat(60), "─".repeat(60)]);
    assert.ok(lines.every((line) => visibleWidth(line) <= 60));
    assert.match(screen, /→ A ….*名字\.md +\+2/);
    assert.equal(/\+2 (\S+) *\n.*\+↳ (\S+)/.exec(screen.split("file 2 of 2")[1]).slice(1).join(""), WIDE);
    await leave();
  });

  await t.test("comments wait for their key, are queued while Pi works, and run as no command", async () => {
    const gate = createGate(project);
    teach(project, "Busy", [gate.model, write("busy.txt", "1\n")]);
    await terminal.submit("Busy");
    await gate.reached();
    await open("/diff try.txt", "Whole file added");
    press("v", "Down", "c");
    type("!touch ran");
    press("Enter");
    await waitFor(/\+1 second *\n.*> !touch ran[\s\S]*send 1 comment/);
    await leave();
    await waitFor("1 comment not sent");
    await open("/timeline", /Comment !touch ran +try\.txt:1[\s\S]*5 Busy +running/);
    press("C-s");
    await waitFor("Follow-up: Please address this review comment.");
    await open("/timeline", "Timeline  5 prompts");
    gate.open();
    await waitFor(/A busy\.txt[\s\S]*6 Please address this review comment\. +no change/);
    type("try.txt`, line 1: +second > !touch ran");
    await waitFor(/1 prompt found[\s\S]*6 Please address/);
    assert.equal(project.exists("ran"), false);
    press("C-c", "C-c");
    await terminal.waitForGone("Timeline  ");
  });

  await t.test("another extension's question is never hidden by the browser", async () => {
    const gate = createGate(project);
    teach(project, "Ask", [gate.model, read("asked.txt")]);
    await terminal.submit("Ask");
    await gate.reached();
    await open("/timeline", "Timeline  7 prompts");
    gate.open();
    await waitFor("Allow it?");
    press("Enter");
    await waitFor(/7 Ask +no change/);
    press("C-c");
    await terminal.waitForGone("Timeline  ");
  });

  await t.test("everything is kept with one key, and a prompt is rewound to", async () => {
    await open("/diff", "file 1 of 6");
    press("A");
    await waitFor(/Nothing is pending[\s\S]*Kept the changes to 6 files/);
    await leave();
    await open("/diff 5", 'Prompt 5 "Busy"');
    press("w");
    await waitFor("Take back what, to just before prompt 5?");
    press("Enter");
    await until(() => !project.exists("busy.txt"));
  });

  await t.test("the conversation and the files switch to the other attempt", async () => {
    await open("/timeline", "Other attempt");
    press("NPage", "NPage", "Up", "Enter", "Down", "Enter");
    await waitFor("Sync files to this branch?");
    press("Enter");
    await waitFor(/Synced files to this branch[\s\S]*Switched to the attempt that ends with prompt 2/);
    assert.equal(project.read("try.txt"), "first\n");
  });
});

test("outside the terminal UI, /timeline lists and searches as text", async (t) => {
  const { pi } = await startInProject(t);
  await pi.prompt("Change a", write("a.txt", "1"));
  await pi.prompt("Only talk");
  const all = await says(pi, "/timeline");
  assert.match(
    all,
    /^1 file pending: a\.txt\.\n2 prompts on this branch\.\n2\. Only talk · no change\n1\. Change a · 1 file\n/,
  );
  assert.match(all, /use \/diff/);
  assert.match(await says(pi, "/timeline a.txt"), /1 prompt found for "a\.txt"\.\n1\. Change a · 1 file · a\.txt\n/);
});
