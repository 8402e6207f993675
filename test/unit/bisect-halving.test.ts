import assert from "node:assert/strict";
import { test } from "node:test";
import { decide, verdictOf } from "../../bridge/engine/bisect/halving.ts";

const VERDICTS = { p: "passes", f: "fails", s: "skipped" };

/** `truth` has a letter for each point. Returns the last decision and the points that were run. */
function search(truth, reverts = {}) {
  const verdicts = [...truth].map(() => undefined);
  for (const runs = []; ; ) {
    const decision = decide(verdicts, (point) => reverts[point]);
    if (decision.kind !== "run") return { decision, runs };
    assert.equal(verdicts[decision.point], undefined, "a point is run twice");
    verdicts[decision.point] = VERDICTS[truth[decision.point]];
    runs.push(decision.point);
  }
}

test("exit codes mean what they do to git bisect run", () => {
  const table = { passes: [0], fails: [1, 2, 124, 126, 127], skipped: [125], abort: [128, 130, 255, -1, null] };
  for (const [verdict, codes] of Object.entries(table))
    for (const code of codes) assert.equal(verdictOf(code), verdict, `code ${code}`);
});

const found = (first, last = first) => ({ kind: "found", first, last });
const noRange = (end, verdict) => ({ kind: "no range", end, verdict });

for (const [name, truth, decision, runs, reverts] of [
  ["it passes now", "pfp", noRange("now", "passes"), [2]],
  ["it skips now", "pfs", noRange("now", "skipped"), [2]],
  ["it failed at the start", "fpf", noRange("start", "fails"), [2, 0]],
  ["it skips the start", "spf", noRange("start", "skipped"), [2, 0]],
  ["one change", "pf", found(1), [1, 0]],
  ["the middle", "pppppffff", found(5), [8, 0, 4, 6, 5]],
  ["a skip away from the culprit", "ppppspfff", found(6), [8, 0, 4, 3, 5, 6]],
  ["a skip just before the culprit", "ppsff", found(2, 3), [4, 0, 2, 1, 3]],
  ["only skips", "pssf", found(1, 3), [3, 0, 1, 2]],
  ["a failure that a revert mended", "pffffpff", found(6), [7, 0, 3, 1, 5, 6], { 1: 5 }],
  ["a revert that mended nothing", "pfffffff", found(1), [7, 0, 3, 1, 5], { 1: 5 }],
])
  test(name, () => assert.deepEqual(search(truth, reverts), { decision, runs }));

test("every culprit is found within the number of runs that is first announced", () => {
  for (let points = 2; points <= 70; points++) {
    const { runsLeft } = decide(Array.from({ length: points }));
    for (let culprit = 1; culprit < points; culprit++) {
      const { decision, runs } = search("p".repeat(culprit).padEnd(points, "f"));
      assert.deepEqual(decision, found(culprit));
      assert.ok(runs.length <= runsLeft);
    }
  }
});
