import type { Change, Uncovered } from "../../core/changes.ts";
import { contentOf, gapOf, isObserved } from "../../core/file-state.ts";
import { ancestorsOf } from "../../core/paths.ts";
import { type Disk, graininess } from "../disk.ts";
import type { Sighting } from "../scan/observer.ts";
import type { ForeignClaims } from "./claims.ts";
import type { Named } from "./named-paths.ts";
import type { Recording } from "./recording.ts";

/** A tool call that can write, as Pi's thread describes it. */
export interface CallStart {
  id: string;
  /** The id of the call in the session: this one's, or that of the call that it is nested in. */
  outermost: string;
  /** The id of the assistant entry that holds it. */
  turn: string;
  /** With absolute paths. */
  named: Named[];
  /** It may write more than it names. */
  opaque: boolean;
}

/** `redirected`: another extension gave it other paths after it had begun. */
export type CallEnd = "ran" | "blocked" | "redirected";

/** A build can touch any number of ignored files; a record names this many. */
const MOST_UNCOVERED = 500;

interface Seen extends Sighting, Pick<Change, "usersVersion"> {
  /** The file that arrived is older than the call, and has no other name. */
  isOld: boolean;
}

/** One call, and the changes that were found to be its work. */
export class Call {
  readonly recording: Recording;
  readonly start: CallStart;
  readonly serial: number;
  readonly named: Named[];
  opaque: boolean;
  /** From before the look that precedes the call, so that nothing falls between the two. */
  readonly started = Date.now();
  ended: number | undefined;
  readonly #namedPaths: Set<string>;
  readonly #aboveNamed: Set<string>;
  readonly #seen = new Map<string, Seen[]>();

  /** `named` has stored paths. */
  constructor(recording: Recording, serial: number, start: CallStart, named: Named[], opaque: boolean) {
    this.recording = recording;
    this.serial = serial;
    this.start = start;
    this.named = named;
    this.opaque = opaque;
    this.#namedPaths = new Set(named.map(({ path }) => path));
    this.#aboveNamed = new Set(named.flatMap(({ path }) => [...ancestorsOf(path)]));
  }

  /** Whether the call named the path, a folder that holds it, or something that needs it as a folder. */
  names(path: string): boolean {
    if (this.#namedPaths.size === 0) return false;
    if (this.#namedPaths.has(path) || this.#aboveNamed.has(path)) return true;
    return ancestorsOf(path).some((above) => this.#namedPaths.has(above));
  }

  /** Whether a change that a sweep found falls in this call. */
  spans({ at, after }: Sighting): boolean {
    const isLate = this.ended !== undefined && at > this.ended + 1 && after !== "absent";
    return at >= this.started - graininess(at) && !isLate;
  }

  get hasSightings(): boolean {
    return this.#seen.size > 0;
  }

  saw(path: string): boolean {
    return this.#seen.has(path);
  }

  note(sighting: Sighting, disk: Disk): void {
    const { path, after, oldInode, newInode } = sighting;
    const stat = this.opaque && contentOf(after) && oldInode !== newInode ? disk.stat(path) : "absent";
    const born = typeof stat === "string" || stat.nlink > 1 ? Number.NaN : stat.birthtimeMs || stat.mtimeMs;
    const seen = { ...sighting, isOld: born < this.started - graininess(born) };
    const earlier = this.#seen.get(path);
    if (earlier) earlier.push(seen);
    else this.#seen.set(path, [seen]);
  }

  /** For a call that was blocked: nothing that changed meanwhile was its work. */
  forget(): void {
    this.#seen.clear();
  }

  /** The call's own work: all that was seen, less the editor's saves and other processes' claims. */
  result(claims: ForeignClaims): { changes: Change[]; uncovered: Uncovered[] } {
    const own = [...this.#seen].flatMap(([path, seen]) => {
      const isNamed = this.names(path);
      return this.#merge(seen, isNamed).flatMap((net) => claims.subtractFrom(net, isNamed));
    });
    const { leftInodes, strayInodes } = this.recording;
    for (const { oldInode, newInode } of own) {
      if (oldInode !== newInode && !strayInodes.has(oldInode)) leftInodes.add(oldInode);
    }
    const changes: Change[] = [];
    const uncovered: Uncovered[] = [];
    for (const { path, before, after, named, usersVersion, isOld, newInode } of own) {
      const why = gapOf(after) ?? gapOf(before);
      if (why) uncovered.push({ path, why });
      else if (before !== after) {
        const movedIn = isOld && !leftInodes.has(newInode);
        if (movedIn && this.ended !== undefined) strayInodes.add(newInode);
        const flags = { ...(named && { named }), ...(movedIn && { movedIn }), ...(usersVersion && { usersVersion }) };
        changes.push({ path, before, after, ...flags });
      }
    }
    uncovered.sort((a, b) => Number(a.why === "ignored") - Number(b.why === "ignored"));
    return { changes, uncovered: uncovered.slice(0, MOST_UNCOVERED) };
  }

  /** Joins the sightings of one path that follow on from each other. A save in the editor breaks the chain. */
  #merge(seen: readonly Seen[], isNamed: boolean): Seen[] {
    const merged: Seen[] = [];
    for (let next of seen) {
      if (this.recording.wasSaved(next.path, next.after)) {
        if (!isNamed) continue;
        next = { ...next, usersVersion: next.after };
      }
      const last = merged.at(-1);
      if (last?.after !== next.before) merged.push(next);
      else {
        const isOld = next.isOld || (last.isOld && last.newInode === next.newInode);
        merged[merged.length - 1] = { ...last, ...next, before: last.before, oldInode: last.oldInode, isOld };
      }
    }
    return merged.filter(({ before, after }) => before !== after || !isObserved(before));
  }
}
