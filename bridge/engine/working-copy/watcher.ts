import { closeSync, type FSWatcher, mkdirSync, openSync, watch, writeSync } from "node:fs";
import { basename, dirname, sep } from "node:path";
import { removeFile } from "../../../core/files.ts";
import { childPath } from "../../../core/paths.ts";
import { errorCode } from "../../../core/read-state.ts";
import { type Disk, readOptional } from "../fs/disk.ts";
import { isLocalFileSystem } from "../fs/platform.ts";

/** A marker that has not come back by now was dropped with the events before it. */
const MARKER_PATIENCE_MS = 250;
/** Past this many flags, looking at everything is cheaper than remembering them. */
const MOST_FLAGS = 200_000;

/** Says which paths may have changed. Only `WorkingCopy` asks how far its answer can be trusted. */
export class Watcher {
  /** Whether `take` gives every change made through the file system's calls. */
  isComplete: boolean;
  readonly #disk: Disk;
  readonly #rootName: string;
  readonly #watches = new Map<string, FSWatcher>();
  readonly #devices = new Set<number>();
  /** inotify drops events silently once its queue is full. Some in the queue never reach us, hence the margin. */
  readonly #burst = Number(readOptional("/proc/sys/fs/inotify/max_queued_events") ?? 16_384) / 2;
  #marker: { file: string; fd: number; watch: FSWatcher } | undefined;
  #onMarker: (() => void) | undefined;
  #flagged = new Set<string>();
  #events = 0;
  #hasLostEvents = false;
  #eachFolder: boolean;

  /** `markerFile` is in a folder of the store that nothing else busies. Without one, nothing is watched. */
  constructor(disk: Disk, markerFile: string | undefined) {
    this.#disk = disk;
    this.#rootName = basename(disk.root);
    const kind = markerFile ? disk.platform.watcher : undefined;
    this.isComplete = kind === "complete";
    this.#eachFolder = kind !== undefined && kind !== "recursive";
    try {
      if (kind === "recursive") this.#watch("", true);
      if (markerFile && this.isComplete) this.#openMarker(markerFile);
    } catch {
      this.#giveUp();
    }
  }

  get givesHints(): boolean {
    return this.#watches.size > 0;
  }

  #openMarker(file: string): void {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const fd = openSync(file, "w", 0o600);
    this.#marker = { file, fd, watch: watch(file, () => this.#onMarker?.()).on("error", () => this.#giveUp()) };
  }

  #watch(folder: string, recursive: boolean): void {
    const watcher = watch(this.#disk.locate(folder), { recursive }, (_event, name) => {
      this.#count();
      // A name that is not UTF-8 arrives garbled, so its whole folder is flagged.
      const path = name && !name.includes("\ufffd") ? childPath(folder, name.replaceAll(sep, "/")) : folder;
      // A folder that is deleted reports its own name, and the workspace has no watched parent to say more.
      if (path === this.#rootName || this.#flagged.size > MOST_FLAGS) this.#hasLostEvents = true;
      else this.#flagged.add(path);
    });
    watcher.on("error", () => this.#giveUp());
    // The new watch comes first, so that no event falls between the two.
    this.#watches.get(folder)?.close();
    this.#watches.set(folder, watcher);
  }

  /** A queue that has overflowed is full, and reaches us all in one turn of the event loop. */
  #count(): void {
    if (this.#events++ > 0) return;
    setImmediate(() => {
      if (this.#events >= this.#burst) this.#hasLostEvents = true;
      this.#events = 0;
    });
  }

  /** Call it before listing the folder. Watching one again replaces its watch, which may have died with its inode. */
  add(folder: string, device: number): void {
    if (!this.#eachFolder) return;
    try {
      if (!this.#devices.has(device) && !isLocalFileSystem(this.#disk.locate(folder))) this.isComplete = false;
      this.#devices.add(device);
      this.#watch(folder, false);
    } catch (error) {
      // A folder that is gone or closed to us is no loss: its parent tells when that changes.
      if (!["ENOENT", "ENOTDIR", "EACCES"].includes(errorCode(error) ?? "")) this.#giveUp();
    }
  }

  remove(folder: string): void {
    if (!this.#eachFolder) return;
    this.#watches.get(folder)?.close();
    this.#watches.delete(folder);
  }

  /** The paths flagged since the last time, or "everything" if events were lost. */
  async take(): Promise<Set<string> | "everything"> {
    if (this.isComplete && (!(await this.#barrier()) || this.#events >= this.#burst)) this.#hasLostEvents = true;
    const flagged = this.#hasLostEvents ? "everything" : this.#flagged;
    this.#flagged = new Set();
    this.#hasLostEvents = false;
    return flagged;
  }

  /** All our watches share one queue, so once the marker's event arrives, every earlier event has. */
  #barrier(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => settle(false), MARKER_PATIENCE_MS);
      const settle = (hasArrived: boolean) => {
        clearTimeout(timer);
        resolve(hasArrived);
      };
      // The rest of the queue is delivered first, in case this event is an earlier marker's.
      this.#onMarker = () => setImmediate(settle, true);
      writeSync(this.#marker?.fd ?? -1, ".", 0);
    });
  }

  /** Out of watches, most likely. Those that we hold go back to the user's other programs. */
  #giveUp(): void {
    this.close();
    this.isComplete = this.#eachFolder = false;
    this.#hasLostEvents = true;
  }

  close(): void {
    for (const watcher of this.#watches.values()) watcher.close();
    this.#watches.clear();
    if (!this.#marker) return;
    this.#marker.watch.close();
    closeSync(this.#marker.fd);
    removeFile(this.#marker.file);
    this.#marker = undefined;
  }
}
