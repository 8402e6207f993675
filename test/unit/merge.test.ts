import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { diffContents } from "../../core/text/diff.ts";
import { revertAllInto, revertInto } from "../../core/text/merge.ts";
import { editLines, fileOf, seeded } from "./line-edits.ts";

/** The merged text, or the line of the conflict. */
function revert(before, after, current, lines) {
  const merge = revertInto(Buffer.from(current), Buffer.from(before), Buffer.from(after), lines);
  return merge.kind === "merged" ? merge.bytes.toString() : merge.line;
}

const CASES = {
  "an edit elsewhere stays": ["a\nb\nc\n", "a\nB\nc\n", "x\na\nB\nc\n", "x\na\nb\nc\n"],
  "an edit of the next line stays": ["a\nb\nc\n", "a\nB\nc\n", "a\nB\nC\n", "a\nb\nC\n"],
  "a line added below added lines stays": ["a\n", "a\nb\n", "a\nb\nc\n", "a\nc\n"],
  "an edit of the same line is a conflict": ["a\nb\nc\n", "a\nB\nc\n", "x\ny\na\nB!\nc\n", 3],
  "a line added among added lines is a conflict": ["a\n", "a\nb\nc\n", "a\nb\nx\nc\n", 2],
  "a line added where lines were removed is a conflict": ["a\nb\nc\n", "a\nc\n", "a\nx\nc\n", 1],
  "an old line is not brought back twice": ["a\nb\nc\n", "a\nB\nc\n", "a\nB\nb\nc\n", 2],
  "a change that is gone changes nothing": ["a\nb\nc\n", "a\nB\nc\n", "a\nb\nc\nd\n", "a\nb\nc\nd\n"],
  "a repeated line is not removed twice": ["a\nx\nx\n", "a\nx\nx\nx\n", "A\nx\nx\n", 0],
  "converted line ends stay": ["a\nb\nc\nd\n", "a\nd\n", "a\r\nd\r\n", "a\r\nb\r\nc\r\nd\r\n"],
  "mixed line ends stay": ["a\r\nb\nc\r\n", "a\r\nB\nc\r\n", "x\na\r\nB\nc\r\n", "x\na\r\nb\nc\r\n"],
  "line ends that the change converted go back": ["a\r\nb\r\n", "a\nB\n", "x\na\nB\n", "x\r\na\r\nb\r\n"],
  "one line end that the change converted goes back": ["a\r\nb\nc\n", "a\nb\nc\n", "a\nb\nC\n", "a\r\nb\nC\n"],
  "a dropped final newline stays dropped": ["a\nb\n", "a\nB\n", "a\nB", "a\nb"],
  "an added final newline stays": ["a\nb", "a\nB", "a\nB\n", "a\nb\n"],
  "a final newline that the change added goes": ["a\nb", "a\nb\nc\n", "x\na\nb\nc\n", "x\na\nb"],
  "a last line comes back below one with no end": ["a\r\nb", "a", "x\r\na", "x\r\na\r\nb"],
  "an added byte order mark stays": ["a\nb\n", "A\nb\n", "\ufeffA\nb\n", "\ufeffa\nb\n"],
  "a mark that the change dropped comes back": ["\ufeffa\nb\n", "A\nb\n", "A\nb\nc\n", "\ufeffa\nb\nc\n"],
  "a binary file as it was left goes back": ["\0a", "\0b", "\0b", "\0a"],
  "a binary file that differs is a conflict": ["\0\na\n\n", "\0\nb\n\n", "\0\nb\n\nc", 0],
};
for (const [name, [before, after, current, expected]] of Object.entries(CASES)) {
  test(name, () => assert.equal(revert(before, after, current), expected));
}

test("only the hunks at the given lines go", () => {
  const [before, after] = ["a\nb\nc\nd\ne\n", "A\nb\nd\nE\nF\n"];
  const at = (start, end) => revert(before, after, after, { start, end });
  assert.equal(at(0, 1), "a\nb\nd\nE\nF\n");
  assert.equal(at(2, 2), "A\nb\nc\nd\nE\nF\n");
  assert.equal(at(4, 5), "A\nb\nd\ne\n");
  assert.equal(at(40, 50), after);
  assert.equal(revert("a\r\nb\r\nc\r\n", "a\nB\nc\n", "a\nB\nc\n", { start: 1, end: 2 }), "a\nb\nc\n");
});

