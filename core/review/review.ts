// This folder is the review: which of Pi's changes the user has not yet kept. It holds no state of its own. Pending
// changes are calculated from the store's records (calls, restores and keeps), git's commits and the files as they are
// now, so the engine and a window, with its read-only store, get the same answer.
//
// To show them:
//   const review = new Review(store, workspace);
//   await review.refresh(session);       after the store has changed or HEAD has moved; it is cheap if neither has
//   review.files(unsaved)                every `PendingFile`; `review.listing` is the same work in slices
//   review.pendingPaths()                only their paths, in slices, with far less time and memory
//   review.file(path, unsavedBytes)      one file, read from the disk unless an editor's text is given
//   await review.netChange(prompts)      what some prompts did, in the same shape, which cannot be kept or rejected
//   patchOf(files)                       a patch in git's format (patch.ts); leave out those that are `isPrivate`
//
// To act on them, make a `Picked` for each file with `pick(file)`, `pick(file, [hunk])`, `pick(file, [file.rename])` or
// `pickLines(file, range)` (pending.ts). It names items by their content, so it is refused once they have changed.
//   keep(store, [{ file, picked }])      writes one record, and returns its key for `takeBackKeep` (keeps.ts). A window
//                                        calls both inside `withWritableStore`, and then sends `reviewed` to its bridges.
//   { op: "reject", files: picks }       is an `Action` like any other. It makes a step, for which `isReject` holds.
//
// lines.ts turns a file into lines, and marked-lines.ts marks those that Pi changed. events.ts, commits.ts and moves.ts
// gather what has happened to each file, and replay.ts and others-edits.ts apply the rules.
import type { Change } from "../changes.ts";
import {
  type ByteSource,
  bytesOf,
  type ContentId,
  contentId,
  contentOf,
  type FileState,
  fileState,
  modeOf,
} from "../file-state.ts";
import type { Item, Prompt } from "../history/history.ts";
import { namesIn } from "../locations.ts";
import { ancestorsOf, baseName, encodePath, folded, parentOf, toAbsolutePath } from "../paths.ts";
import { type ContentSink, HASH_ONLY, readState, statOf } from "../read-state.ts";
import { finish, type PausableWork, Queue } from "../scheduling.ts";
import type { CallRecord, KeepRecord, PromptRecord, RestoreRecord, Row } from "../store/records.ts";
import type { SnapshotId } from "../store/snapshots.ts";
import type { Store } from "../store/store.ts";
import { Commits } from "./commits.ts";
import { callsOf, type FileLog, FileLogs, type Happening, type HeadAt, headsOf, type Translate } from "./events.ts";
import { linesOf, TEXT_LIMIT, type Version } from "./lines.ts";
import { Moves, type TimedSnapshot } from "./moves.ts";
import { isPrivate, type PendingFile, pendingFileOf } from "./pending.ts";
import { type FileEvent, idOf, isPendingByStates, Replay, type Stored, unsettled } from "./replay.ts";

/** Consecutive steps for which this holds can be shown as one. */
export const isReject = (item: Item) => item.kind === "restore" && item.action?.op === "reject";

/** All that a net change needs of a prompt. */
export type PromptWork = Pick<Prompt, "key" | "title" | "session" | "time" | "calls" | "missing">;

/** The work on one file so far. */
interface Progress {
  replay: Replay;
  /** The ids of the events that have been applied. */
  applied: string[];
  /** A content was not in the store, and may be by the next refresh. */
  isIncomplete: boolean;
  last?: { version: string; file: PendingFile | undefined } | undefined;
}

/** After `pendingPaths`, the work on this many files stays in memory: those that were last worked on. */
const FILES_IN_MEMORY = 50;

const byTime = (a: { time: number }, b: { time: number }) => a.time - b.time;
const byPath = (a: PendingFile, b: PendingFile) => (a.path < b.path ? -1 : 1);

