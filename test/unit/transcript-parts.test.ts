import assert from "node:assert/strict";
import { test } from "node:test";
import { detailOf, partsOf } from "../../client/viewer/transcript-parts.ts";

const branch = (...entries) =>
  entries.map((entry, at) => ({ id: `e${at}`, ...(entry.type ? entry : { type: "message", message: entry }) }));
const call = (name, args) => ({ type: "toolCall", id: "same", name, arguments: args });
const result = (text, isError) => ({ role: "toolResult", toolCallId: "same", content: [{ text }], isError });

test("prompts, answers, calls and restores are told in order, each call with its own result", () => {
  const entries = branch(
    { role: "user", content: [{ type: "text", text: "Fix it" }, { type: "image" }] },
    { role: "assistant", content: [{ type: "thinking", thinking: "Hm" }, call("bash", { command: "make\nls" })] },
    result("no rule", true),
    {
      role: "assistant",
      content: [{ type: "text", text: "Again." }, call("read", { ranges: [{ to: 5 }], path: "a" })],
    },
    result("text", false),
    { role: "assistant", content: [call("ask", { question: "Why?" })], stopReason: "aborted" },
    { type: "custom", customType: "pi-timeline", data: { v: 1, kind: "restore", id: "r", op: "undo" } },
    { type: "custom_message", customType: "hidden", content: "For the model", display: false },
  );
  assert.deepEqual(
    partsOf(entries, (key) => ({ r: "Undo prompt 1" })[key]),
    [
      { kind: "user", text: "Fix it\n[image]" },
      { kind: "aside", title: "Thinking", text: "Hm" },
      { kind: "call", id: "e1/1", name: "bash", subject: "make", status: "failed" },
      { kind: "answer", text: "Again." },
      { kind: "call", id: "e3/1", name: "read", subject: "a", status: "done" },
      { kind: "call", id: "e5/0", name: "ask", subject: "Why?", status: "unanswered" },
      { kind: "event", text: "Stopped." },
      { kind: "event", text: "Undo prompt 1." },
    ],
  );
  assert.deepEqual(detailOf(entries, "e1/1"), { input: [["command", "make\nls"]], output: "no rule" });
  assert.deepEqual(detailOf(entries, "e3/1").input[0], ["ranges › 1 › to", "5"]);
});

test("malformed entries are passed over", () => {
  const entries = branch(
    { type: "message", message: null },
    { role: "assistant", content: [null, 7, { type: "toolCall", name: 1, arguments: "x" }, { text: {} }] },
    { role: "assistant", content: "Saved as a string" },
    { type: "compaction", summary: 5 },
  );
  assert.deepEqual(
    partsOf(entries, () => undefined),
    [
      { kind: "call", id: "e1/2", name: "", subject: "", status: "unanswered" },
      { kind: "answer", text: "Saved as a string" },
    ],
  );
});
