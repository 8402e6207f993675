// A live file is one that another program is writing. Putting an old version back would lose its writes or corrupt it.
import { lstatSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { namesIn } from "../../../core/locations.ts";
import { baseName, databaseOf, databaseSetOf } from "../../../core/paths.ts";
import { errorCode, statOfTarget } from "../../../core/read-state.ts";
import { type Disk, stampOf } from "./disk.ts";

/** Whether the system says which files are open. Linux does so for the processes that this user may look at. */
export const knowsOpenFiles = process.platform === "linux";

/** When this Pi last finished writing, in a prompt or a restore, and the paths that others were writing just then. */
export interface OwnWrite {
  time: number;
  shared?: ReadonlySet<string>;
}

/** Those of the paths that are open for writing in another process, with the rest of each one's database set. */
export function openForWriting(disk: Disk, paths: readonly string[]): string[] {
  if (!knowsOpenFiles || paths.length === 0) return [];
  const byName = Map.groupBy(paths, (path) => baseName(databaseOf(path)));
  const open = new Set<string>();
  for (const pid of namesIn("/proc").filter((name) => /^\d+$/.test(name) && Number(name) !== process.pid)) {
    for (const descriptor of namesIn(`/proc/${pid}/fd`).map((name) => `/proc/${pid}/fd/${name}`)) {
      try {
        // A process in a container has another path for the file, so the name finds it and the inode confirms it.
        const name = baseName(readlinkSync(descriptor));
        const candidates = byName.get(databaseOf(name));
        if (!candidates || !(lstatSync(descriptor).mode & 0o200)) continue;
        const { ino, dev } = statOfTarget(descriptor);
        for (const path of candidates) {
          const stat = disk.stat(databaseOf(path) + name.slice(databaseOf(name).length));
          if (typeof stat !== "string" && stat.isFile() && stat.ino === ino && stat.dev === dev) open.add(path);
        }
      } catch (error) {
        // The process has closed the file or ended. One that hides a descriptor's target hides them all.
        if (errorCode(error) === "EACCES" && (error as NodeJS.ErrnoException).syscall === "readlink") break;
      }
    }
  }
  return [...open];
}

/** Whether the path belongs to a database that has side files beside it, which it has while it is open. */
export function hasSideFiles(disk: Disk, path: string): boolean {
  const isFile = (member: string) => {
    const stat = disk.stat(member);
    return typeof stat !== "string" && stat.isFile();
  };
  const [database = path, ...sideFiles] = databaseSetOf(path);
  return sideFiles.some(isFile) && isFile(database);
}

/** Those of the files that are written within `patienceMs` from now. */
export async function changingWithin(disk: Disk, paths: readonly string[], patienceMs: number): Promise<string[]> {
  const fingerprint = (path: string) => {
    const stat = disk.stat(path);
    return typeof stat === "string" || !stat.isFile() ? undefined : `${stampOf(stat)} ${stat.size}`;
  };
  const unchanged = new Map(paths.map((path) => [path, fingerprint(path)]));
  for (const deadline = Date.now() + patienceMs; unchanged.size > 0 && Date.now() < deadline; ) {
    await sleep(30);
    for (const [path, first] of unchanged) if ((fingerprint(path) ?? first) !== first) unchanged.delete(path);
  }
  return paths.filter((path) => !unchanged.has(path));
}

/** A file that changes within each of these spans is live. One or two changes may be a single save of the user's. */
const LIVE_SPANS_MS = [60, 250, 250];

/** Those of the files that go on changing. */
export async function stillChanging(disk: Disk, paths: readonly string[]): Promise<string[]> {
  let changing = [...paths];
  for (const span of LIVE_SPANS_MS) changing = await changingWithin(disk, changing, span);
  return changing;
}
