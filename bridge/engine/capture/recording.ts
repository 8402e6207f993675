import { type Change, compose } from "../../../core/changes.ts";
import { type ByteSource, bytesOf, contentId, contentOf, type FileState, kindOf } from "../../../core/file-state.ts";
import { chainsOf, type GitEffect } from "../../../core/git/effects.ts";
import { databaseOf, databaseSetOf } from "../../../core/paths.ts";
import type { PromptRecord, RunningCall } from "../../../core/store/records.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import { now, TICK_MS } from "../fs/disk.ts";
import { hasSideFiles, openForWriting } from "../fs/live-files.ts";
import type { TemporaryCopies } from "../working-copy/temporary-copies.ts";
import type { ObservedChange } from "../working-copy/working-copy.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import {
  type Activity,
  attribute,
  authorOfGitChanges,
  type CallFacts,
  type EditorAction,
  namedSet,
  names,
  type OtherPiActivity,
  type Period,
} from "./attribution.ts";
import { type AttributedChange, type CallResult, type CapturedChange, noteBirth, resultOf } from "./call-result.ts";
import { replacedVersions } from "./replaced-versions.ts";

/** A call that can write, from its start until its prompt has been recorded. */
export interface Call extends CallFacts {
  start: RunningCall;
  /** The paths of the changes that are attributed to it. */
  paths: Set<string>;
  /** The workspace when the last of those was seen. */
  snapshot?: SnapshotId;
  result?: CallResult;
  /** What it did, or may have done, to git's state. */
  git?: GitEffect[];
  /** It has, or once had, a record in the store. */
  hasRecord?: boolean;
}

/** One prompt while it is being captured: the changes that were seen, the evidence on them, and its records. */
export class Recording {
  readonly key: string;
  readonly record: PromptRecord;
  readonly began = now();
  /** After adding to it, call `reconsider`. */
  readonly evidence = {
    calls: [] as Call[],
    hooks: [] as Period[],
    dialogs: [] as Period[],
    editorActions: [] as EditorAction[],
    usersCommands: [] as Activity[],
    otherPis: [] as OtherPiActivity[],
    live: new Set<string>(),
  };
  hasWritingCalls = false;
  /** Since `saveReplacedVersions` last ran, a call may have replaced a version of the user's. */
  hasReplacedVersions = false;
  readonly #workspace: Workspace;
  readonly #title: string;
  readonly #copies: TemporaryCopies;
  /** In the order in which they were seen, and the same by path. */
  readonly #observed: CapturedChange[] = [];
  readonly #observedByPath = new Map<string, CapturedChange[]>();
  readonly #attributed = new Map<string, AttributedChange<Call>[]>();
  readonly #undecided = new Set<string>();
  readonly #origins = { calls: this.evidence.calls, departed: new Set<number>(), movedIn: new Set<number>() };
  /** The calls whose records are out of date. */
  readonly #unsaved = new Set<Call>();
  /** The files that calls have changed since the last search for live ones. */
  readonly #unchecked = new Set<string>();
  /** Each change to git's state, with the call that it was seen in, the call whose record holds it, and its author. */
  readonly #gitEffects: { effect: GitEffect; seenIn: Call; holder: Call; author?: string }[] = [];
  #callCount = 0;
  #lastStored = 0;

  /** `title` names the prompt in the recovered edits. `copies` holds the guarded and named files' versions. */
  constructor(workspace: Workspace, key: string, record: PromptRecord, title: string, copies = workspace.temporary) {
    this.#title = title;
    this.#workspace = workspace;
    this.#copies = copies;
    this.key = key;
    this.record = record;
  }

  get isStep(): boolean {
    const { calls } = this.evidence;
    const changes = compose(calls.map((call) => call.result?.changes ?? []));
    return changes.length + chainsOf(calls.flatMap((call) => call.git ?? [])).length > 0;
  }

  /** The paths that the prompt has changed, or may have. */
  get changedPaths(): Set<string> {
    return new Set(this.evidence.calls.flatMap((call) => [...call.paths]));
  }

