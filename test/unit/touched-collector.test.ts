import assert from "node:assert/strict";
import { test } from "node:test";
import { collectFilesTouched, createCollector } from "../../core/touched/index.ts";
import { createProject } from "../support/project.ts";
import { seeded } from "./line-edits.ts";
import { CWD, collect, entriesOf, file, listed, sh, summary, tool } from "./touched-entries.ts";

const change = (kind, path, from) => ({ kind, path: `${CWD}/${path}`, ...(from && { from: `${CWD}/${from}` }) });

/** The sorted rows after the snapshots report `changes` for the last call. */
function withSeen(steps, ...changes) {
  const collector = collect(steps);
  collector.addSeen(`turn-${steps.length - 1}`, `call-${steps.length - 1}`, changes);
  return listed(collector.rows()).sort().join(", ");
}

test("the public rows have exactly the documented fields", () => {
  assert.deepEqual(collectFilesTouched(entriesOf([file("edit", "a"), file("read", "./a")]), `${CWD}/`), [
    { path: `${CWD}/a`, displayPath: "a", operations: new Set(["read", "edit"]), lastTimestamp: 11 },
  ]);
});

test("without a cwd, relative paths stay relative and still merge", () => {
  const rows = collectFilesTouched(
    entriesOf([file("read", "x/a"), sh("cd x; rm ./a ../../b"), file("read", "/y/x/a")]),
  );
  assert.deepEqual(
    rows.map(({ path, displayPath }) => [path, displayPath]),
    ["/y/x/a", "../b", "x/a"].map((path) => [path, path]),
  );
});

test("moves replay in order", () => {
  assert.equal(summary([file("read", "a"), sh("mv a b"), sh("mv b a")]), "RM a");
  assert.equal(summary([file("read", "a"), file("edit", "b"), sh("mv a t; mv b a; mv t b")]), "EM a, RM b");
  assert.equal(summary([file("read", "a"), file("edit", "dir/b"), sh("mv a dir")]), "RM dir/a, E dir/b");
});

test("a folder's move or deletion applies to the files known in it", () => {
  const known = [file("read", "d/e/a"), sh("rm d/gone"), file("read", "dd")];
  assert.equal(summary([...known, sh("mv d/ n")]), "D d/gone, R dd, RM n/e/a");
  assert.equal(summary([...known, sh("rm -r d")]), "RD d/e/a, D d/gone, R dd");
  assert.equal(summary([sh("rm -r d; mv e f")]), "D d, M f");
  assert.equal(summary([file("read", "old/a"), file("edit", "new/a"), sh("rm -r old; mv new old")]), "REMD old/a");
});

test("a row names its prompts, across moves, and says whether the file is gone", () => {
  const steps = ["p1", file("read", "a"), "p2", file("read", "b"), "p3", file("edit", "a"), "p4", sh("mv a b; rm c")];
  assert.deepEqual(
    collect(steps)
      .rows()
      .map(({ displayPath, prompts, deleted }) => [displayPath, prompts.join(), deleted]),
    [
      ["c", "p4", true],
      ["b", "p1,p2,p3,p4", false],
    ],
  );
});

test("a result goes with the closest earlier call of its id", () => {
  const sameId = (step) => ({ ...step, id: "same" });
  assert.equal(summary([sameId(tool("write", { path: "a" }, null)), sameId(file("read", "b"))]), "R b");
  assert.deepEqual(collectFilesTouched(entriesOf([file("read", "a")]).slice(1), CWD), []);
});

test("what the snapshots saw is listed where the text does not explain it", () => {
  const [a, b] = [change("modified", "a"), change("modified", "b")];
  assert.equal(withSeen([sh("cat a > b; fmt")], a, b, change("added", "c")), "RE a, W b, W c");
  assert.equal(withSeen([sh("rm a; false", { isError: true })], change("deleted", "a")), "D a");
  assert.equal(withSeen([sh("crash", null)], a), "E a");
  assert.equal(withSeen([file("read", "a"), sh("rename")], change("renamed", "b", "a")), "RM b");
  assert.equal(withSeen([sh("mv a b")], change("deleted", "a"), change("added", "b")), "M b");
  assert.equal(withSeen([sh("touch a; tidy")], change("deleted", "a")), "WD a");
});

test("the snapshots tell a folder from a file", () => {
  assert.equal(withSeen([sh("rm -r d")], change("deleted", "d/a")), "D d/a");
  assert.equal(withSeen([sh("cp a d")], change("added", "d/a")), "W d/a");
  assert.equal(withSeen([file("read", "a"), sh("mv a d")], change("renamed", "d/a", "a")), "RM d/a");
  assert.equal(withSeen([sh("mv d e")], change("deleted", "d/a"), change("added", "e/a")), "M e/a");
  assert.equal(withSeen([sh("mv d e")], change("renamed", "e/d/a", "d/a")), "M e/d/a");
});

