import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { removeFile } from "../files.ts";
import { namesIn, shortHash } from "../locations.ts";
import { SQLITE_BUSY, sqliteCode } from "./database.ts";

// A lock is a transaction held open on an empty database. The system frees it when its process dies, so no
// lock is ever stale and no process id is ever guessed at.

export interface Lock {
  release(): void;
}

export const lockFile = (storeFolder: string, name: string) => join(storeFolder, "locks", name);

/** The lock that a running Pi holds on its session. */
export const leaseName = (sessionId: string) => `session-${shortHash(sessionId)}`;

/** The lock that a Pi holds while it runs a bisect, or ends an interrupted one. */
export const BISECT_LOCK = "bisect";

/** The lock that a Pi holds for as long as it has the store open. */
export const processLock = (processId: string) => `process-${processId}`;

/** Undefined if another holds the lock for longer than `waitMs`. */
export function tryLock(storeFolder: string, name: string, waitMs = 0): Lock | undefined {
  const file = lockFile(storeFolder, name);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const db = new DatabaseSync(file);
  try {
    db.exec(`PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`);
    let isHeld = true;
    return {
      release() {
        if (isHeld) db.close();
        isHeld = false;
      },
    };
  } catch (error) {
    db.close();
    if (sqliteCode(error) === SQLITE_BUSY) return undefined;
    throw error;
  }
}

/** Looks without taking the lock, so two who look at once do not see each other. */
export function isLocked(storeFolder: string, name: string): boolean {
  const file = lockFile(storeFolder, name);
  let db: DatabaseSync;
  try {
    db = new DatabaseSync(file, { readOnly: true });
  } catch (error) {
    // A Pi that is exiting may remove the file at any moment.
    if (existsSync(file)) throw error;
    return false;
  }
  try {
    db.exec("PRAGMA schema_version");
    return false;
  } catch (error) {
    if (sqliteCode(error) === SQLITE_BUSY) return true;
    throw error;
  } finally {
    db.close();
  }
}

/** Only for a lock that nobody will take again. */
export function removeLock(storeFolder: string, name: string): void {
  removeFile(lockFile(storeFolder, name));
}

/** Whether any Pi holds a lock in the store. */
export const isInUse = (storeFolder: string) =>
  namesIn(join(storeFolder, "locks")).some((name) => isLocked(storeFolder, name));

export function isAnyPiRunning(storeFolder: string, exceptProcessId: string): boolean {
  const processes = namesIn(join(storeFolder, "locks")).filter((name) => name.startsWith(processLock("")));
  return processes.some((name) => name !== processLock(exceptProcessId) && isLocked(storeFolder, name));
}

export function refuseIfInUse(storeFolder: string): void {
  if (isInUse(storeFolder)) throw new Error("a Pi is running in that folder. Close it first");
}
