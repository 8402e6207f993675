import assert from "node:assert/strict";
import { test } from "node:test";
import { countChanges } from "../../client/diff/contents.ts";
import { findReverted } from "../../client/diff/reverted.ts";
import { diffFile, SIZE_LIMIT } from "../../core/diff/file-diff.ts";
import { contentId, fileState, linkState } from "../../core/file-state.ts";
import { revertInto } from "../../core/text/merge.ts";

const stored = new Map();
const contents = { size: (id) => stored.get(id)?.length, get: (id) => stored.get(id) };

function put(content) {
  const bytes = Buffer.from(content);
  stored.set(contentId(bytes), bytes);
  return contentId(bytes);
}
const file = (content, mode = 0o644) => fileState(mode, put(content));
const link = (target) => linkState(put(target));

const diffStates = (before, after, more = {}, extent = {}) =>
  diffFile(contents, { path: "a", kind: "modified", before, after, ...more }, { more: 0, unfolded: [], ...extent });
const diff = (before, after, extent) => diffStates(file(before), file(after), {}, extent);

const BRACKETS = { plain: ["", ""], marked: ["[", "]"], omitted: ["<", ">"] };
const textOf = (line) => line.map(([kind, text]) => BRACKETS[kind].join(text)).join("");

/** A row of text for each row of the page. */
const rowsOf = ({ blocks }) =>
  blocks.flatMap((block) => {
    if (block.kind === "fold") return `… ${block.before.end - block.before.start}`;
    if (block.kind === "same") return block.lines.map((line) => ` ${textOf(line)}`);
    return [...block.removed.map((line) => `-${textOf(line)}`), ...block.added.map((line) => `+${textOf(line)}`)];
  });

const numbered = (length, prefix = "line") => Array.from({ length }, (_, at) => `${prefix} ${at + 1}\n`).join("");
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test("a change has three lines of context, and the rest is folded until asked for", () => {
  const versions = [numbered(20), numbered(20).replace("line 10", "line ten")];
  const change = [" line 7", " line 8", " line 9", "-line [10]", "+line [ten]", " line 11", " line 12", " line 13"];
  assert.deepEqual(rowsOf(diff(...versions)), ["… 6", ...change, "… 7"]);
  const unfolded = [{ start: 13, end: 15 }];
  assert.deepEqual(rowsOf(diff(...versions, { unfolded })), ["… 6", ...change, " line 14", " line 15", "… 5"]);
  assert.deepEqual(diff(...versions).counts, { added: 1, removed: 1 });
});

test("words are marked, also across a line that was split, but not in a rewrite", () => {
  assert.deepEqual(rowsOf(diff("sum(a, b);\n", "sum(\n  a, c);\n")), ["-sum(a, [b]);", "+sum(", "+[  ]a, [c]);"]);
  assert.deepEqual(rowsOf(diff("a red old car\n", "a big new car\n")), ["-a [red old] car", "+a [big new] car"]);
  assert.deepEqual(rowsOf(diff("  use(a);\n", "  let b\n  use(b);\n")), ["-  use([a]);", "+[  let b]", "+  use([b]);"]);
  assert.deepEqual(rowsOf(diff("\tx\n", "  x \n")), ["-[\t]x", "+[  ]x[ ]"]);
  assert.deepEqual(rowsOf(diff("今日は晴れ\n", "今日は雨\n")), ["-今日は[晴れ]", "+今日は[雨]"]);
  assert.deepEqual(rowsOf(diff("return first;\n", "throw error;\n")), ["-return first;", "+throw error;"]);
});

test("a long line is shortened around its change", () => {
  const line = (word) => `${"a;".repeat(5000)}${word}${";b".repeat(5000)}\n`;
  const [removed, added] = rowsOf(diff(line("old"), line("new")));
  assert.match(removed, /^-(a;){100}<9,600 more characters>(a;){100}\[old\](;b){100}<9,600 more characters>/);
  assert.equal(added, removed.replace("-", "+").replace("old", "new"));
});

test("a change inside one very long token is marked, also between other changes", () => {
  const line = (word, digit) => `${digit} ${"a".repeat(5000)}${word}${"b".repeat(5000)} ${digit}\n`;
  const [removed, added] = rowsOf(diff(line("X", 1), line("YZ", 2)));
  assert.match(removed, /^-\[1\] a+<[^>]+>a{200}\[X\]b{200}<[^>]+>b+ \[1\]$/);
  assert.match(added, /a\[YZ\]b/);
});

test("reverts mark the files and hunks that they were asked to take out, and no others", () => {
  const changed = {
    path: "a",
    kind: "modified",
    author: "pi",
    before: file("1\nx\n2\nx\n"),
    after: file("1\ny\n2\ny\n"),
  };
  const hunkAt = (start) => ({ paths: ["a"], lines: { start, end: start + 1 } });
  for (const [reverts, author, isWhole, marks] of [
    [[{ paths: ["b"] }], "pi", undefined, [false, false]],
    [[{ left: ["a"] }], "pi", undefined, [false, false]],
    [[{}], "pi", true, [true, true]],
    [[{ paths: ["a"] }], "pi", true, [true, true]],
    [[hunkAt(3)], "pi", false, [false, true]],
    [[hunkAt(3), hunkAt(1)], "pi", true, [true, true]],
    [[hunkAt(3)], "mixed", false, [false, false]],
    [[{}], "other", undefined, [false, false]],
  ]) {
    const [reverted] = findReverted(
      { contents },
      [{ ...changed, author }],
      reverts.map(({ left = [], ...action }) => ({ action, left })),
    );
    const { blocks } = diffStates(changed.before, changed.after, { author, reverted });
    const shown = blocks.filter(({ kind }) => kind === "change").map((block) => block.isReverted === true);
    assert.deepEqual([reverted?.isWhole, shown], [isWhole, marks]);
  }
});

