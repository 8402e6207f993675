// This folder knows what is on disk. It keeps a tree of the files as they were last seen, finds the paths that may
// have changed, reads them, and reports each difference. It does not know who made a change.
import { isAbsolute, join } from "node:path";
import { isTooBroad } from "../../../core/locations.ts";
import { parentOf } from "../../../core/paths.ts";
import { inSlices } from "../../../core/scheduling.ts";
import { MB } from "../../../core/settings.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import { TICK_MS } from "../fs/disk.ts";
import { takeBaseline } from "./baseline.ts";
import { expandGlob, type Named, NamedPaths, resolveNamed } from "./named-paths.ts";
import type { ScanContext } from "./scan-context.ts";
import { outermost, Scanner } from "./scanner.ts";
import type { ObservedChange } from "./tree-update.ts";
import { Watcher } from "./watcher.ts";
import type { Workspace } from "./workspace.ts";

/** Knows what is on disk: the scanned workspace and the named paths beyond it. It does not know who changed what. */
export class WorkingCopy {
  /** Why only named paths are covered, as a clause. */
  readonly limited: string | undefined;
  readonly scanner: Scanner | undefined;
  /** When the last finished sweep began. */
  sweptAt = 0;
  readonly #workspace: Workspace;
  readonly #context: ScanContext;
  readonly #named: NamedPaths;
  #sweepMs = Number.POSITIVE_INFINITY;
  #isBetweenPrompts = false;
  #isClosed = false;
  #snapshot: SnapshotId = "";

  /** Takes the baseline. */
  static async start(workspace: Workspace): Promise<WorkingCopy> {
    const { store, disk, settings, processId } = workspace;
    store.processes.put(processId, processId, { held: [] });
    const keep = store.contents;
    const unwatched: ScanContext = {
      disk,
      repository: workspace.repository,
      excluded: workspace.excluded,
      keep,
      watcher: undefined,
    };
    if (isTooBroad(disk.root)) return new WorkingCopy(workspace, unwatched, "it is the home folder or a disk's root");
    const watcher = new Watcher(disk, settings.watch ? join(store.folder, "markers", processId) : undefined);
    const context = { ...unwatched, watcher };
    const limits = { files: settings.maxFiles, bytes: (settings.maxStoreMB * MB) / 2 };
    try {
      const baseline = await takeBaseline(context, store, limits);
      if ("refused" in baseline) {
        watcher.close();
        return new WorkingCopy(workspace, unwatched, baseline.refused);
      }
      const workingCopy = new WorkingCopy(workspace, context, new Scanner(context, store, baseline, limits));
      if (baseline.needsCopies) workingCopy.#copyFromGit();
      return workingCopy;
    } catch (error) {
      watcher.close();
      throw error;
    }
  }

  private constructor(workspace: Workspace, context: ScanContext, coverage: Scanner | string) {
    this.#workspace = workspace;
    this.#context = context;
    this.limited = typeof coverage === "string" ? coverage : undefined;
    this.scanner = typeof coverage === "string" ? undefined : coverage;
    this.#named = new NamedPaths(context, this.scanner);
    workspace.store.db.transaction(() => this.#publish());
  }

  /** If this fails, git still serves each content for as long as the project has it. */
  #copyFromGit(): void {
    const work = this.scanner?.copyFromGit(() => this.#isClosed);
    if (work) inSlices(work, 5, (slice) => this.#workspace.store.db.transaction(slice)).catch(() => {});
  }

  /** The workspace as of the last `look`. */
  get snapshot(): SnapshotId {
    return this.#snapshot;
  }

  /** Whether `flagged` can be trusted to give every change, so that no sweep need be waited for. */
  get watcherIsComplete(): boolean {
    return this.#context.watcher?.isComplete ?? true;
  }

  /** Whether a sweep is quick enough to wait for before each shell call. It is worth more where nothing is watched. */
  get sweepsQuickly(): boolean {
    return this.#sweepMs < (this.#context.watcher?.givesHints ? 10 : 80);
  }

  resolve(named: readonly Named[]): Named[] {
    return named.flatMap(expandGlob).flatMap((one) => resolveNamed(this.#context, one));
  }

  async flagged(): Promise<string[]> {
    const paths = [...((await this.#context.watcher?.take()) ?? [])];
    return this.scanner?.isReplaced ? [""] : paths;
  }

  /** The flagged paths that are small and at rest. The others stay flagged. */
  async flaggedAndQuiet(): Promise<string[]> {
    const { disk, watcher } = this.#context;
    return outermost(new Set(await this.flagged())).filter((path) => {
      const own = disk.stat(path);
      const stat = own === "absent" ? disk.stat(parentOf(path)) : own;
      // An empty file may be one that its writer has only just truncated.
      const isSmall = typeof stat !== "string" && stat.size < MB && (stat.size > 0 || !stat.isFile());
      const isQuiet = path !== "" && isSmall && Date.now() - stat.ctimeMs > TICK_MS;
      if (!isQuiet) watcher?.flag(path);
      return isQuiet;
    });
  }

  async findStale(): Promise<string[]> {
    const start = Date.now();
    const stale = (await this.scanner?.findStale()) ?? [];
    this.#sweepMs = Date.now() - start;
    this.sweptAt = start;
    return stale;
  }

  /** Whether `look` could find anything. */
  hasWork(paths: readonly string[]): boolean {
    return paths.length > 0 || !this.#named.isEmpty || (this.#isBetweenPrompts && !!this.scanner?.hasUnappliedRules);
  }

  /** Brings these paths, and the named ones, up to date. Call it inside a transaction. */
  look(paths: readonly string[], isNamed: (path: string) => boolean): ObservedChange[] {
    const scanned =
      this.scanner?.refresh(
        paths.filter((path) => !isAbsolute(path)),
        this.#isBetweenPrompts,
      ) ?? [];
    const observed = this.#named.refresh(scanned, isNamed);
    this.#workspace.copier.want(scanned, ["before"]);
    this.#publish(observed.some((change) => change.named));
    return observed;
  }

  /** Starts to cover named paths that snapshots leave out. Call it inside a transaction, after `look`. */
  cover(named: readonly Named[]): void {
    this.#named.cover(named);
    if (!this.#named.isEmpty) this.#publish(true);
  }

  /** Runs the look with which a prompt starts: what only the last prompt kept covered is let go. */
  async betweenPrompts(look: () => Promise<void>): Promise<void> {
    this.#named.clear();
    this.scanner?.checkExcludes();
    this.#isBetweenPrompts = true;
    await look();
    this.#isBetweenPrompts = false;
  }

  /** In the transaction that stores a content, something must come to refer to it, or clean-up could take it. */
  #publish(hasNamedChanged = false): void {
    const { store, processId } = this.#workspace;
    const snapshot = this.scanner?.snapshot() ?? store.snapshots.put([]);
    if (snapshot === this.#snapshot && !hasNamedChanged) return;
    this.#snapshot = snapshot;
    store.processes.put(processId, processId, { snapshot, held: this.#named.held });
  }

  close(): void {
    this.#isClosed = true;
    this.#context.watcher?.close();
  }
}
