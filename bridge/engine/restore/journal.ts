import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Change } from "../../../core/changes.ts";
import { type ByteSource, contentOf, isFolder } from "../../../core/file-state.ts";
import { removeFile } from "../../../core/files.ts";
import { childPath, parentOf } from "../../../core/paths.ts";
import { errorCode, HASH_ONLY } from "../../../core/read-state.ts";
import { outlineOf } from "../../../core/session/entries.ts";
import { tryLock } from "../../../core/store/locks.ts";
import type { RestoreRecord } from "../../../core/store/records.ts";
import type { Store } from "../../../core/store/store.ts";
import { isTemporary } from "../fs/disk.ts";
import { rollBackGit } from "../git/apply.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { CurrentFiles, withoutImpossibleRenames } from "./current-files.ts";
import { hasModeOf, isFileToFile, isMixOf } from "./in-place.ts";
import type { Plan } from "./plan.ts";
import { Writer } from "./writer.ts";

// A restore is pending from before its first write until its entry is in the session. The entry decides: with it
// the restore has happened, and without it the restore is rolled back. Only the holder of the restore lock is here.

/** Call it inside a durable transaction. `saved` is newest first. */
export function begin(workspace: Workspace, id: string, record: RestoreRecord, saved: Plan["saved"]): void {
  const { store } = workspace;
  const { title, session } = record;
  store.restores.put(id, record.status, record);
  store.use(session, [id]);
  store.saveRecovered(
    id,
    saved.map((set) => ({ ...set, title, session })),
  );
}

/** The fields of its session's record that a restore sets. */
export const driftAfter = ({ drift, endsGitDrift }: RestoreRecord) => ({
  drift,
  ...(endsGitDrift && { gitDrift: undefined }),
});

export function commit(workspace: Workspace, id: string, record: RestoreRecord): void {
  const { store } = workspace;
  store.db.transaction(() => {
    store.restores.put(id, "done", { ...record, status: "done", drift: [] });
    const session = store.sessions.get(record.session);
    if (session) store.sessions.put(record.session, record.session, { ...session, ...driftAfter(record) });
  });
}

/**
 * Puts back what the restore had written. What anyone else has changed since is left. Throws if it cannot.
 * `isLate` means that the user has had time to edit the files. Returns those of which a version went to the recovered
 * edits for that reason.
 */
export async function rollBack(
  workspace: Workspace,
  id: string,
  record: RestoreRecord,
  isLate = false,
  mayRetry = true,
): Promise<string[]> {
  const { disk, store } = workspace;
  const files = new CurrentFiles(disk, record.changes, (path, stat) => disk.read(path, stat, HASH_ONLY));
  for (const folder of new Set(record.changes.map(({ path }) => parentOf(path)))) {
    const names = isFolder(files.stateOf(folder)) ? (disk.list(folder) ?? []) : [];
    for (const name of names)
      if (isTemporary(name) && name.includes(id)) removeFile(disk.locate(childPath(folder, name)));
  }
  const back: Change[] = [];
  const halfWritten: Change[] = [];
  const left: Change[] = [];
  for (const change of record.changes) {
    const { path, before, after } = change;
    const now = files.stateOf(path);
    if (now === before) continue;
    const reversed = { ...change, before: now, after: before };
    const isHalfWay = isFolder(now) ? isFolder(before) || isFolder(after) : now === "absent";
    if (now === after || isHalfWay) back.push(reversed);
    else if (!isHalfWritten(workspace, change, files)) left.push({ path, before, after: now });
    else {
      back.push(reversed);
      if (![before, after].map(contentOf).includes(contentOf(now))) halfWritten.push(reversed);
    }
  }
  // A user's edit can look like a half-written file, as when it only removes the last lines.
  const saved = isLate ? halfWritten : [];
  if (saved.length > 0) {
    store.db.durably(() => {
      const read = ({ path, after }: Change) => ({
        path,
        before: disk.read(path, files.statOf(path), store.contents),
        after,
      });
      saveVersions(store, record, saved.map(read));
    });
  }
  const failures = await new Writer(disk, files, id, store.contents).apply(
    withoutImpossibleRenames(back, files),
    "go on",
  );
  // On a full disk, a file that could not be put back may fit now that others have been.
  if (mayRetry && failures.some(({ cause }) => ["ENOSPC", "EDQUOT"].includes(errorCode(cause) ?? ""))) {
    return [...saved.map(({ path }) => path), ...(await rollBack(workspace, id, record, isLate, false))];
  }
  const ours = failures.find(({ cause }) => !["ENOTEMPTY", "EEXIST", "ENOTDIR"].includes(errorCode(cause) ?? ""));
  if (ours) throw ours;
  await rollBackGit(workspace.git, store, record.git ?? []);
  // The user may have edited a half-written file, which is then the only trace of the version before the restore.
  const recovered = store.recovered.ownedBy(id).flatMap((row) => row.record.changes);
  const isSaved = ({ path, before }: Change) => recovered.some((one) => one.path === path && one.before === before);
  const replaced = isLate ? left.filter((change) => isFileToFile(change) && !isSaved(change)) : [];
  store.db.transaction(() => {
    store.restores.put(id, "rolled back", { ...record, status: "rolled back", changes: [], git: [], drift: [] });
    if (replaced.length > 0) saveVersions(store, record, replaced);
    // A path that could not be put back may have held hand edits.
    if (left.length === 0 && failures.length === 0) store.recovered.deleteOwnedBy(id);
  });
  return [...saved, ...replaced].map(({ path }) => path);
}

