import { parentOf } from "./paths.ts";
import { addTo } from "./set-map.ts";

/** Values by path, with two extras: the paths inside a folder, and going back to an earlier version. */
export function createTable<Value>() {
  const values = new Map<string, Value>();
  /** Every path that ever had a value, and its folders, by parent. */
  const children = new Map<string, Set<string>>();
  const journal: { path: string; before: Value | undefined }[] = [];

  function put(path: string, value: Value | undefined): void {
    if (value === undefined) values.delete(path);
    else values.set(path, value);
  }

  function index(path: string): void {
    let child = path;
    for (let parent = parentOf(child); parent && addTo(children, parent, child); parent = parentOf(child)) {
      child = parent;
    }
  }

  return {
    values: values as ReadonlyMap<string, Value>,

    set(path: string, value: Value | undefined): void {
      const before = values.get(path);
      if (before === undefined) index(path);
      journal.push({ path, before });
      put(path, value);
    },

    /** The paths with a value at any depth below `folder`. */
    inside(folder: string): string[] {
      const found = [...(children.get(folder) ?? [])];
      for (const path of found) for (const child of children.get(path) ?? []) found.push(child);
      return found.filter((path) => values.has(path)).sort();
    },

    version: (): number => journal.length,

    revertTo(version: number): void {
      for (const { path, before } of journal.splice(version).reverse()) put(path, before);
    },
  };
}

export type Table<Value> = ReturnType<typeof createTable<Value>>;
