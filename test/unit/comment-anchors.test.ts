import assert from "node:assert/strict";
import { test } from "node:test";
import { anchorAt, locate } from "../../client/comments/anchor.ts";

// Each letter is a line. The comment is on "cd" in "abcdef".
const anchor = anchorAt([..."abcdef"], { start: 2, end: 4 });

for (const [edit, text, start, code] of [
  ["no edit", "abcdef", 2, "cd"],
  ["lines added above", "xyabcdef", 4, "cd"],
  ["a line removed above", "bcdef", 1, "cd"],
  ["lines added on both sides", "abxcdyef", 3, "cd"],
  ["a line added inside", "abcxdef", 2, "cxd"],
  ["a change to one of its lines", "abXdef", 2, "Xd"],
  ["the removal of one of its lines", "abdef", 2, "d"],
  ["a change to every line", "ABCDEF", 2, "CD"],
  ["its replacement by more lines", "abxyzef", 2, "xyz"],
  ["the removal of all its lines", "abef", 2, undefined],
]) {
  test(`a comment finds its place after ${edit}`, () => {
    assert.deepEqual(locate(anchor, [...text]), {
      lines: { start, end: start + (code?.length ?? 0) },
      code: code && [...code].join("\n"),
    });
  });
}
