import fs, { type Stats } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Change } from "../../../core/changes.ts";
import { contentOf, type FileState, isFolder, isKnownByInode, kindOf, modeOf } from "../../../core/file-state.ts";
import { removeFile } from "../../../core/files.ts";
import { ancestorsOf, baseName, childPath, parentOf } from "../../../core/paths.ts";
import { errorCode, type StatResult } from "../../../core/read-state.ts";
import { type Blobs, missingContent } from "../../../core/store/blobs.ts";
import { printable } from "../../../core/words.ts";
import { type Disk, stampOf, temporaryName } from "../fs/disk.ts";
import { type CurrentFiles, respellings } from "./current-files.ts";
import { hasNoNewNames, isFileToFile, writeContent, writeInPlace } from "./in-place.ts";

const OWNER_MAY_WRITE = 0o300;
/** On Windows a virus scanner or an indexer may hold a file for a moment. */
const LOCKED_PATIENCE_MS = 1500;
/** Creating and renaming files is most of a restore's time, and can be overlapped. */
const FILES_AT_ONCE = 32;

const CAUSES: Record<string, string> = {
  EACCES: "permission denied; check its folder",
  EPERM: "not permitted",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EFBIG: "the file would be larger than the system allows",
  EDQUOT: "the disk quota is used up",
  EBUSY: "another program is using it",
};

/** Windows gives one code for a file that is open elsewhere, for one that the user may not change, and for a link. */
function causeOf({ code = "", syscall, message }: NodeJS.ErrnoException, isWindows: boolean): string {
  if (!isWindows || code !== "EPERM") return CAUSES[code] ?? message;
  if (syscall === "symlink") return "Windows allows symbolic links only in Developer Mode";
  const needsFileAlone = ["rename", "unlink", "rmdir", "ftruncate"].includes(syscall ?? "");
  return needsFileAlone ? "another program is using it, or you may not change it" : "permission denied";
}

const open = promisify(fs.open);

/** Makes changes on disk. A file is written in place where that is safe, and is otherwise replaced by rename. */
export class Writer {
  readonly #disk: Disk;
  readonly #currentFiles: CurrentFiles;
  readonly #restoreId: string;
  readonly #contents: Blobs;
  #serial = 0;

  /** `currentFiles` is the look at the disk that the changes were planned on. */
  constructor(disk: Disk, currentFiles: CurrentFiles, restoreId: string, contents: Blobs) {
    this.#disk = disk;
    this.#currentFiles = currentFiles;
    this.#restoreId = restoreId;
    this.#contents = contents;
  }

