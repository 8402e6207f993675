// Says whose work a file's change over a stretch of history is, by following each version of the file to its makers.

import { type Change, describeChanges, type FileChange } from "../changes.ts";
import { type FileState, isKnownByInode } from "../file-state.ts";
import type { ContentReader } from "../renames.ts";
import type { Item } from "./history.ts";

/** Who made a change: this session's Pi, a restore, someone else (the user, another program or Pi), or several. */
export type Author = "pi" | "restore" | "other" | "mixed";

/** Whose work a version of a file holds, beyond what the file held when the stretch began. */
interface Makers {
  pi?: true;
  other?: true;
  /** Some of what counts as Pi's may not be. The text is the command that was running. */
  unsure?: string;
}

/** The makers of each version that a path has had. */
class Versions {
  readonly #makers = new Map<FileState, Makers>();
  #latest: Makers = {};

  constructor(first: FileState) {
    this.#makers.set(first, this.#latest);
  }

  has(state: FileState): boolean {
    return this.#makers.has(state);
  }

  /** A version that history does not explain is someone else's edit of the latest one. */
  makersOf(state: FileState): Makers {
    return this.#makers.get(state) ?? (isKnownByInode(state) ? this.#latest : { ...this.#latest, other: true });
  }

  add(state: FileState, makers: Makers): void {
    this.#makers.set(state, makers);
    this.#latest = makers;
  }
}

function makersAfter(item: Item, change: Change, versions: Versions, earlier: Makers): Makers {
  if (item.kind === "prompt") {
    const { usersVersion, unsure } = change;
    return { ...earlier, pi: true, ...(usersVersion && { other: true }), ...(unsure !== undefined && { unsure }) };
  }
  if (versions.has(change.after)) return versions.makersOf(change.after);
  // Only a merge keeps any of what it found. After a rewind, what a restore found is another branch's work.
  return (item.op === "revert" && item.action?.op !== "take") || item.keptEdits ? earlier : {};
}

/** `net` holds all that differs between the two ends of the stretch, by path, whoever changed it. */
export function authorsIn(
  items: readonly Item[],
  net: ReadonlyMap<string, Change>,
  contents: ContentReader,
): (file: FileChange) => { author: Author; unsure: string | undefined } {
  const lastStates = new Map(items.flatMap((item) => item.sequence.flat()).map(({ path, after }) => [path, after]));
  const byPath = new Map<string, Versions>();
  const versionsOf = (path: string): Versions => {
    // A path that does not differ began as it ended.
    const versions = byPath.get(path) ?? new Versions(net.get(path)?.before ?? lastStates.get(path) ?? "absent");
    byPath.set(path, versions);
    return versions;
  };
  for (const item of items) {
    for (const changes of item.sequence) {
      const renames = describeChanges(changes, [], contents).filter((file) => file.from !== undefined);
      const brought = new Map(
        renames.map(({ path, from = path, before }) => [path, versionsOf(from).makersOf(before)]),
      );
      for (const change of changes) {
        const versions = versionsOf(change.path);
        const earlier = { ...versions.makersOf(change.before), ...brought.get(change.path) };
        versions.add(change.after, makersAfter(item, change, versions, earlier));
      }
    }
  }
  return ({ path, from, after }) => {
    const atSource = from === undefined ? {} : versionsOf(from).makersOf("absent");
    const { pi, other, unsure } = { ...atSource, ...versionsOf(path).makersOf(after) };
    return { author: pi ? (other ? "mixed" : "pi") : other ? "other" : "restore", unsure };
  };
}
