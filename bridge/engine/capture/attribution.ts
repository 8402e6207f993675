// Decides whose each change is. It is pure: all that it knows of the disk, of Pi and of the user comes in as data.

import type { Change } from "../../../core/changes.ts";
import { type ContentId, contentOf } from "../../../core/file-state.ts";
import type { GitChange } from "../../../core/git/effects.ts";
import { ancestorsOf, isAtOrBelow } from "../../../core/paths.ts";
import type { NamedPath } from "../../../core/touched/named-paths.ts";
import type { ObservedChange } from "../working-copy/working-copy.ts";

/** In a call or hook that takes longer, the user has time to change a file too. */
export const QUICK_MS = 2000;
/** How long after a change in an editor its window may report it. */
const EDITOR_DELAY_MS = { save: 500, operation: 2000 };

/** For this long after a call, what changes a folder is most likely a call beside it. */
const SIBLING_MS = 80;

export type TimedChange = Pick<
  ObservedChange,
  "path" | "before" | "after" | "since" | "seen" | "earliest" | "latest" | "stamp"
>;

/** It has no end while it lasts, or if a crash cut it off. */
export interface Period {
  started: number;
  ended?: number | undefined;
}

/** The paths that a call names, those of them that it reaches into, and the folders above them. */
export interface NamedSet {
  paths: ReadonlySet<string>;
  deep: ReadonlySet<string>;
  above: ReadonlySet<string>;
}

/** A tool call, a `!` command or a restore. */
export interface Activity extends Period {
  named: NamedSet;
  /** It may write more than it names. */
  isOpenEnded: boolean;
}

export interface CheckedPeriod extends Period {
  /** When the look that followed it was over. */
  checked?: number | undefined;
}

export interface CallFacts extends Activity, CheckedPeriod {}

export interface OtherPiActivity extends Activity {
  /** That Pi was started by this prompt, as a sub-agent is. */
  isSubAgent: boolean;
  /** What it says that it changed, by path. */
  changes: ReadonlyMap<string, Pick<Change, "before" | "after" | "unsure">>;
  /** What it is sure that it did to git's state in this work tree. */
  git?: readonly GitChange[] | undefined;
}

/** A save in a connected editor, or, without a `content`, a file or folder created, renamed or deleted there. */
export interface EditorAction {
  path: string;
  time: number;
  content?: ContentId | undefined;
}

export interface Evidence<Call extends CallFacts = CallFacts> {
  /** The prompt's calls that could write, in the order in which they began. */
  calls: readonly Call[];
  /** When Pi's hooks ran, between the calls and after the last answer. */
  hooks: readonly CheckedPeriod[];
  /** When calls waited for the user to answer a dialog. */
  dialogs: readonly Period[];
  editorActions: readonly EditorAction[];
  usersCommands: readonly Activity[];
  otherPis: readonly OtherPiActivity[];
  /** The files that another program was found to be writing. */
  live: ReadonlySet<string>;
}

export type Verdict<Call> =
  | { author: "Pi"; call: Call; mayHoldEdits: boolean }
  | { author: "unsure"; call: Call }
  /** A live file has the call during which it changed, so that undo can name it. */
  | { author: "not Pi"; call?: Call };

const NOT_PI = { author: "not Pi" } as const;

/**
 * Gives a verdict on each of one path's changes, which come oldest first. A change is first split where another Pi's
 * change lies inside it.
 */
export function attribute<C extends TimedChange, Call extends CallFacts>(
  changes: readonly C[],
  evidence: Evidence<Call>,
): { change: C; verdict: Verdict<Call> }[] {
  let isAlreadyChanged = false;
  return changes
    .flatMap((change) => splitAtClaims(change, evidence.otherPis))
    .map(({ change, claimant }) => {
      const verdict = verdictOn(change, claimant, isAlreadyChanged, evidence);
      isAlreadyChanged ||= verdict.author === "Pi";
      return { change, verdict };
    });
}