test("rows do not depend on when the snapshots report, or on how often rows are asked for", () => {
  for (let seed = 1; seed <= 200; seed++) {
    const random = seeded(seed);
    const pick = (list) => list[random(list.length)];
    const path = () => pick(["a", "b", "d", "d/a", "d/b", "e/a"]);
    const changes = () => [change(pick(["added", "modified", "deleted"]), path()), change("renamed", path(), path())];
    const steps = Array.from({ length: 12 }, (_, n) =>
      pick([
        `prompt-${n}`,
        file("edit", path()),
        file("read", `/${pick(["x", "lib"])}/a`),
        tool("rp_exec", { cmd: "read lib:a" }),
        sh(`mv ${path()} ${path()}`),
        sh(`rm -r ${path()}`, pick([{}, null])),
      ]),
    );
    const reports = steps.map((_, n) => [`turn-${n}`, `call-${n}`, changes().slice(random(3))]);
    const [early, late] = [createCollector(CWD), createCollector(CWD)];
    for (const report of reports) early.addSeen(...report);
    for (const entry of entriesOf(steps)) {
      early.add(entry);
      late.add(entry);
      late.addSeen(...pick(reports).slice(0, 2), changes());
      late.rows();
    }
    for (const report of reports.toReversed()) late.addSeen(...report);
    assert.deepEqual(late.rows(), early.rows(), `seed ${seed}`);
  }
});

test("a file in another repository is shown under that folder's name, unless two rows would look alike", (t) => {
  const { root, cwd } = createProject(t, { "../lib/.git/": "" });
  const steps = [file("read", "../lib/src/a"), file("read", "../lib/b"), file("read", "lib/b"), file("read", "../c")];
  assert.deepEqual(listed(collect(steps, cwd).rows()), [
    `R ${root}/c`,
    `R ${cwd}/lib/b`,
    `R ${root}/lib/b`,
    "R lib/src/a",
  ]);
});

test("a row is made again only when its file changes, and is short again once its namesake has gone", (t) => {
  const { cwd } = createProject(t, { "../lib/.git/": "" });
  const collector = collect([file("read", "a"), file("read", "../lib/b"), file("read", "lib/b")], cwd);
  const first = collector.rows();
  for (const entry of entriesOf(["", "", "", sh("mv lib/b c")])) collector.add(entry);
  assert.deepEqual(listed(collector.rows()), ["RM c", "R lib/b", "R a"]);
  assert.equal(collector.rows().at(-1), first.at(-1));
});

test("no malformed entry throws, or hides a sound call", () => {
  const actions = [{ kind: "move", from: "a", to: "b" }];
  const result = { changedFiles: ["a"], createdFiles: [], deletedFiles: [], movedFiles: ["a -> b"] };
  const traces = [
    { id: "1", name: "bash", input: { command: "rm a" }, status: "done", result: {}, nativeCallIds: ["n"] },
  ];
  const nestedCalls = { complete: true, calls: [{ id: "n", name: "read", arguments: { path: "a" }, status: "ok" }] };
  const sound = entriesOf([
    "prompt",
    file("read", "a"),
    tool("exec_command", { cmd: "rm a", workdir: "b" }, { details: { session_id: 1 } }),
    tool("apply_patch", { input: "*** Update File: a" }, { details: { result } }),
    tool("rp", { call: "file_actions", args: { action: "move", path: "a", new_path: "b" } }),
    tool("exec", {}, { details: { cellId: "1", traces }, nestedCalls }),
    tool(
      "wait",
      {},
      { details: { filesTouched: { version: 1, incomplete: false, calls: [{ toolCallId: "1", actions }] } } },
    ),
  ]);
  const junk = [
    undefined,
    null,
    7,
    "",
    "file://%",
    "__proto__",
    "$(".repeat(400),
    "x/".repeat(9000),
    [],
    [null],
    { toString: 1 },
  ];
  function* damaged(value) {
    yield* junk;
    if (typeof value !== "object") return;
    for (const key of Object.keys(value)) {
      for (const part of damaged(value[key]))
        yield Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: part });
    }
  }
  const last = entriesOf([file("write", "/kept")]);
  sound.forEach((entry, index) => {
    for (const broken of damaged(entry)) {
      const rows = collectFilesTouched([...sound.with(index, broken), ...last], CWD);
      assert.ok(rows.some(({ path }) => path === "/kept"));
    }
  });
});
