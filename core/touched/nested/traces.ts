// The traces that pi-codex-conversion saves with the results of `exec` and `wait`.
import type { Evidence } from "../evidence.ts";
import { type Fields, fieldsOf, idOf, isText, listOf } from "../loose.ts";
import { isTracked, readCall } from "../tools/readers.ts";
import type { NestedEvidence } from "./record.ts";

export const isCellTool = (toolName: unknown): boolean => toolName === "exec" || toolName === "wait";

export const tracesOf = (details: Fields): Fields[] => listOf(details.traces).map(fieldsOf);

const isFinished = ({ status }: Fields): boolean => status === "done" || status === "error";

/** The ids under which Pi itself ran a traced call. */
export const nativeIdsOf = (trace: Fields): string[] => listOf(trace.nativeCallIds).filter(isText);

/**
 * Adds the finished traces that are not in `counted`, and counts them. Where a trace says too little, `readNative`
 * may know the same call from Pi's own record.
 */
export function readTraces(
  details: Fields,
  cwd: string,
  counted: Set<string>,
  { calls, gaps }: NestedEvidence,
  readNative: (id: string) => Evidence | undefined = () => undefined,
): void {
  if (details.droppedTraceCount) gaps.push("some nested calls were dropped from the trace");
  if (details.traces != null && !Array.isArray(details.traces)) gaps.push("the trace is malformed");
  for (const trace of tracesOf(details)) {
    const { name, input, status } = trace;
    const id = idOf(trace.id);
    if (id === undefined || !isText(name)) {
      gaps.push("the trace is malformed");
      continue;
    }
    const nativeIds = nativeIdsOf(trace);
    if (counted.has(id) || (nativeIds.length > 0 && nativeIds.every((native) => counted.has(native)))) continue;
    if (!isFinished(trace)) {
      if (isTracked(name) && details.status !== "yielded") gaps.push(`a nested ${name} did not finish`);
      continue;
    }
    const result = { ...fieldsOf(trace.result), ...(status === "error" && { isError: true }) };
    const own = isTracked(name) ? readCall({ name, input, cwd, result, traced: true }) : undefined;
    const natives = own?.gaps.length === 0 ? [] : nativeIds.filter((native) => !counted.has(native));
    const fromPi = natives.flatMap((native) => readNative(native) ?? []);
    const sources = fromPi.length > 0 ? fromPi : own ? [own] : [];
    if (sources.length === 0) continue;
    for (const known of [id, ...nativeIds]) counted.add(known);
    calls.push({ toolCallId: id, actions: sources.flatMap(({ actions }) => actions) });
    gaps.push(...new Set(sources.flatMap((source) => source.gaps)));
  }
}
