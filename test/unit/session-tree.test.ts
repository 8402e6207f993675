import assert from "node:assert/strict";
import { test } from "node:test";
import { History } from "../../core/history/history.ts";

const user = (id, parent) => ({ kind: "user", id, parent, key: id, time: 0, sent: 0, text: id });
const texts = (history) => history.prompts.map(({ number, text }) => `${number}${text}`).join(" ");

/** a has the children b and d, b has c, and x and y are each other's parents. The history ends at c. */
function branchedHistory() {
  const history = new History(() => undefined, "store");
  history.update(
    [user("a", null), user("b", "a"), user("c", "b"), user("d", "a"), user("x", "y"), user("y", "x")],
    "c",
  );
  return history;
}

for (const [name, leaf, expected] of [
  ["the same leaf", "c", "1a 2b 3c"],
  ["an earlier entry", "b", "1a 2b"],
  ["another branch", "d", "1a 2d"],
  ["a cycle", "y", "1x 2y"],
  ["an unknown entry", "z", ""],
  ["the session's start", null, ""],
]) {
  test(`the history at ${name} can be read beside the active one, or moved to`, () => {
    const history = branchedHistory();
    assert.deepEqual([texts(history.at(leaf)), texts(history)], [expected, "1a 2b 3c"]);
    history.update([], leaf);
    assert.equal(texts(history), expected);
  });
}

test("one more entry leaves the earlier entries unvisited and their prompts as they were", () => {
  const history = branchedHistory();
  const { path, items } = history;
  for (const entry of path) Object.defineProperty(entry, "parent", { get: () => assert.fail("it was visited") });
  history.update([user("e", "c")], "e");
  assert.equal(texts(history), "1a 2b 3c 4e");
  assert.equal(history.path, path);
  assert.ok(items.every((item, at) => item === history.items[at]));
});
