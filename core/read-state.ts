// The one reader of what is at a path. It never follows the path's last link.
import fs, { type PathLike, type Stats } from "node:fs";
import { type ContentId, type FileState, fileState, folderState, linkState } from "./file-state.ts";

/** A path's `lstat`, or why there is none. Only "absent" proves that nothing is there. */
export type StatResult = Stats | "absent" | "unreadable";

export const errorCode = (error: unknown) => (error as NodeJS.ErrnoException | undefined)?.code;

const NO_THROW = { throwIfNoEntry: false } as const;
// A file may become a link or a pipe between our lstat and our open.
const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
/** Most files are read into this buffer, as a new one for each would hold memory until the next collection. */
const sharedBuffer = Buffer.allocUnsafeSlow(1 << 20);

export function statOf(file: PathLike): StatResult {
  try {
    return fs.lstatSync(file, NO_THROW) ?? "absent";
  } catch (error) {
    return errorCode(error) === "ENOTDIR" ? "absent" : "unreadable";
  }
}

/** The state of what `stat` describes. `keep` names the bytes, and must copy them if it needs them after it returns. */
export function readState(file: PathLike, stat: StatResult, keep: (bytes: Buffer) => ContentId): FileState {
  if (typeof stat === "string") return stat === "absent" ? stat : "unobserved:unreadable";
  if (stat.isDirectory()) return folderState(stat.mode);
  if (!stat.isFile() && !stat.isSymbolicLink()) return "unobserved:special";
  let bytes: Buffer;
  try {
    bytes = stat.isFile() ? readFile(file, stat.size) : fs.readlinkSync(file, "buffer");
  } catch (error) {
    return errorCode(error) === "ENOENT" ? "absent" : "unobserved:unreadable";
  }
  return stat.isFile() ? fileState(stat.mode, keep(bytes)) : linkState(keep(bytes));
}

function readFile(file: PathLike, size: number): Buffer {
  const fd = fs.openSync(file, READ_FLAGS);
  try {
    for (let length = 0; size < sharedBuffer.length && length < sharedBuffer.length; ) {
      const count = fs.readSync(fd, sharedBuffer, length, sharedBuffer.length - length, length);
      if (count === 0) return sharedBuffer.subarray(0, length);
      length += count;
    }
    return fs.readFileSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
