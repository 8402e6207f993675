import type { Change, Uncovered } from "../../../core/changes.ts";
import { contentOf, gapOf, isFolder, isObserved } from "../../../core/file-state.ts";
import { ancestorsOf, isAtOrBelow } from "../../../core/paths.ts";
import { type Disk, timeResolution } from "../fs/disk.ts";
import type { Named } from "../working-copy/named-paths.ts";
import type { ObservedChange } from "../working-copy/tree-update.ts";
import type { ForeignClaims } from "./claims.ts";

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
  isOpenEnded: boolean;
}

/** `redirected`: another extension gave it other paths after it had begun. */
export type CallEnd = "ran" | "blocked" | "redirected";

/** A build can touch any number of ignored files; a record names this many. */
const MOST_UNCOVERED = 500;

interface Seen extends ObservedChange, Pick<Change, "usersVersion"> {
  /** The file that arrived at the path is older than the call, and has no other name. */
  isOld: boolean;
  /** The file is old, and no earlier call of the prompt made it, so it came from a place that is not covered. */
  isFromOutside: boolean;
}

interface PromptEvidence {
  leftInodes: Set<number>;
  movedInInodes: Set<number>;
  wasMadeByCall(born: number): boolean;
  wasSaved(path: string, state: Change["after"]): boolean;
}

/** One call, and the changes that were found to be its work. */
export class ToolCall<R extends PromptEvidence> {
  readonly recording: R;
  readonly start: CallStart;
  readonly serial: number;
  readonly named: Named[];
  isOpenEnded: boolean;
  /** From before the look that precedes the call, so that nothing falls between the two. */
  readonly started = Date.now();
  /** When it last began to run: at its start, or after a dialog. */
  resumed = this.started;
  /** When the last sweep before it began. */
  sweptAt = 0;
  ended: number | undefined;
  readonly #namedPaths: Set<string>;
  readonly #aboveNamed: Set<string>;
  readonly #disowned = new Set<string>();
  readonly #seen = new Map<string, Seen[]>();

  /** `named` has stored paths. */
  constructor(recording: R, serial: number, start: CallStart, named: Named[], isOpenEnded: boolean) {
    this.recording = recording;
    this.serial = serial;
    this.start = start;
    this.named = named;
    this.isOpenEnded = isOpenEnded;
    this.#namedPaths = new Set(named.map(({ path }) => path));
    this.#aboveNamed = new Set(named.flatMap(({ path }) => [...ancestorsOf(path)]));
  }

  /** Whether the call named the path, a folder that holds it, or something that needs it as a folder. */
  names(path: string): boolean {
    return this.#aboveNamed.has(path) || isAtOrBelow(path, this.#namedPaths);
  }

  /** Whether a change that a sweep found falls in this call. */
  spans({ at, after }: ObservedChange): boolean {
    const isLate = this.ended !== undefined && at > this.ended + 1 && after !== "absent";
    // A time from before the last sweep is one that a write in progress has not updated yet.
    const isEarly = at < this.resumed - timeResolution(at) && at >= this.sweptAt;
    return !isEarly && !isLate;
  }

  get hasChanges(): boolean {
    return this.#seen.size > 0;
  }

  saw(path: string): boolean {
    return this.#seen.has(path);
  }

  note(change: ObservedChange, disk: Disk): void {
    const { path, after, oldInode, newInode } = change;
    const stat =
      this.isOpenEnded && !isFolder(after) && after !== "absent" && oldInode !== newInode ? disk.stat(path) : "absent";
    const hasOneName = typeof stat !== "string" && (stat.isDirectory() || stat.nlink === 1);
    const born = hasOneName ? stat.birthtimeMs || stat.mtimeMs : Number.NaN;
    const isOld = born < this.started - timeResolution(born);
    const seen = { ...change, isOld, isFromOutside: isOld && !this.recording.wasMadeByCall(born) };
    const earlier = this.#seen.get(path);
    if (earlier) earlier.push(seen);
    else this.#seen.set(path, [seen]);
  }

  /** The user's own command has named these paths while the call runs. */
  disown(paths: readonly string[]): void {
    for (const path of paths) this.#disowned.add(path);
  }

  /** For a call that was blocked: nothing that changed meanwhile was its work. */
  forget(): void {
    this.#seen.clear();
  }

  /** The call's own work: all that was seen, less the editor's saves and other processes' claims. */
  result(claims: ForeignClaims): { changes: Change[]; uncovered: Uncovered[] } {
    const own = [...this.#seen].flatMap(([path, seen]) => {
      const isNamed = this.names(path);
      if (!isNamed && isAtOrBelow(path, this.#disowned)) return [];
      return this.#merge(seen, isNamed).flatMap((net) => claims.subtractFrom(net, isNamed));
    });
    const { leftInodes, movedInInodes } = this.recording;
    for (const { oldInode, newInode } of own) {
      if (oldInode !== newInode && !movedInInodes.has(oldInode)) leftInodes.add(oldInode);
    }
    const changes: Change[] = [];
    const uncovered: Uncovered[] = [];
    const carried = carriedInodes(own);
    for (const { path, before, after, named, usersVersion, isFromOutside, oldInode, newInode } of own) {
      const why = gapOf(after) ?? gapOf(before);
      if (why && after === "absent" && carried.has(oldInode))
        changes.push({ path, before: `carried:${oldInode}`, after });
      else if (why && before === "absent" && carried.has(newInode))
        changes.push({ path, before, after: `carried:${newInode}` });
      else if (why) {
        uncovered.push({ path, why, ...(after === "absent" && { isGone: true }) });
        // The old bytes are safe, and undo can at least offer them.
        if (contentOf(before)) changes.push({ path, before, after, ...(named && { named }) });
      } else if (before !== after) {
        const movedIn = isFromOutside && !leftInodes.has(newInode);
        if (movedIn && this.ended !== undefined) movedInInodes.add(newInode);
        const flags = { ...(named && { named }), ...(movedIn && { movedIn }), ...(usersVersion && { usersVersion }) };
        changes.push({ path, before, after, ...flags });
      }
    }
    uncovered.sort((a, b) => Number(a.why === "ignored") - Number(b.why === "ignored"));
    return { changes, uncovered: uncovered.slice(0, MOST_UNCOVERED) };
  }

  /** Joins the observed of one path that follow on from each other. A save in the editor breaks the chain. */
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
        const { isOld, isFromOutside } = last.newInode === next.newInode ? last : next;
        merged[merged.length - 1] = {
          ...last,
          ...next,
          before: last.before,
          oldInode: last.oldInode,
          isOld,
          isFromOutside,
        };
      }
    }
    return merged.filter(({ before, after }) => before !== after || !isObserved(before));
  }
}

/** The inodes of unobserved things that left one path and arrived at another. */
function carriedInodes(seen: readonly Seen[]): Set<number> {
  const left = seen.filter(({ before, after }) => !isObserved(before) && after === "absent");
  const arrived = seen.filter(({ before, after, isOld }) => before === "absent" && !isObserved(after) && isOld);
  return new Set(left.map(({ oldInode }) => oldInode)).intersection(new Set(arrived.map(({ newInode }) => newInode)));
}
