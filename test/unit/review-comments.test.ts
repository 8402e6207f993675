import assert from "node:assert/strict";
import { test } from "node:test";
import { promptOf } from "../../core/review/comments.ts";

const comment = { path: "a.ts", lines: { start: 2, end: 3 }, code: "x\n", text: "Why?" };

test("one prompt holds each comment with its path, lines and code", () => {
  const removed = {
    path: "b.ts",
    lines: { start: 0, end: 2 },
    version: "before prompt 3",
    code: "-a\n-b",
    isDiff: true,
  };
  assert.equal(
    promptOf([comment, { ...removed, text: "Keep these.\n\nBoth." }, { path: "c.png", code: "", text: "Smaller." }]),
    [
      "Please address these 3 review comments.",
      "Comment 1, in `a.ts`, line 3:",
      "```\nx\n```",
      "> Why?",
      "Comment 2, in `b.ts`, lines 1-2 (before prompt 3):",
      "```diff\n-a\n-b\n```",
      "> Keep these.\n>\n> Both.",
      "Comment 3, in `c.png`:",
      "> Smaller.",
    ].join("\n\n"),
  );
});

for (const [name, fields, expected] of [
  ["a slash command", { text: "/undo" }, "\n\n> /undo"],
  ["a shell command on a later line", { text: "a\r!touch b\u2028!touch c" }, "\n\n> a\n> !touch b\n> !touch c"],
  ["a fence in a comment", { text: "```\nx" }, "\n\n> ```\n> x"],
  ["a fence in the code", { code: "````\n/undo" }, "\n\n`````\n````\n/undo\n`````\n\n"],
  ["a backtick and a line end in a path", { path: "`a\n/undo" }, "In `` `a\ufffd/undo ``, line 3:"],
  ["a terminal's escape", { code: "\ta\x1b[2J" }, "```\n\ta\ufffd[2J\n```"],
  ["a very long selection", { code: "x\n".repeat(203) }, "x\n```\n\n(3 more lines not quoted.)"],
]) {
  test(`${name} stays quoted`, () => {
    const prompt = promptOf([{ ...comment, ...fields }]);
    assert.ok(prompt.startsWith("Please address this review comment.\n\n"), prompt);
    assert.ok(prompt.includes(expected), prompt);
  });
}
