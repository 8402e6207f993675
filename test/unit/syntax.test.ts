import assert from "node:assert/strict";
import { test } from "node:test";
import { tokenize } from "../../client/syntax/tokenize.ts";

const lineAt = (start) => ({ start, end: start + 1 });

for (const [path, line, kind] of [
  ["src/a.ts", "const a = 1;", "keyword"],
  ["A.PY", "# note", "comment"],
  ["docker/Dockerfile", "FROM node", "keyword"],
  ["main.go", "return 1", "control"],
  ["notes.txt", "const a = 1;", undefined],
  ["long.js", `const a = "${"x".repeat(2000)}";`, undefined],
]) {
  test(`the first token of ${path} is ${kind ?? "not coloured"}`, async () => {
    assert.equal((await tokenize(path, [line], [lineAt(0)]))[0]?.[0]?.[1], kind);
  });
}

test("a line is coloured by what the hidden lines above it have opened, and only lines on show are returned", async () => {
  const lines = ["let a;", "/*", "", "let b;", "let c;", "*/", "12"];
  const { 0: _, ...rest } = await tokenize("a.js", lines, [0, 3, 4, 6].map(lineAt));
  assert.deepEqual(rest, { 3: [[6, "comment"]], 4: [[6, "comment"]], 6: [[2, "number"]] });
});
