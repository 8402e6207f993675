// This folder knows what is on disk. It keeps a tree of the files as they were last seen, finds the paths that may
// have changed, reads them, and reports each difference. It does not know who made a change.
import { isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Uncovered } from "../../../core/changes.ts";
import { contentOf, EMPTY_CONTENT, type FileState } from "../../../core/file-state.ts";
import { isTooBroad } from "../../../core/locations.ts";
import { databaseSetOf, parentOf } from "../../../core/paths.ts";
import { inSlices } from "../../../core/scheduling.ts";
import { MB } from "../../../core/settings.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import type { NamedPath } from "../../../core/touched/named-paths.ts";
import { now, TICK_MS, timeResolution } from "../fs/disk.ts";
import { takeBaseline } from "./baseline.ts";
import { expandGlob, NamedPaths, resolveNamed } from "./named-paths.ts";
import { noNotedPaths, type ScanContext } from "./scan-context.ts";
import { outermost, Scanner } from "./scanner.ts";
import { Folder } from "./tree.ts";
import type { FoundChange } from "./tree-update.ts";
import { Watcher } from "./watcher.ts";
import type { Workspace } from "./workspace.ts";

/** A change, with all that is known of when it was made. */
export interface ObservedChange extends FoundChange {
  /** The path was last known to be unchanged at `since`, and was found changed at `seen`. */
  since: number;
  seen: number;
  /** Its last write lies between these two, which the file system's time narrows down. */
  earliest: number;
  latest: number;
}

/**
 * How much a look takes in, besides the paths that it is given:
 * - "at rest": what the watcher has reported, or without one a quick sweep, if it is small and is not being written;
 * - "reported": what the watcher has reported, but no guarded file, as only an open-ended call can concern those;
 * - "all": every change;
 * - "between prompts": every change, and the ignore rules are applied anew.
 */
export type LookScope = "at rest" | "reported" | "all" | "between prompts";

/** The paths that a look is to read. */
export interface Look {
  scope: LookScope;
  paths: string[];
  time: number;
  /** The paths hold every change up to `time` that the scope takes in. */
  isComplete: boolean;
  /** Paths that the watcher has missed, and the time since which they may have changed. */
  unreported?: { paths: Set<string>; since: number };
}

/** A sweep that takes less is not felt, and so is waited for after an open-ended call as well as before it. */
const QUICK_SWEEP_MS = 80;

/** A file looks deleted or emptied before its time changes and the watcher is told, and a busy disk delays both. */
const mayBeHalfDone = (state: FileState) => state === "absent" || contentOf(state) === EMPTY_CONTENT;

const takesInGuarded = (scope: LookScope) => scope !== "at rest" && scope !== "reported";

/** Knows what is on disk: the scanned workspace and the named paths beyond it. It does not know who changed what. */
export class WorkingCopy {
  /** Why only named paths are covered, as a clause. */
  readonly limited: string | undefined;
  readonly scanner: Scanner | undefined;
  readonly #workspace: Workspace;
  readonly #context: ScanContext;
  readonly #named: NamedPaths;
  /** Reported paths that a look has left for a later one. */
  readonly #postponed = new Set<string>();
  /** When the last sweep began, and the last look that missed no change in snapshots, or none at all. */
  readonly #checked: { bySweep: number; inSnapshots: number; everywhere: number };
  #sweepMs = Number.POSITIVE_INFINITY;
  #haveCopiesChanged = false;
  #snapshot: SnapshotId = "";

  /** Takes the baseline. `onLeftOut` is told what was left out of it. */
  static async start(workspace: Workspace, onLeftOut: (gaps: Uncovered[]) => void = () => {}): Promise<WorkingCopy> {
    const { store, disk, settings, processId, repository, excluded, temporary } = workspace;
    const time = now();
    workspace.updateProcessRecord({ snapshot: undefined, calls: [] });
    const { contents } = store;
    const unwatched = { disk, repository, excluded, contents, temporary, noted: noNotedPaths(), watcher: undefined };
    if (isTooBroad(disk.root))
      return new WorkingCopy(workspace, unwatched, "it is the home folder or a disk's root", time);
    const watcher = new Watcher(disk, settings.watch ? join(store.folder, "markers", processId) : undefined);
    const context = { ...unwatched, watcher };
    const limits = { files: settings.maxFiles, bytes: (settings.maxStoreMB * MB) / 2 };
    try {
      const baseline = await takeBaseline(context, store, limits);
      if ("refused" in baseline) {
        watcher.close();
        return new WorkingCopy(workspace, { ...unwatched, noted: noNotedPaths() }, baseline.refused, time);
      }
      const scanner = new Scanner(context, store, baseline, limits);
      // The first command may remove `.git`, so it waits for the copies.
      if (baseline.needsCopies) await inSlices(scanner.copyFromGit(), 50, (slice) => workspace.longTransaction(slice));
      const workingCopy = new WorkingCopy(workspace, context, scanner, time);
      if (baseline.leftOut.length > 0) onLeftOut(baseline.leftOut);
      return workingCopy;
    } catch (error) {
      watcher.close();
      throw error;
    }
  }

