// Builds session entries for the files-touched collector, and reads its rows back as literal values.
import { createCollector } from "../../core/touched/index.ts";
import { letterOf } from "../../core/touched/types.ts";

export const CWD = "/srv/app";

/** A call and its result. `result` holds fields of the result message, or is null for a call that got none. */
export const tool = (name, input, result = {}) => ({ name, input, result });
export const sh = (command, result) => tool("bash", { command }, result);
export const file = (name, path) => tool(name, { path });
export const output = (text) => [{ type: "text", text }];

/** A string is a prompt, whose entry id is that string. Call number n is `call-n`, in the entry `turn-n`. */
export function entriesOf(steps) {
  const entry = (id, message, timestamp) => ({ type: "message", id, message: { ...message, timestamp } });
  return steps.flatMap((step, n) => {
    if (typeof step === "string") return [entry(step, { role: "user", content: step }, n * 10)];
    const { name, input, result, id = `call-${n}` } = step;
    const asked = { role: "assistant", content: [{ type: "toolCall", id, name, arguments: input }] };
    const answered = { role: "toolResult", toolCallId: id, toolName: name, content: output("ok"), ...result };
    return [entry(`turn-${n}`, asked, n * 10), ...(result ? [entry(`result-${n}`, answered, n * 10 + 1)] : [])];
  });
}

export function collect(steps, cwd = CWD) {
  const collector = createCollector(cwd);
  for (const entry of entriesOf(steps)) collector.add(entry);
  return collector;
}

/** Rows such as "RE src/a.ts", newest first. */
export const listed = (rows) => rows.map((row) => `${[...row.operations].map(letterOf).join("")} ${row.displayPath}`);

/** The rows in alphabetical order of their paths, followed by "?" if a call was flagged as incomplete. */
export function summary(steps, cwd) {
  const collector = collect(steps, cwd);
  const rows = collector.rows().toSorted((a, b) => (a.displayPath < b.displayPath ? -1 : 1));
  return [...listed(rows), ...(collector.diagnostics().length > 0 ? ["?"] : [])].join(", ");
}
