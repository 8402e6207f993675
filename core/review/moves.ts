// Finds where someone other than Pi has moved a file that has pending changes, so that they go with it. Such a move is in
// no record. It shows as a rename between the last snapshot that has the file and the next one.
import { type Change, compose, invert } from "../changes.ts";
import { findRenames } from "../renames.ts";
import type { SnapshotId } from "../store/snapshots.ts";
import type { Store } from "../store/store.ts";
import { firstWhere } from "../text/hunks.ts";
import type { Happening } from "./events.ts";

/** The workspace at some time, with the changes of the call that had just ended then. */
export interface TimedSnapshot {
  time: number;
  snapshot: SnapshotId;
  changes: readonly Change[];
}

/** A file that is no longer at its path, though it was at the time `since`. */
export interface Vanished {
  path: string;
  since: number;
}

/** Snapshots never change, so what was found between two of them is remembered. */
export class Moves {
  readonly #removed = new Map<string, Set<string>>();
  readonly #renamed = new Map<string, Map<string, string>>();

  /** "unseen" means that no snapshot lacks the file yet. `moments` and `happenings` are oldest first. */
  find(
    { path, since }: Vanished,
    moments: readonly TimedSnapshot[],
    happenings: readonly Happening[],
    store: Store,
  ): Happening | "unseen" | undefined {
    const later = moments.slice(Math.max(0, firstWhere(moments, ({ time }) => time > since) - 1));
    const [first] = later;
    const lacks = (moment: TimedSnapshot | undefined) => this.#removedBetween(first, moment, store).has(path);
    if (!lacks(later.at(-1))) return "unseen";
    const at = firstWhere(later, lacks);
    const [before, after] = later.slice(at - 1) as [TimedSnapshot, TimedSnapshot];
    const to = this.#renamedBetween(before, after, store).get(path);
    if (to === undefined) return undefined;
    // It was moved before anything was done to it under its new name, and before the commits that were noticed then.
    const use = happenings.find((one) => one.time > before.time && one.time < after.time && mentions(one, to));
    return { kind: "move", id: `move ${path}`, time: (use ?? after).time - 0.75, from: path, to };
  }

  #removedBetween(from: TimedSnapshot | undefined, to: TimedSnapshot | undefined, store: Store): Set<string> {
    const id = `${from?.snapshot} ${to?.snapshot}`;
    const pathsGone = (changes: Change[]) => changes.filter(({ after }) => after === "absent").map(({ path }) => path);
    const removed = this.#removed.get(id) ?? new Set(from && to && pathsGone(differences(from, to, store)));
    this.#removed.set(id, removed);
    return removed;
  }

  #renamedBetween(from: TimedSnapshot, to: TimedSnapshot, store: Store): Map<string, string> {
    const id = `${from.snapshot} ${to.snapshot}`;
    const find = () => findRenames(compose([differences(from, to, store), invert(to.changes)]), store.contents);
    const renamed = this.#renamed.get(id) ?? new Map([...find()].map(([arrival, { path }]) => [path, arrival.path]));
    this.#renamed.set(id, renamed);
    return renamed;
  }
}

/** Clean-up may have removed either snapshot, and then no move is known. */
function differences(from: TimedSnapshot, to: TimedSnapshot, { snapshots }: Store): Change[] {
  const areStored = [from, to].every(({ snapshot }) => snapshots.folders.has(snapshot));
  return areStored ? snapshots.diff(from.snapshot, to.snapshot) : [];
}

function mentions(happening: Happening, path: string): boolean {
  if (happening.kind === "commit") return happening.files.has(path);
  if (happening.kind === "keep") return happening.record.files.some((file) => file.path === path);
  return happening.kind === "restore" && happening.record.changes.some((change) => change.path === path);
}
