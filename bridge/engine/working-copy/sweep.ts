import { folderState, isObserved } from "../../../core/file-state.ts";
import { childPath } from "../../../core/paths.ts";
import type { StatResult } from "../../../core/read-state.ts";
import type { PausableWork } from "../../../core/scheduling.ts";
import { settledStamp } from "../fs/disk.ts";
import { isHidden, type ScanContext } from "./scan-context.ts";
import { type Entry, Folder, IGNORED, IN_USE } from "./tree.ts";

/**
 * Finds the paths where the disk may differ from the tree, by `lstat` alone. It lists only the folders that have
 * changed, and alters no state, so other work can go on between its slices.
 */
export function* findStale(context: ScanContext, root: Folder): PausableWork<string[]> {
  const { disk } = context;
  const stale: string[] = [];
  const stack: [string, Folder][] = [["", root]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [path, folder] = next;
    const entries = [...folder.children];
    const odd = oddNames(context, path, folder, entries);
    for (const inner of odd ?? [path]) stale.push(inner);
    for (let at = 0; odd && at < entries.length; at++) {
      const [name, child] = entries[at] as [string, Entry];
      const inner = childPath(path, name);
      if (child instanceof Folder) stack.push([inner, child]);
      else if (!isSame(child, disk.stat(inner))) stale.push(inner);
      if (at % 256 === 255) yield;
    }
    yield;
  }
  return stale;
}

function isSame(entry: Entry, found: StatResult): boolean {
  if (typeof found === "string") return found === "unreadable" && !isObserved(entry.state);
  if (entry.matches(found)) return entry.state !== IN_USE;
  return found.isDirectory() && entry.state === IGNORED && found.ino === entry.inode;
}

/** The paths that have come into the folder or left it. Undefined if the folder itself has changed. */
function oddNames(
  context: ScanContext,
  path: string,
  folder: Folder,
  entries: [string, Entry][],
): string[] | undefined {
  const stat = context.disk.stat(path);
  if (typeof stat === "string" || !stat.isDirectory() || stat.ino !== folder.inode) return undefined;
  if (folder.matches(stat)) return [];
  const stamp = settledStamp(stat);
  const names = folderState(stat.mode) === folder.state ? context.disk.list(path) : undefined;
  if (!names) return undefined;
  const odd = [...new Set(names).symmetricDifference(new Set(entries.map(([name]) => name)))]
    .map((name) => childPath(path, name))
    .filter((inner) => !isHidden(context, inner));
  if (odd.length === 0) Object.assign(folder, { stamp, size: stat.size });
  return odd;
}