  private constructor(workspace: Workspace, context: ScanContext, coverage: Scanner | string, time: number) {
    this.#workspace = workspace;
    this.#context = context;
    this.limited = typeof coverage === "string" ? coverage : undefined;
    this.scanner = typeof coverage === "string" ? undefined : coverage;
    this.#named = new NamedPaths(context, this.scanner);
    this.#checked = { bySweep: time, inSnapshots: time, everywhere: time };
    workspace.longTransaction(() => this.#publish());
    this.updateGuard();
  }

  /** The workspace as of the last look. */
  get snapshot(): SnapshotId {
    return this.#snapshot;
  }

  /** The state of a path as of the last look. Undefined if it is not covered. */
  stateOf(path: string): FileState | undefined {
    const named = this.#named.stateOf(path);
    return named ?? (isAbsolute(path) ? undefined : this.scanner && (this.scanner.entryAt(path)?.state ?? "absent"));
  }

  get #watcherIsComplete(): boolean {
    return this.#context.watcher?.isComplete ?? true;
  }

  /** Whether a look at "all" is quick enough for Pi to wait for. */
  get looksAtAllQuickly(): boolean {
    return this.#watcherIsComplete || this.#sweepMs < QUICK_SWEEP_MS;
  }

  /** How long a look at "all" spends on its sweep, if it needs one and has made one before. */
  get sweepMs(): number {
    return this.#watcherIsComplete || !Number.isFinite(this.#sweepMs) ? 0 : this.#sweepMs;
  }

