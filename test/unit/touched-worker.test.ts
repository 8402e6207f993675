import assert from "node:assert/strict";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { applyUpdate } from "../../client/touched/feed.ts";
import { Channel } from "../../core/rpc.ts";
import { CWD, entriesOf, file, listed, tool } from "./touched-entries.ts";

test("Files Touched lists what every nested call changed, and is sent only the rows that are new", async (t) => {
  const worker = new Worker(new URL("../../client/touched/worker.ts", import.meta.url), {
    workerData: { cwd: CWD, workspace: CWD },
  });
  t.after(() => worker.terminate());
  const { remote } = new Channel(worker, () => undefined);
  const ask = async ({ calls = [], entries }) => {
    await remote.addTurns(calls.length > 0 ? [{ turn: "turn-1", calls, isComplete: true }] : []);
    await remote.addEntries(entries);
    return JSON.parse(await remote.list()).update;
  };
  const calls = ["a", "b"].map((path) => ({
    turn: "turn-1",
    call: "call-1",
    changes: [{ path, before: "absent", after: `file:644:${path.repeat(40)}` }],
    uncovered: [],
  }));
  const entries = entriesOf(["Go", tool("script", {}), file("read", "c")]);
  const first = applyUpdate([], await ask({ calls, entries: entries.slice(0, 3) }));
  assert.deepEqual(listed(first).sort(), ["W a", "W b"]);
  const update = await ask({ entries: entries.slice(3) });
  assert.deepEqual(update.slice(1), [[0, 2]]);
  assert.deepEqual(listed(applyUpdate(first, update)), ["R c", ...listed(first)]);
});
