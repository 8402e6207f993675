import assert from "node:assert/strict";
import { test } from "node:test";
import { compareMoments, comparePrompts } from "../../core/history/compare.ts";

const state = (letter) => (letter === "-" ? "absent" : `file:644:${letter.repeat(40)}`);
/** "a 1 2" is a change of the file a from version 1 to version 2, and "-" is no file. A fourth word makes it unsure. */
function change(text) {
  const [path, before, after, unsure] = text.split(" ");
  return { path, before: state(before), after: state(after), ...(unsure && { unsure }) };
}
const prompt = (...changes) => ({ kind: "prompt", before: "s", after: "s", sequence: [changes.map(change)] });
const restore = (op, ...changes) => ({ kind: "restore", op, sequence: [changes.map(change)] });

for (const [name, steps, net, expected] of [
  ["two edits of Pi's", [prompt("a 1 2"), prompt("a 2 3")], "a 1 3", "pi"],
  ["a hand edit between them", [prompt("a 1 2"), prompt("a 3 4")], "a 1 4", "mixed"],
  ["a hand edit after them", [prompt("a 1 2"), prompt()], "a 1 3", "mixed"],
  ["a hand edit alone", [prompt(), prompt()], "a 1 2", "other"],
  ["Pi's file that Pi renamed", [prompt("a - 1"), prompt("a 1 -", "b - 1")], "b - 1", "pi"],
  ["the user's file that Pi renamed", [prompt(), prompt("a 1 -", "b - 1")], "b - 1", "mixed"],
  ["the user's file, renamed twice", [prompt("a 1 -", "b - 1"), prompt("b 1 -", "c - 1")], "c - 1", "mixed"],
  ["a rewind of another branch's edit", [prompt("a 1 2"), restore("undo", "a 3 2"), prompt("a 2 4")], "a 1 4", "pi"],
  ["a hand edit that an undo replaced", [prompt("a 1 2"), restore("undo", "a 3 1"), prompt("a 1 4")], "a 1 4", "pi"],
  ["a hand edit that a revert kept", [prompt("a 1 2"), restore("revert", "a 3 4"), prompt()], "a 1 4", "mixed"],
  ["an undo of an earlier prompt", [prompt(), restore("undo", "a 2 1"), prompt()], "a 2 1", "restore"],
  ["an unsure change that Pi built on", [prompt("a 1 2 make"), prompt("a 2 3")], "a 1 3", "pi make"],
  [
    "an unsure change that was undone",
    [prompt("a 1 2 make"), restore("undo", "a 2 1"), prompt("a 1 3")],
    "a 1 3",
    "pi",
  ],
]) {
  test(`${name} is credited to "${expected}"`, () => {
    const items = steps.map((step, key) => ({ ...step, key }));
    const store = { snapshots: { diff: () => [change(net)] } };
    const ends = [
      { prompt: items[0], side: "before" },
      { prompt: items.at(-1), side: "after" },
    ];
    const { files } = compareMoments(store, { items }, ...ends);
    assert.deepEqual(
      files.map(({ author, unsure = "" }) => `${author} ${unsure}`.trim()),
      [expected],
    );
  });
}

test("a range of prompts lists each unbroken run of Pi's changes, and nothing between them", () => {
  const { files } = comparePrompts(undefined, [prompt("a 1 2", "b 1 2"), prompt("a 2 3", "b 5 6"), prompt("b 6 7")]);
  const shown = files.map(({ path, before, after }) => ({ path, before, after }));
  assert.deepEqual(shown, ["a 1 3", "b 1 2", "b 5 7"].map(change));
});
