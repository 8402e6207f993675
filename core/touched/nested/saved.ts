// Reads the nested calls that a tool result keeps: a recorder's record, traces, and Pi's own `nestedCalls`.

import type { Static } from "bundled-typebox";
import * as Type from "bundled-typebox";
import { Value } from "bundled-typebox/value";
import { type Evidence, mapPaths, noEvidence, PathAction } from "../common/evidence.ts";
import { type Fields, fieldsOf, idOf, isText, listOf } from "../common/fields.ts";
import { isAbsolute, resolvePath } from "../common/paths.ts";
import { isTracked, readCall } from "../tools/readers.ts";

function readNativeCall({ name, status, arguments: input }: Fields, cwd: string): Evidence | undefined {
  if (!isTracked(name)) return undefined;
  const unknown = (why: string) => ({ actions: [], gaps: [`a nested ${name} ${why}`] });
  // Pi does not save the results of nested calls, and only the results of these two tools say what they did.
  if (name === "apply_patch" || (name === "rp" && status === "ok" && namesFile(input, cwd)))
    return unknown("has no saved outcome");
  if (status === "error") return noEvidence();
  if (status !== "ok") return unknown("did not finish");
  return input === undefined ? unknown("has no saved arguments") : readCall({ name, input, cwd, result: {} });
}

const namesFile = (input: unknown, cwd: string) => readCall({ name: "rp", input, cwd, result: {} }).actions.length > 0;

function readRecord(details: Fields, cwd: string, counted: Set<string>, { calls, gaps }: NestedEvidence): void {
  const record = details.filesTouched;
  if (!Value.Check(FilesTouchedRecord, record)) {
    gaps.push("the saved record is malformed");
    return;
  }
  if (record.incomplete) gaps.push("the saved record is incomplete");
  const normalize = (path: string) => (isAbsolute(path) ? resolvePath(path, cwd) : path);
  for (const { toolCallId, actions } of record.calls) {
    if (counted.has(toolCallId)) continue;
    counted.add(toolCallId);
    calls.push({ toolCallId, actions: actions.map((action) => mapPaths(action, normalize)) });
  }
  for (const trace of tracesOf(details)) {
    const id = idOf(trace.id);
    if (id === undefined || !counted.has(id)) continue;
    for (const native of nativeIdsOf(trace)) counted.add(native);
  }
}

/** Returns a reader of result messages. It remembers each cell's calls, since every result of a cell repeats them. */
export function createNestedReader(cwd: string): (toolName: string, message: Fields) => Evidence | undefined {
  const cells = new Map<string, Set<string>>();

  function countedIn(toolName: string, details: Fields): Set<string> {
    const cellId = idOf(details.cellId);
    if (!isCellTool(toolName) || cellId === undefined) return new Set();
    // Cell ids start again when Pi does.
    const counted = (toolName === "wait" && cells.get(cellId)) || new Set<string>();
    cells.set(cellId, counted);
    return counted;
  }

  return (toolName, message) => {
    const details = fieldsOf(message.details);
    const hasRecord = details.filesTouched !== undefined;
    if (!hasRecord && !isCellTool(toolName) && message.nestedCalls == null) return undefined;
    const found: NestedEvidence = { calls: [], gaps: [] };
    const counted = countedIn(toolName, details);
    const { complete, calls } = fieldsOf(message.nestedCalls);
    const natives = new Map(
      listOf(calls)
        .map(fieldsOf)
        .map((call, index) => [idOf(call.id) ?? `#${index}`, call]),
    );
    const readNative = (id: string) => readNativeCall(natives.get(id) ?? {}, cwd);

    if (hasRecord) readRecord(details, cwd, counted, found);
    else if (isCellTool(toolName)) readTraces(details, cwd, counted, found, readNative);
    if (!hasRecord && message.nestedCalls != null && (complete !== true || !Array.isArray(calls))) {
      found.gaps.push("Pi's list of nested calls is incomplete");
    }
    for (const [id, { status }] of natives) {
      const evidence = counted.has(id) ? undefined : readNative(id);
      if (!evidence) continue;
      if (status !== "unfinished") counted.add(id);
      found.calls.push({ toolCallId: id, actions: evidence.actions });
      found.gaps.push(...new Set(evidence.gaps));
    }
    return { actions: found.calls.flatMap(({ actions }) => actions), gaps: found.gaps };
  };
}

/** `details.filesTouched` of a tool result: what its nested calls did, noted while their data was still whole. */
export const FilesTouchedRecord = Type.Object({
  version: Type.Literal(1),
  incomplete: Type.Boolean(),
  calls: Type.Array(Type.Object({ toolCallId: Type.String(), actions: Type.Array(PathAction) })),
});
export type FilesTouchedRecord = Static<typeof FilesTouchedRecord>;

/** Nested calls in the order that they count, and why some may be missing. */
export interface NestedEvidence {
  calls: FilesTouchedRecord["calls"];
  gaps: string[];
}

/** pi-codex-conversion saves a trace of each nested call with the results of these two tools. */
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
