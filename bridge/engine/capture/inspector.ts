import type { Change, Uncovered } from "../../../core/changes.ts";
import type { StatResult } from "../../../core/read-state.ts";
import { stampOf } from "../fs/disk.ts";
import type { WorkingCopy } from "../working-copy/working-copy.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { type AuthorOf, OpenCalls } from "./open-calls.ts";
import type { Call } from "./recording.ts";

/** What a call has done so far, as it has just been stored. */
export interface Finding {
  call: Call;
  changes: Change[];
  uncovered: Uncovered[];
}

const fingerprintOf = (stat: StatResult) =>
  typeof stat === "string" ? stat : `${stat.ino} ${stat.size} ${stampOf(stat)}`;

/** Has the workingCopy look at the disk, and gives each change to the call that made it. */
export class Inspector {
  readonly workingCopy: WorkingCopy;
  readonly openCalls = new OpenCalls();
  readonly #workspace: Workspace;
  readonly #onFinding: (finding: Finding) => void;

  constructor(workspace: Workspace, workingCopy: WorkingCopy, onFinding: (finding: Finding) => void) {
    this.#workspace = workspace;
    this.workingCopy = workingCopy;
    this.#onFinding = onFinding;
  }

  whileRunning(preferred?: Call): AuthorOf {
    return this.openCalls.whileRunning(this.workingCopy.watcherIsComplete, preferred);
  }

  /** Refreshes paths and stores the result of each call that it alters, and of `also`, in one transaction. */
  look(paths: string[], authorOf = this.whileRunning(), also: Call[] = []): void {
    const { workingCopy } = this;
    if (!workingCopy.hasWork(paths) && also.length === 0) return;
    const { running } = this.openCalls;
    const isNamed = (path: string) => running.some((call) => call.names(path));
    const findings = this.#workspace.store.db.transaction(() => {
      const altered = new Set(also);
      for (const change of workingCopy.look(paths, isNamed)) {
        const call = authorOf(change);
        if (call) altered.add(call.recording.attribute(change, call));
      }
      return [...altered].map((call) => ({ call, ...call.recording.store(call, workingCopy.snapshot) }));
    });
    for (const finding of findings) this.#onFinding(finding);
  }

  /** Finds what happened before these calls begin to write. */
  async lookBefore(calls: Call[], authorOf: AuthorOf): Promise<void> {
    const { workingCopy } = this;
    const sweeps =
      !workingCopy.watcherIsComplete && workingCopy.sweepsQuickly && calls.some((call) => call.isOpenEnded);
    const stale = sweeps ? await workingCopy.findStale() : [];
    const named = calls.flatMap((call) => this.#pathsNamedBy(call));
    this.look([...stale, ...(await workingCopy.flagged()), ...named], authorOf);
  }

  async lookAfter(call: Call): Promise<void> {
    const paths = [...(await this.workingCopy.flagged()), ...this.#pathsNamedBy(call)];
    this.look(paths, this.whileRunning(call), call.named.length > 0 || call.hasChanges ? [call] : []);
  }

  /** Finds every change, with a sweep if the watcher may have missed one. */
  async catchUp(): Promise<void> {
    const { workingCopy } = this;
    const stale = workingCopy.watcherIsComplete ? [] : await workingCopy.findStale();
    this.look([...stale, ...(await workingCopy.flagged()), ...(workingCopy.scanner?.newlyTracked() ?? [])]);
  }

  /** For where the watcher may have missed what the calls that have ended did. */
  async sweep(): Promise<void> {
    this.look(await this.workingCopy.findStale(), this.openCalls.byTime());
    this.openCalls.swept(this.openCalls.unswept);
  }

  /** Sweeps, and returns the paths that may have changed, each with a fingerprint of how it was found. */
  async findUnreported(): Promise<Map<string, string>> {
    const stale = await this.workingCopy.findStale();
    return new Map(stale.map((path) => [path, fingerprintOf(this.#workspace.disk.stat(path))]));
  }

  /** Gives what `findUnreported` found to these calls, if it is theirs. Look at the flagged paths first. */
  lookAtUnreported(found: Map<string, string>, calls: readonly Call[]): void {
    const [byTime, whileRunning] = [this.openCalls.byTime(), this.whileRunning()];
    this.look([...found.keys()], (change) => {
      const stat = this.#workspace.disk.stat(change.path);
      const isAsFound = (found.get(change.path) ?? fingerprintOf(stat)) === fingerprintOf(stat);
      // The watcher misses no deletion, and a path that it reported was read after its call. Those changed just now.
      const isRecent = typeof stat === "string" || !isAsFound || calls.some((call) => call.saw(change.path));
      // Its time was taken before its bytes, and the user may have written in between.
      return isRecent ? whileRunning(change) : byTime({ ...change, at: Math.max(change.at, stat.ctimeMs) });
    });
  }

  /** A folder that the call does not reach into would only be scanned in vain. */
  #pathsNamedBy(call: Call): string[] {
    const isFolder = (path: string) => this.workingCopy.scanner?.isFolder(path);
    return call.named.filter(({ path, deep }) => deep || !isFolder(path)).map(({ path }) => path);
  }
}
