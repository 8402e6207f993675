// The files-touched collector, as built, on made-up sessions.
import assert from "node:assert/strict";
import { bash, edit, read } from "../support/script.ts";
import { range } from "./trees.ts";

function entriesOfCall(index) {
  const path = `src/module-${index % 97}/file-${index >> 2}.ts`;
  const calls = [
    read(path),
    edit(path, "a", "b"),
    bash(`cat ${path} | sort > ${path}.new`),
    bash(`mv ${path}.new ${path}`),
  ];
  const { tool, args } = calls[index % calls.length];
  const id = `call-${index}`;
  const messages = [
    { role: "assistant", content: [{ type: "toolCall", id, name: tool, arguments: args }] },
    { role: "toolResult", toolCallId: id, toolName: tool, content: [{ type: "text", text: "ok" }], isError: false },
  ];
  return messages.map((message) => ({
    type: "message",
    id: `${message.role}-${index}`,
    timestamp: new Date(index).toISOString(),
    message: { ...message, timestamp: index },
  }));
}

export async function collector(figures, { scaled, rounds }) {
  const { collectFilesTouched, createCollector } = await import("pi-timeline/touched");
  for (const calls of new Set([1000, 10_000, 100_000].map(scaled))) {
    const { time } = figures.column(`${calls} calls`);
    const entries = range(calls).flatMap(entriesOfCall);
    const live = createCollector("/project");
    for (const entry of entries) live.add(entry);
    live.rows();
    for (const round of range(rounds)) {
      const files = await time("whole session", () => collectFilesTouched(entries, "/project"));
      assert.ok(files.length >= calls / 4);
      await time("one more call, and the list", () => {
        for (const entry of entriesOfCall(calls + round)) live.add(entry);
        return live.rows();
      });
    }
  }
}
