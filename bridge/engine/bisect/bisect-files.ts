// Takes the files to an earlier point and back. Each move is a restore, so it happens entirely or not at all, and the
// bisect's record changes in the transaction that ends it. After a kill, the record therefore says what is on disk.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { type Change, inSetsByAge, invert } from "../../../core/changes.ts";
import { contentOf, type FileState, isObserved } from "../../../core/file-state.ts";
import { removeFile } from "../../../core/files.ts";
import { bisectingFile } from "../../../core/locations.ts";
import { databaseSetOf } from "../../../core/paths.ts";
import { type ContentSink, HASH_ONLY } from "../../../core/read-state.ts";
import { type BisectRecord, recoveredFiles } from "../../../core/store/records.ts";
import type { Capture } from "../capture/capture.ts";
import { now } from "../fs/disk.ts";
import { CurrentFiles } from "../restore/current-files.ts";
import type { Intent } from "../restore/intent.ts";
import { findLiveFiles } from "../restore/left-files.ts";
import type { Restorer } from "../restore/restorer.ts";
import { TemporaryCopies } from "../working-copy/temporary-copies.ts";
import type { Workspace } from "../working-copy/workspace.ts";

/** A move fails if another program writes one of its files at that very moment, so the way back is tried again. */
const ATTEMPTS = 3;
/** A file is watched for a moment even if Pi has written others since it last changed. */
const ANY_RECENT_WRITE = { time: 0 };

export interface BisectParts {
  workspace: Workspace;
  capture: Capture;
  restorer: Restorer;
}

/** The files of one bisect. Only the holder of the bisect lock makes one. */
export class BisectFiles {
  /** The paths that were not written because another program is writing them, or a version is not in the store. */
  readonly left = new Set<string>();
  /** Those of them that were left as an earlier prompt had them. */
  readonly leftInThePast = new Set<string>();
  readonly #parts: BisectParts;
  #record: BisectRecord;

  /** Begins a bisect. Clean-up waits from now until `end`. */
  static begin(parts: BisectParts, title: string, session: string): BisectFiles {
    const { store, processId } = parts.workspace;
    const record = { id: randomUUID(), title, session, process: processId, states: [], written: [] };
    writeFileSync(bisectingFile(store.folder), "");
    store.setBisect(record);
    return new BisectFiles(parts, record);
  }

  constructor(parts: BisectParts, record: BisectRecord) {
    this.#parts = parts;
    this.#record = record;
  }

  get title(): string {
    return this.#record.title;
  }

  get hasHeadMoved(): boolean {
    return this.#record.head !== undefined && this.#record.head !== this.#parts.workspace.head();
  }

  /** The files that have a version in the recovered edits because of this bisect. */
  get saved(): string[] {
    const sets = this.#parts.workspace.store.recovered.ownedBy(this.#record.id);
    return [...new Set(sets.flatMap(({ record }) => recoveredFiles(record)))];
  }

  /**
   * Notes what the files are to come back to: a snapshot, the guarded files, and each path that `read` asks about,
   * whose bytes are stored.
   */
  async notePresent<T>(read: (snapshot: string | undefined, stateOf: (path: string) => FileState) => T): Promise<T> {
    const { workspace, capture } = this.#parts;
    const snapshot = await this.#snapshot();
    return workspace.queue.run(() => {
      capture.workingCopy?.updateGuard();
      const states = new Map(capture.workingCopy?.scanner?.guarded);
      const files = this.#currentFiles(workspace.store.contents);
      return workspace.longTransaction(() => {
        const result = read(snapshot, (path) => {
          states.set(path, files.stateOf(path));
          return files.stateOf(path);
        });
        this.#save({ snapshot, states: [...states], head: workspace.head() });
        return result;
      }, "durable");
    });
  }

