// Calls of `node:fs` that some releases of Node get wrong on Windows. Use these instead of `rmSync` and `watch`.
import fs, { type FSWatcher, type PathLike, type WatchListener } from "node:fs";
import { join } from "node:path";
import { realPath } from "./locations.ts";
import { errorCode } from "./read-state.ts";

function unlessGone(act: () => void): void {
  try {
    act();
  } catch (error) {
    if (errorCode(error) !== "ENOENT" && errorCode(error) !== "ENOTDIR") throw error;
  }
}

/**
 * Deletes a file that need not exist. From Node 23 to 24.13.0, `rmSync` does nothing or ends the process on Windows
 * if the path is not ASCII, as many a user's home folder is not.
 */
export const removeFile = (file: PathLike) => unlessGone(() => fs.unlinkSync(file));

/** Deletes a path that need not exist, with all below it. It follows no link. */
export function removeTree(path: string): void {
  unlessGone(() => {
    if (!fs.lstatSync(path).isDirectory()) return fs.unlinkSync(path);
    for (const name of fs.readdirSync(path)) removeTree(join(path, name));
    fs.rmdirSync(path);
  });
}

/**
 * Watches a file, or the names in a folder, without keeping the process alive. Some builds of Node 24 end the process
 * at the first event if the path holds a short name such as `JOHNSM~1`, and the real path holds none.
 */
export function watchPath(path: string, listener: WatchListener<string>): FSWatcher {
  return fs.watch(realPath(path), { persistent: false }, listener);
}
