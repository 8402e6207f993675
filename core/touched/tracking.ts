import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { fieldsOf, firstText, idOf, isFields } from "./loose.ts";
import { hookCompletions } from "./nested/completion-hook.ts";
import { createLiveCalls } from "./nested/live-calls.ts";
import { isCellTool } from "./nested/traces.ts";
import { resolveCwd } from "./paths.ts";
import { isTracked, readCall } from "./tools/readers.ts";

/** Shared with pi-files-touched, whose recorder writes the same records. */
const RECORDER_CHANNEL = "dot314.files-touched.nested-recorder/v1";

/**
 * Saves what nested tool calls did in the outer result's `details.filesTouched`, since the session keeps them only
 * clipped. Call it while the extension loads. However many extensions do, one of them records.
 */
export function registerFilesTouchedTracking(pi: ExtensionAPI): void {
  const claim = { registered: false };
  pi.events.emit(RECORDER_CHANNEL, claim);
  if (claim.registered) return;
  const stopAnswering = pi.events.on(RECORDER_CHANNEL, (other) => {
    if (isFields(other)) other.registered = true;
  });

  let live = createLiveCalls();
  const hook = hookCompletions(pi, ({ toolName: name, toolCallId, input, cwd, status, result: returned }) => {
    const id = idOf(toolCallId);
    if (id === undefined || !isTracked(name)) return;
    const result = {
      content: firstText(returned),
      ...fieldsOf(returned),
      ...(status !== "success" && { isError: true }),
    };
    live.hold(id, readCall({ name, input, cwd: resolveCwd(cwd), result }));
  });

  pi.on("tool_execution_update", ({ toolName, toolCallId, partialResult }) => {
    if (isCellTool(toolName)) live.observe(toolCallId, fieldsOf(fieldsOf(partialResult).details));
  });

  pi.on("tool_result", (event, ctx) => {
    const { toolName: name, toolCallId, input, content, details, isError } = event;
    const cwd = resolveCwd(ctx.cwd);
    if (event.parentToolCallId !== undefined) {
      if (isTracked(name)) live.hold(toolCallId, readCall({ name, input, cwd, result: { content, details, isError } }));
      return undefined;
    }
    const fields = fieldsOf(details);
    const ofCell = isCellTool(name) ? live.recordOfCell(toolCallId, fieldsOf(input), fields, cwd) : undefined;
    // Without the hook, the traces are all there is, and the result has them already.
    if (ofCell && !hook.isConnected() && !ofCell.calls.some(({ toolCallId: id }) => id.startsWith(`${toolCallId}/`))) {
      return undefined;
    }
    const filesTouched = ofCell ?? live.recordOfCall(toolCallId);
    // Details of another shape belong to their tool, and cannot take a field.
    if (!filesTouched || (details != null && !isFields(details))) return undefined;
    return { details: { ...fields, filesTouched } };
  });

  const reset = () => {
    live = createLiveCalls();
  };
  pi.on("session_start", reset);
  pi.on("session_tree", reset);
  pi.on("session_shutdown", () => {
    stopAnswering();
    hook.close();
  });
}