test("a long diff comes in parts, and says how much is left", () => {
  const versions = [numbered(50_000, "old"), numbered(50_000, "new")];
  const first = diff(...versions);
  assert.equal(rowsOf(first).length, 800);
  assert.deepEqual(first.rest, { lines: 99_200, canShow: true });
  assert.deepEqual(first.blocks[0].after, { start: 0, end: 50_000 });
  assert.deepEqual(diff(...versions, { more: 99 }).rest, { lines: 80_000, canShow: false });
  assert.equal(rowsOf(diff("", numbered(1000, "x".repeat(1100)))).length, 40);
});

test("what text does not show is said in words", () => {
  for (const [before, after, note] of [
    [file("a\nb\n"), file("a\r\nb\r\n"), "Line ends changed from LF to CRLF."],
    [file("a\nb\n"), file("a\nb\r\n"), "Line ends changed from LF to a mix of LF and CRLF."],
    [file("a\nb\nc\r\n"), file("a\nb\r\nc\n"), "Line ends changed on 2 lines, from line 2."],
    [file("a\n"), file("a"), "The newline at the end of the file was removed."],
    [file("a\n"), file("\ufeffa\n"), "The encoding changed from UTF-8 to UTF-8 with a byte order mark."],
    [file(utf16("é\n")), file("é\n"), "The encoding changed from UTF-16 LE to UTF-8."],
    [file(utf16("\ud800")), file(utf16("\ud801")), "Only bytes that do not show as text changed (4 bytes → 4 bytes)."],
    [file("a"), file("a", 0o755), "The file's mode changed from 644 to 755: it is now executable."],
    ["folder:755", "folder:700", "The folder's mode changed from 755 to 700."],
    [link("x"), link("y"), "The link's target changed from x to y."],
    ["absent", link("x"), "Added a symbolic link to x."],
    ["folder:755", "absent", "Deleted a folder."],
    ["absent", file(""), "An empty file."],
    [file("a"), file("\0\0"), "A binary file (1 byte → 2 bytes)."],
    ["absent", file("x".repeat(SIZE_LIMIT + 1)), "This file is too large to show here (4,194,305 bytes)."],
    [file(""), file("\n".repeat(1_000_001)), /^Comparing this file line by line would take too long/],
  ]) {
    const { notes, blocks } = diffStates(before, after);
    (typeof note === "string" ? assert.equal : assert.match)(notes[0], note);
    assert.deepEqual(blocks, []);
  }
  assert.deepEqual(diffStates(file("a"), file("a"), { from: "b" }).notes, ["Renamed, with the same content."]);
});

test("a file that became a link shows its lost lines, and none of the link's target", () => {
  const shown = diffStates(file("text\n"), link("target"));
  assert.deepEqual(shown.notes, ["Changed from a file to a symbolic link to target."]);
  assert.deepEqual(rowsOf(shown), ["-text"]);
  assert.equal(shown.hasHunks, false);
});

test("UTF-16, CRLF and a byte order mark give the same diff as plain text", () => {
  const versions = ["one\ncafé 1\n", "one\ncafé 2\n"];
  for (const save of [utf16, (text) => utf16(text).swap16(), (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    assert.deepEqual(diff(...versions.map(save)), diff(...versions));
  }
});

test("bytes that are not UTF-8 are told apart, and do not spoil the other lines", () => {
  const latin = (text) => Buffer.concat([Buffer.from("naïve\n"), Buffer.from(text, "latin1")]);
  const shown = diff(latin("café\n"), latin("cafè\n"));
  assert.deepEqual(rowsOf(shown), [" naïve", "-caf\ufffd", "+caf\ufffd"]);
  assert.deepEqual(shown.notes, ["Bytes that are not UTF-8 are shown as \ufffd."]);
  assert.deepEqual(rowsOf(diff("naïve\n", latin("é\n"))), [" naïve", "+\ufffd"]);
});

test("the Timeline counts the lines that the viewer counts and draws", () => {
  for (const [before, after, added, removed] of [
    ["a\r\nb\r\nc\r\n", "a\nB\nc\n", 1, 1],
    ["a\nb", "a\nb\nc\n", 1, 0],
    ["a\n", "\ufeffa\r\n", 0, 0],
    [utf16("é\nb\n"), "é\n", 0, 1],
    [Buffer.of(0xe9), Buffer.of(0xe8), 1, 1],
  ]) {
    const { counted } = countChanges({ contents }, [{ before: file(before), after: file(after) }]);
    assert.deepEqual(counted, [{ kind: "text", added, removed }]);
    const shown = diff(before, after);
    assert.deepEqual(shown.counts, { added, removed });
    const drawn = (sign) => rowsOf(shown).filter((row) => row.startsWith(sign)).length;
    assert.deepEqual([drawn("+"), drawn("-")], [added, removed]);
  }
});

test("a content that the store lacks is an error, never an empty side", () => {
  assert.throws(() => diffStates(fileState(0o644, "0".repeat(40)), file("a")), /no longer in the store/);
});

test("reverting a change on the page takes back that change alone", () => {
  const before = numbered(12);
  const after = before.replace("line 2\n", "").replace("line 4", "four").replaceAll("\n", "\r\n");
  const reverted = diff(before, after)
    .blocks.filter((block) => block.kind === "change")
    .map((block) => String(revertInto(...[after, before, after].map((text) => Buffer.from(text)), block.after).bytes));
  assert.deepEqual(reverted, [after.replace("line 3", "line 2\r\nline 3"), after.replace("four", "line 4")]);
});