/** Whether a file is as a write in place may have left it, had it been cut short. */
function isHalfWritten({ disk, store }: Workspace, change: Change, files: CurrentFiles): boolean {
  const { path, before, after } = change;
  if (!isFileToFile(change) || !hasModeOf(change, files.stateOf(path))) return false;
  const [old, wanted] = [contentOf(before) ?? "", contentOf(after) ?? ""];
  if (old === wanted) return false;
  let isMix = false;
  const put = (file: ByteSource) => {
    isMix = isMixOf(file, store.contents.open(old), store.contents.open(wanted));
    return "";
  };
  disk.read(path, files.statOf(path), { put });
  return isMix;
}

/** They have an owner of their own, so that they outlast the restore's recovered edits. */
function saveVersions(store: Store, { title, session }: RestoreRecord, changes: Change[]): void {
  const key = randomUUID();
  store.recovered.put(key, key, { title: `${title} (interrupted)`, session, changes });
}

/** A restore that was rolled back, and the files of which a version went to the recovered edits. */
export type RolledBack = RestoreRecord & { saved: string[] };

/** Ends each restore that a crash or a failed roll-back left pending. Returns those that were rolled back. */
export async function settlePending(workspace: Workspace): Promise<RolledBack[]> {
  const rolledBack: RolledBack[] = [];
  for (const { key: id, record } of workspace.store.restores.ownedBy("pending")) {
    if (hasEntry(record.sessionFile, id)) commit(workspace, id, record);
    else rolledBack.push({ ...record, saved: await rollBack(workspace, id, record, true) });
  }
  return rolledBack;
}

/** Other lines may hold the id too, as when a command's output names one of the restore's temporary files. */
function hasEntry(sessionFile: string | undefined, id: string): boolean {
  let bytes: Buffer;
  try {
    bytes = readFileSync(sessionFile ?? "");
  } catch {
    return false;
  }
  for (let at = bytes.indexOf(id); at >= 0; ) {
    const end = bytes.indexOf("\n", at);
    if (restoreIdOf(bytes.toString("utf8", bytes.lastIndexOf("\n", at) + 1, end < 0 ? undefined : end)) === id)
      return true;
    at = end < 0 ? -1 : bytes.indexOf(id, end);
  }
  return false;
}

/** A line that the crash cut short is no entry: Pi passes over it. */
function restoreIdOf(line: string): string | undefined {
  try {
    const outline = outlineOf(JSON.parse(line));
    return outline.kind === "ours" && outline.data.kind === "restore" ? outline.data.id : undefined;
  } catch {
    return undefined;
  }
}

/** How long a restore waits for that of another Pi. */
export const LOCK_PATIENCE_MS = 30_000;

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
    removeFile(workspace.restoringFile);
    lock.release();
  }
}
