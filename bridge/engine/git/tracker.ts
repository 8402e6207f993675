import { randomUUID } from "node:crypto";
import { constants, copyFileSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ContentId, contentId } from "../../../core/file-state.ts";
import { removeFile, removeTree } from "../../../core/files.ts";
import { type GitEffect, operationContents } from "../../../core/git/effects.ts";
import { Git } from "../../../core/git/run.ts";
import { toStoredPath } from "../../../core/paths.ts";
import { errorCode } from "../../../core/read-state.ts";
import type { Store } from "../../../core/store/store.ts";
import { readOptional, settledStamp, stampOf } from "../fs/disk.ts";
import { commitsOfCall } from "./commits.ts";
import { IndexEntries } from "./index-entries.ts";
import { copyObjects } from "./object-copies.ts";
import { Repository } from "./repository.ts";
import {
  changesBetween,
  type GitState,
  headOf,
  NO_REPOSITORY,
  operationIn,
  pathsShowingChange,
  readGitState,
} from "./state.ts";

/** git's state at one moment. */
interface Reading {
  state: GitState;
  /** The name of our copy of the index, which is absent if git has none. */
  index: string;
  /** The bytes of the files of an operation in progress, in base64. */
  contents: Record<ContentId, string>;
}

const READING_FILE = "reading.json";

/** Holds a folder with each process's last reading, so that the next Pi can tell what a call that was cut off did. */
export const readingsFolder = (storeFolder: string) => join(storeFolder, "git-states");

function stampAt(path: string, stamp = stampOf): number {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    return stat ? stamp(stat) : 0;
  } catch {
    return 0;
  }
}

/** What an effect says differently when the workspace is this folder of the work tree. */
function within(folder: string, all: GitEffect["imported"]): Pick<GitEffect, "folder" | "imported"> {
  const inside = all.filter(([path]) => path.startsWith(`${folder}/`));
  return { folder, imported: inside.map(([path, blob]) => [path.slice(folder.length + 1), blob]) };
}

/** Follows git's state from one look to the next. While nothing changes, a look costs a few `stat` calls. */
export class GitTracker {
  readonly #git: Git;
  readonly #store: Store;
  readonly #folder: string;
  readonly #maxBytes: number;
  /** The workspace's path in the work tree. */
  readonly #below: string;
  #last: Reading | undefined;
  #stamps = new Map<string, number>();
  #indexStamp = Number.NaN;
  #isClosed = false;

  /**
   * Starts from the reading that the process left, if it left one. `maxBytes` limits each copy of an object.
   * `root` is the workspace.
   */
  constructor(workTree: string, store: Store, processId: string, maxBytes: number, root = workTree) {
    this.#below = toStoredPath(workTree, root);
    this.#git = new Git(workTree, store.folder);
    this.#store = store;
    this.#folder = join(readingsFolder(store.folder), processId);
    this.#maxBytes = maxBytes;
    this.#last = JSON.parse(readOptional(join(this.#folder, READING_FILE)) ?? "null") ?? undefined;
  }

  /** Takes in what has changed since the last look, as no call's work. */
  async catchUp(): Promise<void> {
    await this.#look(async () => undefined);
  }

  /**
   * What has changed since the last look, as the work of a call that began at `started`. `beforeStoring` is called
   * before contents that only the result refers to are put in the store.
   */
  effectSince(started: number, beforeStoring = () => {}): Promise<GitEffect | undefined> {
    return this.#look((earlier, later) => this.#effectBetween(earlier, later, started, beforeStoring));
  }

