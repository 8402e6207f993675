import { parentOf } from "./paths.ts";
import { addTo } from "./set-map.ts";

/** Resolved paths, found by any folder above them. */
export function createFolderIndex(paths: readonly string[] = []) {
  const children = new Map<string, Set<string>>();

  function add(path: string): void {
    let child = path;
    for (let parent = parentOf(child); parent && addTo(children, parent, child); parent = parentOf(child)) {
      child = parent;
    }
  }

  paths.forEach(add);
  return {
    add,
    holdsAny: (folder: string): boolean => children.has(folder),
    /** The paths at any depth below `folder`, and the folders on the way to them. */
    inside(folder: string): string[] {
      const found = [...(children.get(folder) ?? [])];
      for (const path of found) for (const child of children.get(path) ?? []) found.push(child);
      return found;
    },
  };
}
