import fs, { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { realPath } from "../locations.ts";
import { sleepSync } from "../scheduling.ts";
import { FORMAT_VERSION, upgradeFrom } from "./schema.ts";

const WRITER_PATIENCE_MS = 20_000;
/** After holding the store for this long, in one transaction or in many, a writer leaves a gap for the others. */
const TURN_MS = 100;
/** A writer that waits tries again every millisecond, so several of its tries fall into a gap. */
const GAP_MS = 4;

type Statement = Pick<StatementSync, "get" | "all"> & { run(...values: unknown[]): { changes: number | bigint } };

export const databaseFile = (folder: string) => join(folder, "store.db");

/** SQLite's primary result code, if the error is SQLite's. */
export function sqliteCode(error: unknown): number | undefined {
  const code = (error as { errcode?: unknown } | undefined)?.errcode;
  return typeof code === "number" ? code & 0xff : undefined;
}

export const SQLITE_BUSY = 5;

/** A temporary database need outlast only a crash of its process, so it never waits for the disk. */
export type Access = "read" | "write" | "temporary";

/** Linux's numbers for NFS, SMB, CIFS, SMB2, AFS, OpenAFS, Ceph, Lustre, GPFS and 9P. */
const NETWORK_FILE_SYSTEMS = new Set([
  0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x6b414653, 0x5346414f, 0x00c36400, 0x0bd00bd0, 0x47504653, 0x01021997,
]);

function isOnNetwork(folder: string): boolean {
  if (process.platform === "win32") return realPath(folder).startsWith("\\\\");
  return NETWORK_FILE_SYSTEMS.has(fs.statfsSync(folder).type >>> 0);
}

/** Whether a checkpoint of this SQLite can lose what another connection writes just then. Node 22.19 has 3.50.4. */
export function hasCheckpointRace(version: string): boolean {
  const [, minor = 0, patch = 0] = version.split(".").map(Number);
  return minor < 50 || (minor === 50 && patch < 7) || (minor === 51 && patch < 3);
}

const LOG_LIMIT = "PRAGMA journal_size_limit = 4194304";

/** One connection to a workspace's database. */
export class Database {
  readonly #db: DatabaseSync;
  readonly #file: string;
  readonly #statements = new Map<string, Statement>();
  #inTransaction = false;
  /** What to do before a pause. It is set only in a long transaction. */
  #beforePause: (() => void) | undefined;
  #turnBegan = 0;
  #lastCommit = Number.NEGATIVE_INFINITY;
  #isCurrentFormat = false;

  /** A writer creates the store if there is none, and migrates an older one. Throws if it is damaged, or of a newer format. */
  constructor(folder: string, access: Access) {
    const file = databaseFile(folder);
    if (access !== "read") {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      createPrivately(file);
    }
    this.#file = file;
    this.#db = new DatabaseSync(file, { readOnly: access === "read" });
    try {
      this.#db.exec(`PRAGMA busy_timeout = ${access === "read" ? 1000 : WRITER_PATIENCE_MS}`);
      const version = this.#pragma("user_version");
      if (version > FORMAT_VERSION) {
        throw new Error(`the store was written by a newer Pi Timeline (format ${version}); update Pi Timeline`);
      }
      if (access !== "read") this.#prepareToWrite(access, folder);
      else if (version === 0) throw new Error("the store is still being created");
    } catch (error) {
      this.#db.close();
      throw error;
    }
  }

  #pragma(name: string): number {
    return Number(this.#db.prepare(`PRAGMA ${name}`).get()?.[name]);
  }

  #prepareToWrite(access: Access, folder: string): void {
    if (access === "temporary") this.#db.exec("PRAGMA synchronous = OFF");
    if (this.#pragma("user_version") === 0) this.#db.exec("PRAGMA auto_vacuum = INCREMENTAL");
    // SQLite ignores the busy timeout when two processes switch a new database to WAL at once.
    if (isOnNetwork(folder)) this.#leaveWriteAheadLog();
    else this.#execWhileBusy("PRAGMA journal_mode = WAL");
    // On macOS a plain sync leaves the bytes in the drive's cache. Other systems ignore this.
    this.#db.exec("PRAGMA fullfsync = ON");
    // Checkpoints sync to disk, so the worker runs them when nobody waits.
    if (access === "write") this.#db.exec("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0");
    this.#db.exec(LOG_LIMIT);
    this.transaction(() => {
      if (!this.isCurrentFormat) this.#db.exec(upgradeFrom(this.#pragma("user_version")));
    });
  }

  /** The log needs memory that all connections share, which two machines cannot. A rollback journal needs only locks. */
  #leaveWriteAheadLog(): void {
    try {
      this.#db.exec("PRAGMA journal_mode = TRUNCATE");
    } catch (error) {
      // An older store that another connection has open keeps its log until a writer finds it alone.
      if (sqliteCode(error) !== SQLITE_BUSY) throw error;
    }
  }

  /** False for a reader of a store that no writer has migrated yet, which lacks the newer tables. */
  get isCurrentFormat(): boolean {
    this.#isCurrentFormat ||= this.#pragma("user_version") >= FORMAT_VERSION;
    return this.#isCurrentFormat;
  }

  /** Changes whenever another connection has written to the store. */
  get dataVersion(): number {
    return Number(this.sql("PRAGMA data_version").get()?.data_version);
  }

  /** A prepared statement, kept for reuse. A write outside a transaction is a transaction of its own. */
  sql(text: string): Statement {
    let statement = this.#statements.get(text);
    if (!statement) {
      const prepared = this.#db.prepare(text);
      statement = {
        get: prepared.get.bind(prepared),
        all: prepared.all.bind(prepared),
        run: (...values) => this.transaction(() => prepared.run(...(values as SQLInputValue[]))),
      };
      this.#statements.set(text, statement);
    }
    return statement;
  }

  /** The first column of each row that a query gives. */
  column<T>(text: string, ...values: (string | number)[]): T[] {
    const rows = this.sql(text).all(...values);
    return rows.map((row) => Object.values(row)[0] as T);
  }

  /** Runs synchronous `work` wholly or not at all. Inside another transaction it is part of that one. */
  transaction<T>(work: () => T): T {
    if (this.#inTransaction) return work();
    this.#begin();
    this.#inTransaction = true;
    try {
      const result = work();
      this.#commit();
      return result;
    } catch (error) {
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  /**
   * A transaction that may store any amount. While contents are being put, it commits about every 100 ms and lets other
   * writers in, so a failure takes back only what came after the last pause. `beforeFirstPause` runs just before the
   * first such commit; it must keep clean-up from taking the contents that nothing refers to yet.
   */
  longTransaction<T>(work: () => T, beforeFirstPause?: () => void): T {
    if (this.#inTransaction) return work();
    this.#beforePause = () => {
      this.#beforePause = undefined;
      beforeFirstPause?.();
      this.#beforePause = () => {};
    };
    try {
      return this.transaction(work);
    } finally {
      this.#beforePause = undefined;
    }
  }

  /** Lets other writers in, if this is a long transaction that has had its turn. */
  pauseIfDue(): void {
    if (!this.#beforePause || performance.now() - this.#turnBegan < TURN_MS) return;
    this.#beforePause();
    this.#commit();
    this.#begin();
  }

  #begin(): void {
    const now = performance.now();
    const gapLeft = GAP_MS - (now - this.#lastCommit);
    const isNewTurn = gapLeft <= 0 || now - this.#turnBegan >= TURN_MS;
    if (isNewTurn && gapLeft > 0) sleepSync(gapLeft);
    try {
      // Left to itself, SQLite would try only ten times a second, and miss the gaps.
      this.#execWhileBusy("PRAGMA busy_timeout = 1; BEGIN IMMEDIATE");
    } finally {
      this.#db.exec(`PRAGMA busy_timeout = ${WRITER_PATIENCE_MS}`);
    }
    if (isNewTurn) this.#turnBegan = performance.now();
  }

  #commit(): void {
    this.#db.exec("COMMIT");
    this.#lastCommit = performance.now();
  }

  #execWhileBusy(text: string): void {
    for (const deadline = performance.now() + WRITER_PATIENCE_MS; ; ) {
      try {
        this.#db.exec(text);
        return;
      } catch (error) {
        if (sqliteCode(error) !== SQLITE_BUSY || performance.now() > deadline) throw error;
      }
    }
  }

  /** A transaction that has reached the disk, with all before it, by the time this returns. With `beforeFirstPause` it is a long one. */
  durably<T>(work: () => T, beforeFirstPause?: () => void): T {
    this.#db.exec("PRAGMA synchronous = FULL");
    try {
      return beforeFirstPause ? this.longTransaction(work, beforeFirstPause) : this.transaction(work);
    } finally {
      this.#db.exec("PRAGMA synchronous = NORMAL");
    }
  }

  /** Moves the write-ahead log into the database, as far as it can without waiting for anyone. */
  checkpoint(mode: "PASSIVE" | "TRUNCATE", hasRace = hasCheckpointRace(this.#version)): void {
    if (!hasRace) {
      this.#db.exec(
        `PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(${mode}); PRAGMA busy_timeout = ${WRITER_PATIENCE_MS}`,
      );
    } else if (this.#checkpointAlone() && mode === "TRUNCATE") {
      // The first write after a checkpoint starts the log anew, and cuts it down to the limit.
      this.#db.exec("PRAGMA journal_size_limit = 0");
      try {
        this.transaction(() => this.#db.exec(`PRAGMA user_version = ${this.#pragma("user_version")}`));
      } finally {
        this.#db.exec(LOG_LIMIT);
      }
    }
  }

  get #version(): string {
    return this.column<string>("SELECT sqlite_version()")[0] ?? "";
  }

  /**
   * A second connection keeps writers out meanwhile. The stronger kinds of checkpoint would not do, as they go on without
   * the lock when it is taken. Returns false if a writer was at work.
   */
  #checkpointAlone(): boolean {
    const holder = new DatabaseSync(this.#file);
    try {
      holder.exec("BEGIN IMMEDIATE");
      this.checkpoint("PASSIVE", false);
      return true;
    } catch (error) {
      if (sqliteCode(error) !== SQLITE_BUSY) throw error;
      return false;
    } finally {
      holder.close();
    }
  }

  /** The bytes that are in use, which leaves out the pages that are free. */
  get usedBytes(): number {
    return (this.#pragma("page_count") - this.#pragma("freelist_count")) * this.#pragma("page_size");
  }

  /** Gives some free pages back to the file system. Returns whether any are left. */
  shrink(): boolean {
    this.transaction(() => this.#db.exec("PRAGMA incremental_vacuum(500)"));
    return this.#pragma("freelist_count") > 0;
  }

  close(): void {
    this.#db.close();
  }
}

/** Never opens a file that exists: closing it would drop this process's SQLite locks on it. */
function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}
