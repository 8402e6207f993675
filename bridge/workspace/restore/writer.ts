import fs, { type Stats } from "node:fs";
import type { Change } from "../../core/changes.ts";
import { type ContentId, contentOf, isFolder, kindOf, modeOf } from "../../core/file-state.ts";
import { parentOf } from "../../core/paths.ts";
import { printable } from "../../core/words.ts";
import { type Disk, errorCode, stampOf, temporaryPath } from "../disk.ts";
import type { Present } from "./present.ts";

const OWNER_MAY_WRITE = 0o300;
/** On Windows a virus scanner or an indexer may hold a file for a moment. */
const LOCKED_PATIENCE_MS = 1500;

const CAUSES: Record<string, string> = {
  EACCES: "permission denied",
  EPERM: "not permitted",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EBUSY: "another program is using it",
};

/** Makes changes on disk. A file is replaced by rename, so it is never seen half written. */
export class Writer {
  readonly #disk: Disk;
  readonly #present: Present;
  readonly #restoreId: string;
  readonly #bytesOf: (id: ContentId) => Buffer;

  /** `present` is the look at the disk that the changes were planned on. */
  constructor(disk: Disk, present: Present, restoreId: string, bytesOf: (id: ContentId) => Buffer) {
    this.#disk = disk;
    this.#present = present;
    this.#restoreId = restoreId;
    this.#bytesOf = bytesOf;
  }

  /** Throws at the first failure, naming the path. With `onFailure` it goes on with the rest instead. */
  apply(changes: readonly Change[], onFailure?: (error: Error) => void): void {
    const parentsFirst = changes.toSorted((a, b) => (a.path < b.path ? -1 : 1));
    const childrenFirst = parentsFirst.toReversed();
    const each = (list: Change[], act: (change: Change) => void) => {
      for (const change of list) {
        try {
          act(change);
        } catch (error) {
          const cause = CAUSES[errorCode(error) ?? ""] ?? (error as Error).message;
          const failure = new Error(`${printable(change.path)} could not be written (${cause})`, { cause: error });
          if (!onFailure) throw failure;
          onFailure(failure);
        }
      }
    };
    each(parentsFirst, ({ path, before }) => {
      const isShut = isFolder(before) && (modeOf(before) & OWNER_MAY_WRITE) !== OWNER_MAY_WRITE;
      if (isShut) fs.chmodSync(this.#disk.locate(path), modeOf(before) | OWNER_MAY_WRITE);
    });
    each(childrenFirst, (change) => this.#remove(change));
    each(parentsFirst, (change) => this.#create(change));
    each(childrenFirst, ({ path, after }) => {
      if (isFolder(after) && this.#isFolder(path)) fs.chmodSync(this.#disk.locate(path), modeOf(after));
    });
  }

  #isFolder(path: string): boolean {
    const stat = this.#disk.stat(path);
    return typeof stat !== "string" && stat.isDirectory();
  }

  #remove({ path, before, after }: Change): void {
    if (!isRemovedFirst(before, after)) return;
    const place = this.#disk.locate(path);
    if (isFolder(before)) this.#patiently(() => fs.rmdirSync(place));
    else {
      this.#expectUntouched(path, this.#present.statOf(path));
      this.#patiently(() => fs.unlinkSync(place));
    }
  }

  #create({ path, before, after }: Change): void {
    const place = this.#disk.locate(path);
    const content = contentOf(after);
    if (isFolder(after) && !isFolder(before)) fs.mkdirSync(place, modeOf(after) | OWNER_MAY_WRITE);
    if (!content) return;
    const temporary = this.#disk.locate(temporaryPath(parentOf(path), this.#restoreId));
    const old = isRemovedFirst(before, after) ? "absent" : this.#present.statOf(path);
    try {
      if (kindOf(after) === "link") fs.symlinkSync(this.#bytesOf(content), temporary);
      else writeNew(temporary, this.#bytesOf(content), modeOf(after), typeof old === "string" ? undefined : old);
      this.#expectUntouched(path, old);
      this.#replace(temporary, place, before);
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw error;
    }
  }

  /** Windows will not rename over a read-only file. */
  #replace(temporary: string | Buffer, place: string | Buffer, before: Change["before"]): void {
    const isReadOnly = this.#disk.platform.isWindows && kindOf(before) === "file" && !(modeOf(before) & 0o200);
    if (isReadOnly) fs.chmodSync(place, 0o666);
    try {
      this.#patiently(() => fs.renameSync(temporary, place));
    } catch (error) {
      if (isReadOnly) fs.chmodSync(place, modeOf(before));
      throw error;
    }
  }

  /** What has changed since it was saved is not overwritten. */
  #expectUntouched(path: string, old: Stats | string): void {
    const now = this.#disk.stat(path);
    if (typeof old === "string" || typeof now === "string") {
      if (now === "absent") return;
    } else if (now.ino === old.ino && now.size === old.size) {
      // Replacing another name of the same file alters its change time.
      if (old.nlink > 1 ? now.mtimeMs === old.mtimeMs : stampOf(now) === stampOf(old)) return;
    }
    throw Object.assign(new Error("something else was written there meanwhile"), { code: "EEXIST" });
  }

  #patiently(act: () => void): void {
    for (const deadline = Date.now() + LOCKED_PATIENCE_MS; ; ) {
      try {
        act();
        return;
      } catch (error) {
        const mayPass = this.#disk.platform.isWindows && ["EPERM", "EBUSY", "EACCES"].includes(errorCode(error) ?? "");
        if (!mayPass || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
      }
    }
  }
}

/** A rename can put a file in a file's place; anything else must be cleared away. */
function isRemovedFirst(before: Change["before"], after: Change["after"]): boolean {
  return before !== "absent" && (after === "absent" || isFolder(before) !== isFolder(after));
}

function writeNew(place: string | Buffer, bytes: Buffer, mode: number, replaced: Stats | undefined): void {
  const fd = fs.openSync(place, "wx", 0o600);
  try {
    fs.writeFileSync(fd, bytes);
    // Root in a container works on files that belong to the user outside it.
    if (replaced && replaced.uid !== 0 && process.getuid?.() === 0) fs.fchownSync(fd, replaced.uid, replaced.gid);
    fs.fchmodSync(fd, mode);
  } finally {
    fs.closeSync(fd);
  }
}
