import fs, { type Stats } from "node:fs";
import { isAbsolute } from "node:path";
import { type ContentId, type FileState, fileState, folderState, linkState } from "../../../core/file-state.ts";
import { baseName, decodePath, encodePath, parentOf } from "../../../core/paths.ts";
import type { Platform } from "./platform.ts";

/** A path's `lstat`, or why there is none. Only "absent" proves that nothing is there. */
export type Found = Stats | "absent" | "unreadable";

/** As much of an `lstat` as it takes to tell what a path is, and whether it has changed. */
export type Stat = Pick<
  Stats,
  "mode" | "size" | "ino" | "dev" | "ctimeMs" | "mtimeMs" | "isDirectory" | "isSymbolicLink"
>;

export const errorCode = (error: unknown) => (error as NodeJS.ErrnoException | undefined)?.code;

/** The file system's clock may lag by this much. */
export const TICK_MS = 20;

/** How far apart two writes may be and still get the same time. Whole seconds betray a coarse file system. */
export const graininess = (time: number) => (time % 1000 === 0 ? 2000 : TICK_MS);

/** Changes with every write, rename or chmod, except for one in the same tick. */
export const stampOf = (stat: Stat) => stat.ctimeMs + stat.mtimeMs;

/** The stamp to remember for a path that is about to be read: none, if a write could still come in the same tick. */
export function settledStamp(stat: Stat): number {
  return Date.now() - stat.ctimeMs < graininess(stat.ctimeMs) ? Number.NaN : stampOf(stat);
}

/** It holds the restore's id, so that a later process can find what a crash left. */
export const temporaryName = (restoreId: string, serial: number) => `.pi-timeline-${restoreId}-${serial}.tmp`;
export const isTemporary = (path: string) => path.endsWith(".tmp") && /\.pi-timeline-[0-9a-f-]{38,}\.tmp$/.test(path);

const NO_THROW = { throwIfNoEntry: false } as const;
// A file may become a link or a pipe between our lstat and our open.
const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

/** Reads the disk by stored path. Never follows the path's last link. */
export class Disk {
  readonly root: string;
  readonly platform: Platform;
  readonly maxFileBytes: number;
  readonly #prefix: string;
  readonly #scratch = Buffer.allocUnsafeSlow(1 << 20);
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

  /** For a name that came from a listing. */
  stat(path: string): Found {
    try {
      return fs.lstatSync(this.locate(path), NO_THROW) ?? "absent";
    } catch (error) {
      return errorCode(error) === "ENOTDIR" ? "absent" : "unreadable";
    }
  }

  /** Like `stat`, but a file that is spelled otherwise, as after a rename that changes only case, is not this one. */
  find(path: string): Found {
    const found = this.stat(path);
    const name = baseName(path);
    if (!this.platform.foldsNames || typeof found === "string" || name === "") return found;
    const names = this.#namesIn(parentOf(path));
    return !names || names.has(name) ? found : "absent";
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

  /** The state of what `stat` describes. `keep` names its bytes, which are its own only until it returns. */
  read(path: string, stat: Found, keep: (bytes: Buffer) => ContentId): FileState {
    if (typeof stat === "string") return stat === "absent" ? stat : "unobserved:unreadable";
    if (stat.isDirectory()) return folderState(stat.mode);
    if (!stat.isFile() && !stat.isSymbolicLink()) return "unobserved:special";
    if (stat.size > this.maxFileBytes) return "unobserved:too large";
    let bytes: Buffer;
    try {
      bytes = stat.isFile() ? this.#readFile(path, stat.size) : fs.readlinkSync(this.locate(path), "buffer");
    } catch (error) {
      return errorCode(error) === "ENOENT" ? "absent" : "unobserved:unreadable";
    }
    return stat.isFile() ? fileState(stat.mode, keep(bytes)) : linkState(keep(bytes));
  }

  /** Most files are read into one buffer. A new one for each would hold memory until the next collection. */
  #readFile(path: string, size: number): Buffer {
    const fd = fs.openSync(this.locate(path), READ_FLAGS);
    try {
      const scratch = this.#scratch;
      for (let length = 0; size < scratch.length && length < scratch.length; ) {
        const count = fs.readSync(fd, scratch, length, scratch.length - length, length);
        if (count === 0) return scratch.subarray(0, length);
        length += count;
      }
      return fs.readFileSync(fd);
    } finally {
      fs.closeSync(fd);
    }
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
