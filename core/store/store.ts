// This folder is the store: one SQLite database for each workspace, which holds file contents, snapshots and the
// records of prompts and restores. All SQL is in this folder.

import { randomUUID } from "node:crypto";
import { existsSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Change } from "../changes.ts";
import type { ContentId, FileState } from "../file-state.ts";
import { messageOf } from "../words.ts";
import { Blobs } from "./blobs.ts";
import { type Access, Database, databaseFile, sqliteCode } from "./database.ts";
import { isLocked, leaseName, refuseIfInUse } from "./locks.ts";
import {
  type BisectRecord,
  type CallRecord,
  type KeepRecord,
  type ProcessRecord,
  type PromptRecord,
  Records,
  type RecoveredRecord,
  type RestoreRecord,
  type SessionRecord,
  type SessionSummary,
} from "./records.ts";
import { Snapshots } from "./snapshots.ts";

/** One workspace's history, shared by all its sessions and processes. Only the bridge writes history. */
export class Store {
  readonly folder: string;
  readonly db: Database;
  readonly contents: Blobs;
  readonly snapshots: Snapshots;
  readonly sessions: Records<SessionRecord>;
  readonly prompts: Records<PromptRecord>;
  readonly calls: Records<CallRecord>;
  readonly restores: Records<RestoreRecord>;
  readonly recovered: Records<RecoveredRecord>;
  readonly keeps: Records<KeepRecord>;
  readonly processes: Records<ProcessRecord>;
  /** A store of format 1 lacks this table. */
  readonly summaries: Records<SessionSummary>;

  /** Undefined if the workspace has no store yet. Explain what it throws with `describeFault`. */
  static read(folder: string): Store | undefined {
    return existsSync(databaseFile(folder)) ? new Store(folder, "read") : undefined;
  }

  constructor(folder: string, access: Access) {
    const db = new Database(folder, access);
    this.folder = folder;
    this.db = db;
    this.contents = new Blobs(db);
    this.snapshots = new Snapshots(db);
    this.sessions = new Records(db, "sessions");
    this.prompts = new Records(db, "prompts");
    this.calls = new Records(db, "calls");
    this.restores = new Records(db, "restores");
    this.recovered = new Records(db, "recovered");
    this.keeps = new Records(db, "keeps");
    this.processes = new Records(db, "processes");
    this.summaries = new Records(db, "summaries");
  }

  /** What session entries call this store. */
  get id(): string {
    return basename(this.folder);
  }

  getMeta<T>(key: string): T | undefined {
    const row = this.db.sql("SELECT value FROM meta WHERE key = ?").get(key);
    return row && JSON.parse(row.value as string);
  }

  setMeta(key: string, value: unknown): void {
    this.db.sql("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)").run(key, JSON.stringify(value));
  }

  get bisect(): BisectRecord | undefined {
    return this.getMeta<BisectRecord | null>("bisect") ?? undefined;
  }

  setBisect(record: BisectRecord | undefined): void {
    this.setMeta("bisect", record ?? null);
  }

  /** Notes that a session's entries point at these prompts and restores, which a fork shares with its parent. */
  use(session: string, keys: Iterable<string>): void {
    const note = this.db.sql("INSERT OR IGNORE INTO uses (session, record) VALUES (?, ?)");
    for (const key of keys) note.run(session, key);
  }

  /** The keys of the prompts and restores that a session uses. */
  usedBy(session: string): string[] {
    return this.db.column("SELECT record FROM uses WHERE session = ?", session);
  }

  /** The keys of the prompts and restores that a session shares with no other. */
  usedOnlyBy(session: string): string[] {
    const others = "SELECT 1 FROM uses WHERE record = own.record AND session != own.session";
    return this.db.column(`SELECT record FROM uses own WHERE session = ? AND NOT EXISTS (${others})`, session);
  }

  /** The file of each session, by its id. */
  sessionFiles(): Map<string, string | undefined> {
    return this.#texts("SELECT key, record ->> 'file' AS text FROM sessions");
  }

  summaryStamps(): Map<string, string | undefined> {
    return this.#texts("SELECT key, record ->> 'stamp' AS text FROM summaries");
  }

