import { readFileSync, rmSync } from "node:fs";
import type { Change } from "../../core/changes.ts";
import { type ContentId, contentId, isFolder } from "../../core/file-state.ts";
import { parentOf } from "../../core/paths.ts";
import type { RestoreRecord } from "../../core/store/records.ts";
import type { Store } from "../../core/store/store.ts";
import { claimChanges, claimInFlight } from "../capture/claims.ts";
import { errorCode, temporaryPath } from "../disk.ts";
import type { Site } from "../site.ts";
import { Present } from "./present.ts";
import { Writer } from "./writer.ts";

// A restore is pending from before its first write until its entry is in the session. The entry decides: with it
// the restore has happened, and without it the restore is rolled back. Only the holder of the restore lock is here.

export function storedBytes(store: Store, id: ContentId): Buffer {
  const bytes = store.contents.get(id);
  if (!bytes) throw new Error(`content ${id.slice(0, 8)} is missing from the store`);
  return bytes;
}

/** Call it inside a durable transaction. `saved` is newest first. */
export function begin(site: Site, id: string, record: RestoreRecord, saved: Change[][]): void {
  const { store } = site;
  const { title, session, changes } = record;
  const now = Date.now();
  store.restores.put(id, record.status, record);
  store.use(session, [id]);
  for (const [age, batch] of saved.entries()) {
    store.recovered.put(`${id}#${String(999_999 - age)}`, id, { title, session, changes: batch }, now);
  }
  claimInFlight(
    site,
    id,
    now,
    changes.map(({ path }) => path),
  );
}

export function commit(site: Site, id: string, record: RestoreRecord): void {
  const { store } = site;
  store.db.transaction(() => {
    claimChanges(site, id, store.claims.get(id)?.started ?? 0, record.changes);
    store.restores.put(id, "done", { ...record, status: "done", drift: [] });
    const session = store.sessions.get(record.session);
    if (session) store.sessions.put(record.session, record.session, { ...session, drift: record.drift });
  });
}

/** Puts back what the restore had written. What anyone else has changed since is left. Throws if it cannot. */
export function rollBack(site: Site, id: string, record: RestoreRecord): void {
  const { disk, store } = site;
  const present = new Present(disk, (path, stat) => disk.read(path, stat, contentId));
  for (const folder of new Set(record.changes.map(({ path }) => parentOf(path)))) {
    const temporary = temporaryPath(folder, id);
    if (present.statOf(temporary) !== "absent") rmSync(disk.locate(temporary), { force: true });
  }
  let isClean = true;
  const back = record.changes.flatMap(({ path, before, after }): Change[] => {
    const now = present.stateOf(path);
    const isHalfWay = isFolder(now) ? isFolder(before) || isFolder(after) : now === "absent";
    if (now !== before && (now === after || isHalfWay)) return [{ path, before: now, after: before }];
    isClean &&= now === before;
    return [];
  });
  const failures: Error[] = [];
  const writer = new Writer(disk, present, id, (content) => storedBytes(store, content));
  writer.apply(back, (error) => {
    const isOthersWork = ["ENOTEMPTY", "EEXIST", "ENOTDIR"].includes(errorCode(error.cause) ?? "");
    if (isOthersWork) isClean = false;
    else failures.push(error);
  });
  if (failures[0]) throw failures[0];
  store.db.transaction(() => {
    store.restores.put(id, "rolled back", { ...record, status: "rolled back", changes: [], drift: [] });
    store.claims.delete(id);
    // A path that could not be put back may have held hand edits.
    if (isClean) store.recovered.deleteOwnedBy(id);
  });
}

/** Ends each restore that a crash or a failed roll-back left pending. Returns those that were rolled back. */
export function settlePending(site: Site): { id: string; record: RestoreRecord }[] {
  return site.store.restores.ownedBy("pending").flatMap(({ key: id, record }) => {
    if (hasEntry(record.sessionFile, id)) {
      commit(site, id, record);
      return [];
    }
    rollBack(site, id, record);
    return [{ id, record }];
  });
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
