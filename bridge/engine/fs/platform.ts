import { statfsSync } from "node:fs";

/** What differs between systems and file systems. Passed in, so that each case can be tested anywhere. */
export interface Platform {
  /** `complete`: inotify, which can be shown to have missed nothing. The others only give hints. */
  watcher: "complete" | "each folder" | "recursive";
  /** A name may find a file that is spelled in another case or Unicode form. */
  foldsNames: boolean;
  /** No program can set a birth time. On macOS an old modification time moves it back, and NTFS gives a file that of the one it replaces. */
  hasFixedBirthTimes: boolean;
  /** From this size, a file that takes no room counts as not downloaded. NTFS keeps smaller ones in its file table. */
  smallestPlaceholder: number;
  /** Windows: an open or read-only file cannot be replaced, and git's index holds no change time. */
  isWindows: boolean;
}

/** Linux file systems on which every change passes through this kernel: ext, XFS, Btrfs, tmpfs, overlay, ZFS, F2FS, bcachefs. */
const LOCAL_FILE_SYSTEMS = new Set([
  0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e,
]);

export function isLocalFileSystem(folder: string | Buffer): boolean {
  return LOCAL_FILE_SYSTEMS.has(statfsSync(folder).type >>> 0);
}

export function platformOf(workspace: string): Platform {
  if (process.platform !== "linux") {
    const isWindows = process.platform === "win32";
    const smallestPlaceholder = isWindows ? 1024 : 1;
    return { watcher: "recursive", foldsNames: true, hasFixedBirthTimes: false, smallestPlaceholder, isWindows };
  }
  const isLocal = isLocalFileSystem(workspace);
  // Bun's watcher does not promise the order that the barrier rests on.
  return {
    watcher: isLocal && !process.versions.bun ? "complete" : "each folder",
    foldsNames: !isLocal,
    hasFixedBirthTimes: isLocal,
    smallestPlaceholder: Number.POSITIVE_INFINITY,
    isWindows: false,
  };
}
