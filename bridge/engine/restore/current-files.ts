import type { Stats } from "node:fs";
import type { Change } from "../../../core/changes.ts";
import { type FileState, isFolder, isKnownByInode } from "../../../core/file-state.ts";
import { ancestorsOf, folded, parentOf } from "../../../core/paths.ts";
import type { StatResult } from "../../../core/read-state.ts";
import type { Disk } from "../fs/disk.ts";

interface CurrentFile {
  state: FileState;
  stat: StatResult;
}

/** The disk as a restore finds it. Each path is read once, and never through a link. */
export class CurrentFiles {
  readonly #disk: Disk;
  readonly #read: (path: string, stat: Stats) => FileState;
  readonly #known = new Map<string, CurrentFile>();

  /** `read` gives the state of a path that exists. `changes` say where renamed uncovered things may be. */
  constructor(disk: Disk, changes: readonly Change[], read: (path: string, stat: Stats) => FileState) {
    this.#disk = disk;
    const renamed = new Set(
      uncoveredRenames(changes).flatMap(({ path, before, after }) =>
        [before, after].filter(isKnownByInode).map((state) => `${state} ${path}`),
      ),
    );
    this.#read = (path, stat) =>
      renamed.size > 0 && renamed.has(`carried:${stat.ino} ${path}`) ? `carried:${stat.ino}` : read(path, stat);
  }

  stateOf(path: string): FileState {
    return this.#look(path).state;
  }

  statOf(path: string): StatResult {
    return this.#look(path).stat;
  }

  #look(path: string): CurrentFile {
    let known = this.#known.get(path);
    if (!known) {
      const parent = parentOf(path);
      const above = parent === path ? undefined : this.#look(parent);
      const isBelowFolder = !above || isFolder(above.state) || above.stat === "unreadable";
      const stat = isBelowFolder ? this.#disk.find(path) : "absent";
      const state = stat === "absent" ? stat : stat === "unreadable" ? "unobserved:unreadable" : this.#read(path, stat);
      known = { state, stat };
      this.#known.set(path, known);
    }
    return known;
  }
}

/**
 * The folders and uncovered things that these changes only spell otherwise, on a disk that takes both spellings for one.
 * It gives the present path by the wanted one.
 */
export function respellings(changes: readonly Change[], disk: Disk): Map<string, string> {
  if (!disk.platform.foldsNames) return new Map();
  const keyOf = (path: string, state: FileState) => `${isFolder(state) ? "folder" : state} ${folded(path)}`;
  const leaving = changes.filter(
    ({ before, after }) => after === "absent" && (isFolder(before) || isKnownByInode(before)),
  );
  const present = new Map(leaving.map(({ path, before }) => [keyOf(path, before), path]));
  return new Map(
    changes.flatMap(({ path, before, after }) => {
      const from = before === "absent" && present.get(keyOf(path, after));
      return from && disk.stat(path) !== "absent" ? [[path, from]] : [];
    }),
  );
}

// A folder that Pi renamed may hold what is not covered: node_modules, a `.git`, a huge file. The store has no copy,
// but it is still the same inode, so a restore can rename it back. It is never deleted or replaced.

/** The changes that rename something uncovered, unless other changes reach inside it. */
export function uncoveredRenames(changes: readonly Change[]): Change[] {
  const all = changes.filter(({ before, after }) => isKnownByInode(before) || isKnownByInode(after));
  const holders = new Set(all.length > 0 ? changes.flatMap(({ path }) => [...ancestorsOf(path)]) : []);
  return all.filter(({ path }) => !holders.has(path));
}

/** The changes, less the renames of uncovered things that are gone or replaced, or whose old place is taken. */
export function withoutImpossibleRenames(changes: readonly Change[], files: CurrentFiles): Change[] {
  const candidates = uncoveredRenames(changes);
  const leaving = candidates.filter(
    ({ path, before, after }) => after === "absent" && isKnownByInode(before) && files.stateOf(path) === before,
  );
  const sources = new Map(leaving.map((change) => [change.before, change]));
  const paired = new Set<Change>();
  for (const change of candidates) {
    const source = sources.get(change.after);
    if (!source || files.stateOf(change.path) !== "absent") continue;
    sources.delete(change.after);
    paired.add(source).add(change);
  }
  return changes.flatMap((change) => {
    if (paired.has(change) || !(isKnownByInode(change.before) || isKnownByInode(change.after))) return [change];
    // Something else is to go where the uncovered thing was.
    return change.after === "absent" || isKnownByInode(change.after) ? [] : [change];
  });
}
