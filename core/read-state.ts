// The one reader of what is at a path. It never follows the path's last link.
import fs, { type BigIntStats, type PathLike, type Stats } from "node:fs";
import {
  type ByteSource,
  type ContentId,
  contentId,
  type FileState,
  fileState,
  folderState,
  LARGE_BYTES,
  linkState,
} from "./file-state.ts";

/** A path's `lstat`, or why there is none. Only "absent" proves that nothing is there. */
export type StatResult = Stats | "absent" | "unreadable";

export const errorCode = (error: unknown) => (error as NodeJS.ErrnoException | undefined)?.code;

const NO_THROW = { throwIfNoEntry: false } as const;
// A file may become a link or a pipe between our lstat and our open.
const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
/** Most files are read into this buffer, as a new one for each would hold memory until the next collection. */
const sharedBuffer = Buffer.allocUnsafeSlow(LARGE_BYTES + 1);

/**
 * An inode number has 64 bits, and neighbours above 2^53 are equal as doubles. This gives the stat a number that fits.
 * The 11 highest bits go where an id of NTFS has only zeros, so two of its files never get the same one.
 */
function withShortInode(stat: Stats, { ino }: BigIntStats): Stats {
  stat.ino = Number(BigInt.asUintN(53, ino) ^ (BigInt.asUintN(11, ino >> 53n) << 37n));
  return stat;
}

export function statOf(file: PathLike): StatResult {
  try {
    const stat = fs.lstatSync(file, NO_THROW);
    if (!stat) return "absent";
    return Number.isSafeInteger(stat.ino) ? stat : withShortInode(stat, fs.lstatSync(file, { bigint: true }));
  } catch (error) {
    return errorCode(error) === "ENOTDIR" || errorCode(error) === "ENOENT" ? "absent" : "unreadable";
  }
}

/** The stat of an open file, or of what a link leads to. Its inode can be compared with one from `statOf`. */
export function statOfTarget(file: number | PathLike): Stats {
  const ask = (bigint: boolean) =>
    typeof file === "number" ? fs.fstatSync(file, { bigint }) : fs.statSync(file, { bigint });
  const stat = ask(false) as Stats;
  return Number.isSafeInteger(stat.ino) ? stat : withShortInode(stat, ask(true) as BigIntStats);
}

/** Takes the bytes that are read, and names them. The store's `contents` is one. The source is valid only during the call. */
export interface ContentSink {
  put(source: ByteSource): ContentId;
}

/** Names bytes and keeps nothing. */
export const HASH_ONLY: ContentSink = { put: contentId };

/** The file could not be read, as opposed to a failure of the sink. It has no cause if the file got shorter meanwhile. */
class ReadFailure extends Error {}

function reading<T>(read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new ReadFailure("a file could not be read", { cause });
  }
}

const READ_ATTEMPTS = 3;

/** The state of what `stat` describes. Its bytes go to `sink`, whose failures are thrown. */
export function readState(file: PathLike, stat: StatResult, sink: ContentSink): FileState {
  if (typeof stat === "string") return stat === "absent" ? stat : "unobserved:unreadable";
  if (stat.isDirectory()) return folderState(stat.mode);
  if (!stat.isFile() && !stat.isSymbolicLink()) return "unobserved:special";
  for (let attempt = 1; ; attempt++) {
    try {
      if (stat.isFile()) return fileState(stat.mode, readFile(file, stat.size, sink));
      return linkState(sink.put(reading(() => fs.readlinkSync(file, "buffer"))));
    } catch (error) {
      if (!(error instanceof ReadFailure)) throw error;
      if (errorCode(error.cause) === "ENOENT") return "absent";
      if (errorCode(error.cause) === "EBUSY") return "unobserved:in use";
      if (error.cause || attempt === READ_ATTEMPTS) return "unobserved:unreadable";
    }
  }
}

function readFile(file: PathLike, expectedSize: number, sink: ContentSink): ContentId {
  const fd = reading(() => fs.openSync(file, READ_FLAGS));
  try {
    const length = expectedSize > LARGE_BYTES ? expectedSize : fill(fd, sharedBuffer, 0);
    return sink.put(length > LARGE_BYTES ? openFileSource(fd) : sharedBuffer.subarray(0, length));
  } finally {
    fs.closeSync(fd);
  }
}

/** Reads until the target is full or the file ends. Returns how many bytes it got. */
function fill(fd: number, target: Uint8Array, position: number): number {
  let length = 0;
  for (let count = 1; count > 0 && length < target.length; length += count) {
    count = reading(() => fs.readSync(fd, target, length, target.length - length, position + length));
  }
  return length;
}

/** The bytes of an open file, up to the length that it has now. */
export function openFileSource(fd: number): ByteSource {
  return {
    length: reading(() => fs.fstatSync(fd).size),
    copy(target, targetStart, start, end) {
      const count = fill(fd, target.subarray(targetStart, targetStart + end - start), start);
      if (count < end - start) throw new ReadFailure("a file got shorter while it was read");
      return count;
    },
  };
}
