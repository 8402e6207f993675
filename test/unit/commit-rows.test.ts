import assert from "node:assert/strict";
import { test } from "node:test";
import { placeCommits } from "../../client/timeline/commit-rows.ts";

const prompt = (key, time, head, ...made) => ({ key, time, head, git: [{ created: made.map((id) => ({ id })) }] });

/** Each has the prompts, the log as id → time with the newest first, and each prompt's commits. Pi's end in "!". */
const CASES = {
  "a commit from before the session is left out": [[prompt("1", 1500, "a")], { a: 1000 }, {}],
  "a commit since the last prompt follows it": [[prompt("1", 1500, "a")], { b: 1000, a: 1000 }, { 1: ["b"] }],
  "HEAD decides within one second": [[prompt("1", 1100, "x"), prompt("2", 1900, "a")], { a: 1000 }, { 1: ["a"] }],
  "the time decides where HEAD was on another branch": [
    [prompt("1", 1000, "x"), prompt("2", 9000, "y")],
    { a: 5000 },
    { 1: ["a"] },
  ],
  "Pi's commits follow the prompt that made them": [
    [prompt("1", 1000, "b", "a", "b"), prompt("2", 1500, "c")],
    { c: 1000, b: 1000, a: 1000 },
    { 1: ["c", "b!", "a!"] },
  ],
};

for (const [name, [prompts, times, expected]] of Object.entries(CASES)) {
  test(name, () => {
    const log = Object.entries(times).map(([id, time]) => ({ id, time }));
    const placed = [...placeCommits(log, prompts)].map(([key, commits]) => [
      key,
      commits.map(({ id, madeBy }) => id + (madeBy ? "!" : "")),
    ]);
    assert.deepEqual(Object.fromEntries(placed), expected);
  });
}
