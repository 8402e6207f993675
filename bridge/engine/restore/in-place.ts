// Writes into a file that exists, which keeps its other names, its owner, its access list and its attributes. It also
// knows what such a write leaves behind if it is cut short.
import fs, { type Stats } from "node:fs";
import type { Change } from "../../../core/changes.ts";
import { type ByteSource, contentOf, type FileState, kindOf, LARGE_BYTES, modeOf } from "../../../core/file-state.ts";
import { statOfTarget } from "../../../core/read-state.ts";
import { type Blobs, missingContent, type Piece, release } from "../../../core/store/blobs.ts";

/** The system clears these when someone other than root writes to the file. */
const SET_ID_BITS = 0o6000;
const NO_FOLLOW = fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

export const isFileToFile = ({ before, after }: Change) => kindOf(before) === "file" && kindOf(after) === "file";

/** A write reaches every name of a file, so it must have none but those that the change itself reached. */
export function hasNoNewNames({ hardLinks }: Change, stat: Stats): boolean {
  return stat.nlink === 1 || (hardLinks?.inode === stat.ino && stat.nlink <= hardLinks.count);
}

/** While a file is written, others may do only what both its modes allow, so neither's bytes are shown too widely. */
const modeMeanwhile = ({ before, after }: Change) => modeOf(before) & (modeOf(after) | 0o700) & ~SET_ID_BITS;

/**
 * Makes a change from file to file. Returns false, with nothing changed, if the file cannot be opened, if its mode
 * cannot be set, or if `accepts` says no to the file that was opened.
 */
export function writeInPlace(
  place: fs.PathLike,
  change: Change,
  contents: Blobs,
  accepts: (opened: Stats) => boolean,
): boolean {
  const [old, wanted] = [contentOf(change.before) ?? "", contentOf(change.after) ?? ""];
  const mode = modeOf(change.after);
  const setsMode = mode !== modeOf(change.before) || (mode & SET_ID_BITS) !== 0;
  let fd: number;
  try {
    fd = fs.openSync(place, (old === wanted ? fs.constants.O_RDONLY : fs.constants.O_WRONLY) | NO_FOLLOW);
  } catch {
    return false;
  }
  try {
    const opened = statOfTarget(fd);
    if (!opened.isFile() || !accepts(opened)) return false;
    if (setsMode && !trySetMode(fd, old === wanted ? mode : modeMeanwhile(change))) return false;
    if (old === wanted) return true;
    const size = writeContent(fd, contents, wanted, opened.size > LARGE_BYTES ? contents.pieces(old) : []);
    if (size < opened.size) fs.ftruncateSync(fd, size);
    if (setsMode) fs.fchmodSync(fd, mode);
    return true;
  } finally {
    fs.closeSync(fd);
  }
}

function trySetMode(fd: number, mode: number): boolean {
  try {
    fs.fchmodSync(fd, mode);
    return true;
  } catch {
    return false;
  }
}

/** Writes a content into an open file, except for the pieces that are `present` in their places. Returns its size. */
export function writeContent(fd: number, contents: Blobs, id: string, present: readonly Piece[] = []): number {
  const small = contents.rows.get(id, LARGE_BYTES);
  const pieces = small ? [{ key: id, start: 0, size: small.length, read: () => small }] : contents.pieces(id);
  if (!pieces) throw missingContent(id);
  const keyAt = new Map(present.map(({ start, key }) => [start, key]));
  for (const { key, start, size, read } of pieces) {
    if (keyAt.get(start) === key) continue;
    const bytes = read();
    for (let done = 0; done < size; ) done += fs.writeSync(fd, bytes, done, size - done, start + done);
    release(bytes);
  }
  return pieces.reduce((sum, { size }) => sum + size, 0);
}

/** Whether a file has a mode that `writeInPlace` may have left. */
export function hasModeOf(change: Change, now: FileState): boolean {
  const modes = [modeOf(change.before), modeOf(change.after), modeMeanwhile(change)];
  return kindOf(now) === "file" && modes.includes(modeOf(now));
}

/** Whether each byte is the old one, the new one, or a zero, which a loss of power can leave. The file may be cut short. */
export function isMixOf(file: ByteSource, old: ByteSource, wanted: ByteSource): boolean {
  if (file.length > Math.max(old.length, wanted.length)) return false;
  const partOf = (source: ByteSource, start: number) => {
    const end = Math.min(start + LARGE_BYTES, file.length);
    const part = Buffer.alloc(end - start);
    if (start < source.length) source.copy(part, 0, start, Math.min(end, source.length));
    return part;
  };
  for (let start = 0; start < file.length; start += LARGE_BYTES) {
    const parts = [partOf(file, start), partOf(old, start), partOf(wanted, start)] as const;
    const [now, a, b] = parts;
    const isMix = now.equals(a) || now.equals(b) || now.every((byte, at) => !byte || byte === a[at] || byte === b[at]);
    for (const part of parts) release(part);
    if (!isMix) return false;
  }
  return true;
}
