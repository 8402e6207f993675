import { randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeFile, removeTree } from "../../../core/files.ts";
import { asLines, runGit } from "../../../core/git/run.ts";
import { attempt, namesIn } from "../../../core/locations.ts";
import { decodePath } from "../../../core/paths.ts";
import { errorCode } from "../../../core/read-state.ts";
import { release } from "../../../core/store/blobs.ts";
import { isAnyPiRunning } from "../../../core/store/locks.ts";
import { DELETED_SUFFIX, type Store } from "../../../core/store/store.ts";
import type { GitIndex } from "./index-file.ts";
import type { Repository } from "./repository.ts";

/** A bare repository in the store, holding hard links to the project's object files. */
export const linksFolder = (storeFolder: string) => join(storeFolder, "git");

/** Which entries of an index the store can count on git for. */
export interface LinkedBlobs {
  /** False across file systems, where the objects are only pointed at and their files must be copied before any command runs. */
  isLinked: boolean;
  /** Whether git has the entry's blob, and it is this long. A line-end conversion changes the length. */
  has(entry: number, size: number): boolean;
  /** NaN if git lacks the entry's blob. */
  sizeOf(entry: number): number;
  /** The paths where a filter, `ident` or an encoding stands between the blob and the file. */
  converted: string[];
}

const CONVERTED = ":(exclude,attr:!filter !ident !working-tree-encoding)";

/** Links git's object files into the store, and asks git which blobs they hold. Undefined if git cannot say. */
export async function linkBlobs(
  repository: Repository,
  index: GitIndex,
  storeFolder: string,
): Promise<LinkedBlobs | undefined> {
  if (index.length === 0 || !repository.usesSha1) return undefined;
  const listing = runGit(storeFolder, ["-C", repository.workTree, "ls-files", "-z", "--", CONVERTED]);
  const isLinked = linkObjects(repository.commonDir, linksFolder(storeFolder));
  const check = ["--git-dir", linksFolder(storeFolder), "cat-file", "--batch-check=%(objectsize)", "--buffer"];
  const ids = index.idLines();
  const [paths, sizes] = await Promise.all([listing, runGit(storeFolder, check, ids)]);
  if (!paths || !sizes) return undefined;
  release(ids);
  const lengths = numbersIn(sizes, index.length);
  const converted = paths
    .toString("latin1")
    .split("\0")
    .slice(0, -1)
    .map((path) => decodePath(Buffer.from(path, "latin1")));
  return {
    isLinked,
    converted,
    has: (entry, size) => lengths[entry] === size,
    sizeOf: (entry) => lengths[entry] ?? Number.NaN,
  };
}

/** Reads one number from each line. A line that is not a number, such as "<id> missing", gives NaN. */
function numbersIn(text: Buffer, count: number): Float64Array {
  const numbers = new Float64Array(count).fill(Number.NaN);
  for (let at = 0, line = 0, value = 0; at < text.length; at++) {
    const digit = (text[at] as number) - 0x30;
    if (text[at] !== 0x0a) value = digit >= 0 && digit <= 9 ? value * 10 + digit : Number.NaN;
    else [numbers[line++], value] = [value, 0];
  }
  return numbers;
}

const objectFolders = (objects: string) => namesIn(objects).filter((name) => /^([0-9a-f]{2}|pack)$/.test(name));

/** A file that a concurrent `git gc` takes first is passed over; its blobs then count as missing and are copied. */
function linkObjects(from: string, gitDir: string): boolean {
  const source = join(from, "objects");
  const target = join(gitDir, "objects");
  for (const folder of [join(target, "info"), join(gitDir, "refs")])
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!namesIn(gitDir).includes("HEAD")) writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/none\n");
  const alternates = join(target, "info", "alternates");
  for (const folder of objectFolders(source)) {
    mkdirSync(join(target, folder), { recursive: true, mode: 0o700 });
    const linked = new Set(namesIn(join(target, folder)));
    for (const name of namesIn(join(source, folder))) {
      if (linked.has(name) || !/^([0-9a-f]{38}|\w+-[0-9a-f]+\.(pack|idx))$/.test(name)) continue;
      try {
        linkSync(join(source, folder, name), join(target, folder, name));
      } catch (error) {
        if (errorCode(error) === "ENOENT" || errorCode(error) === "EEXIST") continue;
        writeFileSync(alternates, `${source}\n`);
        return false;
      }
    }
  }
  removeFile(alternates);
  return true;
}