  /** Rejects if git cannot be read. The next look then starts afresh. */
  async #look(compare: (earlier: Reading, later: Reading) => Promise<GitEffect | undefined>) {
    const earlier = this.#last;
    this.#last = undefined;
    if (this.#isClosed) return undefined;
    const later = await this.#read(earlier);
    const isSame = earlier?.state === later.state && earlier.index === later.index;
    const effect = earlier && !isSame ? await compare(earlier, later) : undefined;
    this.#last = later;
    if (!isSame && !this.#isClosed && (earlier || later.state !== NO_REPOSITORY)) this.#save(later, earlier);
    return effect;
  }

  #save(reading: Reading, replaced: Reading | undefined): void {
    const file = join(this.#folder, READING_FILE);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.new`, JSON.stringify(reading), { mode: 0o600 });
    renameSync(`${file}.new`, file);
    if (replaced && replaced.index !== reading.index) removeFile(join(this.#folder, replaced.index));
  }

  async #read(last: Reading | undefined): Promise<Reading> {
    const repository = Repository.at(this.#git.workTree);
    if (!repository) return { state: NO_REPOSITORY, index: "none", contents: {} };
    const known = last?.state === NO_REPOSITORY ? undefined : last;
    const index = this.#copyIndex(join(repository.gitDir, "index"), known);
    const isAsRead = this.#stamps.size > 0 && this.#stamps.entries().every(([path, stamp]) => stampAt(path) === stamp);
    if (known && isAsRead) return { ...known, index };
    const contents: Reading["contents"] = {};
    const began = Date.now();
    const state = await readGitState(this.#git, repository, (bytes) => {
      contents[contentId(bytes)] = bytes.toString("base64");
      return contentId(bytes);
    });
    const paths = pathsShowingChange(repository, state);
    this.#stamps = new Map(paths.map((path) => [path, stampAt(path, (stat) => settledStamp(stat, began))]));
    return { state, index, contents };
  }

  /** The copy is listed only if the index changes, which spares every other prompt the work. */
  #copyIndex(file: string, known: Reading | undefined): string {
    const stamp = stampAt(file, settledStamp);
    if (known && stamp === this.#indexStamp) return known.index;
    const name = `index-${randomUUID()}`;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    try {
      copyFileSync(file, join(this.#folder, name), constants.COPYFILE_FICLONE);
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error;
    }
    this.#indexStamp = stamp;
    return name;
  }

  async #effectBetween(
    earlier: Reading,
    later: Reading,
    started: number,
    beforeStoring: () => void,
  ): Promise<GitEffect | undefined> {
    const [git, store] = [this.#git, this.#store];
    const changes = changesBetween(earlier.state, later.state);
    const head = { before: headOf(earlier.state), after: headOf(later.state) };
    const effect = { id: randomUUID(), changes, head, operation: operationIn(later.state) };
    if (!head.before || !head.after) {
      const nothing = { created: [], sources: [], imported: [], copies: { blobs: [], packs: [] } };
      return changes.length > 0 ? { ...effect, ...nothing } : undefined;
    }
    const indexes = { before: join(this.#folder, earlier.index), after: join(this.#folder, later.index) };
    if (earlier.index !== later.index) {
      const [from, to] = await Promise.all([
        IndexEntries.read(git, indexes.before),
        IndexEntries.read(git, indexes.after),
      ]);
      for (const change of from.changesTo(to)) changes.push(change);
    }
    if (changes.length === 0) return undefined;
    beforeStoring();
    const bytesOf = (id = "") => Buffer.from(later.contents[id] ?? earlier.contents[id] ?? "", "base64");
    for (const id of operationContents(changes)) store.contents.put(bytesOf(id));
    const mergeHeads = bytesOf(changes.find(({ name, part }) => part === "operation" && name === "MERGE_HEAD")?.after);
    const [commits, copies] = await Promise.all([
      commitsOfCall(git, [earlier.state, later.state], {
        changes,
        started,
        mergeHeads: mergeHeads.toString().split("\n"),
      }),
      copyObjects(git, effect, { store, indexes, maxBytes: this.#maxBytes }),
    ]);
    return { ...effect, ...commits, ...copies, ...(this.#below && within(this.#below, commits.imported)) };
  }

  /** Removes the last reading from the disk. */
  close(): void {
    this.#isClosed = true;
    removeTree(this.#folder);
  }
}