  /** The files that another program is writing. They are left as they are from now on. */
  async leaveLive(paths: readonly string[]): Promise<void> {
    const { live } = await findLiveFiles(this.#parts.workspace.disk, paths, "sync", ANY_RECENT_WRITE);
    for (const path of live) this.left.add(path);
  }

  /** Makes these changes to the files, which must be at the present. */
  async moveTo(changes: readonly Change[]): Promise<void> {
    const wanted = changes.filter(({ path }) => !this.left.has(path));
    await this.#restore(wanted, { op: "sync", writes: "past" });
  }

  /** Puts the files back as they were when the bisect began. What else has changed goes to the recovered edits. */
  async moveBack(): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        // The look for other changes comes second, so that it is made under today's ignore rules.
        await this.#restore(invert(this.#record.written), { op: "recover", writes: "present" });
        return await this.#restore(await this.#withContents(await this.otherChanges()), {
          op: "recover",
          writes: "over others",
        });
      } catch (error) {
        if (attempt === ATTEMPTS) throw error;
      }
    }
  }

  /** Where the disk (`before`) is not as the bisect found it or last made it (`after`). Live files are left out. */
  async otherChanges(): Promise<Change[]> {
    const { workspace } = this.#parts;
    const { snapshot, states, written } = this.#record;
    const { snapshots } = workspace.store;
    const current = snapshot && (await this.#snapshot());
    const expected = new Map<string, FileState>([
      ...(snapshot && current ? snapshots.diff(snapshot, current) : []).map(
        ({ path, before }) => [path, before] as const,
      ),
      ...states,
      ...written.map(({ path, after }) => [path, after] as const),
    ]);
    const files = this.#currentFiles(HASH_ONLY);
    const changes = [...expected]
      .map(([path, after]) => ({ path, before: files.stateOf(path), after }))
      .filter(({ path, before, after }) => before !== after && isObserved(after) && !this.left.has(path));
    const paths = changes.map(({ path }) => path);
    const { live, databases } = await findLiveFiles(workspace.disk, paths, "recover", ANY_RECENT_WRITE);
    const stateThen = (path: string) => expected.get(path) ?? (snapshot ? snapshots.stateAt(snapshot, path) : "absent");
    const wasOpen = (path: string) =>
      databaseSetOf(path).some((member, at) => at > 0 && stateThen(member) !== "absent");
    for (const { path, before } of changes)
      if (live.has(path) || !isObserved(before) || (databases.has(path) && wasOpen(path))) this.left.add(path);
    return changes.filter(({ path }) => !this.left.has(path));
  }

  /** Leaves the files as they are. The versions that `moveBack` would have written go to the recovered edits. */
  async saveInsteadOfMovingBack(): Promise<void> {
    const { written } = this.#record;
    const own = new Set(written.map(({ path }) => path));
    const others = (await this.otherChanges()).filter(({ path, after }) => !own.has(path) && contentOf(after));
    const replaced = invert(await this.#withContents(others));
    const { workspace } = this.#parts;
    workspace.longTransaction(() => {
      const files = this.#currentFiles(workspace.store.contents);
      const changes = [...written, ...replaced].map((change) => ({ ...change, after: files.stateOf(change.path) }));
      this.#addRecovered(changes.filter(({ before, after }) => before !== after));
    }, "durable");
  }

  end(): void {
    const { store } = this.#parts.workspace;
    store.db.durably(() => store.setBisect(undefined));
    removeFile(bisectingFile(store.folder));
  }

  async #snapshot(): Promise<string | undefined> {
    const { capture } = this.#parts;
    const snapshot = await capture.snapshotNow();
    if (!snapshot) throw new Error("the files could not be read");
    return capture.workingCopy?.limited ? undefined : snapshot;
  }

  #currentFiles(sink: ContentSink): CurrentFiles {
    const { workspace, capture } = this.#parts;
    const scanner = capture.workingCopy?.scanner;
    return new CurrentFiles(workspace.disk, [], (path, stat) => {
      const entry = sink === HASH_ONLY ? scanner?.entryAt(path) : undefined;
      if (entry?.matches(stat) && contentOf(entry.state)) return entry.state;
      return scanner?.knownState(path, stat) ?? workspace.disk.read(path, stat, sink);
    });
  }

  /** Brings the wanted contents into the store, from git and from the copies of guarded files. */
  async #withContents(changes: Change[]): Promise<Change[]> {
    const { store, copier, temporary, processId } = this.#parts.workspace;
    const lacks = ({ after }: Change) => !!contentOf(after) && !store.contents.has(contentOf(after) ?? "");
    const { process } = this.#record;
    const copies = process === processId ? temporary : new TemporaryCopies(store.folder, process);
    for (const { after } of changes.filter(lacks)) store.contents.copyFrom(copies.contents, contentOf(after) ?? "");
    if (copies !== temporary) copies.close();
    store.db.transaction(() => copier.want(changes, ["after"]));
    await copier.copy();
    for (const { path } of changes.filter(lacks)) this.left.add(path);
    return changes.filter((change) => !lacks(change));
  }

  /** `op` says which files count as live. */
  async #restore(wanted: Change[], { op, writes }: { op: Intent["op"]; writes: "past" | "present" | "over others" }) {
    if (wanted.length === 0) return;
    const { workspace, restorer } = this.#parts;
    const { title, session } = this.#record;
    const intent: Intent = {
      op: "sync",
      action: { op: "sync" },
      title,
      wanted,
      git: [],
      steps: [],
      replacedVersions: writes === "over others" ? wanted : [],
      savedDatabases: new Map(),
    };
    const paths = wanted.map(({ path }) => path);
    const liveFiles = await findLiveFiles(workspace.disk, paths, op, { time: now() });
    const record = this.#record;
    try {
      await restorer.restoreOutsideHistory(session, intent, liveFiles, ({ changes, saved, left, offered }) => {
        const isBack = writes === "present";
        const versions = saved.flatMap((set) => set.changes);
        this.#addRecovered(isBack ? versions : versions.filter(({ path }) => !offered.includes(path)));
        this.#save({ written: writes === "past" ? changes : [] });
        for (const path of left.keys()) this.left.add(path);
        for (const path of isBack ? left.keys() : []) this.leftInThePast.add(path);
      });
    } catch (error) {
      this.#record = record;
      throw error;
    }
  }

  /** All of a bisect's versions are sorted into sets together, so that the first set has the newest of every file. */
  #addRecovered(newestFirst: readonly Change[]): void {
    const { store } = this.#parts.workspace;
    const { id, title, session } = this.#record;
    if (newestFirst.length === 0) return;
    const earlier = store.recovered.ownedBy(id).flatMap(({ record }) => record.changes);
    const sets = inSetsByAge([...newestFirst, ...earlier.reverse()]).map((changes) => ({ title, session, changes }));
    store.recovered.deleteOwnedBy(id);
    store.saveRecovered(
      id,
      sets.filter((set) => recoveredFiles(set).length > 0),
    );
  }

  #save(fields: Partial<BisectRecord>): void {
    this.#record = { ...this.#record, ...fields };
    this.#parts.workspace.store.setBisect(this.#record);
  }
}