/** The name of a folder in the store that `removeLinksIfUnused` deletes, if a crash leaves it behind. */
const disposableFolder = (storeFolder: string) => join(storeFolder, randomUUID() + DELETED_SUFFIX);

/**
 * Removes the links unless another Pi is running, a crashed one has left work to recover, or a content is still to be
 * copied. Each Pi calls it after taking its lock and before linking, and again after releasing the lock. The decision
 * is made in a transaction, so a Pi that is starting is either seen or finds the links gone. Returns whether they are.
 */
export function removeLinksIfUnused(store: Store, ownProcessId: string): boolean {
  const links = linksFolder(store.folder);
  const removed = store.db.transaction(() => {
    const isNeeded = store.processes.since().length > 0 || store.wanted(1).length > 0;
    if (isNeeded || isAnyPiRunning(store.folder, ownProcessId)) return [];
    // Windows refuses while a git that is ending still has a pack open. The next Pi tries again.
    attempt(() => renameSync(links, disposableFolder(store.folder)));
    return namesIn(store.folder).filter((name) => name.endsWith(DELETED_SUFFIX));
  });
  const isGone = !existsSync(links);
  for (const name of removed) attempt(() => removeTree(join(store.folder, name)));
  return isGone;
}

/** A link to an object file that git has dropped. `name` is relative to the folder of links. */
export interface Orphan {
  name: string;
  size: number;
}

/** Loose objects are many, so "packs" is much quicker than "all". */
export function findOrphans(storeFolder: string, which: "packs" | "all"): Orphan[] {
  const links = linksFolder(storeFolder);
  const folders = (which === "all" ? objectFolders(join(links, "objects")) : ["pack"]).map((name) =>
    join("objects", name),
  );
  const names = folders.flatMap((folder) => namesIn(join(links, folder)).map((name) => join(folder, name)));
  return names.flatMap((name) => {
    const stat = statSync(join(links, name), { throwIfNoEntry: false });
    return stat?.nlink === 1 ? [{ name, size: stat.size }] : [];
  });
}

/** Links to the object files that the project has now, kept apart so that git can say what they alone hold. */
export class NewLinks {
  readonly #storeFolder: string;
  readonly #gitDir: string;
  readonly #isLinked: boolean;

  constructor(storeFolder: string, repository: Repository | undefined) {
    this.#storeFolder = storeFolder;
    this.#gitDir = disposableFolder(storeFolder);
    this.#isLinked = repository !== undefined && linkObjects(repository.commonDir, this.#gitDir);
  }

  /** Those of the blobs that are not among them, or all if git cannot say. */
  async lacking(ids: string[]): Promise<string[]> {
    const check = ["--git-dir", this.#gitDir, "cat-file", "--batch-check=%(objectsize)", "--buffer"];
    const answer = this.#isLinked ? await runGit(this.#storeFolder, check, Buffer.from(asLines(ids))) : undefined;
    const sizes = answer && numbersIn(answer, ids.length);
    return ids.filter((_, at) => !sizes || Number.isNaN(sizes[at]));
  }

  /** Adds them to the store's links, and removes the orphans. git may have made an orphan's file anew. */
  replace(orphans: readonly Orphan[]): void {
    const links = linksFolder(this.#storeFolder);
    if (this.#isLinked && !linkObjects(this.#gitDir, links)) return;
    for (const { name } of orphans) {
      if (existsSync(join(this.#gitDir, name))) renameSync(join(this.#gitDir, name), join(links, name));
      else removeFile(join(links, name));
    }
  }

  discard(): void {
    removeTree(this.#gitDir);
  }
}
