// A Pi extension that speaks pi-codex-conversion's side of the completion hook. Its `exec` and `wait` run nothing:
// they report the `calls` that they are given, in full to the hook and clipped in their traces.
const protocol = "@howaboua/pi-codex-conversion/code-mode-preflight/v1";
const KEPT_TRACES = 50;

const clip = (input) =>
  JSON.parse(JSON.stringify(input), (_, value) =>
    value.length > 99 ? `${value.slice(0, 99)}[value truncated]` : value,
  );

export default function codeCells(pi) {
  const listeners = new Set();
  const broker = {
    protocol,
    isActive: () => true,
    registerCompletion(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
  const announce = () => pi.events.emit(`${protocol}/available`, broker);
  pi.events.on(`${protocol}/request`, announce);
  announce();
  announce();

  const traces = [];
  async function execute(callId, { calls, status = "result", throws }, _signal, onUpdate, { cwd }) {
    const snapshot = (state) => {
      const droppedTraceCount = Math.max(0, traces.length - KEPT_TRACES);
      const details = { cellId: "1", status: state, traces: traces.slice(-KEPT_TRACES), droppedTraceCount };
      return { content: [], details: { ...details, listeners: listeners.size } };
    };
    for (const { name, input, result, hangs } of calls) {
      const id = `${callId}-${traces.length}`;
      const completion = { toolName: name, toolCallId: id, input, cwd, status: "success", result };
      if (!hangs) for (const listener of listeners) await listener(completion);
      traces.push({ id, name, input: clip(input), status: hangs ? "running" : "done" });
      onUpdate(snapshot("running"));
    }
    if (throws) throw new Error("Aborted");
    return snapshot(status);
  }
  for (const name of ["exec", "wait"]) {
    pi.registerTool({ name, label: name, description: name, parameters: { type: "object" }, execute });
  }
}