/** The first rule that matches decides. */
function verdictOn<Call extends CallFacts>(
  change: TimedChange,
  claimant: OtherPiActivity | undefined,
  isAlreadyChanged: boolean,
  evidence: Evidence<Call>,
): Verdict<Call> {
  const { calls, hooks, usersCommands, live } = evidence;
  const latestCall = calls.findLast((call) => call.started < change.seen);
  if (!latestCall) return NOT_PI;
  const naming = calls.findLast((call) => isNamedBy(call, change));
  const openEnded = calls.filter((call) => call.isOpenEnded && overlaps(call, change));
  const hook = hooks.find((period) => isSeenByItsLook(period, change) && holdsLastWrite(period, change));
  const suspect = openEnded.at(-1) ?? calls.findLast((call) => isFirstSeenAfter(call, change));
  const quick = openEnded.findLast(
    (call) => isQuick(call, evidence) && isAlone(call, evidence) && !mayBeDeletedAfter(call, change),
  );
  const pis = (call: Call, period: Period = call, hasRival = false) =>
    ({ author: "Pi", call, mayHoldEdits: hasRival || !isQuick(period, evidence) }) as const;
  const writing = openEnded.at(-1) ?? hook;

  if (isMadeInEditor(change, evidence) || isMadeDuringDialog(change, evidence)) return NOT_PI;
  if (claimant?.isSubAgent) {
    const isUnsure = claimant.changes.get(change.path)?.unsure !== undefined;
    return isUnsure ? { author: "unsure", call: latestCall } : pis(latestCall, claimant);
  }
  if (naming) return pis(naming);
  if (claimant || usersCommands.some((command) => isNamedByUser(command, change))) return NOT_PI;
  if (isAlreadyChanged && writing) return pis(openEnded.at(-1) ?? latestCall, writing, !isAlone(writing, evidence));
  if (!suspect) return NOT_PI;
  if (live.has(change.path)) return { author: "not Pi", call: suspect };
  if (quick) return pis(quick);
  return { author: "unsure", call: suspect };
}

/** The same rules for a change to git's state, which was seen during an open-ended call or just after it. */
export function authorOfGitChanges(
  changes: readonly GitChange[],
  call: CallFacts,
  evidence: Evidence,
): Verdict<never>["author"] {
  const outcomeOf = ({ part, name, after }: GitChange) => `${part} ${name} ${after}`;
  const areAllClaimed = (bySubAgent: boolean) => {
    const others = evidence.otherPis.filter((other) => other.isSubAgent === bySubAgent && endOf(other) > call.started);
    const claimed = new Set(others.flatMap(({ git = [] }) => git.map(outcomeOf)));
    return changes.every((change) => claimed.has(outcomeOf(change)));
  };
  if (areAllClaimed(true)) return "Pi";
  if (isQuick(call, evidence) && isAlone(call, evidence)) return "Pi";
  return areAllClaimed(false) ? "not Pi" : "unsure";
}

export function namedSet(named: readonly NamedPath[]): NamedSet {
  return {
    paths: new Set(named.map(({ path }) => path)),
    deep: new Set(named.filter(({ deep }) => deep).map(({ path }) => path)),
    above: new Set(named.flatMap(({ path }) => [...ancestorsOf(path)])),
  };
}

/** Whether the path is named, lies in a folder that the call reaches into, or is a folder that a named path needs. */
export const names = ({ paths, deep, above }: NamedSet, path: string) =>
  paths.has(path) || above.has(path) || isAtOrBelow(path, deep);

const endOf = (period: Period) => period.ended ?? Number.POSITIVE_INFINITY;

export const overlaps = (period: Period, change: TimedChange) =>
  change.earliest < endOf(period) && change.latest >= period.started;

/** A deletion may lie anywhere before its folder's time, so only that time counts for it. */
function holdsLastWrite(period: Period, change: TimedChange): boolean {
  return change.after === "absent"
    ? change.latest >= period.started && change.latest <= endOf(period)
    : overlaps(period, change);
}

/** A file's time lags its write, so a change that the look after a period did not find may still seem to lie in it. */
const isSeenByItsLook = ({ checked }: CheckedPeriod, { seen }: TimedChange) =>
  seen <= (checked ?? Number.POSITIVE_INFINITY);

/** Named paths are read just before their call and just after it, so the order of the looks decides, not a clock. */
function isNamedBy(call: CallFacts, change: TimedChange): boolean {
  const isBetweenItsLooks = change.seen > call.started && isSeenByItsLook(call, change);
  return isBetweenItsLooks && !isFirstSeenAfter(call, change) && names(call.named, change.path);
}

