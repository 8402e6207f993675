// The collector's data structures: a table of values by path that can be rolled back, and an index of folders.
import { parentOf } from "./common/paths.ts";

/** Values by path, which can also go back to an earlier version. */
export function createTable<Value>() {
  const values = new Map<string, Value>();
  /** Every path that ever had a value. */
  const folders = createFolderIndex();
  let changed = new Set<string>();
  const journal: { path: string; before: Value | undefined }[] = [];

  function put(path: string, value: Value | undefined): void {
    changed.add(path);
    if (value === undefined) values.delete(path);
    else values.set(path, value);
  }

  return {
    values: values as ReadonlyMap<string, Value>,

    set(path: string, value: Value | undefined): void {
      const before = values.get(path);
      if (before === undefined) folders.add(path);
      journal.push({ path, before });
      put(path, value);
    },

    /** The paths with a value at any depth below `folder`. */
    inside: (folder: string): string[] =>
      folders
        .inside(folder)
        .filter((path) => values.has(path))
        .sort(),

    /** The paths that were set or taken back since the last call. */
    takeChanged(): Set<string> {
      const taken = changed;
      changed = new Set();
      return taken;
    },

    version: (): number => journal.length,

    revertTo(version: number): void {
      for (const { path, before } of journal.splice(version).reverse()) put(path, before);
    },
  };
}

export type PathTable<Value> = ReturnType<typeof createTable<Value>>;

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

/** Adds a value to the set under `key`. True if it was not there yet. */
export function addTo<Key, Value>(sets: Map<Key, Set<Value>>, key: Key, value: Value): boolean {
  const set = sets.get(key);
  if (set?.has(value)) return false;
  if (set) set.add(value);
  else sets.set(key, new Set([value]));
  return true;
}
