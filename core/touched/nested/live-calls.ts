// Holds the evidence of nested calls from the moment that each ends until a result is saved that can carry it.
import type { Evidence } from "../evidence.ts";
import { type Fields, idOf } from "../loose.ts";
import type { FilesTouchedRecord, NestedEvidence } from "./record.ts";
import { nativeIdsOf, readTraces, tracesOf } from "./traces.ts";

interface Cell {
  /** The latest state of every trace seen. A single snapshot holds only the last 50. */
  traces: Map<string, Fields>;
  /** How many traces the cell says it has had. */
  total: number;
  counted: Set<string>;
}

export function createLiveCalls() {
  /** In the order that they ended. */
  const held = new Map<string, Evidence>();
  const cells = new Map<string, Cell>();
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

    /** The record of what a cell finished since its last result. Traces stand in for calls that nobody reported. */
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
