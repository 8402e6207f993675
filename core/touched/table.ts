import { createFolderIndex } from "./folder-index.ts";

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

export type Table<Value> = ReturnType<typeof createTable<Value>>;