test("an added block is found where another diff program draws it", () => {
  const [before, after] = ["a\n}\nz\n", "a\n}\nb\n}\nz\n"];
  assert.equal(revert(before, after, after, { start: 1, end: 2 }), before);
});

test("an edit made between two changes stays", () => {
  const [a, b, c, d] = ["a\n-\nb\n", "A\n-\nb\n", "mine\n-\nA\n-\nb\n", "mine\n-\nA\n-\nB\n"].map((text) =>
    Buffer.from(text),
  );
  const changes = [
    { before: a, after: b },
    { before: c, after: d },
  ];
  const at = (lines) => revertAllInto(d, changes, lines).bytes.toString();
  assert.equal(at(), "mine\n-\na\n-\nb\n");
  assert.equal(at({ start: 2, end: 3 }), "mine\n-\na\n-\nB\n");
  assert.equal(at({ start: 0, end: 1 }), d.toString());
});

const byTable = (table) => (text) =>
  Buffer.from(
    text.replace(/[^ -~\s]/g, (char) => table[char]),
    "latin1",
  );
const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16 LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16 BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};
const LEGACY = [
  ["Windows-1252", "café", "été", (text) => Buffer.from(text, "latin1")],
  ["Windows-1251", "да", "ад", byTable({ д: "\xe4", а: "\xe0" })],
  ["Shift JIS", "日本", "表", byTable({ 日: "\x93\xfa", 本: "\x96\x7b", 表: "\x95\x5c" })],
];
for (const [name, kept, removed, legacy] of LEGACY) {
  test(`versions in ${name} or Unicode merge if their encodings are the same, and conflict if not`, () => {
    const encoders = Object.entries({ ...ENCODINGS, [name]: legacy });
    for (const [was, then] of encoders) {
      for (const [is, now] of encoders) {
        const merge = revertInto(
          now(`${kept}\r\nnew\r\n-\r\nmine\r\n`),
          then(`${kept}\n${removed}\n-\n`),
          then(`${kept}\nnew\n-\n`),
        );
        const isSame = was.replace(" with a mark", "") === is.replace(" with a mark", "");
        assert.deepEqual(
          merge,
          isSame
            ? { kind: "merged", bytes: now(`${kept}\r\n${removed}\r\n-\r\nmine\r\n`) }
            : { kind: "conflict", line: 0 },
          `${was} to ${is}`,
        );
      }
    }
  });
}

test("text whose encoding cannot be told, or that the file cannot hold, is a conflict", () => {
  const latin = (text) => Buffer.from(text, "latin1");
  const utf8 = ENCODINGS["UTF-8"];
  assert.equal(revertInto(utf8("new\n-\nü\n"), latin("é\n-\n"), latin("new\n-\n")).kind, "conflict");
  assert.equal(revertInto(latin("new\n-\né\n"), utf8("日\n-\né\n"), utf8("new\n-\né\n")).kind, "conflict");
});

test("ASCII merges with UTF-8 and with a code page, but not with UTF-16, and two code pages do not mix", () => {
  const latin = (text) => Buffer.from(text, "latin1");
  for (const save of [latin, ENCODINGS["UTF-8"]]) {
    assert.deepEqual(revertInto(save("B\n-\né\n"), save("b\n-\n"), save("B\n-\n")).bytes, save("b\n-\né\n"));
    assert.deepEqual(revertInto(save("B\n-\nx\n"), save("é\n-\n"), save("B\n-\n")).bytes, save("é\n-\nx\n"));
  }
  assert.equal(revert("b\n-\n", "B\n-\n", ENCODINGS["UTF-16 LE"]("B\n-\n")), 0);
  assert.equal(revert(latin("é\n-\nü\n"), latin("B\n-\nü\n"), latin("B\n-\n\x81\n")), 0);
});

