import type { Stats } from "node:fs";
import { contentId, contentOf, type FileState, fileState, folderState, linkState } from "../../core/file-state.ts";
import { baseName, childPath, parentOf } from "../../core/paths.ts";
import { MB } from "../../core/settings.ts";
import type { Store } from "../../core/store/store.ts";
import { count } from "../../core/words.ts";
import { stampOf } from "../disk.ts";
import { borrow } from "../git/lending.ts";
import { inSlices } from "../slices.ts";
import { globalExcludes, IgnoreRules } from "./ignore-rules.ts";
import { type Budget, type Ground, type Shortcut, Survey } from "./survey.ts";
import { Folder } from "./tree.ts";

/** Files that an earlier baseline had to read, so that this one need not. */
type Remembered = [path: string, stamp: number, size: number, state: FileState];
const REMEMBERED = "remembered files";
const SLICE_MS = 50;

export type Baseline =
  | {
      root: Folder;
      files: number;
      /** Some contents are only in the project's `.git`, which may lose them. */
      needsCopies: boolean;
    }
  /** Why the workspace cannot be covered, as a clause. */
  | { refused: string };

/** The first look at the whole workspace. It reads only the files that neither git nor the store can vouch for. */
export async function takeBaseline(ground: Ground, store: Store, budget: Budget): Promise<Baseline> {
  const { disk, repository } = ground;
  const excludes = globalExcludes(store.folder, disk.root);
  const index = repository?.index();
  const lending = repository && index ? borrow(repository, index, store.folder) : undefined;
  const remembered = new Map((store.getMeta<Remembered[]>(REMEMBERED) ?? []).map((row) => [row[0], row]));
  const recalled: Remembered[] = [];
  /** By index entry: whether its file was taken to equal its blob. */
  const presumed = new Uint8Array(index?.length ?? 0);

  const shortcuts = (folder: string): Shortcut => {
    const tracked = index?.folders.get(folder);
    return {
      isTracked: (name) => tracked?.has(name) ?? false,
      recall(name, path, stat) {
        const row = remembered.get(path);
        if (row?.[1] === stampOf(stat) && row[2] === stat.size && store.contents.has(contentOf(row[3]) ?? "")) {
          recalled.push(row);
          return row[3];
        }
        const entry = tracked?.get(name);
        if (entry === undefined || !index?.isClean(entry, stat, !disk.platform.isWindows)) return undefined;
        presumed[entry] = 1;
        return stateOf(stat, index.id(entry));
      },
    };
  };

  const rootStat = disk.stat("");
  if (typeof rootStat === "string") return { refused: "the folder cannot be read" };
  const root = new Folder(folderState(rootStat.mode), rootStat, Number.NaN);
  root.inherited = IgnoreRules.base(await excludes, disk.platform.foldsNames);
  const survey = new Survey(ground);
  const [listed, loan] = await Promise.all([
    inSlices(survey.list(root, "", rootStat, budget.files, shortcuts), 10),
    lending,
  ]);
  if (listed === "unreadable") return { refused: "the folder cannot be read" };
  if (listed === "too large") return { refused: `it has more than ${count(budget.files, "file")} (timeline.maxFiles)` };

  const withdraw = (parent: Folder, folder: string) => {
    const tracked = index?.folders.get(folder);
    for (const [name, entry] of tracked ? parent.children : []) {
      const path = childPath(folder, name);
      const number = tracked?.get(name) ?? -1;
      if (entry instanceof Folder) withdraw(entry, path);
      else if (presumed[number] && (!loan?.has(number, entry.size) || loan.isConverted(path))) {
        survey.unread.push({ parent, name, path, entry });
      }
    }
  };
  withdraw(root, "");

  // A file that git has not hashed lately may still equal its blob. It is read to be sure, and needs no copy.
  const lentId = (path: string, size: number) => {
    const entry = index?.folders.get(parentOf(path))?.get(baseName(path));
    return entry !== undefined && loan?.isLinked && loan.has(entry, size) ? index?.id(entry) : undefined;
  };
  const toCopy = survey.unread.reduce((sum, { path, entry }) => sum + (lentId(path, entry.size) ? 0 : entry.size), 0);
  if (toCopy > budget.bytes) {
    const sizes = `${Math.ceil(toCopy / MB)} MB would have to be copied, more than half of timeline.maxStoreMB`;
    return { refused: sizes };
  }
  const keep = (bytes: Buffer, path: string) => {
    const lent = lentId(path, bytes.length);
    return lent !== undefined && lent === contentId(bytes) ? lent : ground.keep(bytes);
  };
  await inSlices(survey.read(keep), SLICE_MS, (slice) => store.db.transaction(slice));

  const read = survey.unread.flatMap(({ parent, name, path }): Remembered[] => {
    const entry = parent.children.get(name);
    const isWorthIt = entry && contentOf(entry.state) && !Number.isNaN(entry.stamp) && !lentId(path, entry.size);
    return isWorthIt ? [[path, entry.stamp, entry.size, entry.state]] : [];
  });
  if (read.length > 0) store.setMeta(REMEMBERED, [...recalled, ...read]);
  return { root, files: survey.files, needsCopies: loan?.isLinked === false };
}

const stateOf = (stat: Stats, id: string) => (stat.isSymbolicLink() ? linkState(id) : fileState(stat.mode, id));
