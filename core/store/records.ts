import type { Change, Uncovered } from "../changes.ts";
import { type FileState, isFolder } from "../file-state.ts";
import type { GitChange, GitEffect } from "../git/effects.ts";
import type { Action } from "../protocol.ts";
import type { RestoreEntry } from "../session/entries.ts";
import type { Database } from "./database.ts";
import { MIGRATION_MARK, type RECORD_TABLES } from "./schema.ts";
import type { SnapshotId } from "./snapshots.ts";

/** Why there is nothing to show or restore. `detail` is a clause that can follow a colon. */
export interface Missing {
  reason: "unrecorded" | "failed" | "cleaned" | "elsewhere";
  detail: string;
}

export interface Drift {
  /** Where the files are (`before`) and the branch would have them (`after`), since a sync was passed up. */
  drift: Change[];
  /** Drift on paths that a later step changed. It is back when that step is undone. */
  masked: { step: string; change: Change }[];
  /** What would bring git's state to where the branch has it. */
  gitDrift?: GitEffect[] | undefined;
}

/** Its key is Pi's session id, and its time is that of the session's last use. */
export interface SessionRecord extends Drift {
  file?: string | undefined;
  cwd: string;
  /** The program, and its script if it has one, that last ran the session for a user. */
  pi?: string[] | undefined;
}

/** What a search needs of a session, on all its branches. Its key is Pi's session id. It can always be made again. */
export interface SessionSummary {
  /** The size and time of the session's file when it was read. */
  stamp: string;
  name?: string | undefined;
  startedAt?: number | undefined;
  isFork: boolean;
  items: ItemSummary[];
}

export interface ItemSummary {
  kind: "prompt" | "restore";
  key: string;
  time: number;
  /** A prompt's number on its branch. */
  number: number;
  /** A prompt's whole text, with the messages that steered it, or a restore's title. */
  text: string;
  /** The stored paths that it changed, with both names of a renamed file. */
  paths: string[];
  /** It is not on the branch that the session is at. */
  isOtherAttempt?: true;
  isUndone?: true;
}

/** Its key is the `promptKey`, and its owner is the session that ran it. */
export interface PromptRecord {
  session: string;
  /** How a sentence names it. A prompt that 0.2.0 recorded has none, and its changes count as kept. */
  title?: string;
  before?: SnapshotId;
  after?: SnapshotId;
  /** False while it runs, and for good if Pi died first. */
  finished: boolean;
  /** Where git's HEAD was when it began, in the same form as `head`. */
  startHead?: string | undefined;
  /** Where git's HEAD was when it ended: its commit, if that can be read from git's files. */
  head?: string | undefined;
  /** Why only named paths were covered. */
  limited?: string | undefined;
  missing?: Missing;
  /** Its first open-ended call, and the workspace just before it. */
  openEnded?: { command: string; snapshot: SnapshotId };
  /** An undo has taken it back or passed over it, so a sub-agent may no longer add to its step. */
  isClosed?: boolean;
  /** With `missing`: there was, or may have been, a step. */
  hadStep?: boolean;
}

/** Its owner is the prompt, whose key and a serial number make its own. Only a call that changed something has one. */
export interface CallRecord {
  /** The id of the assistant entry that holds the call. */
  turn: string;
  /** The outermost tool call's id. */
  call: string;
  changes: Change[];
  uncovered: Uncovered[];
  /** What it did to git's state, if anything. */
  git?: GitEffect[];
  /** The workspace after the call. */
  snapshot: SnapshotId;
}

/** Its key is a random id, and its owner is its status. A pending record is the journal of its restore. */
export interface RestoreRecord {
  status: "pending" | "done" | "rolled back" | "cleaned";
  op: RestoreEntry["op"];
  /** What was done, such as `Revert src/a.ts from prompt 3`. */
  title: string;
  /** What was asked for. A restore from before format 2 has none. */
  action?: Action;
  session: string;
  sessionFile?: string | undefined;
  /** From what was on disk to what was written. */
  changes: Change[];
  /** From what git held to what was written. */
  git?: GitChange[];
  /** An undo that merged, so that redo must return the bytes from just before it. */
  keptEdits?: boolean;
  /** What a reject took out. */
  rejected?: PickedLines[] | undefined;
  /** The keys of the steps that an undo took back, oldest first. */
  undone?: string[];
  /** The paths that an undo left as they were, which redo then leaves too. */
  left?: string[];
  head?: string | undefined;
  /** The session's `gitDrift` is void once this is done. */
  endsGitDrift?: boolean;
  /** The session's drift once this is done. */
  drift: Change[];
}

/** One set of recovered edits. Its owner is the restore or the prompt that replaced them. */
export interface RecoveredRecord {
  /** What replaced them, such as a restore's title. */
  title: string;
  session: string;
  /** The paths whose version is the text of an editor, which had not been saved. */
  unsaved?: string[];
  /** `before` is the user's version; `after` is what replaced it. */
  changes: Change[];
}

/** Some pending changes of one version of a file, or all. `ranges` are of the lines that core/review/lines.ts gives. */
export interface PickedLines {
  path: string;
  state: FileState;
  ranges?: { start: number; end: number }[] | undefined;
}

/** The user kept pending changes. Its key is a random id. */
export interface KeepRecord {
  files: PickedLines[];
}

