// Turns the changes that were attributed to a call into its record.
import type { Change, Uncovered } from "../../../core/changes.ts";
import { contentOf, gapOf, isFolder, isObserved } from "../../../core/file-state.ts";
import { type Disk, timeResolution } from "../fs/disk.ts";
import type { ObservedChange } from "../working-copy/working-copy.ts";
import type { CallFacts, Verdict } from "./attribution.ts";

/** A build can touch any number of ignored files; a record names this many. */
const MOST_UNCOVERED = 500;

export interface CapturedChange extends ObservedChange {
  /** When the file that arrived at the path was made, if it has no other name. */
  born?: number;
  /** Programs can set that time, so a file that `tar` or `cp -p` has just made may seem old. */
  isBirthInDoubt?: boolean;
}

export interface AttributedChange<Call> {
  change: CapturedChange;
  verdict: Verdict<Call>;
}

export interface CallResult {
  changes: Change[];
  uncovered: Uncovered[];
}

/** What a prompt's calls have shown so far of where files came from. */
export interface Origins {
  calls: readonly CallFacts[];
  /** Files that left an observed path. One of these that turns up elsewhere was renamed, not moved in. */
  departed: Set<number>;
  /** Files that were moved in from a place that is not covered, and that stay so however they are renamed. */
  movedIn: Set<number>;
}

/** Notes when a file that has just arrived at its path was made. */
export function noteBirth(change: CapturedChange, disk: Disk): void {
  const { path, before, after, oldInode, newInode } = change;
  if (isFolder(after) || after === "absent" || oldInode === newInode || change.born !== undefined) return;
  const stat = disk.stat(path);
  const hasOneName = typeof stat !== "string" && stat.ino === newInode && (stat.isDirectory() || stat.nlink === 1);
  change.born = Number.NaN;
  if (!hasOneName) return;
  change.isBirthInDoubt = !disk.platform.hasFixedBirthTimes || stat.birthtimeMs === 0;
  const mayBeInherited = change.isBirthInDoubt && before !== "absent";
  change.born = mayBeInherited ? stat.mtimeMs : stat.birthtimeMs || stat.mtimeMs;
}

/** `byPath` holds the call's changes to each path, oldest first. `command` describes it in unsure changes. */
export function resultOf<Call extends CallFacts>(
  call: Call,
  command: string,
  byPath: Iterable<readonly AttributedChange<Call>[]>,
  origins: Origins,
): CallResult {
  const uncovered: Uncovered[] = [];
  const own: CapturedChange[] = [];
  for (const attributed of byPath) {
    const [live] = attributed.filter(({ verdict }) => verdict.author === "not Pi");
    if (live) uncovered.push({ path: live.change.path, why: "live" });
    own.push(
      ...joined(
        attributed.filter(({ verdict }) => verdict.author !== "not Pi"),
        command,
      ),
    );
  }
  const isOlderThan = ({ born = Number.NaN }: CapturedChange, time: number) => born < time - timeResolution(born);
  const isMadeByCall = (change: CapturedChange) =>
    origins.calls.some(({ started, ended }) => !isOlderThan(change, started) && (change.born ?? 0) <= (ended ?? 0) + 1);
  for (const { oldInode, newInode } of own) {
    if (oldInode !== newInode && !origins.movedIn.has(oldInode)) origins.departed.add(oldInode);
  }
  const left = own.filter(({ before, after }) => !isObserved(before) && after === "absent");
  const arrived = own.filter(
    (one) => one.before === "absent" && !isObserved(one.after) && isOlderThan(one, call.started),
  );
  const renamed = unique(left.map((one) => one.oldInode)).intersection(unique(arrived.map((one) => one.newInode)));
  const changes: Change[] = [];
  for (const change of own) {
    const { path, before, after, oldInode, newInode } = change;
    const why = gapOf(after) ?? gapOf(before);
    if (why && after === "absent" && renamed.has(oldInode))
      changes.push({ ...stored(change), before: `carried:${oldInode}` });
    else if (why && before === "absent" && renamed.has(newInode))
      changes.push({ ...stored(change), after: `carried:${newInode}` });
    else if (why) {
      uncovered.push({ path, why, ...(after === "absent" && { isGone: true }) });
      // The old bytes are safe, and undo can at least offer them.
      if (contentOf(before)) changes.push(stored(change));
    } else if (before !== after) {
      const seemsMovedIn =
        isOlderThan(change, call.started) && !isMadeByCall(change) && !origins.departed.has(newInode);
      if (seemsMovedIn && call.ended !== undefined) origins.movedIn.add(newInode);
      // In doubt, undo takes the file away and saves it, which is right if it was made and loses nothing if it was moved.
      const doubt = change.isBirthInDoubt ? ({ mayHoldEdits: true } as const) : ({ movedIn: true } as const);
      changes.push({ ...stored(change), ...(seemsMovedIn && doubt) });
    }
  }
  uncovered.sort((a, b) => Number(a.why === "ignored") - Number(b.why === "ignored"));
  return { changes, uncovered: uncovered.slice(0, MOST_UNCOVERED) };
}

/** The inodes that occur once. Some network drives give every file the same number, or 0. */
function unique(inodes: readonly number[]): Set<number> {
  const groups = Map.groupBy(inodes, (inode) => inode);
  return new Set(inodes.filter((inode) => inode !== 0 && groups.get(inode)?.length === 1));
}

/** Joins the changes that follow on from each other. Someone else's change in between keeps them apart. */
function joined<Call>(attributed: readonly AttributedChange<Call>[], command: string): CapturedChange[] {
  const runs: CapturedChange[] = [];
  for (const { change, verdict } of attributed) {
    const next: CapturedChange = { ...change };
    if (verdict.author === "unsure" || change.mayHaveExisted) next.unsure = command;
    if (verdict.author === "Pi" && verdict.mayHoldEdits) next.mayHoldEdits = true;
    const last = runs.at(-1);
    if (last?.after !== next.before) runs.push(next);
    else {
      const { born } = last.newInode === next.newInode ? last : next;
      const hardLinks = last.oldInode === next.newInode ? (last.hardLinks ?? next.hardLinks) : undefined;
      runs[runs.length - 1] = { ...last, ...next, before: last.before, oldInode: last.oldInode, born, hardLinks };
    }
  }
  return runs.filter(({ before, after }) => before !== after || !isObserved(before));
}

/** The fields of a change that go into the store. */
export function stored({ path, before, after, named, isGuarded, unsure, mayHoldEdits, hardLinks }: Change): Change {
  const change: Change = { path, before, after };
  if (named) change.named = named;
  if (isGuarded) change.isGuarded = true;
  if (unsure !== undefined) change.unsure = unsure;
  if (mayHoldEdits) change.mayHoldEdits = true;
  if (hardLinks) change.hardLinks = hardLinks;
  return change;
}
