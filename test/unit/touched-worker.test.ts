import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { CWD, entriesOf, listed, tool } from "./touched-entries.ts";

test("Files Touched lists what every nested call changed, and sends a list only when it is new", async (t) => {
  const worker = new Worker(new URL("../../client/views/touched/worker.ts", import.meta.url));
  t.after(() => worker.terminate());
  const ask = async (news) => {
    worker.postMessage({ id: 1, cwd: CWD, workspace: CWD, wantsList: true, ...news });
    return (await once(worker, "message"))[0];
  };
  const calls = ["a", "b"].map((path) => ({
    turn: "turn-1",
    call: "call-1",
    changes: [{ path, before: "absent", after: `file:644:${path.repeat(40)}` }],
  }));
  const { result } = await ask({ calls, entries: entriesOf(["Go", tool("script", {})]) });
  assert.deepEqual(listed(JSON.parse(result).files).sort(), ["W a", "W b"]);
  assert.deepEqual(await ask({ calls }), { id: 1, result: undefined });
});
