// What the store adds to the two lists of touched files, in Pi and in VS Code: reports on the calls for the collector,
// and a check of the collector's rows against the snapshots and the restores.

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { type Change, compose, describeChanges } from "../changes.ts";
import { contentOf, type FileState, isFolder, isKnownByInode } from "../file-state.ts";
import type { History, Prompt, Restore } from "../history/history.ts";
import { toAbsolutePath, toStoredPath } from "../paths.ts";
import type { ContentReader } from "../renames.ts";
import type { CallRecord } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { changedWhile, count } from "../words.ts";
import { resolveCwd } from "./common/paths.ts";
import type { CallReport, FileTouchOperation, TouchedRow, TurnReport } from "./types.ts";

/** The records of the calls of one assistant entry. */
export interface RecordedTurn extends Pick<TurnReport, "isComplete"> {
  turn: string;
  calls: CallRecord[];
}

/** Only a call that changed something has a record, so it takes the prompt's record to show that one changed nothing. */
const isFullyRecorded = ({ missing, limited, before }: Prompt) => !missing && !limited && before !== undefined;

const entriesOf = (history: History, prompt: Prompt) => history.tree.pathTo(prompt.last, prompt.entry);

export function recordedTurns(history: History, prompt: Prompt): RecordedTurn[] {
  const byTurn = Map.groupBy(prompt.calls, (call) => call.turn);
  return entriesOf(history, prompt)
    .filter(({ kind }) => kind === "turn")
    .map(({ id }) => ({ turn: id, calls: byTurn.get(id) ?? [], isComplete: isFullyRecorded(prompt) }));
}

/** Turns the records of a turn into what the collector takes. It takes time in proportion to their changes. */
export function reportOf(workspace: string, { calls, isComplete }: RecordedTurn, contents?: ContentReader): TurnReport {
  const absolute = (path: string) => resolveCwd(toAbsolutePath(workspace, path));
  const describeCall = (parts: CallRecord[]): CallReport => {
    const net = compose(parts.map((part) => part.changes));
    const changes = describeChanges(net, [], contents)
      .filter(({ before, after }) => !isFolder(after) && !(isFolder(before) && after === "absent"))
      .map(({ path, kind, from, before, after, unsure }) => ({
        path: absolute(path),
        kind,
        from: from && absolute(from),
        isEdited: kind === "renamed" && contentOf(before) !== contentOf(after),
        unsure,
      }));
    const renamedUnseen = net.filter(({ before, after }) => isKnownByInode(before) || isKnownByInode(after));
    const uncovered = [...parts.flatMap((part) => part.uncovered), ...renamedUnseen];
    return { changes, uncovered: uncovered.map(({ path }) => absolute(path)) };
  };
  const byCall = [...Map.groupBy(calls, ({ call }) => call)];
  return { calls: new Map(byCall.map(([call, parts]) => [call, describeCall(parts)])), isComplete };
}

/** Says why the records may lack changes that the branch's calls made. Each reason is a clause. */
export function gapsInRecords(history: History): string[] {
  const hasCalls = (prompt: Prompt) => entriesOf(history, prompt).some(({ kind }) => kind === "result");
  const lacking = history.prompts.filter((prompt) => (prompt.missing || prompt.limited) && hasCalls(prompt));
  const clauseFor = ({ missing }: Prompt) => {
    if (!missing) return "was recorded only for named paths";
    return missing.reason === "cleaned" ? "was cleared or cleaned up" : "is not on record";
  };
  return [...Map.groupBy(lacking, clauseFor)].map(
    ([clause, prompts]) => `the history of ${count(prompts.length, "prompt")} ${clause}`,
  );
}

/** The last version of a stored path that any prompt or restore on the branch recorded. */
export function lastContentOf(history: History, path: string): FileState | undefined {
  return history.items
    .flatMap((item) => item.sequence.flatMap((changes) => changes.filter((change) => change.path === path)))
    .flatMap(({ before, after }) => [before, after])
    .findLast(contentOf);
}

