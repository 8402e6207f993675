import assert from "node:assert/strict";
import { test } from "node:test";
import { factsOf } from "../../client/diff/contents.ts";
import { planSides } from "../../client/diff/sides.ts";

const file = (digit, mode = "644") => `file:${mode}:${digit.repeat(40)}`;
const [TEXT, OTHER_TEXT, BINARY, OTHER_BINARY, HUGE, LOST] = ["1", "2", "3", "4", "5", "6"].map((digit) => file(digit));
const SCRIPT = file("1", "755");
const LINK = `link:${"7".repeat(40)}`;
const FACTS = {
  [TEXT]: { kind: "text", size: 3 },
  [SCRIPT]: { kind: "text", size: 3 },
  [OTHER_TEXT]: { kind: "text", size: 4 },
  [BINARY]: { kind: "binary", size: 2048 },
  [OTHER_BINARY]: { kind: "binary", size: 9 },
  [HUGE]: { kind: "large", size: 90e6 },
  [LOST]: { kind: "missing", why: "it is gone" },
  [LINK]: { kind: "link", target: "../b" },
};
const plan = (path, before, after, editor) => planSides({ path, before, after }, (state) => FACTS[state], editor);
const kinds = (...args) => {
  const { before, after } = plan(...args);
  return [before, after].map((side) => side.topic ?? side.kind).join(" | ");
};

for (const [name, path, before, after, single, multi = single] of [
  ["an edit", "a.txt", TEXT, OTHER_TEXT, "text | text"],
  ["an edit with a new mode", "a.txt", OTHER_TEXT, SCRIPT, "text | text"],
  ["an added file", "a.txt", "absent", TEXT, "absent | text"],
  ["a new mode alone", "a.sh", TEXT, SCRIPT, "mode | mode"],
  ["a binary file", "a.bin", BINARY, OTHER_BINARY, "binary | binary"],
  ["an image", "a.PNG", BINARY, OTHER_BINARY, "image | image", "binary | binary"],
  ["a deleted image", "a.png", BINARY, "absent", "image | absent", "binary | absent"],
  ["text that became a link", "a", TEXT, LINK, "text | link", "link | link"],
  ["text that grew too large", "a", TEXT, HUGE, "text | too large", "too large | too large"],
  ["an empty folder", "a", "absent", "folder:755", "absent | folder"],
]) {
  test(`${name} shows as ${single}`, () => {
    assert.equal(kinds(path, before, after, "single"), single);
    assert.equal(kinds(path, before, after, "multi"), multi);
  });
}

test("notes say what differs", () => {
  assert.match(plan("a.sh", TEXT, SCRIPT, "single").after.text, /^Mode 755 \(executable\)$/m);
  assert.equal(plan("a", "absent", LINK, "single").after.text, "Symbolic link to ../b");
  assert.equal(plan("a", BINARY, "absent", "single").before.text, "Binary file\n2,048 bytes, hash 33333333\nMode 644");
});

test("a content that is missing gives its reason and no diff", () => {
  assert.deepEqual(plan("a.txt", LOST, TEXT, "single"), { kind: "missing", why: "it is gone" });
});

test("a large text of a few huge lines is not compared, but one huge line among many is", () => {
  const kindOf = (text) => factsOf("file:644:a", text.length, () => Buffer.from(text)).kind;
  const huge = "x".repeat(2_000_000);
  assert.deepEqual([`// licence\n${huge}\n`, huge + "\nline".repeat(50), "x".repeat(500_000)].map(kindOf), [
    "minified",
    "text",
    "text",
  ]);
});
