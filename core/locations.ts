import { createHash } from "node:crypto";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";

/** The folder of all that Pi Timeline keeps. Create it, and each folder in it, with mode 0700. */
export const timelineRoot = (agentDir: string) => join(agentDir, "timeline");

/** Where each VS Code window publishes how to reach it. */
export const windowsFolder = (agentDir: string) => join(timelineRoot(agentDir), "windows");

export const storesFolder = (agentDir: string) => join(timelineRoot(agentDir), "stores");

export const shortHash = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** Where the first store that is made for a path lies. After a move, only `storeIdsOf` finds a workspace's store. */
export const storeFolder = (agentDir: string, workspace: string) => join(storesFolder(agentDir), shortHash(workspace));

/** Exists during a restore, and after a crash in one. Pi's thread can look for it without opening the store. */
export const restoringFile = (store: string) => join(store, "restoring");

/** Present from the start of a bisect until the files are back. */
export const bisectingFile = (store: string) => join(store, "bisecting");

/** The home folder and a disk's root hold too much that is not a project to be scanned. */
export function isTooBroad(realFolder: string): boolean {
  return dirname(realFolder) === realFolder || realPath(homedir()) === realFolder;
}

/**
 * The workspaces that a Pi started in `cwd` may use, best first: the git work tree around it, then the folder itself.
 * Pi takes the second when the work tree is too big.
 */
export function workspaceCandidates(cwd: string): [string, ...string[]] {
  const real = realpathSync.native(cwd);
  for (let folder = real; !isTooBroad(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder === real ? [real] : [folder, real];
  }
  return [real];
}

/** What a look at the disk finds, or undefined if it fails. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** The names in a folder that need not exist. */
export const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];

/** Resolves links in as much of the path as exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}
