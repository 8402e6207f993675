import type { Stats } from "node:fs";
import type { Uncovered } from "../../../core/changes.ts";
import {
  type ByteSource,
  contentId,
  contentOf,
  type FileState,
  fileState,
  folderState,
  linkState,
} from "../../../core/file-state.ts";
import { parentOf } from "../../../core/paths.ts";
import { inSlices } from "../../../core/scheduling.ts";
import type { Store } from "../../../core/store/store.ts";
import { count } from "../../../core/words.ts";
import { readOptional, stampOf } from "../fs/disk.ts";
import { blobWithoutCrlf, mayBeWithCrlf, saveCrlfNotes } from "../git/crlf-files.ts";
import { linkBlobs } from "../git/object-links.ts";
import { readGitSettings } from "../git/repository.ts";
import { FirstScan, type KnownState, type Unread } from "./first-scan.ts";
import { IgnoreRules } from "./ignore-rules.ts";
import type { Budget, ScanContext } from "./scan-context.ts";
import { type Entry, Folder } from "./tree.ts";

/** Files that an earlier baseline had to read, so that this one need not. One with a `blob` is that blob with CRLF. */
type Remembered = [path: string, stamp: number, size: number, state: FileState, blob?: string];
const REMEMBERED = "remembered files";
const SLICE_MS = 50;
const [EQUAL, CONVERTED, WITH_CRLF] = [1, 2, 3];

export interface Baseline {
  root: Folder;
  files: number;
  /** The largest files and folders, which did not fit in the budget, and the files that are only in the cloud. */
  leftOut: Uncovered[];
  excludesFile: string;
  /** Some contents are only in the project's `.git`, which may lose them. */
  needsCopies: boolean;
}

/** Why the workspace cannot be covered, as a clause. */
type Refusal = { refused: string };

/** The first look at the whole workspace. It reads only the files that neither git nor the store can vouch for. */
export async function takeBaseline(context: ScanContext, store: Store, budget: Budget): Promise<Baseline | Refusal> {
  const scan = new FirstScan(context, budget.files, "leave out the largest");
  const { disk, repository } = context;
  const readingSettings = readGitSettings(store.folder, disk.root);
  const index = repository?.index();
  const linking = repository && index ? linkBlobs(repository, index, store.folder) : undefined;
  const remembered = new Map((store.getMeta<Remembered[]>(REMEMBERED) ?? []).map((row) => [row[0], row]));
  const recalled: Remembered[] = [];
  /** By index entry: whether its file was taken to equal its blob. */
  const presumed = new Uint8Array(index?.length ?? 0);
  const crlfBlobs = new Map<string, string>();

  const knownState: KnownState = (path, stat, rules) => {
    const row = remembered.size > 0 ? remembered.get(path) : undefined;
    const crlfEntry = row?.[4] && row[1] === stampOf(stat) && row[2] === stat.size ? index?.entryOf(path) : undefined;
    if (row?.[4] && crlfEntry !== undefined && index?.id(crlfEntry) === row[4]) {
      presumed[crlfEntry] = WITH_CRLF;
      crlfBlobs.set(contentOf(row[3]) ?? "", row[4]);
      recalled.push(row);
      return row[3];
    }
    if (row?.[1] === stampOf(stat) && row[2] === stat.size && store.contents.has(contentOf(row[3]) ?? "")) {
      if (rules?.ignoresFile(path)) return undefined;
      recalled.push(row);
      return row[3];
    }
    const entry = hasFilter ? undefined : index?.entryOf(path);
    if (entry === undefined || !index?.isClean(entry, stat, !disk.platform.isWindows)) return undefined;
    presumed[entry] = EQUAL;
    return stateOf(stat, index.id(entry));
  };

  const rootStat = disk.stat("");
  if (typeof rootStat === "string") return { refused: "the folder cannot be read" };
  const root = new Folder(folderState(rootStat.mode), rootStat, Number.NaN);
  const { excludesFile, hasFilter } = await readingSettings;
  root.inherited = IgnoreRules.base(readOptional(excludesFile) ?? "", disk.platform.foldsNames);
  const [listed, blobs] = await Promise.all([inSlices(scan.list(root, "", rootStat, knownState), 10), linking]);
  if (listed === "unreadable") return { refused: "the folder cannot be read" };
  if (listed === "too large") return { refused: `it has more than ${count(budget.files, "file")} (timeline.maxFiles)` };

  for (const path of blobs?.converted ?? []) {
    const entry = index?.entryOf(path) ?? -1;
    if (presumed[entry]) presumed[entry] = CONVERTED;
  }
  const isMistaken = (entry: number) =>
    presumed[entry] === CONVERTED ||
    (presumed[entry] === WITH_CRLF && !(blobs?.isLinked && blobs.sizeOf(entry) >= 0)) ||
    (presumed[entry] === EQUAL && !blobs?.has(entry, index?.size(entry) ?? 0));
  for (let entry = 0; index && entry < index.length; entry++) {
    if (!isMistaken(entry)) continue;
    const path = index.pathOf(entry);
    const [, parent] = root.nearest(parentOf(path));
    if (parent instanceof Folder) scan.unread.push({ parent, path, size: index.size(entry) });
  }

  // A file that git has not hashed lately may still equal its blob. It is read to be sure, and needs no copy.
  const linkedId = (path: string, size: number) => {
    const entry = index?.entryOf(path);
    return entry !== undefined && blobs?.isLinked && blobs.has(entry, size) ? index?.id(entry) : undefined;
  };
  const crlfCandidate = (path: string, size: number) => {
    const entry = index?.entryOf(path);
    const isCandidate = entry !== undefined && blobs?.isLinked && mayBeWithCrlf(size, blobs.sizeOf(entry));
    return isCandidate && index?.size(entry) === size ? index.id(entry) : undefined;
  };
  const costOf = ({ path, size }: Unread) => (linkedId(path, size) || crlfCandidate(path, size) ? 0 : size);
  scan.leaveOutLargestFiles(budget.bytes, costOf);
  const keep = (bytes: ByteSource, path: string) => {
    const blob = crlfCandidate(path, bytes.length);
    if (blob && blob === blobWithoutCrlf(bytes)) {
      const id = contentId(bytes);
      crlfBlobs.set(id, blob);
      return id;
    }
    const linked = linkedId(path, bytes.length);
    return linked !== undefined && linked === contentId(bytes) ? linked : context.contents.put(bytes);
  };
  const read: Remembered[] = [];
  const remember = (path: string, { state, stamp, size }: Entry) => {
    const id = contentOf(state);
    if (!id || Number.isNaN(stamp) || linkedId(path, size)) return;
    const blob = crlfBlobs.get(id);
    read.push(blob ? [path, stamp, size, state, blob] : [path, stamp, size, state]);
  };
  await inSlices(scan.read(keep, remember), SLICE_MS, (slice) => store.db.longTransaction(slice));
  saveCrlfNotes(store.folder, crlfBlobs);
  if (read.length > 0) store.setMeta(REMEMBERED, [...recalled, ...read]);
  repository?.releaseIndex();
  const leftOut = [
    ...scan.leftOut.map((path): Uncovered => ({ path, why: "too large" })),
    ...scan.notDownloaded.map((path): Uncovered => ({ path, why: "not downloaded" })),
  ];
  return { root, files: scan.files, leftOut, excludesFile, needsCopies: blobs?.isLinked === false };
}

const stateOf = (stat: Stats, id: string) => (stat.isSymbolicLink() ? linkState(id) : fileState(stat.mode, id));
