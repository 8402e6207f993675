// This folder reads the disk, and holds what differs between systems. It knows nothing of history.
import fs, { type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { FileState } from "../../../core/file-state.ts";
import { realPath } from "../../../core/locations.ts";
import { baseName, contains, decodePath, encodePath, folded, parentOf } from "../../../core/paths.ts";
import { type ContentSink, readState, type StatResult, statOf } from "../../../core/read-state.ts";
import { sleepSync } from "../../../core/scheduling.ts";
import type { Platform } from "./platform.ts";

/** The file system's clock may lag by this much. */
export const TICK_MS = 20;

/** How far apart two writes may be and still get the same time. A time in whole seconds shows a coarse file system. */
export const timeResolution = (time: number) => (time % 1000 === 0 ? 2000 : TICK_MS);

/** A number that changes with every write, rename or chmod, except for one in the same tick. */
export const stampOf = (stat: Stats) => stat.ctimeMs + stat.mtimeMs;

/** To read a file of this size a second time takes longer than to wait for a tick to pass. */
const SLOW_TO_READ = 16 << 20;

/**
 * The stamp to remember for a path that is about to be read: none, if a write could still come in the same tick. For a
 * very large file it waits for the tick to end instead.
 */
export function settledStamp(stat: Stats, readAt = Date.now()): number {
  // FAT and exFAT, whose times go in steps of 10 ms or more, may leave a folder's times alone when its names change.
  if (stat.ctimeMs % 10 === 0 && stat.isDirectory()) return Number.NaN;
  const unsettledMs = stat.ctimeMs + timeResolution(stat.ctimeMs) - readAt;
  if (unsettledMs <= 0) return stampOf(stat);
  if (stat.size < SLOW_TO_READ || unsettledMs > TICK_MS + 1) return Number.NaN;
  sleepSync(unsettledMs);
  return stampOf(stat);
}

/** The name of a file that a restore is writing. It holds the restore's id, so that a later process can find what a crash left. */
export const temporaryName = (restoreId: string, serial: number) => `.pi-timeline-${restoreId}-${serial}.tmp`;
export const isTemporary = (path: string) => path.endsWith(".tmp") && /\.pi-timeline-[0-9a-f-]{38,}\.tmp$/.test(path);

/** A file that was written this lately is read even if it takes no room, as it may be sparse or not yet flushed. */
const JUST_WRITTEN_MS = 60_000;

/** Reads the disk by stored path. Never follows the path's last link. */
export class Disk {
  readonly root: string;
  readonly platform: Platform;
  readonly maxFileBytes: number;
  readonly #prefix: string;
  readonly #spellings = new Map<string, { stamp: number; names: Set<string> }>();

  constructor(root: string, platform: Platform, maxFileBytes: number) {
    this.root = root;
    this.platform = platform;
    this.maxFileBytes = maxFileBytes;
    this.#prefix = /[\\/]$/.test(root) ? root : `${root}/`;
  }

  locate(path: string): string | Buffer {
    return encodePath(path === "" ? this.root : isAbsolute(path) ? path : this.#prefix + path);
  }

  /** Use it for a name that came from a listing, which is therefore spelled as on disk. */
  stat(path: string): StatResult {
    return statOf(this.locate(path));
  }

  /** Like `stat`, but a file that is spelled otherwise, as after a rename that changes only case, is not this one. */
  find(path: string): StatResult {
    const found = this.stat(path);
    const name = baseName(path);
    if (!this.platform.foldsNames || typeof found === "string" || name === "" || name === ".") return found;
    const names = this.#namesIn(parentOf(path));
    // The folders above the root keep the spelling under which Pi was started.
    return !names || names.has(name) || (isAbsolute(path) && contains(path, this.root)) ? found : "absent";
  }

  /** An absolute path with its links resolved, spelled as on disk as far as it exists. Linux's `realpath` does not do that. */
  realPath(absolute: string): string {
    return this.platform.foldsNames ? this.#spell(realPath(absolute)) : realPath(absolute);
  }

  #spell(absolute: string): string {
    if (absolute === this.root || dirname(absolute) === absolute) return absolute;
    const [folder, name] = [this.#spell(dirname(absolute)), basename(absolute)];
    const given = join(folder, name);
    if (given === this.root || typeof this.stat(given) === "string") return given;
    // Pi may have been started under another spelling, which the root and the folders above it then keep.
    const above = this.root.slice(0, given.length);
    const isAboveRoot = /^[\\/]?$/.test(this.root.charAt(given.length)) && folded(above) === folded(given);
    if (isAboveRoot && this.#isSameFolder(above, given)) return above;
    const names = this.#namesIn(folder);
    if (!names || names.has(name)) return given;
    return join(folder, names.values().find((listed) => folded(listed) === folded(name)) ?? name);
  }

  /** Two spellings lead to two folders only if both are listed. */
  #isSameFolder(a: string, b: string): boolean {
    const names = this.#namesIn(dirname(a));
    return a === b || !(names?.has(basename(a)) && names.has(basename(b)));
  }

  #namesIn(folder: string): Set<string> | undefined {
    const stat = this.stat(folder);
    if (typeof stat === "string") return undefined;
    const known = this.#spellings.get(folder);
    if (known?.stamp === stampOf(stat)) return known.names;
    const stamp = settledStamp(stat);
    const listed = this.list(folder);
    if (!listed) return undefined;
    if (this.#spellings.size > 100) this.#spellings.clear();
    const names = new Set(listed);
    this.#spellings.set(folder, { stamp, names });
    return names;
  }

  /** Undefined if the folder cannot be read. */
  list(folder: string): string[] | undefined {
    try {
      const names = fs.readdirSync(this.locate(folder));
      if (!names.some((name) => name.includes("\ufffd"))) return names;
      return fs.readdirSync(this.locate(folder), "buffer").map(decodePath);
    } catch {
      return undefined;
    }
  }

  /** Whether reading the file would make iCloud, OneDrive or their like download it. It has a size but takes no room. */
  isPlaceholder(stat: Stats): boolean {
    const takesNoRoom = stat.blocks === 0 && stat.size >= this.platform.smallestPlaceholder;
    return takesNoRoom && stat.isFile() && Date.now() - stat.mtimeMs > JUST_WRITTEN_MS;
  }

  /** As `readState`, but a file that is over the size limit is not read. */
  read(path: string, stat: StatResult, sink: ContentSink): FileState {
    const isTooLarge = typeof stat !== "string" && stat.isFile() && stat.size > this.maxFileBytes;
    return isTooLarge ? "unobserved:too large" : readState(this.locate(path), stat, sink);
  }
}

/** The text of a small file that need not exist, such as one of git's. */
export function readOptional(file: string | Buffer): string | undefined {
  try {
    return fs.statSync(file).isFile() ? fs.readFileSync(file, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

let lastTime = 0;

/** The time, later at each call, so that two events in one millisecond still have an order. */
export function now(): number {
  lastTime = Math.max(Date.now(), lastTime + 0.001);
  return lastTime;
}