test("bytes that the change damaged come back if the file is as it was left, and are a conflict if not", () => {
  const [before, after] = [Buffer.from("café\n-\n", "latin1"), Buffer.from("caf\ufffd\n-\n")];
  assert.deepEqual(revertInto(after, before, after).bytes, before);
  assert.equal(revert(before, after, `${after}x\n`), 0);
});

/** Files of distinct lines, among which `common` in ten are blank lines and braces. */
function* scenarios(seed, rounds, common) {
  const random = seeded(seed);
  let serial = 0;
  const by = (author) => () => (random(10) < common ? ["", "}"][random(2)] : `${author} ${serial++}`);
  for (let round = 0; round < rounds; round++) {
    const before = Array.from({ length: random(30) }, by("old"));
    const after = editLines(before, random, by("pi"));
    yield { before, after, current: editLines(after, random, by("user")), random };
  }
}

test("a merge keeps every line of the user's, takes out all of the change, and is done once", () => {
  let merged = 0;
  for (const { before, after, current, random } of scenarios(1, 5000, 3)) {
    const end = ["\n", "\r\n"][random(2)];
    const merge = revertInto(fileOf(current, end), fileOf(before), fileOf(after));
    const scenario = JSON.stringify({ before, after, current });
    if (merge.kind === "conflict") {
      assert.ok(merge.line >= 0 && merge.line <= current.length, scenario);
      continue;
    }
    merged++;
    const result = merge.bytes.toString().split(current.length > 0 ? end : "\n");
    const named = (lines) => lines.filter((line) => line.includes(" "));
    const stays = named(current).filter((line) => !line.startsWith("pi"));
    const returns = named(before).filter((line) => !after.includes(line));
    assert.deepEqual(
      named(result).filter((line) => !returns.includes(line)),
      stays,
      scenario,
    );
    assert.deepEqual(
      named(result).filter((line) => returns.includes(line)),
      returns,
      scenario,
    );
    const again = revertInto(merge.bytes, fileOf(before), fileOf(after));
    if (again.kind === "merged") assert.equal(again.bytes.toString(), merge.bytes.toString(), scenario);
  }
  assert.ok(merged > 2500, `only ${merged} merged`);
});

test("reverting each hunk, in any order, gives the old file", () => {
  for (const { before, after, random } of scenarios(2, 2000, 0)) {
    const [old, left] = [fileOf(before, "\r\n"), fileOf(after, "\r\n")];
    const { hunks } = diffContents(old, left);
    let bytes = left;
    while (hunks.length > 0) bytes = revertInto(bytes, old, left, hunks.splice(random(hunks.length), 1)[0].after).bytes;
    assert.deepEqual(bytes, old);
  }
});

test("what git merges cleanly merges to the same bytes", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "merge-"));
  t.after(() => rmSync(folder, { recursive: true }));
  let compared = 0;
  for (const { before, after, current } of [...scenarios(3, 150, 0), ...scenarios(4, 150, 3)]) {
    for (const [name, lines] of Object.entries({ before, after, current }))
      writeFileSync(join(folder, name), fileOf(lines));
    const git = spawnSync("git", ["merge-file", "-p", "current", "after", "before"], { cwd: folder, encoding: "utf8" });
    const ours = revert(fileOf(before), fileOf(after), fileOf(current));
    // Among repeated lines, git picks one place for an edit, where this merge may find it ambiguous.
    if (git.status !== 0 || (typeof ours === "number" && new Set(after).size < after.length)) continue;
    assert.equal(ours, git.stdout, JSON.stringify({ before, after, current }));
    compared++;
  }
  assert.ok(compared > 150, `only ${compared} compared`);
});

test("a file that is past the limits is told from one with a conflict", () => {
  const [current, before, after] = ["mine", "old", "new"].map((word) => Buffer.from(word + "\n".repeat(1_000_001)));
  assert.deepEqual(revertInto(current, before, after), { kind: "conflict", line: 0, isTooComplex: true });
});
