// This folder handles nested calls, which are the tool calls that another tool makes. This file records them while Pi
// runs, and saved.ts reads them back from a session.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Evidence } from "../common/evidence.ts";
import { type Fields, fieldsOf, firstText, idOf, isFields } from "../common/fields.ts";
import { resolveCwd } from "../common/paths.ts";
import { isTracked, readCall } from "../tools/readers.ts";
import {
  type FilesTouchedRecord,
  isCellTool,
  type NestedEvidence,
  nativeIdsOf,
  readTraces,
  tracesOf,
} from "./saved.ts";

/** This channel is shared with pi-files-touched, whose recorder writes the same records. */
const RECORDER_CHANNEL = "dot314.files-touched.nested-recorder/v1";

/**
 * Saves what nested tool calls did in the outer result's `details.filesTouched`, since the session keeps them only
 * clipped. Call it while the extension loads. If several extensions call it, only the first records.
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
    // Without the hook, a record would only repeat the traces that the result already holds.
    if (ofCell && !hook.isConnected() && !ofCell.calls.some(({ toolCallId: id }) => id.startsWith(`${toolCallId}/`))) {
      return undefined;
    }
    const filesTouched = ofCell ?? live.recordOfCall(toolCallId);
    // If the details are not an object, a field cannot be added without breaking the tool that made them.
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

const PROTOCOL = "@howaboua/pi-codex-conversion/code-mode-preflight/v1";

/** Registers with the broker of pi-codex-conversion, which then reports each nested call in full when it ends. */
function hookCompletions({ events }: ExtensionAPI, onCompletion: (completion: Fields) => void) {
  let broker: Fields | undefined;
  let unsubscribe: unknown;

  function disconnect(): void {
    if (typeof unsubscribe === "function") unsubscribe();
    unsubscribe = undefined;
    broker = undefined;
  }

  const stopListening = events.on(`${PROTOCOL}/available`, (payload) => {
    const offered = fieldsOf(payload);
    if (offered.protocol !== PROTOCOL || offered === broker) return;
    if (typeof offered.isActive === "function" && !offered.isActive()) return;
    disconnect();
    if (typeof offered.registerCompletion !== "function") return;
    broker = offered;
    unsubscribe = offered.registerCompletion((completion: unknown) => onCompletion(fieldsOf(completion)));
  });
  events.emit(`${PROTOCOL}/request`, { protocol: PROTOCOL });

  return {
    /** This is false if there is no broker, or if it is too old to report completions. */
    isConnected: () => broker !== undefined,
    close() {
      stopListening();
      disconnect();
    },
  };
}

/** A script that pi-codex-conversion runs for `exec`, and that later `wait` calls report on. */
interface CodeCell {
  /** The latest state of every trace seen. A single snapshot holds only the last 50. */
  traces: Map<string, Fields>;
  /** How many traces the cell says it has had. */
  total: number;
  counted: Set<string>;
}

/** Holds the evidence of each nested call from its end until Pi saves a result that can include it. */
function createLiveCalls() {
  /** The calls that are in no record yet, in the order in which they ended. */
  const held = new Map<string, Evidence>();
  const cells = new Map<string, CodeCell>();
  const cellOfCall = new Map<string, string>();

  /** Removes and returns the held calls that `belongs` picks, leaving out those for which `repeats` holds. */
  function take(belongs: (id: string) => boolean, repeats: (id: string) => boolean = () => false): NestedEvidence {
    const taken: NestedEvidence = { calls: [], gaps: [] };
    for (const [toolCallId, { actions, gaps }] of held) {
      if (!belongs(toolCallId)) continue;
      held.delete(toolCallId);
      if (repeats(toolCallId)) continue;
      taken.calls.push({ toolCallId, actions });
      taken.gaps.push(...gaps);
    }
    return taken;
  }

  const toRecord = ({ calls, gaps }: NestedEvidence): FilesTouchedRecord => ({
    version: 1,
    incomplete: gaps.length > 0,
    calls,
  });

  /** Notes what an update or a result of `exec` or `wait` says of its cell. */
  function observe(toolCallId: string, details: Fields): void {
    const cellId = idOf(details.cellId);
    if (cellId === undefined) return;
    cellOfCall.set(toolCallId, cellId);
    const cell = cells.get(cellId) ?? { traces: new Map(), total: 0, counted: new Set() };
    cells.set(cellId, cell);
    const traces = tracesOf(details);
    for (const trace of traces) cell.traces.set(idOf(trace.id) ?? "", trace);
    cell.total = Math.max(cell.total, traces.length + (Number(details.droppedTraceCount) || 0));
  }

  return {
    observe,

    hold: (toolCallId: string, evidence: Evidence): void => void held.set(toolCallId, evidence),

    /** The record of the calls that Pi ran for an outer call; undefined if none of them is of a tracked tool. */
    recordOfCall(toolCallId: string): FilesTouchedRecord | undefined {
      const taken = take((id) => id.startsWith(`${toolCallId}/`));
      return taken.calls.length > 0 ? toRecord(taken) : undefined;
    },

    /** The record of what a cell finished since its last result. A call that was not reported is read from its trace. */
    recordOfCell(toolCallId: string, input: Fields, details: Fields, cwd: string): FilesTouchedRecord | undefined {
      observe(toolCallId, details);
      const cellId = cellOfCall.get(toolCallId) ?? idOf(input.cell_id);
      cellOfCall.delete(toolCallId);
      const cell = cellId === undefined ? undefined : cells.get(cellId);
      if (cellId === undefined || !cell) return undefined;
      const { traces, total, counted } = cell;
      const traceOfNative = new Map(
        [...traces].flatMap(([id, trace]) => nativeIdsOf(trace).map((native) => [native, id])),
      );
      const reported = new Set(held.keys());
      const taken = take(
        (id) => traces.has(id) || traceOfNative.has(id) || id.startsWith(`${toolCallId}/`),
        (id) => counted.has(id) || reported.has(traceOfNative.get(id) ?? ""),
      );
      for (const { toolCallId: id } of taken.calls) {
        for (const known of [id, ...nativeIdsOf(traces.get(id) ?? {})]) counted.add(known);
      }
      const snapshot = { status: details.status, traces: [...traces.values()], droppedTraceCount: total > traces.size };
      readTraces(snapshot, cwd, counted, taken);
      // After an abort, which leaves no status, the cell may still be waited for.
      if (details.status === "result" || details.status === "terminated") cells.delete(cellId);
      return toRecord(taken);
    },
  };
}
