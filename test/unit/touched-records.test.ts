// How the record of a call is weighed against its text.
import assert from "node:assert/strict";
import { test } from "node:test";
import { History } from "../../core/history/history.ts";
import { createBranchCollector } from "../../core/touched/collector.ts";
import { FileChecker, reportOf } from "../../core/touched/recorded.ts";
import { createProject } from "../support/project.ts";
import { CWD, collect, entriesOf, file, listed, sh, summary, tool } from "./touched-entries.ts";

const text = (letter) => `file:644:${letter.repeat(40)}`;
const added = (path, content = "1") => ({ path, before: "absent", after: text(content) });
const deleted = (path, content = "2") => ({ path, before: text(content), after: "absent" });
const modified = (path) => ({ path, before: text("3"), after: text("4") });
const moved = (from, to) => [deleted(from, "5"), added(to, "5")];

/** The rows after Pi has edited `a`, and has then made a call that has this record. */
function rowsAfter(step, changes, { uncovered = [], isComplete = true } = {}) {
  const collector = createBranchCollector(CWD);
  for (const entry of entriesOf([file("edit", "a"), step])) collector.add(entry);
  collector.rows();
  const calls = [{ call: "call-1", changes, uncovered: uncovered.map((path) => ({ path })) }];
  collector.setReport("turn-1", reportOf(CWD, { calls, isComplete }));
  return collector.rows().toSorted((a, b) => (a.path < b.path ? -1 : 1));
}
const after = (...args) => listed(rowsAfter(...args)).join(", ");

test("shell text that changed nothing adds no mark", () => {
  for (const command of [
    "if [ -f .legacy ]; then mv a b; fi",
    "test -f nope && rm a; rm -rf dist; true",
    "[ -f c ] || echo x > c",
    "sed -i s/absent/x/ c; touch a",
    "cp missing c; mv a /no/such/folder/; true",
    "echo x > scratch; rm scratch",
  ]) {
    assert.equal(after(sh(command), []), "E a", command);
  }
});

test("the record says which commands ran", () => {
  const cases = [
    ["if x; then mv a b; else mv a c; fi", moved("a", "c"), "EM c"],
    ["if x; then mv a b; fi; echo >> a; echo > b", [modified("a"), added("b")], "WE a, W b"],
    ["x && rm a; fmt", [modified("a")], "E a"],
    ["x || echo > b; rm b", [deleted("b")], "E a, D b"],
    ["x && rm a; ls", [deleted("a")], "ED a"],
    ["cd nowhere; rm a", [deleted("a")], "ED a"],
    ["mv a t; mv t b", moved("a", "b"), "EM b"],
    ["mv a b; echo > a", [modified("a"), added("b")], "W a, EM b"],
    ["cat a; sed -i 1d c; mv c d", [deleted("c"), added("d")], "RE a, EM d"],
    ["rm -r ../app; build", [deleted("old"), modified("a")], "E a, D old"],
  ];
  for (const [command, changes, expected] of cases) assert.equal(after(sh(command), changes), expected, command);
});

test("text stands where the record cannot have seen its work", () => {
  const command = sh("rm -r big/x out; touch c");
  assert.equal(after(command, [], { uncovered: ["big", "out/huge"] }), "E a, D big/x, D out");
  assert.equal(after(command, [], { isComplete: false }), "E a, D big/x, W c, D out");
  assert.equal(after(tool("exec_command", { cmd: "x > log" }, { details: { session_id: 1 } }), []), "E a, W log");
  const renamed = [
    { path: "deps", before: "carried:7", after: "absent" },
    { path: "old", before: "absent", after: "carried:7" },
  ];
  assert.equal(after(sh("mv deps old"), renamed), "E a, M old");
  assert.equal(after(sh("x && mv a b; ls"), moved("a", "b"), { isComplete: false }), "EM b");
});

test("a file tool counts even if it wrote the same bytes, under the name that the record gives", () => {
  assert.equal(after(file("write", "b"), []), "E a, W b");
  assert.equal(after(file("edit", "it's"), [modified("it\u2019s")]), "E a, E it\u2019s");
});

test("without a record, a move that may not have run keeps the old row", () => {
  const rowsOf = (command) => summary([file("edit", "a"), sh(command)]);
  for (const command of [
    "if x; then mv a b; fi",
    "if x; then y; elif mv a b; then z; fi",
    "case x in y) mv a b;; esac",
    "for x in $y; do mv a b; done",
    "x && mv a b; y",
    "x && mv a b || y",
    "x || mv a b",
    "! { x && mv a b; }",
    "(x && mv a b) | y",
    "x && mv a b &",
    "x || exit 0; mv a b",
    "bash -c 'x && mv a b'; y",
    "x || eval mv a b",
  ]) {
    assert.equal(rowsOf(command), "E a, EM b", command);
  }
  for (const command of [
    "x; mv a b; y",
    "x && mv a b && y",
    "mv a b || y",
    "x; (y && mv a b) 2>&1",
    "if mv a b; then x; fi",
    "x && bash -c 'y && mv a b'",
    "mv a b; exit",
  ]) {
    assert.equal(rowsOf(command), "EM b", command);
  }
  assert.equal(collect([file("edit", "a"), sh("x && rm a; y")]).rows()[0].deleted, false);
});

test("a row names the command of an unsure change, also after a move", () => {
  const [a, b] = rowsAfter(sh("npm test"), [{ ...modified("a"), unsure: "npm test" }, added("b")]);
  const checker = new FileChecker(new History(() => undefined, "store"), undefined, CWD);
  assert.deepEqual(
    [a, b].map((row) => checker.statusOf(row).notes),
    [["changed while `npm test` ran"], []],
  );
  const collector = collect([sh("make"), sh("mv a b")]);
  collector.addSeen("turn-0", "call-0", [{ path: `${CWD}/a`, kind: "added", unsure: "make" }]);
  assert.partialDeepStrictEqual(collector.rows(), [{ displayPath: "b", unsure: "make" }]);
});

test("a file has one row under all its names, and a link that is moved has its own", (t) => {
  const links = { linked: { link: "real" }, alias: { link: "real/a" }, "../door": { link: "project" } };
  const project = createProject(t, { "real/a": "", ...links });
  const collector = createBranchCollector(project.path("../door"));
  const steps = [file("read", "alias"), file("edit", "linked/a"), sh("rm linked/gone; mv old alias")];
  for (const entry of entriesOf(steps)) collector.add(entry);
  assert.deepEqual(listed(collector.rows()), ["M alias", "D real/gone", "RE real/a"]);
});

test("a path that is too long to exist is listed without a look at the disk", () => {
  const collector = createBranchCollector(CWD);
  for (const entry of entriesOf([sh(`cat ${"x/".repeat(20_000)}a`)])) collector.add(entry);
  assert.equal(collector.rows().length, 1);
});
