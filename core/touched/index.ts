// This folder works out which files Pi's tool calls touch, from the calls' arguments and results. This file is the
// public module "pi-timeline/touched" (docs/touched-api.md); named-paths.ts serves the recorder before a call runs.
// Imports run from here through nested/, tools/ and shell/ down to common/.
import { isDeepStrictEqual } from "node:util";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { mapPaths, noEvidence, type PathAction, pathsOf } from "./common/evidence.ts";
import { type Fields, fieldsOf, firstText, idOf, listOf } from "./common/fields.ts";
import { resolveCwd, resolvePath } from "./common/paths.ts";
import { createNestedReader } from "./nested/saved.ts";
import { type CallTime, type FileHistory, replay } from "./replay.ts";
import { createRoots } from "./roots.ts";
import { createRowList } from "./rows.ts";
import { createTable } from "./table.ts";
import { isFailureCode } from "./tools/call.ts";
import { readCall } from "./tools/readers.ts";
import type { Diagnostic, FilesTouchedEntry, SeenChange, TouchedRow } from "./types.ts";

export { registerFilesTouchedTracking } from "./nested/tracking.ts";
export type { Diagnostic, FilesTouchedEntry, FileTouchOperation, SeenChange, TouchedRow } from "./types.ts";

/** Every file that the tool calls in `entries` read, wrote, edited, moved or deleted, newest first. */
export function collectFilesTouched(entries: readonly SessionEntry[], cwd?: string | null): FilesTouchedEntry[] {
  const collector = createCollector(cwd);
  for (const entry of entries) collector.add(entry);
  return collector
    .rows()
    .map(({ path, displayPath, operations, lastTimestamp }) => ({ path, displayPath, operations, lastTimestamp }));
}

export interface Collector {
  /** Takes the next entry of a branch. Never throws. */
  add(entry: SessionEntry): void;
  /**
   * Says what the snapshots saw an outermost tool call do, before or after that call's entries are added.
   * `turnEntryId` is the assistant entry that holds the call. Replaces what was said of that call before.
   */
  addSeen(turnEntryId: string, toolCallId: string, changes: SeenChange[]): void;
  /** One row for each file, newest first. Do not change a row: later calls share it while its file stays as it is. */
  rows(): TouchedRow[];
  diagnostics(): Diagnostic[];
}

interface LoggedCall extends CallTime {
  turn: string;
  id: string;
  name: string;
  input: unknown;
  actions: PathAction[];
  /** The call's latest index in the log. */
  position: number;
}

const callKey = (turn: string, toolCallId: string) => `${turn} ${toolCallId}`;

/**
 * Calls are kept in a log and replayed into a table of files. When something new is learned about an earlier call, the
 * table is rolled back to that call only, so the cost depends on what changed and not on the length of the session.
 */