  #texts(query: string): Map<string, string | undefined> {
    const rows = this.db.sql(query).all();
    return new Map(rows.map(({ key, text }) => [key as string, (text as string | null) ?? undefined]));
  }

  /** What a prompt of any session changed, call by call, or what a restore wrote. */
  sequenceOf(key: string): Change[][] {
    const calls = this.calls.ownedBy(key).map(({ record }) => record.changes);
    const restore = calls.length === 0 ? this.restores.get(key) : undefined;
    return restore?.status === "done" ? [restore.changes] : calls;
  }

  /** What the latest call or restore that changed a path left there, in whichever session. */
  lastStateOf(path: string): FileState | undefined {
    const latestIn = (rows: string) =>
      `SELECT * FROM (SELECT time, record FROM ${rows} instr(record, ?1) ORDER BY time DESC LIMIT 1)`;
    const query = `${latestIn("calls WHERE")} UNION ALL ${latestIn("restores WHERE owner = 'done' AND")} ORDER BY time DESC`;
    const records = this.db.sql(query).all(`"path":${JSON.stringify(path)}`);
    const changes = records.flatMap(({ record }): Change[] => JSON.parse(record as string).changes);
    return changes.find((change) => change.path === path)?.after;
  }

  /** The keys of the prompts and restores whose records were written after the `marks`, which it moves on. */
  writtenSince(marks: Map<string, number>): string[] {
    return Object.entries({ prompts: "key", calls: "owner", restores: "key" }).flatMap(([table, key]) => {
      const [last = 0] = this.db.column<number>(`SELECT coalesce(max(serial), 0) FROM ${table}`);
      const mark = marks.get(table) ?? last;
      marks.set(table, last);
      return this.db.column<string>(`SELECT ${key} FROM ${table} WHERE serial > ?`, mark);
    });
  }

  deleteSession(session: string): void {
    this.db.sql("DELETE FROM uses WHERE session = ?").run(session);
    this.sessions.delete(session);
  }

  /** Notes that a content is to be copied from git, unless the store has it. The note outlives a crash. */
  want(id: ContentId): void {
    if (!this.contents.has(id)) this.db.sql("INSERT OR IGNORE INTO wanted VALUES (?)").run(id);
  }

  wanted(most: number): ContentId[] {
    return this.db.column("SELECT id FROM wanted LIMIT ?", most);
  }

  stopWanting(id: ContentId): void {
    this.db.sql("DELETE FROM wanted WHERE id = ?").run(id);
  }

  /** Whether a Pi has the session open now. */
  isRunning(sessionId: string): boolean {
    return isLocked(this.folder, leaseName(sessionId));
  }

  /** Adds sets of recovered edits, which are given newest first. */
  saveRecovered(owner: string, sets: readonly RecoveredRecord[]): void {
    const time = Date.now();
    for (const [age, set] of sets.entries()) this.recovered.put(`${owner}#${999_999 - age}`, owner, set, time);
  }

  /** The recovered edits of every session, newest first. Those of a restore that did not happen are left out. */
  recoverable() {
    const pending = this.restores.ownedBy("pending").map((row) => row.key);
    return this.recovered
      .since()
      .filter((row) => !pending.some((id) => row.key.startsWith(id)))
      .reverse();
  }

  close(): void {
    this.db.close();
  }
}

/** Ends the name of a store's folder, or of one inside it, from the moment that its deletion begins. */
export const DELETED_SUFFIX = ".deleted";

/** Throws if a Pi uses the store. It leaves its place in one step, so a Pi that starts meanwhile makes a new one. */
export async function deleteStore(folder: string): Promise<void> {
  refuseIfInUse(folder);
  const renamed = join(dirname(folder), randomUUID() + DELETED_SUFFIX);
  renameSync(folder, renamed);
  await rm(renamed, { recursive: true, force: true, maxRetries: 3 });
}

const SQLITE_CAUSES: Record<number, string> = {
  5: "another process has kept the store locked",
  8: "the store is read-only",
  10: "the store's disk failed to read or write, or is full",
  11: "the store is damaged; delete its folder to start afresh",
  13: "the disk is full",
  14: "the store cannot be opened; check its permissions",
  26: "the store is damaged; delete its folder to start afresh",
};

/** The cause of a failure, as a clause that can follow a colon. */
export function describeFault(error: unknown, storeFolder: string): string {
  const cause = SQLITE_CAUSES[sqliteCode(error) ?? 0];
  if (cause) return `${cause} (${storeFolder})`;
  return (error as NodeJS.ErrnoException).code === "ENOSPC" ? "the disk is full" : messageOf(error);
}
