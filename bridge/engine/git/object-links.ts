import { linkSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runGit } from "../../../core/git/run.ts";
import { namesIn } from "../../../core/locations.ts";
import { decodePath } from "../../../core/paths.ts";
import { errorCode } from "../../../core/read-state.ts";
import { release } from "../../../core/store/blobs.ts";
import type { GitIndex } from "./index-file.ts";
import type { Repository } from "./repository.ts";

/** A bare repository in the store, holding hard links to the project's object files. */
export const linksFolder = (storeFolder: string) => join(storeFolder, "git");

/** Which entries of an index the store can count on git for. */
export interface LinkedBlobs {
  /** False across file systems, where the objects are only pointed at and their files must be copied soon. */
  isLinked: boolean;
  /** Whether git has the entry's blob, and it is this long. A line-end conversion changes the length. */
  has(entry: number, size: number): boolean;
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
  const isLinked = linkObjects(join(repository.commonDir, "objects"), storeFolder);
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
  return { isLinked, converted, has: (entry, size) => lengths[entry] === size };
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
function linkObjects(source: string, storeFolder: string): boolean {
  const gitDir = linksFolder(storeFolder);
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
  rmSync(alternates, { force: true });
  return true;
}

/** Removes our links to the object files that git has dropped. Loose objects are small and many, so "packs" skips them. */
export function unlinkOrphans(storeFolder: string, which: "packs" | "all"): void {
  const objects = join(linksFolder(storeFolder), "objects");
  for (const folder of which === "all" ? objectFolders(objects) : ["pack"]) {
    for (const file of namesIn(join(objects, folder)).map((name) => join(objects, folder, name))) {
      if (statSync(file, { throwIfNoEntry: false })?.nlink === 1) rmSync(file, { force: true });
    }
  }
}