  /** The paths that someone else has changed during the prompt, or just before it. */
  get sharedPaths(): Set<string> {
    const isShared = (path: string) => this.#attributed.get(path)?.some(({ verdict }) => verdict.author === "not Pi");
    return new Set(this.#attributed.keys().filter(isShared));
  }

  save(fields: Partial<PromptRecord> = {}): void {
    const { store } = this.#workspace;
    Object.assign(this.record, fields);
    store.db.transaction(() => {
      store.prompts.put(this.key, this.record.session, this.record);
      store.use(this.record.session, [this.key]);
    });
  }

  /** `snapshot` is the workspace just before the call. */
  beginCall(start: Omit<RunningCall, "key" | "prompt">, snapshot: SnapshotId): Call {
    if (start.isOpenEnded && !this.record.openEnded) this.save({ openEnded: { command: start.command, snapshot } });
    const key = `${this.key}#${String(this.#callCount++).padStart(6, "0")}`;
    return this.addCall({ ...start, key, prompt: this.key });
  }

  addCall(start: RunningCall): Call {
    const { started, isOpenEnded, named } = start;
    const call = { start, started, isOpenEnded, named: namedSet(named), paths: new Set<string>() };
    this.evidence.calls.push(call);
    return call;
  }

  endCall(call: Call, time: number, hasRun: boolean): void {
    call.ended = Math.max(time, call.started);
    this.#unsaved.add(call);
    if (!hasRun) this.evidence.calls.splice(this.evidence.calls.indexOf(call), 1);
    this.reconsider(call.started);
  }

  observe(change: ObservedChange): void {
    const earlier = this.#observedByPath.get(change.path);
    if (earlier) earlier.push(change);
    else this.#observedByPath.set(change.path, [change]);
    this.#observed.push(change);
    this.#undecided.add(change.path);
  }

  observeGit(effect: GitEffect, seenIn: Call): void {
    // Records are replayed in the order of their calls, so git's state never goes back to an earlier call either.
    const last = this.#gitEffects.at(-1)?.holder;
    const holder = last && last.started > seenIn.started ? last : seenIn;
    this.#gitEffects.push({ effect, seenIn, holder });
    this.#unsaved.add(holder);
  }

  /** Says that there is new evidence on these paths, or on every change that was seen since a time. */
  reconsider(which: number | readonly string[]): void {
    const first = typeof which === "number" ? this.#observed.findLastIndex(({ seen }) => seen < which) + 1 : 0;
    const paths = typeof which === "number" ? this.#observed.slice(first).map(({ path }) => path) : which;
    for (const path of paths) if (this.#observedByPath.has(path)) this.#undecided.add(path);
  }

  get hasUnsavedWork(): boolean {
    return this.#undecided.size + this.#unsaved.size > 0;
  }

  /** Attributes what is undecided, and returns the calls whose records it has written. Call it inside a transaction. */
  store(snapshot: SnapshotId): Call[] {
    for (const path of this.#undecided) {
      this.#workspace.store.db.pauseIfDue();
      this.#attribute(path, snapshot);
    }
    this.#undecided.clear();
    this.#attributeGit();
    this.#lastStored = now();
    const calls = [...this.#unsaved].sort((a, b) => a.started - b.started);
    this.#unsaved.clear();
    for (const call of calls) this.#storeCall(call, snapshot);
    return calls;
  }

  #attribute(path: string, snapshot: SnapshotId): void {
    const before = this.#attributed.get(path) ?? [];
    const after = attribute(this.#observedByPath.get(path) ?? [], this.evidence);
    // Records are replayed in the order of their calls, so a path never goes back to an earlier call.
    let lastCall: Call | undefined;
    for (const one of after) {
      const { call } = one.verdict;
      if (!call) continue;
      if (lastCall && lastCall.started > call.started) one.verdict = { ...one.verdict, call: lastCall };
      else lastCall = call;
      if (lastCall.isOpenEnded) noteBirth(one.change, this.#workspace.disk);
      if (one.change.seen <= this.#lastStored) continue;
      lastCall.snapshot = snapshot;
      if (kindOf(one.change.after) === "file" || databaseOf(path) !== path) this.#unchecked.add(path);
      this.hasReplacedVersions ||= after.length > 1 && after.some(({ verdict }) => verdict.author !== "Pi");
    }
    this.#attributed.set(path, after);
    const unchanged = after.findIndex((one, at) => !isSame(one, before[at]));
    for (const { verdict } of before) verdict.call?.paths.delete(path);
    for (const { verdict } of after) verdict.call?.paths.add(path);
    const from = unchanged < 0 ? after.length : unchanged;
    for (const { verdict } of [...before.slice(from), ...after.slice(from)])
      if (verdict.call) this.#unsaved.add(verdict.call);
  }

  #attributeGit(): void {
    for (const seen of this.#gitEffects) {
      // A call that turned out to be open-ended had no look before it, so the user may have been first.
      const author = seen.seenIn.start.isOpenEnded
        ? authorOfGitChanges(seen.effect.changes, seen.seenIn, this.evidence)
        : "unsure";
      if (author !== seen.author) this.#unsaved.add(seen.holder);
      seen.author = author;
    }
  }

  #storeCall(call: Call, current: SnapshotId): void {
    const { store } = this.#workspace;
    const { key, turn, call: id, command } = call.start;
    const byPath = [...call.paths].map(
      (path) => this.#attributed.get(path)?.filter(({ verdict }) => verdict.call === call) ?? [],
    );
    call.result = resultOf(call, command, byPath, this.#origins);
    const { changes, uncovered } = call.result;
    this.#copies.keepForHistory(changes, store.contents);
    call.git = this.#gitEffects
      .filter(({ holder, author }) => holder === call && author !== "not Pi")
      .map(({ effect, seenIn, author }) => (author === "Pi" ? effect : { ...effect, unsure: seenIn.start.command }));
    const git = call.git.length > 0 && { git: call.git };
    if (changes.length + uncovered.length > 0 || git) {
      call.hasRecord = true;
      store.calls.put(key, this.key, {
        turn,
        call: id,
        changes,
        uncovered,
        ...git,
        snapshot: call.snapshot ?? current,
      });
    } else if (call.hasRecord) store.calls.delete(key);
  }

  /** Marks the live ones among the files that calls have changed since the last time. Returns whether there were any. */
  findLiveFiles(): boolean {
    const { disk } = this.#workspace;
    const paths = [...this.#unchecked];
    this.#unchecked.clear();
    const databases = paths.filter((path) => hasSideFiles(disk, path) || this.#wasOpenBeforeCall(path));
    const live = [...openForWriting(disk, paths), ...databases.flatMap(databaseSetOf)];
    this.markLive(live);
    return live.length > 0;
  }

  /** Whether this side file is older than the call that changed it, and its database is still the same file. */
  #wasOpenBeforeCall(path: string): boolean {
    if (databaseOf(path) === path) return false;
    const { change, verdict } = this.#attributed.get(path)?.find((one) => one.verdict.call) ?? {};
    if (!verdict?.call || change?.before === "absent") return false;
    // A birth time may be unknown, or be that of the file which was replaced.
    const ofDatabase = this.#observedByPath.get(databaseOf(path)) ?? [];
    const { started } = verdict.call;
    if (ofDatabase.some(({ seen, oldInode, newInode }) => seen > started && oldInode !== newInode)) return false;
    const stat = this.#workspace.disk.stat(databaseOf(path));
    return typeof stat !== "string" && stat.isFile() && stat.birthtimeMs < started - TICK_MS;
  }

  /** The last few files that changed during open-ended calls without being named. */
  latestUnnamedFiles(): string[] {
    const isUnnamed = ({ change, verdict: { call } }: AttributedChange<Call>) =>
      call?.isOpenEnded && kindOf(change.after) === "file" && !names(call.named, change.path);
    const paths = new Set(this.#observed.toSorted((a, b) => b.stamp - a.stamp).map(({ path }) => path));
    return [
      ...paths
        .values()
        .filter((path) => !this.evidence.live.has(path) && this.#attributed.get(path)?.some(isUnnamed))
        .take(200),
    ];
  }

  markLive(paths: readonly string[]): void {
    for (const path of paths) this.evidence.live.add(path);
    this.reconsider(paths);
  }

  /** Puts what the prompt replaced, and no undo would bring back, in the recovered edits. Returns whether there was any. */
  saveReplacedVersions(stateOf: (path: string) => FileState | undefined): boolean {
    const { store, disk } = this.#workspace;
    const hasOnlyGrown = ({ path, before }: Change) => {
      const id = contentOf(before) ?? "";
      const size = store.contents.size(id) ?? this.#copies.sizeOf(id);
      const put = (source: ByteSource) => contentId(bytesOf(source).subarray(0, size));
      return contentOf(disk.read(path, disk.stat(path), { put })) === id;
    };
    const sets = replacedVersions(this.#attributed, { paths: this.evidence.live, stateOf, hasOnlyGrown });
    const origin = { title: `Pi, in ${this.#title}`, session: this.record.session };
    this.hasReplacedVersions = false;
    if (sets.length === 0 && store.recovered.ownedBy(this.key).length === 0) return false;
    this.#workspace.longTransaction(() => {
      store.recovered.deleteOwnedBy(this.key);
      for (const changes of sets) {
        this.#copies.keepForHistory(
          changes.map((change) => ({ ...change, named: "ignored" })),
          store.contents,
        );
        this.#workspace.copier.want(changes);
      }
      store.saveRecovered(
        this.key,
        sets.map((changes) => ({ ...origin, changes })),
      );
    });
    return true;
  }
}

function isSame({ change, verdict }: AttributedChange<Call>, other: AttributedChange<Call> | undefined): boolean {
  const mayHoldEdits = (one: typeof verdict) => one.author === "Pi" && one.mayHoldEdits;
  return (
    other?.change.after === change.after &&
    other.verdict.author === verdict.author &&
    other.verdict.call === verdict.call &&
    mayHoldEdits(other.verdict) === mayHoldEdits(verdict)
  );
}