export function createCollector(sessionCwd?: string | null): Collector {
  const cwd = resolveCwd(sessionCwd);
  const log: LoggedCall[] = [];
  /** The table's version before each call that has been replayed. */
  const versions: number[] = [];
  const table = createTable<FileHistory>();
  const prompts: string[] = [];
  const diagnostics: Diagnostic[] = [];
  const turns = new Map<string, LoggedCall[]>();
  const unanswered = new Map<string, LoggedCall[]>();
  const seen = new Map<string, SeenChange[]>();
  /** Commands that outlived their `exec_command` call, by its session id. */
  const running = new Map<string | undefined, LoggedCall>();
  const firstUseOfRoot = new Map<string, number>();
  const roots = createRoots(cwd, (root) => rollBackTo(firstUseOfRoot.get(root) ?? log.length));
  const readNested = createNestedReader(cwd);
  const listRows = createRowList(cwd, table, prompts);

  function rollBackTo(position: number): void {
    const version = versions[position];
    if (version === undefined) return;
    table.revertTo(version);
    versions.length = position;
  }

  function replayNewCalls(): void {
    for (let position = versions.length; position < log.length; position++) {
      const call = log[position] as LoggedCall;
      versions.push(table.version());
      if (call.position !== position) continue;
      const changes = (seen.size > 0 && seen.get(callKey(call.turn, call.id))) || [];
      const actions = call.actions.map((action) => mapPaths(action, roots.resolve));
      if (actions.length > 0 || changes.length > 0) replay(table, actions, changes, call);
    }
  }

  /** A call enters the log when it is made, in case no result ever comes, and moves to the end with its result. */
  function append(call: LoggedCall): void {
    rollBackTo(call.position);
    if (log.at(-1) !== call) call.position = log.push(call) - 1;
  }

  function newCall(turn: string, id: string, name: unknown, input: unknown, timestamp: number): LoggedCall {
    const prompt = prompts.length - 1;
    return { turn, id, name: firstText(name) ?? "", input, actions: [], position: log.length, timestamp, prompt };
  }

  function addCalls(turn: string, content: unknown, timestamp: number): void {
    const calls: LoggedCall[] = [];
    for (const block of listOf(content)) {
      const { type, id, name, arguments: input } = fieldsOf(block);
      if (type !== "toolCall" || typeof id !== "string") continue;
      const call = newCall(turn, id, name, input, timestamp);
      const siblings = unanswered.get(id);
      if (siblings?.[0] && calls.includes(siblings[0])) siblings.push(call);
      else unanswered.set(id, [call]);
      calls.push(call);
      append(call);
    }
    turns.set(turn, calls);
  }

  function addResult(message: Fields, timestamp: number): void {
    const id = idOf(message.toolCallId) ?? "";
    const waiting = unanswered.get(id);
    const asked = waiting?.shift();
    if (waiting?.length === 0) unanswered.delete(id);
    // A slice of entries may start after the call. The result's nested calls still count.
    const call = asked ?? newCall("", id, message.toolName, undefined, timestamp);
    const own = asked ? readCall({ name: call.name, input: call.input, cwd, result: message }) : noEvidence();
    const nested = readNested(call.name, message);
    const gaps = nested ? own.gaps.concat(nested.gaps) : own.gaps;
    if (gaps.length > 0) diagnostics.push({ toolCallId: id, reasons: [...new Set(gaps)] });
    append(call);
    call.timestamp = timestamp;
    call.actions = nested ? own.actions.concat(nested.actions) : own.actions;
    for (const action of call.actions) {
      for (const path of pathsOf(action)) {
        const root = roots.learn(path);
        if (root !== undefined && !firstUseOfRoot.has(root)) firstUseOfRoot.set(root, call.position);
      }
    }
    followProcess(call, fieldsOf(message.details));
  }

  /** A command that is still running counts at once, and is taken back if it fails in the end. */
  function followProcess(call: LoggedCall, { session_id, exit_code }: Fields): void {
    if (call.name === "exec_command" && session_id != null && exit_code == null) running.set(idOf(session_id), call);
    if (call.name !== "write_stdin" || exit_code == null) return;
    const sessionId = idOf(fieldsOf(call.input).session_id);
    const started = running.get(sessionId);
    running.delete(sessionId);
    if (!started || !isFailureCode(exit_code)) return;
    started.actions = [];
    rollBackTo(started.position);
  }

  return {
    add(entry) {
      const { type, id, timestamp: written, message: body } = fieldsOf(entry);
      if (type !== "message") return;
      const message = fieldsOf(body);
      const timestamp = Number.isFinite(message.timestamp)
        ? (message.timestamp as number)
        : Date.parse(firstText(written) ?? "") || 0;
      if (message.role === "user") prompts.push(idOf(id) ?? "");
      else if (message.role === "assistant") addCalls(idOf(id) ?? "", message.content, timestamp);
      else if (message.role === "toolResult") addResult(message, timestamp);
    },

    addSeen(turnEntryId, toolCallId, changes) {
      const resolved = changes.map(({ kind, path, from }) => ({
        kind,
        path: resolvePath(path, cwd),
        from: kind === "renamed" && from ? resolvePath(from, cwd) : undefined,
      }));
      const key = callKey(turnEntryId, toolCallId);
      if (isDeepStrictEqual(resolved, seen.get(key) ?? [])) return;
      seen.set(key, resolved);
      const call = turns.get(turnEntryId)?.find(({ id }) => id === toolCallId);
      if (call) rollBackTo(call.position);
    },

    rows() {
      replayNewCalls();
      return listRows();
    },

    diagnostics: () => [...diagnostics],
  };
}
