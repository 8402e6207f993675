import assert from "node:assert/strict";
import { test } from "node:test";
import { lasting, listedFileOf, placesOf, renewed } from "../../client/review/listed-file.ts";
import { contentId, fileState } from "../../core/file-state.ts";
import { linesOf } from "../../core/review/lines.ts";
import { changedByPi, unmarked } from "../../core/review/marked-lines.ts";
import { pendingFileOf, pick } from "../../core/review/pending.ts";

/** A file of one word to a line, which Pi took from `reviewed` to `current`. */
function fileOf(reviewed, current) {
  const [before, after] = [reviewed, current].map((words) => {
    const bytes = Buffer.from(words.replaceAll(" ", "\n"));
    return { path: "a", state: fileState(0o644, contentId(bytes)), bytes };
  });
  const mark = { prompt: { key: "1", title: "prompt 1", time: 0 } };
  const marked = changedByPi(unmarked(linesOf(before)), linesOf(after), mark);
  return listedFileOf(pendingFileOf(marked, after, undefined, () => undefined));
}

const PICKS = [
  ["a keep above it", ["a b c ", "a X b Y c "], ["a X b c ", "a X b Y c "], 3],
  ["an edit above it", ["a b ", "a b Y "], ["z a b ", "z a b Y "], 3],
  ["a change to it", ["a b ", "a b Y "], ["a b ", "a b Z "], undefined],
  ["its keep, beside a hunk that is alike", ["a b c ", "a Y b Y c "], ["a b Y c ", "a Y b Y c "], undefined],
];

for (const [event, then, now, line] of PICKS) {
  test(`after ${event}, a pick of the last hunk ${line ? "still stands" : "is refused"}`, () => {
    const [earlier, later] = [fileOf(...then), fileOf(...now)];
    const picked = renewed(later, lasting(earlier, pick(earlier, earlier.hunks.slice(-1))));
    assert.equal(picked && placesOf(later).find(({ item }) => item.id === picked.items[0]).line, line);
  });
}

test("lines are counted as an editor counts them, and a removal at the end is shown on the last", () => {
  assert.deepEqual(
    ["a b ", "a b", ""].map((words) => fileOf("z ", words).lineCount),
    [3, 2, 1],
  );
  assert.equal(placesOf(fileOf("a b c", "a b")).at(-1).line, 1);
});