export class Review {
  /** It may be replaced by another connection to the same store. */
  store: Store;
  /** A pending file has left its path since the last snapshot, so a `refresh` with a new one may find it. */
  needsSnapshot = false;
  readonly #workspace: string;
  readonly #moves = new Moves();
  /** The snapshots that were given to `refresh`. */
  readonly #looks: TimedSnapshot[] = [];
  readonly #commits: Commits;
  readonly #queue = new Queue();
  readonly #rows = {
    prompts: new Map<number, Row<PromptRecord>>(),
    calls: new Map<number, Row<CallRecord>>(),
    restores: new Map<number, Row<RestoreRecord>>(),
    keeps: new Map<number, Row<KeepRecord>>(),
  };
  /** Each prompt's calls, by their serial numbers, as finding renames reads contents. */
  #calls = new Map<string, Happening[]>();
  #logs = new FileLogs([]);
  /** The logged paths that differ from another only in case or Unicode form. */
  #alike = new Set<string>();
  readonly #progress = new Map<string, Progress>();
  /** What the last `pendingPaths` found by comparing lines, for each file's events and current state. */
  #verdicts = new Map<string, boolean>();

  /** With a `headMark`, which must change whenever git's HEAD moves, git is asked for HEAD only then. */
  constructor(store: Store, workspace: string, headMark?: () => string | undefined) {
    this.store = store;
    this.#workspace = workspace;
    this.#commits = new Commits(workspace, headMark);
  }

  /**
   * Reads what is new in the store and in git. Ignored and outside files are pending only if `session` changed them.
   * `snapshot` is of the files as they are now. Without one, a file that the user moved is found after Pi's next change.
   */
  refresh(session: string | undefined, snapshot?: SnapshotId): Promise<void> {
    if (snapshot && snapshot !== this.#looks.at(-1)?.snapshot)
      this.#looks.push({ time: Date.now(), snapshot, changes: [] });
    return this.#queue.run(async () => {
      if (!this.store.db.isCurrentFormat) return;
      const { happenings, heads } = this.#readRecords(session);
      if (heads.length > 0) heads.push({ time: Infinity, commit: await this.#commits.head() });
      const all = [...happenings, ...(await this.#commits.movesOf(heads.sort(byTime)))];
      const logs = await this.#commits.withContentIds((translate) => this.#logsOf(all, translate));
      await this.#commits.load(this.#blobsFromGit(logs));
      this.#logs = logs;
      const spellings = Map.groupBy(logs.files.keys(), folded).values();
      this.#alike = new Set(spellings.flatMap((paths) => (paths.length > 1 ? paths : [])));
      for (const [path, { isIncomplete }] of this.#progress)
        if (isIncomplete || !logs.files.get(path)?.events.length) this.#progress.delete(path);
    });
  }

  /** Each round follows the files that have left their paths through one more move. */
  #logsOf(happenings: Happening[], translate: Translate, followed = new Set<string>()): FileLogs {
    const logs = new FileLogs(happenings.sort(byTime), translate);
    for (const log of logs.files.values()) log.events = unsettled(log.events);
    const vanished = [...logs.files.values()].flatMap((log) => {
      const { path, events, seenAt } = log;
      const mayHaveMoved = events.length > 0 && seenAt !== undefined && !isPrivate(log) && !followed.has(path);
      return mayHaveMoved && !this.exists(path) ? [{ path, since: seenAt }] : [];
    });
    const calls = vanished.length > 0 ? [...this.#rows.calls.values()] : [];
    const moments = [...calls.map(({ time, record }) => ({ ...record, time })), ...this.#looks].sort(byTime);
    const found = vanished.map((file) => this.#moves.find(file, moments, happenings, this.store));
    const moves = found.filter((one) => typeof one === "object");
    this.needsSnapshot = found.includes("unseen");
    for (const move of moves) if (move.kind === "move") followed.add(move.from);
    return moves.length > 0 ? this.#logsOf([...happenings, ...moves], translate, followed) : logs;
  }

  #readRecords(session: string | undefined): { happenings: Happening[]; heads: HeadAt[] } {
    const { store } = this;
    const rows = this.#rows;
    const callsByPrompt = Map.groupBy(store.calls.update(rows.calls), ({ owner }) => owner);
    const known = this.#calls;
    this.#calls = new Map();
    const happenings: Happening[] = [];
    const heads: HeadAt[] = [];
    for (const { key, record } of store.prompts.update(rows.prompts)) {
      const calls = callsByPrompt.get(key)?.sort((a, b) => (a.key < b.key ? -1 : 1));
      if (!calls?.[0] || record.title === undefined || record.missing) continue;
      const isOwn = record.session === session;
      const serials = [isOwn, ...calls.map(({ serial }) => serial)].join();
      const prompt = { key, title: record.title, session: record.session, time: calls[0].time };
      const visible = () => calls.map((call) => (isOwn ? call : { ...call, record: withoutPrivate(call.record) }));
      const own = known.get(serials) ?? callsOf(prompt, visible(), store.contents);
      if (record.finished) this.#calls.set(serials, own);
      happenings.push(...own);
      heads.push(...headsOf(key, record.startHead ?? "", calls));
    }
    for (const { serial, key, time, record } of store.restores.update(rows.restores))
      if (record.status === "done") happenings.push({ kind: "restore", id: `restore ${serial}`, key, time, record });
    for (const { serial, time, record } of store.keeps.update(rows.keeps))
      happenings.push({ kind: "keep", id: `keep ${serial}`, time, record });
    return { happenings, heads };
  }

  #blobsFromGit({ files }: FileLogs): Set<ContentId> {
    const blobOf = (event: FileEvent) =>
      event.kind === "commit" ? contentOf(event.version.state) : event.kind === "change" ? event.imported : undefined;
    const ids = [...files.values()].flatMap(({ events }) => events.flatMap((event) => blobOf(event) || []));
    return new Set(ids.filter((id) => !this.store.contents.has(id)));
  }

  /** The paths at which something may be pending. A change to any other file needs no new look. */
  get paths(): string[] {
    return [...this.#logs.files.values()].flatMap(({ path, events }) => (events.length > 0 ? [path] : []));
  }

  /** Sorted by path. `unsaved` holds the text of editors with unsaved changes, as Save would write it. */
  files(unsaved?: ReadonlyMap<string, Buffer>): PendingFile[] {
    return finish(this.listing(unsaved));
  }

  *listing(unsaved?: ReadonlyMap<string, Buffer>): PausableWork<PendingFile[]> {
    const files: PendingFile[] = [];
    for (const path of this.paths) {
      const file = yield* this.#fileAt(path, unsaved?.get(path));
      if (file) files.push(file);
      yield;
    }
    return files.sort(byPath);
  }

  /** The paths of `listing`, in no order. `knownState` spares reading a file, if it gives that file's state. */
  *pendingPaths(knownState?: (path: string) => FileState | undefined): PausableWork<string[]> {
    const verdicts = new Map<string, boolean>();
    const paths: string[] = [];
    for (const { path, events } of [...this.#logs.files.values()].filter((log) => log.events.length > 0)) {
      const current = { path, state: knownState?.(path) ?? this.#readState(path, HASH_ONLY) };
      let isFilePending = isPendingByStates(events, current);
      if (isFilePending === undefined) {
        const key = [idOf(current), ...events.map(({ id }) => id)].join();
        isFilePending = this.#verdicts.get(key) ?? (yield* this.#fileAt(path, undefined)) !== undefined;
        if (!this.#progress.get(path)?.isIncomplete)
          for (const known of [verdicts, this.#verdicts]) known.set(key, isFilePending);
      }
      for (const old of this.#progress.keys().take(Math.max(0, this.#progress.size - FILES_IN_MEMORY)))
        this.#progress.delete(old);
      if (isFilePending) paths.push(path);
      yield;
    }
    this.#verdicts = verdicts;
    return paths;
  }

  /** Undefined if nothing is pending at this stored path. It is the same object for as long as nothing has changed. */
  file(path: string, unsaved?: Buffer): PendingFile | undefined {
    return finish(this.#fileAt(path, unsaved));
  }

  *#fileAt(path: string, unsaved: Buffer | undefined): PausableWork<PendingFile | undefined> {
    const log = this.#logs.files.get(path);
    if (!log?.events.length) return undefined;
    const earlier = this.#progress.get(path);
    const isSettled = earlier?.applied.length === log.events.length && earlier.replay.isSettled;
    if (isSettled && earlier.applied.every((id, at) => log.events[at]?.id === id)) return undefined;
    const current = this.#readFile(path, unsaved);
    // Work that pauses has the progress to itself, as another caller may come in between.
    this.#progress.delete(path);
    const progress = yield* this.#replay(log, earlier, this.#commits, current);
    this.#progress.set(path, progress);
    if (progress.last?.version !== idOf(current))
      progress.last = { version: idOf(current), file: this.#compare(progress.replay, current, log) };
    return progress.last.file;
  }

  /** What these prompts did, oldest first, without what anyone else did between them. Keeps and commits play no part. */
  async netChange(prompts: readonly PromptWork[]): Promise<PendingFile[]> {
    const happenings = prompts.flatMap(({ key, title, session, time, calls }) => {
      const rows = calls.map((record, serial) => ({ record, serial, time }));
      return callsOf({ key, title, session, time }, rows, this.store.contents);
    });
    const commits = new Commits(this.#workspace);
    const logs = await commits.withContentIds((translate) => new FileLogs(happenings, translate));
    await commits.load(this.#blobsFromGit(logs));
    const files = [...logs.files.values()].flatMap((log) => {
      const { replay } = finish(this.#replay(log, undefined, commits));
      const last = replay.version as Stored;
      return this.#compare(replay, { ...last, bytes: this.#read(contentOf(last.state)) }, log) ?? [];
    });
    return files.sort(byPath);
  }

  /** The keys of the prompts and restores from which the changes of these pending files are calculated. */
  stepsBehind(paths: readonly string[]): Set<string> {
    const events = paths.flatMap((path) => this.#logs.files.get(path)?.events ?? []);
    return new Set(
      events.flatMap((event) =>
        event.kind === "change" ? event.prompt.key : event.kind === "restore" ? event.key : [],
      ),
    );
  }

  /** What a reject needs to know beside the text: the folders that Pi created or deleted, and the files it moved in. */
  get origins(): { folders: ReadonlyMap<string, Change>; isMovedIn(path: string): boolean } {
    const { folders, files } = this.#logs;
    return { folders, isMovedIn: (path) => files.get(path)?.movedIn === true };
  }

  /** Whether anything is at this stored path now. */
  exists(path: string): boolean {
    return statOf(encodePath(toAbsolutePath(this.#workspace, path))) !== "absent";
  }

  #compare(replay: Replay, current: Version, { named }: FileLog): PendingFile | undefined {
    const lines = replay.linesFor(current, () => linesOf(current));
    return pendingFileOf(lines, current, named, (id) => this.#read(id));
  }

  /**
   * Goes on from earlier work, unless an event has gone or a restore needs versions that the work has passed. The
   * version `atHand` need not be read from the store.
   */
  *#replay(
    { events }: FileLog,
    earlier: Progress | undefined,
    commits: Commits,
    atHand?: Version,
  ): PausableWork<Progress> {
    const canGoOn =
      earlier?.applied.every((id, at) => events[at]?.id === id) &&
      events.slice(earlier.applied.length).every(({ kind }) => kind !== "restore");
    const read = ({ path, state }: Stored) => {
      const id = contentOf(state);
      const bytes = (state === atHand?.state ? atHand.bytes : undefined) ?? this.#read(id) ?? commits.blob(id ?? "");
      if (id && !bytes && !this.store.contents.has(id)) progress.isIncomplete = true;
      return linesOf({ path, state, bytes });
    };
    const progress: Progress =
      earlier && canGoOn ? earlier : { replay: new Replay(events, read), applied: [], isIncomplete: false };
    for (const event of events.slice(progress.applied.length)) {
      progress.replay.apply(event);
      progress.applied.push(event.id);
      progress.last = undefined;
      yield;
    }
    return progress;
  }

  #read(id: ContentId | undefined): Buffer | undefined {
    return id === undefined ? undefined : this.store.contents.get(id, TEXT_LIMIT);
  }

  #readState(path: string, sink: ContentSink): FileState {
    // A disk that ignores case finds a deleted file under the name of the one that took its place.
    if (this.#alike.has(path) && !this.#isSpelledAsOnDisk(path)) return "absent";
    const file = encodePath(toAbsolutePath(this.#workspace, path));
    return readState(file, statOf(file), sink);
  }

  #isSpelledAsOnDisk(path: string): boolean {
    return [path, ...ancestorsOf(path)].every((part) => {
      const names = namesIn(toAbsolutePath(this.#workspace, parentOf(part)));
      return names.includes(baseName(part)) || !names.some((name) => folded(name) === folded(baseName(part)));
    });
  }

  #readFile(path: string, unsaved: Buffer | undefined): Version {
    let bytes: Buffer | undefined;
    const put = (source: ByteSource) => {
      bytes = source.length <= TEXT_LIMIT ? bytesOf(source) : undefined;
      return contentId(bytes ?? source);
    };
    const state = this.#readState(path, { put });
    const isEdited = unsaved && state.startsWith("file:");
    const current = isEdited ? fileState(modeOf(state), put(unsaved)) : state;
    return { path, state: current, bytes };
  }
}

const withoutPrivate = (call: CallRecord): CallRecord => ({
  ...call,
  changes: call.changes.filter((change) => !isPrivate(change)),
});
