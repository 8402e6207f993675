import assert from "node:assert/strict";
import { test } from "node:test";
import { attemptsOf, branchWith } from "../../core/history/attempts.ts";
import { History } from "../../core/history/history.ts";

/** Each word is an entry and its parent, in the order of writing. A capital is a prompt, and a small letter is not. */
function historyOf(entries, leaf) {
  const history = new History(() => undefined, "store");
  const outlines = entries.split(" ").map(([id, parent = null]) => {
    const prompt = /[A-Z]/.test(id) && { kind: "user", key: id, time: 0, sent: 0, text: id };
    return { id, parent, kind: "other", ...prompt };
  });
  history.update(outlines, leaf);
  return history;
}

const CASES = [
  ["one branch has none", "A BA CB", "C", []],
  ["a branch that was left", "A BA CB DA", "D", ["after A: B2 C3, to C"]],
  ["a rewind with no prompt since", "A BA CB", "A", ["after A: B2 C3, to C"]],
  ["a branch from the very start", "A BA C", "C", ["after undefined: A1 B2, to B"]],
  ["a branch without a prompt is none", "A xA BA", "B", []],
  ["each end of a branch that branched again", "A BA CB DB EA", "E", ["after A: B2 C3, to C", "after A: B2 D3, to D"]],
  ["a visit to the middle of an attempt adds none", "A BA CB xB DA", "D", ["after A: B2 C3, to C"]],
  ["the last visit to an attempt's end is its end", "A BA xB yB CA", "C", ["after A: B2, to y"]],
];

for (const [name, entries, leaf, expected] of CASES) {
  test(`other attempts: ${name}`, () => {
    const described = attemptsOf(historyOf(entries, leaf)).map(
      ({ after, prompts, leaf }) =>
        `after ${after}: ${prompts.map(({ key, number }) => key + number).join(" ")}, to ${leaf}`,
    );
    assert.deepEqual(described, expected);
  });
}

test("a prompt is looked for on the current branch, and then on the latest that has it", () => {
  const history = historyOf("A BA CB DB EA", "E");
  assert.deepEqual(
    ["A", "B", "C", "Z"].map((key) => branchWith(history, key)?.leaf),
    ["E", "D", "C", undefined],
  );
});
