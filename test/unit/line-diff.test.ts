import assert from "node:assert/strict";
import { test } from "node:test";
import { diffArrays } from "diff";
import { countLines, diffContents, diffLines } from "../../core/text/diff.ts";
import { decodeText, splitLines } from "../../core/text/text.ts";
import { editLines, fileOf, seeded } from "./line-edits.ts";

function counts(before, after) {
  const { kind, hunks } = diffContents(Buffer.from(before), Buffer.from(after));
  return { kind, ...(hunks && countLines(hunks)) };
}
const text = (added, removed) => ({ kind: "text", added, removed });
const utf16 = (string) => Buffer.from(`\ufeff${string}`, "utf16le");

function assertLeadsTo(before, after, hunks) {
  const parts = hunks.flatMap((hunk, at) => [
    before.slice(hunks[at - 1]?.before.end ?? 0, hunk.before.start),
    after.slice(hunk.after.start, hunk.after.end),
  ]);
  assert.deepEqual([...parts, before.slice(hunks.at(-1)?.before.end ?? 0)].flat(), after);
  assert.ok(hunks.every((hunk, at) => at === 0 || hunk.after.start > hunks[at - 1].after.end));
}

test("hunks lead from one side to the other by the fewest lines", () => {
  const random = seeded(1);
  for (let round = 0; round < 3000; round++) {
    const line = () => String(random(2 + (round % 9)));
    const before = Array.from({ length: random(25) }, line);
    const after = editLines(before, random, line);
    const hunks = diffLines(before, after);
    assertLeadsTo(before, after, hunks);
    const fewest = diffArrays(before, after).reduce((sum, part) => sum + (part.added ? part.count : 0), 0);
    assert.equal(
      hunks.reduce((sum, hunk) => sum + hunk.after.end - hunk.after.start, 0),
      fewest,
    );
  }
});

test("a byte that is not UTF-8 changes a line, but a line end, a final newline or a byte order mark does not", () => {
  assert.deepEqual(counts("a\nb\n", "a\r\nb\r\n"), text(0, 0));
  assert.deepEqual(counts("a\nb\n", "a\nb"), text(0, 0));
  assert.deepEqual(counts("a\nb\n", "\ufeffa\nb\n"), text(0, 0));
  assert.deepEqual(counts([0x61, 10, 0xe9, 10], [0x61, 10, 0xe8, 10]), text(1, 1));
  assert.deepEqual(counts("", "a\n\nb"), text(3, 0));
});

test("UTF-16 with a byte order mark is text", () => {
  assert.deepEqual(counts(utf16("a\r\nb\r\n"), utf16("a\r\nĊ\r\nb\r\n")), text(1, 0));
  assert.deepEqual(splitLines(decodeText(utf16("a\r\nĊ").swap16())), { texts: ["a", "Ċ"], ends: ["\r\n", ""] });
  assert.deepEqual(counts("a\n", "a\0\n"), { kind: "binary" });
});

test("a rewritten lock file of 50,000 lines has a diff", () => {
  const random = seeded(2);
  const lock = () =>
    Array.from({ length: 10_000 }, (_, n) => [
      `"package-${n}": {`,
      `"version": "1.${random(30)}.0",`,
      `"integrity": "${random(2 ** 30)}",`,
      `"dev": ${random(2) === 0}`,
      "},",
    ]).flat();
  const [before, after] = [lock(), lock()];
  const hunks = diffLines(before, after, Infinity);
  assertLeadsTo(before, after, hunks);
  assert.ok(hunks.length >= 10_000);
});

test("a minified line of 5 MB is one line", () => {
  const line = "f(x);".repeat(1_000_000);
  assert.deepEqual(counts(`${line}a`, `${line}b`), text(1, 1));
});

test("a diff past the limits says so", () => {
  const random = seeded(3);
  const noise = () => fileOf(Array.from({ length: 50_000 }, () => random(4)));
  assert.deepEqual(diffContents(noise(), noise(), 20), { kind: "too complex" });
  assert.deepEqual(counts("", "\n".repeat(1_000_001)), { kind: "too complex" });
});