/** The files of a set, without the folders that come back with them. */
export function recoveredFiles({ changes }: RecoveredRecord): string[] {
  const files = changes.filter(({ before, after }) => !isFolder(before) && !(before === "absent" && isFolder(after)));
  return files.map(({ path }) => path).sort();
}

/** A tool call that can write, and that has not been looked after yet. */
export interface RunningCall extends Pick<CallRecord, "turn" | "call"> {
  /** The key of its record, and that of its prompt. */
  key: string;
  prompt: string;
  /** Its shell text, or else its tool's name, for a sentence. */
  command: string;
  named: { path: string; deep: boolean; isGlob?: boolean }[];
  /** It may write more than it names. */
  isOpenEnded: boolean;
  started: number;
}

/** Its key is the process's id in this store. It tells clean-up what a running Pi needs, and outlasts a crash. */
export interface ProcessRecord {
  /** The workspace as of the last look. It is absent while the baseline is taken, which may need any content. */
  snapshot?: SnapshotId | undefined;
  /** The process has stored contents that nothing refers to yet. */
  isStoring?: boolean;
  calls?: RunningCall[];
  isInPrompt?: boolean;
  /** In a record of 0.2.0: states that no snapshot or record holds yet. */
  held?: FileState[];
}

/** A bisect that has not put the files back yet. A workspace has at most one, and clean-up waits for its end. */
export interface BisectRecord {
  /** The owner of its recovered edits. */
  id: string;
  title: string;
  session: string;
  /** The process whose temporary copies hold the guarded files. */
  process: string;
  /** The files as it found them: a snapshot, and the states of the paths that it guards or may write. */
  snapshot?: SnapshotId | undefined;
  states: [path: string, state: FileState][];
  head?: string | undefined;
  /** What it has written for the present run. */
  written: Change[];
}

export interface Row<T> {
  /** Grows with each row written to the table, rewrites included. */
  serial: number;
  key: string;
  owner: string;
  time: number;
  record: T;
}

/** A table of JSON records, each with a key, an owner to find it by, and a time. */
export class Records<T> {
  readonly #db: Database;
  readonly #table: string;

  constructor(db: Database, table: (typeof RECORD_TABLES)[number]) {
    this.#db = db;
    this.#table = table;
  }

  get(key: string): T | undefined {
    return this.#select("WHERE key = ?", key)[0]?.record;
  }

  /** In the order of their keys. */
  ownedBy(owner: string): Row<T>[] {
    return this.#select("WHERE owner = ? ORDER BY key", owner);
  }

  /** The serial numbers of the rows that `ownedBy` gives, without reading their records. */
  serialsOwnedBy(owner: string): number[] {
    return this.#db.column(`SELECT serial FROM ${this.#table} WHERE owner = ? ORDER BY key`, owner);
  }

  /** The serial number of each row, by its key. */
  serials(): Map<string, number> {
    const rows = this.#db.sql(`SELECT key, serial FROM ${this.#table}`).all();
    return new Map(rows.map(({ key, serial }) => [key as string, serial as number]));
  }

  /** Oldest first. */
  since(time = 0): Row<T>[] {
    return this.#select("WHERE time >= ? ORDER BY time, key", time);
  }

  get oldestTime(): number | undefined {
    return this.#db.column<number | null>(`SELECT min(time) FROM ${this.#table}`)[0] ?? undefined;
  }

  /** The next few rows in the order in which they were written. */
  after(serial: number): Row<T>[] {
    return this.#select("WHERE serial > ? ORDER BY serial LIMIT 50", serial);
  }

  /** Brings a copy of the table, by serial number, up to date, and returns its rows. Only new rows are read. */
  update(known: Map<number, Row<T>>): Row<T>[] {
    const serials = new Set(this.#db.column<number>(`SELECT serial FROM ${this.#table}`));
    const last = known.keys().reduce((a, b) => Math.max(a, b), 0);
    for (const serial of known.keys()) if (!serials.has(serial)) known.delete(serial);
    for (const row of this.#select("WHERE serial > ? ORDER BY serial", last)) known.set(row.serial, row);
    return [...known.values()];
  }

  put(key: string, owner: string, record: T, time = Date.now()): void {
    const replace = `INSERT OR REPLACE INTO ${this.#table} (key, owner, time, record) VALUES (?, ?, ?, ?)`;
    this.#db.sql(replace).run(key, owner, time, JSON.stringify(record));
  }

  delete(key: string): void {
    this.#db.sql(`DELETE FROM ${this.#table} WHERE key = ?`).run(key);
  }

  deleteOwnedBy(owner: string): void {
    this.#db.sql(`DELETE FROM ${this.#table} WHERE owner = ?`).run(owner);
  }

  /** Returns how many there were. */
  deleteOlderThan(time: number): number {
    return Number(this.#db.sql(`DELETE FROM ${this.#table} WHERE time < ?`).run(time).changes);
  }

  #select(clause: string, ...values: (string | number)[]): Row<T>[] {
    const rows = this.#db.sql(`SELECT serial, key, owner, time, record FROM ${this.#table} ${clause}`).all(...values);
    return (rows as unknown as Row<string>[])
      .filter(({ key }) => key !== MIGRATION_MARK)
      .map((row) => ({ ...row, record: JSON.parse(row.record) }));
  }
}
