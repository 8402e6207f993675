import { availableParallelism } from "node:os";
import { contentId, contentOf, type FileState, fileState, folderState, linkState } from "../../../core/file-state.ts";
import { parentOf } from "../../../core/paths.ts";
import { inSlices } from "../../../core/scheduling.ts";
import type { Store } from "../../../core/store/store.ts";
import { count, MB } from "../../../core/words.ts";
import { readOptional, type Stat, stampOf } from "../fs/disk.ts";
import { borrow } from "../git/lending.ts";
import type { Budget, Ground } from "./ground.ts";
import { globalExcludesFile, IgnoreRules } from "./ignore-rules.ts";
import { type Recall, Survey } from "./survey.ts";
import { type Entry, Folder } from "./tree.ts";

/** Files that an earlier baseline had to read, so that this one need not. */
type Remembered = [path: string, stamp: number, size: number, state: FileState];
const REMEMBERED = "remembered files";
const SLICE_MS = 50;
/** With this many tracked files, a second thread saves more time than it takes to start. */
const LARGE = 15_000;
const [EQUAL, CONVERTED] = [1, 2];

export interface Baseline {
  root: Folder;
  files: number;
  excludesFile: string;
  /** Some contents are only in the project's `.git`, which may lose them. */
  needsCopies: boolean;
}

/** Why the workspace cannot be covered, as a clause. */
type Refusal = { refused: string };

/** The first look at the whole workspace. It reads only the files that neither git nor the store can vouch for. */
export async function takeBaseline(ground: Ground, store: Store, budget: Budget): Promise<Baseline | Refusal> {
  const survey = new Survey(ground, budget.files);
  const isLarge = (ground.repository?.countTracked() ?? 0) > LARGE;
  if (isLarge && availableParallelism() > 1) survey.lister.startHelper();
  return runSurvey(survey, ground, store, budget).finally(() => survey.lister.close());
}

async function runSurvey(survey: Survey, ground: Ground, store: Store, budget: Budget): Promise<Baseline | Refusal> {
  const { disk, repository } = ground;
  const findingExcludes = globalExcludesFile(store.folder, disk.root);
  const index = repository?.index();
  const lending = repository && index ? borrow(repository, index, store.folder) : undefined;
  const remembered = new Map((store.getMeta<Remembered[]>(REMEMBERED) ?? []).map((row) => [row[0], row]));
  const recalled: Remembered[] = [];
  /** By index entry: whether its file was taken to equal its blob. */
  const presumed = new Uint8Array(index?.length ?? 0);

  const recall: Recall = (path, stat, rules) => {
    const row = remembered.size > 0 ? remembered.get(path) : undefined;
    if (row?.[1] === stampOf(stat) && row[2] === stat.size && store.contents.has(contentOf(row[3]) ?? "")) {
      if (rules?.ignoresFile(path)) return undefined;
      recalled.push(row);
      return row[3];
    }
    const entry = index?.entryOf(path);
    if (entry === undefined || !index?.isClean(entry, stat, !disk.platform.isWindows)) return undefined;
    presumed[entry] = EQUAL;
    return stateOf(stat, index.id(entry));
  };

  const rootStat = disk.stat("");
  if (typeof rootStat === "string") return { refused: "the folder cannot be read" };
  const root = new Folder(folderState(rootStat.mode), rootStat, Number.NaN);
  const excludesFile = await findingExcludes;
  root.inherited = IgnoreRules.base(readOptional(excludesFile) ?? "", disk.platform.foldsNames);
  const [listed, loan] = await Promise.all([inSlices(survey.list(root, "", rootStat, recall), 10), lending]);
  if (listed === "unreadable") return { refused: "the folder cannot be read" };
  if (listed === "too large") return { refused: `it has more than ${count(budget.files, "file")} (timeline.maxFiles)` };

  for (const path of loan?.converted ?? []) {
    const entry = index?.entryOf(path) ?? -1;
    if (presumed[entry]) presumed[entry] = CONVERTED;
  }
  const isMistaken = (entry: number) =>
    presumed[entry] === CONVERTED || (presumed[entry] === EQUAL && !loan?.has(entry, index?.size(entry) ?? 0));
  for (let entry = 0; index && entry < index.length; entry++) {
    if (!isMistaken(entry)) continue;
    const path = index.pathOf(entry);
    const [, parent] = root.nearest(parentOf(path));
    if (parent instanceof Folder) survey.unread.push({ parent, path, size: index.size(entry) });
  }

  // A file that git has not hashed lately may still equal its blob. It is read to be sure, and needs no copy.
  const lentId = (path: string, size: number) => {
    const entry = index?.entryOf(path);
    return entry !== undefined && loan?.isLinked && loan.has(entry, size) ? index?.id(entry) : undefined;
  };
  const toCopy = survey.unread.reduce((sum, { path, size }) => sum + (lentId(path, size) ? 0 : size), 0);
  if (toCopy > budget.bytes) {
    const sizes = `${Math.ceil(toCopy / MB)} MB would have to be copied, more than half of timeline.maxStoreMB`;
    return { refused: sizes };
  }
  const keep = (bytes: Buffer, path: string) => {
    const lent = lentId(path, bytes.length);
    return lent !== undefined && lent === contentId(bytes) ? lent : ground.keep(bytes);
  };
  const read: Remembered[] = [];
  const remember = (path: string, { state, stamp, size }: Entry) => {
    if (contentOf(state) && !Number.isNaN(stamp) && !lentId(path, size)) read.push([path, stamp, size, state]);
  };
  await inSlices(survey.read(keep, remember), SLICE_MS, (slice) => store.db.transaction(slice));
  if (read.length > 0) store.setMeta(REMEMBERED, [...recalled, ...read]);
  repository?.releaseIndex();
  return { root, files: survey.files, excludesFile, needsCopies: loan?.isLinked === false };
}

const stateOf = (stat: Stat, id: string) => (stat.isSymbolicLink() ? linkState(id) : fileState(stat.mode, id));
