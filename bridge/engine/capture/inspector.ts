import type { Change, Uncovered } from "../../../core/changes.ts";
import { type Found, stampOf } from "../fs/disk.ts";
import type { Tracker } from "../working-copy/working-copy.ts";
import type { Site } from "../working-copy/workspace.ts";
import type { Call } from "./call.ts";
import { type Judge, Suspects } from "./suspects.ts";

/** What a call has done so far, as it has just been stored. */
export interface Finding {
  call: Call;
  changes: Change[];
  uncovered: Uncovered[];
}

const fingerprintOf = (stat: Found) => (typeof stat === "string" ? stat : `${stat.ino} ${stat.size} ${stampOf(stat)}`);

/** Has the tracker look at the disk, and gives each change to the call that made it. */
export class Inspector {
  readonly tracker: Tracker;
  readonly suspects = new Suspects();
  readonly #site: Site;
  readonly #onFinding: (finding: Finding) => void;

  constructor(site: Site, tracker: Tracker, onFinding: (finding: Finding) => void) {
    this.#site = site;
    this.tracker = tracker;
    this.#onFinding = onFinding;
  }

  whileRunning(preferred?: Call): Judge {
    return this.suspects.whileRunning(this.tracker.seesAll, preferred);
  }

  /** Refreshes paths and stores the result of each call that it alters, and of `also`, in one transaction. */
  look(paths: string[], judge = this.whileRunning(), also: Call[] = []): void {
    const { tracker } = this;
    if (!tracker.hasWork(paths) && also.length === 0) return;
    const { running } = this.suspects;
    const isNamed = (path: string) => running.some((call) => call.names(path));
    const findings = this.#site.store.db.transaction(() => {
      const altered = new Set(also);
      for (const sighting of tracker.look(paths, isNamed)) {
        const call = judge(sighting);
        if (call) altered.add(call.recording.attribute(sighting, call));
      }
      return [...altered].map((call) => ({ call, ...call.recording.store(call, tracker.snapshot) }));
    });
    for (const finding of findings) this.#onFinding(finding);
  }

  /** Finds what happened before these calls begin to write. */
  async lookBefore(calls: Call[], judge: Judge): Promise<void> {
    const { tracker } = this;
    const sweeps = !tracker.seesAll && tracker.sweepsQuickly && calls.some((call) => call.opaque);
    const stale = sweeps ? await tracker.findStale() : [];
    const named = calls.flatMap((call) => this.#pathsNamedBy(call));
    this.look([...stale, ...(await tracker.flagged()), ...named], judge);
  }

  async lookAfter(call: Call): Promise<void> {
    const paths = [...(await this.tracker.flagged()), ...this.#pathsNamedBy(call)];
    this.look(paths, this.whileRunning(call), call.named.length > 0 || call.hasSightings ? [call] : []);
  }

  /** Finds every change, with a sweep if the watcher may have missed one. */
  async catchUp(): Promise<void> {
    const { tracker } = this;
    const stale = tracker.seesAll ? [] : await tracker.findStale();
    this.look([...stale, ...(await tracker.flagged()), ...(tracker.scanner?.newlyTracked() ?? [])]);
  }

  /** For where the watcher may have missed what the calls that have ended did. */
  async sweep(): Promise<void> {
    this.look(await this.tracker.findStale(), this.suspects.byTime());
    this.suspects.swept(this.suspects.unswept);
  }

  /** Sweeps, and returns the paths that may have changed, each with a fingerprint of how it was found. */
  async findUnreported(): Promise<Map<string, string>> {
    const stale = await this.tracker.findStale();
    return new Map(stale.map((path) => [path, fingerprintOf(this.#site.disk.stat(path))]));
  }

  /** Gives what `findUnreported` found to these calls, if it is theirs. Look at the flagged paths first. */
  lookAtUnreported(found: Map<string, string>, calls: readonly Call[]): void {
    const [byTime, whileRunning] = [this.suspects.byTime(), this.whileRunning()];
    this.look([...found.keys()], (sighting) => {
      const stat = this.#site.disk.stat(sighting.path);
      const isAsFound = (found.get(sighting.path) ?? fingerprintOf(stat)) === fingerprintOf(stat);
      // The watcher misses no deletion, and a path that it reported was read after its call. Those changed just now.
      const isRecent = typeof stat === "string" || !isAsFound || calls.some((call) => call.saw(sighting.path));
      // Its time was taken before its bytes, and the user may have written in between.
      return isRecent ? whileRunning(sighting) : byTime({ ...sighting, at: Math.max(sighting.at, stat.ctimeMs) });
    });
  }

  /** A folder that the call does not reach into would only be scanned in vain. */
  #pathsNamedBy(call: Call): string[] {
    const isFolder = (path: string) => this.tracker.scanner?.isFolder(path);
    return call.named.filter(({ path, deep }) => deep || !isFolder(path)).map(({ path }) => path);
  }
}
