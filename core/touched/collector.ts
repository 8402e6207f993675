import { isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { realPath } from "../locations.ts";
import { mapPaths, noEvidence, type PathAction, pathsOf } from "./common/evidence.ts";
import { type Fields, fieldsOf, firstText, idOf, listOf } from "./common/fields.ts";
import { MAX_PATH, nameOf, parentOf, resolveCwd, resolvePath } from "./common/paths.ts";
import { createNestedReader } from "./nested/saved.ts";
import { type FileHistory, type ReplayedCall, replay } from "./replay.ts";
import { createRoots } from "./roots.ts";
import { createRowList } from "./rows.ts";
import { withoutSkippedReads } from "./skipped-reads.ts";
import { createTable } from "./table.ts";
import { isFailureCode, outputOf } from "./tools/call.ts";
import { readCall } from "./tools/readers.ts";
import type { CallReport, Diagnostic, SeenChange, TouchedRow, TurnReport } from "./types.ts";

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

interface BranchCollector extends Collector {
  /** Replaces all that was said of the calls of an assistant entry, before or after their entries are added. */
  setReport(turnEntryId: string, report: TurnReport): void;
}

interface LoggedCall extends ReplayedCall {
  turn: string;
  id: string;
  name: string;
  input: unknown;
  /** The call's latest index in the log. */
  position: number;
  /** Its command went on running, so the snapshots may not have seen all that it did. */
  outlivesResult?: boolean;
}

const NO_REPORT: CallReport = { changes: [], uncovered: [] };

/** Follows the links in a resolved path, as far as it exists on this machine. */
const followLinksOnDisk = (path: string) =>
  isAbsolute(path) && path.length <= MAX_PATH ? resolvePath(realPath(path), path) : path;

/**
 * Calls are kept in a log and replayed into a table of files. When something new is learned about an earlier call, the
 * table is rolled back to that call only, so the cost depends on what changed and not on the length of the session.
 */
export function createBranchCollector(sessionCwd?: string | null, { usesDisk = true } = {}): BranchCollector {
  const followLinks = usesDisk ? followLinksOnDisk : (path: string) => path;
  const cwd = resolveCwd(sessionCwd);
  const log: LoggedCall[] = [];
  /** The table's version before each call that has been replayed. */
  const versions: number[] = [];
  const table = createTable<FileHistory>();
  const prompts: string[] = [];
  const diagnostics: Diagnostic[] = [];
  const turns = new Map<string, LoggedCall[]>();
  const unanswered = new Map<string, LoggedCall[]>();
  const reports = new Map<string, TurnReport>();
  /** Commands that outlived their `exec_command` call, by its session id. */
  const running = new Map<string | undefined, LoggedCall>();
  /** Where each path leads. Links change, so this is kept for one replay only. */
  const targets = new Map<string, string>();
  const firstUseOfRoot = new Map<string, number>();
  const roots = createRoots(cwd, (root) => rollBackTo(firstUseOfRoot.get(root) ?? log.length));
  const readNested = createNestedReader(cwd);
  const listRows = createRowList(followLinks(cwd), table, prompts);

  function rollBackTo(position: number): void {
    const version = versions[position];
    if (version === undefined) return;
    table.revertTo(version);
    versions.length = position;
  }

  /** Gives each file one name. Reads and writes go through a link, but a move or a deletion takes the link itself. */
  function locate(action: PathAction, { changes }: CallReport): PathAction {
    const takesLink = action.kind === "move" || action.operation === "delete";
    return mapPaths(action, (spelling) => {
      const path = roots.resolve(spelling);
      const target = targets.get(path) ?? followLinks(path);
      targets.set(path, target);
      const folder = parentOf(path);
      if (folder === undefined || target === path) return target;
      const itself = resolvePath(nameOf(path), followLinks(folder));
      // If the call changed the path itself, it became a link only later.
      return takesLink || changes.some((change) => change.path === itself) ? itself : target;
    });
  }

  function replayNewCalls(): void {
    for (let position = versions.length; position < log.length; position++) {
      const call = log[position] as LoggedCall;
      versions.push(table.version());
      if (call.position !== position) continue;
      const turn = reports.get(call.turn);
      const report = turn?.calls.get(call.id) ?? NO_REPORT;
      if (call.actions.length === 0 && report.changes.length === 0) continue;
      const actions = call.actions.map((action) => locate(action, report));
      replay(table, { ...call, actions }, report, turn?.isComplete === true && !call.outlivesResult);
    }
    targets.clear();
  }

  function setReport(turn: string, report: TurnReport): void {
    if (isDeepStrictEqual(report, reports.get(turn))) return;
    reports.set(turn, report);
    for (const call of turns.get(turn) ?? []) rollBackTo(call.position);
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
    const answered = { name: call.name, input: call.input, cwd, result: message };
    const own = asked ? readCall(answered) : noEvidence();
    if (usesDisk) own.actions = withoutSkippedReads(own.actions, () => outputOf(answered));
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
    call.outlivesResult = call.name === "exec_command" && session_id != null && exit_code == null;
    if (call.outlivesResult) running.set(idOf(session_id), call);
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

    setReport,

    addSeen(turnEntryId, toolCallId, seen) {
      const changes = seen.map(({ path, from, ...rest }) => ({
        ...rest,
        path: resolvePath(path, cwd),
        from: rest.kind === "renamed" && from ? resolvePath(from, cwd) : undefined,
      }));
      const calls = new Map(reports.get(turnEntryId)?.calls).set(toolCallId, { changes, uncovered: [] });
      setReport(turnEntryId, { calls, isComplete: false });
    },

    rows() {
      replayNewCalls();
      return listRows();
    },

    diagnostics: () => [...diagnostics],
  };
}
