import { folderState, isObserved } from "../../core/file-state.ts";
import { childPath } from "../../core/paths.ts";
import { settledStamp } from "../disk.ts";
import type { Work } from "../slices.ts";
import { type Ground, isHidden } from "./survey.ts";
import { Folder } from "./tree.ts";

/**
 * Finds the paths where the disk may differ from the tree, by `lstat` alone. It lists only the folders that have
 * changed, and alters no state, so other work can go on between its slices.
 */
export function* findStale(ground: Ground, root: Folder): Work<string[]> {
  const { disk } = ground;
  const stale: string[] = [];
  const stack: [string, Folder][] = [["", root]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [path, folder] = next;
    const stat = disk.stat(path);
    if (typeof stat === "string" || !stat.isDirectory() || stat.ino !== folder.inode) {
      stale.push(path);
      continue;
    }
    if (!folder.matches(stat)) {
      const stamp = settledStamp(stat);
      const names = path === "" || folderState(stat.mode) === folder.state ? disk.list(path) : undefined;
      if (!names) {
        stale.push(path);
        continue;
      }
      const present = new Set(names);
      const odd = [
        ...names.filter((name) => !folder.children.has(name) && !isHidden(ground, childPath(path, name))),
        ...[...folder.children.keys()].filter((name) => !present.has(name)),
      ];
      for (const name of odd) stale.push(childPath(path, name));
      if (odd.length === 0) Object.assign(folder, { stamp, size: stat.size });
    }
    let looked = 0;
    for (const [name, child] of folder.children) {
      const inner = childPath(path, name);
      if (child instanceof Folder) {
        stack.push([inner, child]);
        continue;
      }
      const found = disk.stat(inner);
      const isSame =
        typeof found !== "string" &&
        (found.isDirectory() && child.state === "unobserved:ignored"
          ? found.ino === child.inode
          : child.matches(found));
      if (!isSame && (found !== "unreadable" || isObserved(child.state))) stale.push(inner);
      if (++looked % 256 === 0) yield;
    }
    yield;
  }
  return stale;
}
