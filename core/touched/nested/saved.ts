// Reads the nested calls that a tool result keeps: a recorder's record, traces, and Pi's own `nestedCalls`.
import { Value } from "bundled-typebox/value";
import { type Evidence, mapPaths, noEvidence } from "../evidence.ts";
import { type Fields, fieldsOf, idOf, listOf } from "../loose.ts";
import { isAbsolute, resolvePath } from "../paths.ts";
import { isTracked, readCall } from "../tools/readers.ts";
import { FilesTouchedRecord, type NestedEvidence } from "./record.ts";
import { isCellTool, nativeIdsOf, readTraces, tracesOf } from "./traces.ts";

function readNativeCall({ name, status, arguments: input }: Fields, cwd: string): Evidence | undefined {
  if (!isTracked(name)) return undefined;
  const unknown = (why: string) => ({ actions: [], gaps: [`a nested ${name} ${why}`] });
  // Pi saves no results, and these two tell only there what they did.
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