  /** Returns the failures, each naming its path. No write is still going on by then. */
  async apply(changes: readonly Change[], onFailure: "stop" | "go on"): Promise<Error[]> {
    const parentsFirst = changes.toSorted((a, b) => (a.path < b.path ? -1 : 1));
    const childrenFirst = parentsFirst.toReversed();
    const failures: Error[] = [];
    const each = async (changes: Iterable<Change>, act: (change: Change) => void | Promise<void>) => {
      for (const change of changes) {
        if (failures.length > 0 && onFailure === "stop") return;
        try {
          await act(change);
        } catch (error) {
          const cause = causeOf(error as NodeJS.ErrnoException, this.#disk.platform.isWindows);
          failures.push(new Error(`${printable(change.path)} could not be written (${cause})`, { cause: error }));
        }
      }
    };
    const locate = (path: string) => this.#disk.locate(path);
    const readOnly = parentsFirst.filter(({ before }) => isFolder(before) && ~modeOf(before) & OWNER_MAY_WRITE);
    await each(readOnly, ({ path, before }) => fs.chmodSync(locate(path), modeOf(before) | OWNER_MAY_WRITE));
    const sources = new Map(changes.flatMap(({ path, before }) => (isKnownByInode(before) ? [[before, path]] : [])));
    const holders = new Set(sources.values().flatMap(ancestorsOf));
    const respelled = respellings(parentsFirst, this.#disk);
    const staying = new Set([...respelled].flat());
    const others = parentsFirst.filter(({ path }) => !staying.has(path));
    const removals = others.filter((change) => isRemovedFirst(change) && !isKnownByInode(change.before)).reverse();
    await each(
      removals.filter(({ path }) => !holders.has(path)),
      (change) => this.#remove(change),
    );
    await each(
      parentsFirst.filter(({ path }) => respelled.has(path)),
      ({ path }) => this.#respell(respelled.get(path) as string, path),
    );
    if (this.#disk.platform.foldsNames) await this.#waitForOldSpellings(others);
    const newFolders = others.filter(({ before, after }) => isFolder(after) && !isFolder(before));
    await each(newFolders, ({ path, after }) => {
      const owner = this.#ownerFor(path, "absent");
      fs.mkdirSync(locate(path), modeOf(after) | OWNER_MAY_WRITE);
      if (owner) fs.chownSync(locate(path), owner.uid, owner.gid);
    });
    const arrivals = others.filter(({ after }) => isKnownByInode(after));
    await each(arrivals, ({ path, after }) =>
      this.#replace(path, locate(sources.get(after) as string), "absent", "absent"),
    );
    await each(
      removals.filter(({ path }) => holders.has(path)),
      (change) => this.#remove(change),
    );
    const replaced = parentsFirst.filter(({ before, after }) => kindOf(before) === "file" && contentOf(after));
    const written = new Set<Change>();
    const byInode = Map.groupBy(replaced, ({ path }) => this.#inodeOf(path));
    const namesByFirst = new Map(byInode.values().map((names) => [names[0] as Change, names]));
    await each(namesByFirst.keys(), (first) => {
      const names = namesByFirst.get(first) ?? [];
      if (this.#writeInPlace(first, names)) for (const name of names) written.add(name);
    });
    const files = parentsFirst.filter((change) => contentOf(change.after) && !written.has(change));
    // A rename locks its folder, so each lane takes a stretch of the tree.
    const lanes = Map.groupBy(files, (_, at) => Math.floor((at * FILES_AT_ONCE) / files.length));
    await Promise.all(lanes.values().map((lane) => each(lane, (change) => this.#write(change))));
    const folders = childrenFirst.filter(({ path, after }) => isFolder(after) && this.#isFolder(path));
    await each(folders, ({ path, after }) => fs.chmodSync(locate(path), modeOf(after)));
    return failures;
  }

  /** A driver that caches names, as FUSE does for a second, goes on finding a deleted file by its other spellings. */
  async #waitForOldSpellings(changes: readonly Change[]): Promise<void> {
    const deadline = Date.now() + LOCKED_PATIENCE_MS;
    for (const { path } of changes.filter(({ before }) => before === "absent")) {
      while (this.#disk.stat(path) !== "absent" && Date.now() < deadline) await sleep(25);
    }
  }

  /** A folder that changes only its spelling is renamed, as it cannot be made beside the old one while that holds anything. */
  async #respell(from: string, to: string): Promise<void> {
    if (baseName(from) === baseName(to)) return;
    const rename = (old: string, next: string) =>
      this.#retryWhileLocked(() => fs.renameSync(this.#disk.locate(old), this.#disk.locate(next)));
    await rename(from, to);
    if (this.#disk.list(parentOf(to))?.includes(baseName(to))) return;
    // Some drivers do nothing, as both names are one file. The name in between is not a temporary one, which a roll-back deletes.
    const between = `${to}.${this.#restoreId}`;
    await rename(from, between);
    await rename(between, to);
  }

  #inodeOf(path: string): string {
    const stat = this.#currentFiles.statOf(path);
    return typeof stat === "string" || stat.nlink === 1 ? `path ${path}` : `inode ${stat.dev} ${stat.ino}`;
  }

  /** `names` are all the changes to this one file. One write serves them all, so they must agree. */
  #writeInPlace(change: Change, names: readonly Change[]): boolean {
    const { path, after } = change;
    const accepts = (opened: Stats) => {
      this.#expectUntouched(path, this.#currentFiles.statOf(path), opened);
      return opened.nlink >= names.length && names.every((name) => name.after === after && hasNoNewNames(name, opened));
    };
    return isFileToFile(change) && writeInPlace(this.#disk.locate(path), change, this.#contents, accepts);
  }

  /** Root in a container works on files that belong to the user outside it. */
  #ownerFor(path: string, replaced: StatResult): Stats | undefined {
    if (process.getuid?.() !== 0) return undefined;
    const model = replaced === "absent" ? this.#disk.stat(parentOf(path)) : replaced;
    return typeof model === "string" || model.uid === 0 ? undefined : model;
  }

  #isFolder(path: string): boolean {
    const stat = this.#disk.stat(path);
    return typeof stat !== "string" && stat.isDirectory();
  }

  #remove({ path, before }: Change): Promise<void> {
    const place = this.#disk.locate(path);
    if (isFolder(before)) return this.#retryWhileLocked(() => fs.rmdirSync(place));
    return this.#retryWhileLocked(() => {
      this.#expectUntouched(path, this.#currentFiles.statOf(path));
      fs.unlinkSync(place);
    });
  }

  async #write(change: Change): Promise<void> {
    const { path, before, after } = change;
    const temporary = this.#disk.locate(childPath(parentOf(path), temporaryName(this.#restoreId, this.#serial++)));
    const old = isRemovedFirst(change) ? "absent" : this.#currentFiles.statOf(path);
    try {
      await this.#create(temporary, after, this.#ownerFor(path, old));
      await this.#replace(path, temporary, before, old);
    } catch (error) {
      removeFile(temporary);
      throw error;
    }
  }

  async #create(place: fs.PathLike, state: FileState, owner: Stats | undefined): Promise<void> {
    const content = contentOf(state) ?? "";
    if (kindOf(state) === "link") {
      const target = this.#contents.get(content);
      if (!target) throw missingContent(content);
      return fs.symlinkSync(target, place);
    }
    const mode = modeOf(state);
    const fd = await open(place, "wx", mode & 0o777);
    try {
      writeContent(fd, this.#contents, content);
      if (owner) fs.fchownSync(fd, owner.uid, owner.gid);
      if ((fs.fstatSync(fd).mode & 0o7777) !== mode) fs.fchmodSync(fd, mode);
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Windows will not rename over a read-only file. */
  async #replace(path: string, temporary: fs.PathLike, before: FileState, old: StatResult): Promise<void> {
    const place = this.#disk.locate(path);
    const isReadOnly = this.#disk.platform.isWindows && kindOf(before) === "file" && !(modeOf(before) & 0o200);
    this.#expectUntouched(path, old);
    if (isReadOnly) fs.chmodSync(place, 0o666);
    try {
      await this.#retryWhileLocked((isRetry) => {
        if (isRetry && !isReadOnly) this.#expectUntouched(path, old);
        return fs.promises.rename(temporary, place);
      });
    } catch (error) {
      if (isReadOnly) fs.chmodSync(place, modeOf(before));
      throw error;
    }
  }

  /** What has changed since it was saved is not overwritten. */
  #expectUntouched(path: string, old: StatResult, now = this.#disk.stat(path)): void {
    if (typeof old === "string" || typeof now === "string") {
      if (now === "absent") return;
    } else if (now.ino === old.ino && now.dev === old.dev && now.mode === old.mode && now.size === old.size) {
      // Replacing another name of the same file alters its change time.
      if (old.nlink > 1 ? now.mtimeMs === old.mtimeMs : stampOf(now) === stampOf(old)) return;
    }
    throw Object.assign(new Error("something else was written there meanwhile"), { code: "EEXIST" });
  }

  async #retryWhileLocked(act: (isRetry: boolean) => void | Promise<void>): Promise<void> {
    for (let waited = 0; ; waited += 25) {
      try {
        return await act(waited > 0);
      } catch (error) {
        const mayPass = this.#disk.platform.isWindows && ["EPERM", "EBUSY", "EACCES"].includes(errorCode(error) ?? "");
        if (!mayPass || waited >= LOCKED_PATIENCE_MS) throw error;
        await sleep(25);
      }
    }
  }
}

/** A rename can put a file in a file's place; anything else must be cleared away. */
function isRemovedFirst({ before, after }: Change): boolean {
  return before !== "absent" && (after === "absent" || isFolder(before) !== isFolder(after));
}