  /** The stored paths that a call may change by naming these absolute ones, and whether it can change no others. */
  resolve(given: readonly NamedPath[]): { named: NamedPath[]; isExact: boolean } {
    const { disk } = this.#context;
    const expanded = given.map(expandGlob);
    const resolved = expanded.flatMap((paths) => paths ?? []).flatMap((one) => resolveNamed(this.#context, one));
    let isExact = !expanded.includes(undefined);
    const named = resolved.flatMap(({ path, deep }) => {
      const stat = disk.stat(path);
      if (typeof stat === "string" || !stat.isFile()) return { path, deep };
      // A write to a file with several names changes the others too.
      if (stat.nlink > 1) isExact = false;
      const set = databaseSetOf(path).filter((member) => member === path || disk.stat(member) !== "absent");
      return set.map((member) => ({ path: member, deep }));
    });
    return { named, isExact };
  }

  /** Finds the paths that a look must read. `expected` are paths that may have changed without any call naming them. */
  async prepare(scope: LookScope, named: readonly NamedPath[] = [], expected?: ReadonlySet<string>): Promise<Look> {
    const { watcher, noted } = this.#context;
    if (scope === "between prompts") this.scanner?.checkExcludes();
    const time = now();
    const sweeps = !this.#watcherIsComplete && takesInGuarded(scope);
    const stale = sweeps ? await this.#sweep() : [];
    const sweepsForHints = scope === "at rest" && watcher?.givesHints === false && this.looksAtAllQuickly;
    for (const path of sweepsForHints ? await this.#sweep() : []) this.#postponed.add(path);
    const reported = (await watcher?.take()) ?? [];
    for (const path of reported === "everything" || this.scanner?.isReplaced ? [""] : reported)
      this.#postponed.add(path);
    const isDue = (path: string) =>
      scope !== "reported" || expected?.has(path) || !this.scanner?.nearest(path)[1].isIgnored;
    const due = this.#postponed.values().filter(isDue);
    const taken = scope === "at rest" ? outermost(new Set(due)).filter((path) => this.#isAtRest(path)) : [...due];
    for (const path of taken) this.#postponed.delete(path);
    const paths = [
      stale,
      taken,
      // A folder that the call does not reach into would only be scanned in vain.
      named
        .filter(({ path, deep }) => deep || !(this.scanner?.entryAt(path) instanceof Folder))
        .map(({ path }) => path),
      expected
        ? this.#watcherIsComplete
          ? this.#named.roots.filter((root) => expected.has(root))
          : [...expected]
        : [],
      takesInGuarded(scope) ? [...noted.hardLinked, ...(this.scanner?.newlyTracked() ?? [])] : [],
    ].flat();
    return { scope, paths, time, isComplete: sweeps || (this.#watcherIsComplete && scope !== "at rest") };
  }

  /** Sweeps for what even a complete watcher misses, such as a write through a memory map or a new hard link. */
  async findUnreported(): Promise<Look["unreported"]> {
    const since = this.#checked.bySweep;
    const paths = new Set(this.#watcherIsComplete ? await this.#sweep() : []);
    if (paths.size === 0) return undefined;
    // A write may be half done, with the old time and no event yet. This lets the watcher report it.
    await sleep(TICK_MS);
    return { paths, since };
  }

  async #sweep(): Promise<string[]> {
    const start = now();
    const stale = (await this.scanner?.findStale()) ?? [];
    this.#sweepMs = now() - start;
    this.#checked.bySweep = start;
    return stale;
  }

  #isAtRest(path: string): boolean {
    const { disk } = this.#context;
    const own = disk.stat(path);
    const stat = own === "absent" ? disk.stat(parentOf(path)) : own;
    // An empty file may be one that its writer has only just truncated.
    const isSmall = typeof stat !== "string" && stat.size < MB && (stat.size > 0 || !stat.isFile());
    return path !== "" && isSmall && Date.now() - stat.ctimeMs > TICK_MS;
  }

  /** Reads the paths, and returns what has changed. Call it inside a transaction. */
  look(look: Look, isNamed: (path: string) => boolean): ObservedChange[] {
    const { scope, paths, unreported } = look;
    const checked = this.#checked;
    const inTree = [...paths, ...(unreported?.paths ?? [])].filter((path) => !isAbsolute(path));
    const scanned = this.scanner?.refresh(inTree, scope === "between prompts", checked.everywhere) ?? [];
    const found = this.#named.refresh(scanned, takesInGuarded(scope) ? "all" : paths, isNamed);
    const [seen, reported] = [now(), new Set(unreported ? [...paths, ...this.#postponed] : [])];
    const changes = found.map((change) => {
      const isUnreported =
        unreported?.paths.has(change.path) && !reported.has(change.path) && !mayBeHalfDone(change.after);
      const isLookedAtRarely = change.named !== undefined || change.after === "unobserved:ignored";
      const since = isUnreported ? unreported?.since : isLookedAtRarely ? checked.everywhere : checked.inSnapshots;
      return withTimes(change, since ?? 0, seen);
    });
    this.markChecked(look);
    this.#workspace.copier.want(
      scanned.filter((change) => !change.named),
      ["before"],
    );
    this.#haveCopiesChanged ||= found.some((change) => change.named);
    if (inTree.length > 0 || scope === "between prompts") this.#publish();
    this.#saveCopiedStates();
    return changes;
  }

  /** Notes that nothing else had changed by the time of a look. Call it for a look that has no paths to read. */
  markChecked({ scope, time, isComplete }: Look): void {
    if (isComplete) this.#checked.inSnapshots = time;
    if (isComplete && takesInGuarded(scope)) this.#checked.everywhere = time;
  }

  /** Guards the ignored files as they are now. Call it after a look, while no open-ended call can be making any. */
  updateGuard(): void {
    this.#haveCopiesChanged = (this.scanner?.updateGuard() ?? false) || this.#haveCopiesChanged;
    this.#saveCopiedStates();
  }

  /** Covers what a call is about to change and the tree leaves out. Call it after a look at these paths. */
  cover(named: readonly NamedPath[], isOpenEnded: boolean): void {
    const { links } = this.#context.noted;
    const added = [this.#named.cover(named), isOpenEnded && this.#named.coverTargets([...links])];
    if (isOpenEnded) links.clear();
    this.#haveCopiesChanged ||= added.includes(true);
    this.#saveCopiedStates();
  }

  /** Lets go of the named paths. Unless a prompt still needs them, the copies of old versions are deleted too. */
  forgetNamed(mayDeleteCopies: boolean): void {
    this.#haveCopiesChanged = this.#named.forgetNamed() || this.#haveCopiesChanged;
    this.#saveCopiedStates();
    if (mayDeleteCopies) this.#context.temporary.deleteOldVersions();
  }

  #saveCopiedStates(): void {
    if (!this.#haveCopiesChanged) return;
    this.#haveCopiesChanged = false;
    this.#context.temporary.saveStates([...(this.scanner?.guarded ?? []), ...this.#named.states]);
  }

  /** In the transaction that stores a content, something must come to refer to it, or clean-up could take it. */
  #publish(): void {
    const snapshot = this.scanner?.snapshot() ?? this.#workspace.store.snapshots.put([]);
    if (snapshot !== this.#snapshot) this.#workspace.updateProcessRecord({ snapshot });
    this.#snapshot = snapshot;
  }

  close(): void {
    this.#context.watcher?.close();
  }
}

/** A file's time lags its write by up to one tick. A time from before `since` is wrong, and so tells nothing. */
function withTimes(change: FoundChange, since: number, seen: number): ObservedChange {
  const upTo = change.stamp + timeResolution(change.stamp);
  const latest = upTo < since ? seen : Math.min(upTo, seen);
  // The clock that times the calls drops the fraction of a millisecond.
  const earliest = change.after === "absent" ? since : Math.min(Math.max(since, change.stamp - 1), latest);
  return Object.assign(change, { since, seen, earliest, latest });
}
