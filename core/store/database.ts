import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync, type StatementSync } from "node:sqlite";

const FORMAT_VERSION = 1;

const WRITER_PATIENCE_MS = 20_000;

export const RECORD_TABLES = ["sessions", "prompts", "calls", "restores", "recovered", "claims", "processes"] as const;

const SCHEMA = `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE contents (id TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE TABLE pieces (id TEXT, start INTEGER, size INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (id, start));
  CREATE TRIGGER free_pieces AFTER DELETE ON contents BEGIN DELETE FROM pieces WHERE id = old.id; END;
  CREATE TABLE folders (id TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE TABLE wanted (id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE uses (session TEXT, record TEXT, PRIMARY KEY (session, record)) WITHOUT ROWID;
  ${RECORD_TABLES.map(
    (table) => `
      CREATE TABLE ${table} (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, time INTEGER NOT NULL, record TEXT NOT NULL
      );
      CREATE INDEX ${table}_by_owner ON ${table} (owner);
      CREATE INDEX ${table}_by_time ON ${table} (time);`,
  ).join("")}
  PRAGMA user_version = ${FORMAT_VERSION};`;

export const databaseFile = (folder: string) => join(folder, "store.db");

/** SQLite's primary result code, if the error is SQLite's. */
export function sqliteCode(error: unknown): number | undefined {
  const code = (error as { errcode?: unknown } | undefined)?.errcode;
  return typeof code === "number" ? code & 0xff : undefined;
}

export const SQLITE_BUSY = 5;

/** One connection to a workspace's database. */
export class Database {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #inTransaction = false;

  /** A writer creates the store if there is none. Throws if it is damaged, or of a newer format. */
  constructor(folder: string, access: "read" | "write") {
    const file = databaseFile(folder);
    if (access === "write") {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      createPrivately(file);
    }
    this.#db = new DatabaseSync(file, { readOnly: access === "read" });
    try {
      this.#db.exec(`PRAGMA busy_timeout = ${access === "read" ? 1000 : WRITER_PATIENCE_MS}`);
      const version = this.#pragma("user_version");
      if (version > FORMAT_VERSION) {
        throw new Error(`the store was written by a newer Pi Timeline (format ${version}); update Pi Timeline`);
      }
      if (access === "write") this.#prepareToWrite();
      else if (version === 0) throw new Error("the store is still being created");
    } catch (error) {
      this.#db.close();
      throw error;
    }
  }

  #pragma(name: string): number {
    return Number(this.#db.prepare(`PRAGMA ${name}`).get()?.[name]);
  }

  #prepareToWrite(): void {
    if (this.#pragma("user_version") === 0) this.#db.exec("PRAGMA auto_vacuum = INCREMENTAL");
    // SQLite ignores the busy timeout when two processes switch a new database to WAL at once.
    for (const deadline = Date.now() + 5000; ; ) {
      try {
        this.#db.exec("PRAGMA journal_mode = WAL");
        break;
      } catch (error) {
        if (sqliteCode(error) !== SQLITE_BUSY || Date.now() > deadline) throw error;
      }
    }
    // Checkpoints sync to disk, so the worker runs them when nobody waits.
    this.#db.exec("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 4194304");
    this.transaction(() => {
      if (this.#pragma("user_version") === 0) this.#db.exec(SCHEMA);
    });
  }

  /** A prepared statement, kept for reuse. */
  sql(text: string): StatementSync {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#db.prepare(text);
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
    this.#db.exec("BEGIN IMMEDIATE");
    this.#inTransaction = true;
    try {
      const result = work();
      this.#db.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  /** A transaction that has reached the disk, with all before it, by the time this returns. */
  durably<T>(work: () => T): T {
    this.#db.exec("PRAGMA synchronous = FULL");
    try {
      return this.transaction(work);
    } finally {
      this.#db.exec("PRAGMA synchronous = NORMAL");
    }
  }

  /** Moves the write-ahead log into the database, as far as it can without waiting for anyone. */
  checkpoint(mode: "PASSIVE" | "TRUNCATE"): void {
    this.#db.exec(
      `PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(${mode}); PRAGMA busy_timeout = ${WRITER_PATIENCE_MS}`,
    );
  }

  /** The bytes that are in use, which leaves out the pages that are free. */
  get usedBytes(): number {
    return (this.#pragma("page_count") - this.#pragma("freelist_count")) * this.#pragma("page_size");
  }

  /** Gives some free pages back to the file system. Returns whether any are left. */
  shrink(): boolean {
    this.#db.exec("PRAGMA incremental_vacuum(500)");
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
