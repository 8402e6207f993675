import assert from "node:assert/strict";
import { test } from "node:test";
import { describeChanges } from "../../core/changes.ts";
import { contentId, fileState } from "../../core/file-state.ts";

const stored = new Map();
const contents = { size: (id) => stored.get(id)?.length, get: (id) => stored.get(id) };
function stateOf(text) {
  const bytes = Buffer.from(text);
  stored.set(contentId(bytes), bytes);
  return fileState(0o644, contentId(bytes));
}
const changesOf = (deleted, added) => [
  ...Object.entries(deleted).map(([path, text]) => ({ path, before: stateOf(text), after: "absent" })),
  ...Object.entries(added).map(([path, text]) => ({ path, before: "absent", after: stateOf(text) })),
];
const renamesIn = (changes) =>
  describeChanges(changes, [], contents).flatMap(({ from, path }) => (from ? [`${from} > ${path}`] : []));
const lines = (word, count) => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join("");
const TEN = lines("old", 10);

for (const [name, deleted, added, expected] of [
  ["the same bytes", { a: TEN }, { b: TEN }, ["a > b"]],
  ["one line edited", { a: TEN }, { b: TEN.replace("old 3", "new 3") }, ["a > b"]],
  ["half of the lines kept", { a: TEN }, { b: lines("old", 5) + lines("new", 5) }, ["a > b"]],
  ["fewer than half kept", { a: TEN }, { b: lines("old", 4) + lines("new", 6) }, []],
  ["a small part of a large file", { a: TEN }, { b: TEN + lines("new", 30) }, []],
  ["other line ends", { a: TEN }, { b: TEN.replaceAll("\n", "\r\n") }, ["a > b"]],
  ["empty files", { a: "" }, { b: "" }, []],
  ["the closer of two copies", { a: TEN }, { b: `${TEN}x\ny\n`, c: `${TEN}x\n` }, ["a > c"]],
  ["equal files keep their names", { "x/a": TEN, "x/b": TEN }, { "y/b": TEN, "y/c": TEN }, ["x/b > y/b", "x/a > y/c"]],
]) {
  test(`renames: ${name}`, () => assert.deepEqual(renamesIn(changesOf(deleted, added)), expected));
}

test("thousands of files that share a header are paired without comparing each with each", () => {
  const files = (name, end) =>
    Object.fromEntries(
      Array.from({ length: 4000 }, (_, n) => [name(n), lines("licence", 20) + lines(`file ${n}`, 20) + end]),
    );
  const changes = changesOf(
    files((n) => `old${n}`, ""),
    files((n) => `new${n}`, "edited\n"),
  );
  const start = process.cpuUsage();
  const found = renamesIn(changes);
  assert.ok(process.cpuUsage(start).user < 3e6);
  assert.equal(found.filter((pair) => /^old(\d+) > new\1$/.test(pair)).length, 4000);
});