/** The file was last written after an open-ended call, but the call may have written it too before we looked. */
function isFirstSeenAfter(call: CallFacts, change: TimedChange): boolean {
  return call.isOpenEnded && change.earliest >= endOf(call) && isSeenByItsLook(call, change);
}

/** Its folder changed during a slow sweep after the call, so the user may have deleted it then. */
const mayBeDeletedAfter = (call: Period, { after, stamp }: TimedChange) =>
  after === "absent" && stamp > endOf(call) + SIBLING_MS;

/** Pi does not say when a `!` command ends during a run, so it owns the paths that it names only for a short time. */
function isNamedByUser({ started, ended, named }: Activity, change: TimedChange): boolean {
  return overlaps({ started, ended: ended ?? started + QUICK_MS }, change) && names(named, change.path);
}

/** The time spent in dialogs does not count. */
function isQuick(period: Period, { dialogs }: Evidence): boolean {
  const shared = (other: Period) => Math.min(endOf(period), endOf(other)) - Math.max(period.started, other.started);
  const waited = dialogs.reduce((sum, dialog) => sum + Math.max(0, shared(dialog)), 0);
  return period.ended !== undefined && period.ended - period.started - waited < QUICK_MS;
}

function isAlone(call: Period, { usersCommands, otherPis }: Evidence): boolean {
  const rivals = [...usersCommands, ...otherPis.filter((other) => other.isOpenEnded && !other.isSubAgent)];
  return !rivals.some((rival) => rival.started < endOf(call) && endOf(rival) > call.started);
}

/** The time counts as well as the content, as saving a file unchanged does not make Pi's earlier change the user's. */
function isMadeInEditor(change: TimedChange, { editorActions }: Evidence): boolean {
  return editorActions.some(({ path, time, content }) => {
    if (content !== undefined) {
      return (
        path === change.path && content === contentOf(change.after) && change.latest >= time - EDITOR_DELAY_MS.save
      );
    }
    const isAddedOrDeleted = change.before === "absent" || change.after === "absent";
    const isThere = isAtOrBelow(change.path, new Set([path])) || isAtOrBelow(path, new Set([change.path]));
    return (
      isAddedOrDeleted && isThere && overlaps({ started: time - EDITOR_DELAY_MS.operation, ended: time + 1 }, change)
    );
  });
}

/** A call that ended while the dialog was open was not waiting for it, and may have made the change. */
function isMadeDuringDialog(change: TimedChange, { dialogs, calls }: Evidence): boolean {
  const dialog = dialogs.find((period) => change.latest >= period.started && change.latest <= endOf(period));
  const mayHaveMadeIt = (call: CallFacts) => isNamedBy(call, change) || (call.isOpenEnded && overlaps(call, change));
  return dialog !== undefined && !calls.some((call) => endOf(call) < endOf(dialog) && mayHaveMadeIt(call));
}

/** The parts of a change, each with the other Pi that made it, if any did. */
function splitAtClaims<C extends TimedChange>(
  change: C,
  otherPis: readonly OtherPiActivity[],
): { change: C; claimant?: OtherPiActivity | undefined }[] {
  if (otherPis.length === 0) return [{ change }];
  const { path, since, seen } = change;
  const claimOf = (other: OtherPiActivity) => {
    const claim = other.changes.get(path);
    return claim?.unsure === undefined || other.isSubAgent ? claim : undefined;
  };
  const beside = otherPis.filter((other) => other.started < seen && endOf(other) > since);
  const stillWriting = beside.find((other) => endOf(other) > seen && (claimOf(other) || names(other.named, path)));
  if (stillWriting) return [{ change, claimant: stillWriting }];
  const ended = beside.filter((other) => claimOf(other)).sort((a, b) => endOf(a) - endOf(b));
  const parts: { change: C; claimant?: OtherPiActivity }[] = [];
  let state = change.before;
  const advance = (after: Change["after"], claimant?: OtherPiActivity) => {
    if (after !== state) parts.push({ change: { ...change, before: state, after }, ...(claimant && { claimant }) });
    state = after;
  };
  // The claims up to the one that left the file as we last saw it are older than this change.
  for (const other of ended.slice(ended.findLastIndex((one) => claimOf(one)?.after === change.before) + 1)) {
    const { before, after } = claimOf(other) ?? change;
    if (other.started > since) advance(before);
    advance(after, other);
  }
  if (parts.length === 0) return [{ change }];
  advance(change.after);
  return parts;
}
