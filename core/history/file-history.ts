// Follows one file back through all the sessions of a workspace, and through the renames that Pi or the user made.
import { type Change, compose, describeChanges, type FileChange } from "../changes.ts";
import { pace } from "../pacing.ts";
import type { IndexedItem, PromptIndex } from "./search.ts";

/** A file or folder that the user moved. */
export interface UserRename {
  from: string;
  to: string;
  time: number;
}

const isUnder = (folder: string, path: string) => path === folder || path.startsWith(`${folder}/`);

/** The name that a file had before a move. */
export function nameBefore({ from, to }: UserRename, path: string): string {
  return isUnder(to, path) ? from + path.slice(to.length) : path;
}

/**
 * Returns a function that takes a file's name back to a time, which must be earlier at each call. It gives undefined if
 * the user renamed a file away from that name, as the file that has the name now is then a different one.
 */
export function undoingRenames(oldestFirst: readonly UserRename[]): (name: string, time: number) => string | undefined {
  const left = [...oldestFirst];
  return (later, time) => {
    let name = later;
    while ((left.at(-1)?.time ?? -Infinity) > time) {
      const move = left.pop() as UserRename;
      if (isUnder(move.from, name)) return undefined;
      name = nameBefore(move, name);
    }
    return name;
  };
}

/** What one prompt or restore did to a file. */
export interface FileVersion {
  item: IndexedItem;
  change: FileChange;
  /** The changes that led there, call by call. */
  sequence: Change[][];
}

/** The versions of the file that is now at a stored path, newest first. Only the records that changed it are read. */
export async function fileHistory(
  { items, store }: PromptIndex,
  path: string,
  moves: readonly UserRename[] = [],
): Promise<FileVersion[]> {
  const versions: FileVersion[] = [];
  const nameAt = undoingRenames(moves);
  let name: string | undefined = path;
  for (const item of items.toReversed()) {
    name = nameAt(name, item.time);
    if (name === undefined) break;
    if (!item.paths.includes(name)) continue;
    await pace();
    const all = store.sequenceOf(item.key);
    const only = (...names: unknown[]) => all.map((changes) => changes.filter((one) => names.includes(one.path)));
    const [own]: FileChange[] = describeChanges(compose(only(name)));
    // Only a file that appeared can have been renamed, and only then are the other files looked at.
    const change: FileChange | undefined =
      own?.kind === "added"
        ? describeChanges(compose(all), all, store.contents).find((file) => file.path === own.path)
        : own;
    if (!change) continue;
    versions.push({ item, change, sequence: only(name, change.from) });
    name = change.from ?? name;
  }
  return versions;
}
