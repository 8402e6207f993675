// Decides which of the files that a restore is meant for it must leave as they are.
import type { Change } from "../../../core/changes.ts";
import { contentOf, isFolder, isObserved } from "../../../core/file-state.ts";
import { databaseOf, databaseSetOf } from "../../../core/paths.ts";
import type { Disk } from "../fs/disk.ts";
import { changingWithin, hasSideFiles, knowsOpenFiles, type OwnWrite, openForWriting } from "../fs/live-files.ts";
import type { CurrentFiles } from "./current-files.ts";
import type { Intent } from "./intent.ts";

/**
 * - "live": another program is writing it.
 * - "changed since": it is a guarded file, whose new state no other copy or diff would show.
 * - "cannot be saved": what Pi put in its place is not covered, or its database could only be restored in part.
 * - "moved in": it came from a place that is not covered, and may be the only copy.
 * - "dropped": the version to restore was large, and was cleaned up to keep the store under its size limit.
 */
export type ReasonToLeave = "live" | "changed since" | "cannot be saved" | "moved in" | "dropped";

/** A file that changed this recently is watched for a moment, to see whether it changes again. */
const RECENT_MS = 1000;
const WATCH_MS = 300;

/** Finds the live files among these, and the databases with side files. */
export async function findLiveFiles(disk: Disk, paths: readonly string[], op: Intent["op"], own: OwnWrite) {
  const since = (path: string) => Math.max(own.shared?.has(path) ? 0 : own.time, Date.now() - RECENT_MS);
  const recent: string[] = [];
  const files = paths.filter((path) => {
    const stat = disk.stat(path);
    if (typeof stat !== "string" && stat.isFile() && stat.ctimeMs > since(path)) recent.push(path);
    return typeof stat === "string" || stat.isFile();
  });
  const databases = new Set(files.filter((path) => hasSideFiles(disk, path)));
  const open = new Set(openForWriting(disk, files));
  // Redo and recover may meet the side files that an undo or a killed server left, if the system says that none is open.
  const mayBeOpen = knowsOpenFiles && (op === "redo" || op === "recover") ? [] : databases;
  const changing = await changingWithin(
    disk,
    recent.filter((path) => !open.has(path)),
    WATCH_MS,
  );
  return { live: new Set([...open, ...mayBeOpen, ...changing]), databases };
}

/** A database is left as a whole if any of its files is. */
export function filesToLeave(
  intent: Intent,
  files: CurrentFiles,
  live: ReadonlySet<string>,
  dropped: ReadonlySet<string>,
): Map<string, ReasonToLeave> {
  const { op, merge, steps, wanted, savedDatabases } = intent;
  const mustMatch = !merge && op !== "recover";
  const wantedPaths = new Set(wanted.map(({ path }) => path));
  const lost = steps.flatMap((step) => (step.kind === "prompt" ? step.uncovered : [])).filter((gap) => gap.isGone);
  const lostSideFiles = new Set(
    lost
      .map(({ path }) => path)
      .filter((path) => !wantedPaths.has(path))
      .map(databaseOf),
  );
  const hasNewerMember = (path: string) =>
    databaseSetOf(path).some((member) => {
      const stat = wantedPaths.has(member) ? "absent" : files.statOf(member);
      return typeof stat !== "string" && stat.isFile() && stat.ctimeMs > (steps[0]?.time ?? 0);
    });
  const lacksMember = (path: string) =>
    savedDatabases
      .get(databaseOf(path))
      ?.some((member) => !wantedPaths.has(member.path) && files.stateOf(member.path) !== member.before);
  const reasonFor = ({ path, before, after, movedIn, isGuarded }: Change): ReasonToLeave | undefined => {
    const current = files.stateOf(path);
    if (!isObserved(after) || current === after) return undefined;
    if (dropped.has(path)) return "dropped";
    if (live.has(path)) return "live";
    if (movedIn && after === "absent") return "moved in";
    if (op !== "redo" && lacksMember(path)) return "cannot be saved";
    if (!mustMatch) return undefined;
    if (!isObserved(before) && !isObserved(current)) return "cannot be saved";
    if (isGuarded && current !== before && isObserved(before) && !isFolder(before) && !isFolder(after))
      return "changed since";
    const comesBack = current === "absent" && contentOf(after);
    return comesBack && (lostSideFiles.has(path) || hasNewerMember(path)) ? "cannot be saved" : undefined;
  };
  const reasons = new Map<string, ReasonToLeave>();
  for (const change of wanted) {
    const reason = reasonFor(change);
    if (reason && reasons.get(databaseOf(change.path)) !== "dropped") reasons.set(databaseOf(change.path), reason);
  }
  const left = new Map<string, ReasonToLeave>();
  for (const { path } of reasons.size > 0 ? wanted : []) {
    const reason = reasons.get(databaseOf(path));
    if (reason) left.set(path, reason);
  }
  return left;
}
