import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Change } from "../../../core/changes.ts";
import { type ContentId, isFolder } from "../../../core/file-state.ts";
import { childPath, parentOf } from "../../../core/paths.ts";
import { errorCode, HASH_ONLY } from "../../../core/read-state.ts";
import { tryLock } from "../../../core/store/locks.ts";
import type { RestoreRecord } from "../../../core/store/records.ts";
import type { Store } from "../../../core/store/store.ts";
import { claimChanges, claimInFlight } from "../capture/claims.ts";
import { isTemporary } from "../fs/disk.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { CurrentFiles, withoutImpossibleRenames } from "./current-files.ts";
import { Writer } from "./writer.ts";

// A restore is pending from before its first write until its entry is in the session. The entry decides: with it
// the restore has happened, and without it the restore is rolled back. Only the holder of the restore lock is here.

export function storedBytes(store: Store, id: ContentId): Buffer {
  const bytes = store.contents.get(id);
  if (!bytes) throw new Error(`content ${id.slice(0, 8)} is missing from the store`);
  return bytes;
}

/** Call it inside a durable transaction. `saved` is newest first. */
export function begin(workspace: Workspace, id: string, record: RestoreRecord, saved: Change[][]): void {
  const { store } = workspace;
  const { title, session, changes } = record;
  const now = Date.now();
  store.restores.put(id, record.status, record);
  store.use(session, [id]);
  for (const [age, batch] of saved.entries()) {
    store.recovered.put(`${id}#${String(999_999 - age)}`, id, { title, session, changes: batch }, now);
  }
  claimInFlight(
    workspace,
    id,
    now,
    changes.map(({ path }) => path),
  );
}

export function commit(workspace: Workspace, id: string, record: RestoreRecord): void {
  const { store } = workspace;
  store.db.transaction(() => {
    claimChanges(workspace, id, store.claims.get(id)?.started ?? 0, record.changes);
    store.restores.put(id, "done", { ...record, status: "done", drift: [] });
    const session = store.sessions.get(record.session);
    if (session) store.sessions.put(record.session, record.session, { ...session, drift: record.drift });
  });
}

/** Puts back what the restore had written. What anyone else has changed since is left. Throws if it cannot. */
export async function rollBack(workspace: Workspace, id: string, record: RestoreRecord): Promise<void> {
  const { disk, store } = workspace;
  const files = new CurrentFiles(disk, record.changes, (path, stat) => disk.read(path, stat, HASH_ONLY));
  for (const folder of new Set(record.changes.map(({ path }) => parentOf(path)))) {
    const names = isFolder(files.stateOf(folder)) ? (disk.list(folder) ?? []) : [];
    for (const name of names) if (isTemporary(name) && name.includes(id)) rmSync(disk.locate(childPath(folder, name)));
  }
  const written = record.changes.filter(({ path, before }) => files.stateOf(path) !== before);
  const back = written.flatMap(({ path, before, after }): Change[] => {
    const now = files.stateOf(path);
    const isHalfWay = isFolder(now) ? isFolder(before) || isFolder(after) : now === "absent";
    return now === after || isHalfWay ? [{ path, before: now, after: before }] : [];
  });
  const failures = await new Writer(disk, files, id, (content) => storedBytes(store, content)).apply(
    withoutImpossibleRenames(back, files),
    "go on",
  );
  const ours = failures.find(({ cause }) => !["ENOTEMPTY", "EEXIST", "ENOTDIR"].includes(errorCode(cause) ?? ""));
  if (ours) throw ours;
  const isClean = back.length === written.length && failures.length === 0;
  store.db.transaction(() => {
    store.restores.put(id, "rolled back", { ...record, status: "rolled back", changes: [], drift: [] });
    store.claims.delete(id);
    // A path that could not be put back may have held hand edits.
    if (isClean) store.recovered.deleteOwnedBy(id);
  });
}

/** Ends each restore that a crash or a failed roll-back left pending. Returns those that were rolled back. */
export async function settlePending(workspace: Workspace): Promise<RestoreRecord[]> {
  const rolledBack: RestoreRecord[] = [];
  for (const { key: id, record } of workspace.store.restores.ownedBy("pending")) {
    if (hasEntry(record.sessionFile, id)) commit(workspace, id, record);
    else {
      await rollBack(workspace, id, record);
      rolledBack.push(record);
    }
  }
  return rolledBack;
}

/** A line that the crash cut short is no entry: Pi passes over it. */
function hasEntry(sessionFile: string | undefined, id: string): boolean {
  try {
    const bytes = readFileSync(sessionFile ?? "");
    const at = bytes.lastIndexOf(id);
    const end = bytes.indexOf("\n", at);
    return (
      at >= 0 && JSON.parse(bytes.toString("utf8", bytes.lastIndexOf("\n", at) + 1, end < 0 ? undefined : end)) !== null
    );
  } catch {
    return false;
  }
}

/** Runs one restore at a time in a workspace. Returns undefined if another process holds the lock for longer than `patienceMs`. */
export async function exclusively<T>(
  workspace: Workspace,
  patienceMs: number,
  work: () => Promise<T>,
): Promise<T | undefined> {
  const deadline = Date.now() + patienceMs;
  const take = () => tryLock(workspace.store.folder, "restore");
  let lock = take();
  for (; !lock && Date.now() < deadline; lock = take()) await sleep(20);
  if (!lock) return undefined;
  try {
    writeFileSync(workspace.restoringFile, "");
    return await work();
  } finally {
    rmSync(workspace.restoringFile, { force: true });
    lock.release();
  }
}