/** A row of the collector in a form that can be sent as JSON. */
export interface TouchedFile extends Omit<TouchedRow, "operations" | "isUnconfirmed"> {
  operations: FileTouchOperation[];
  /** Only shell text says that it was read, and it does not exist now. */
  isInDoubt: boolean;
}

export const toTouchedFile = ({ operations, isUnconfirmed, ...row }: TouchedRow): TouchedFile => ({
  ...row,
  operations: [...operations],
  isInDoubt: isUnconfirmed && !existsSync(row.path),
});

/** What a list shows of a file beside its operations. */
export interface FileStatus {
  /** Pi deleted the file, or a restore removed it, and nothing has put it back. */
  isGone: boolean;
  notes: string[];
}

// Prompts and restores never change, so what is worked out for one is kept for as long as it lives.
const absences = new WeakMap<Prompt, Map<string, boolean>>();
const changesByPath = new WeakMap<Restore, Map<string, Change>>();

/** Holds the collector's rows against history as it is now. */
export class FileChecker {
  readonly #store: Store | undefined;
  readonly #workspace: string;
  readonly #restores: Restore[];
  /** The prompt of each user message. A steering message belongs to the prompt that it steers. */
  readonly #promptOfMessage = new Map<string, Prompt>();

  constructor(history: History, store: Store | undefined, workspace: string) {
    this.#store = store;
    this.#workspace = workspace;
    this.#restores = history.items.filter((item) => item.kind === "restore");
    const byEntry = new Map(history.prompts.map((prompt) => [prompt.entry, prompt]));
    let prompt: Prompt | undefined;
    for (const { id, kind } of history.path) {
      prompt = byEntry.get(id) ?? prompt;
      if (prompt && kind === "user") this.#promptOfMessage.set(id, prompt);
    }
  }

  /** The prompts that touched a file, oldest first. */
  promptsOf(file: TouchedFile): Prompt[] {
    return [...new Set(file.prompts.flatMap((id) => this.#promptOfMessage.get(id) ?? []))];
  }

  /** Whether the snapshots show that the file was not there for any of the commands that would have read it. */
  neverExisted(file: TouchedFile): boolean {
    if (!file.isInDoubt || !isAbsolute(file.path)) return false;
    const path = toStoredPath(this.#workspace, file.path);
    const prompts = this.promptsOf(file);
    return !isAbsolute(path) && prompts.length > 0 && prompts.every((prompt) => this.#wasAbsent(path, prompt));
  }

  statusOf({ path, deleted, lastTimestamp, unsure }: TouchedFile): FileStatus {
    const notes = unsure === undefined ? [] : [changedWhile(unsure)];
    const stored = toStoredPath(this.#workspace, path);
    const restore = this.#restores.findLast((one) => one.time >= lastTimestamp && changeBy(one, stored));
    const isGone = restore ? changeBy(restore, stored)?.after === "absent" : deleted;
    const op = restore?.action?.op === "reject" ? "reject" : restore?.op;
    if (restore && isGone !== deleted) notes.unshift(`${isGone ? "removed" : "put back"} by ${op}`);
    return { isGone, notes };
  }

  #wasAbsent(path: string, prompt: Prompt): boolean {
    const known = absences.get(prompt) ?? new Map<string, boolean>();
    absences.set(prompt, known);
    try {
      const isAbsentFrom = (snapshot?: string) =>
        !!snapshot && this.#store?.snapshots.stateAt(snapshot, path) === "absent";
      if (!known.has(path))
        known.set(path, isFullyRecorded(prompt) && [prompt.before, prompt.after].every(isAbsentFrom));
    } catch {
      // A snapshot that has just been cleaned up proves nothing.
    }
    return known.get(path) === true;
  }
}

function changeBy(restore: Restore, path: string): Change | undefined {
  const byPath = changesByPath.get(restore) ?? new Map(restore.changes.map((change) => [change.path, change]));
  changesByPath.set(restore, byPath);
  return byPath.get(path);
}
