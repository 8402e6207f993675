// Finds the versions that a prompt replaced and that undoing it would not bring back. They go to the recovered edits.
import { type Change, inSetsByAge } from "../../../core/changes.ts";
import { contentOf, type FileState, isObserved } from "../../../core/file-state.ts";
import { databaseOf, databaseSetOf } from "../../../core/paths.ts";
import type { AttributedChange } from "./call-result.ts";

/** A file that the prompt both made and replaced is taken for a temporary one, unless it lasted this long. */
const LASTING_MS = 1000;
/** A long call may rewrite a file any number of times. Only this many of those versions are kept. */
const MOST_DOUBTFUL = 3;

type History = ReadonlyMap<string, readonly AttributedChange<unknown>[]>;

export interface LiveFiles {
  paths: ReadonlySet<string>;
  /** A path's state now, if it is covered. */
  stateOf(path: string): FileState | undefined;
  /** Whether the file still begins with the bytes of its old version. */
  hasOnlyGrown(change: Change): boolean;
}

/** Sets of versions, newest first. In each change, `before` is the version and `after` is what replaced it. */
export function replacedVersions(history: History, live: LiveFiles): Change[][] {
  const changed = new Set(history.keys().map(databaseOf));
  const inPart = changed.values().filter((path) => isChangedInPart(path, history, live));
  const databases = new Set([...live.paths.values().map(databaseOf), ...inPart]);
  const edits = [...history].flatMap(([path, changes]) =>
    databases.has(databaseOf(path)) ? [] : replacedEdits(changes),
  );
  return [...inSetsByAge(edits), ...[...databases].map((path) => versionBeforeCalls(path, history, live))].filter(
    (set) => set.length > 0,
  );
}

/** Whether calls changed some of a database's files and left others, without which the old versions are of no use. */
function isChangedInPart(path: string, history: History, live: LiveFiles): boolean {
  const members = databaseSetOf(path).filter((one) => history.has(one) || contentOf(live.stateOf(one) ?? "absent"));
  const isInStep = (member: string) => history.get(member)?.some(({ verdict }) => verdict.author !== "not Pi");
  return members.some(isInStep) && !members.every(isInStep);
}

/** The versions of one path that were, or may have been, the user's, and that a later change of Pi's replaced. */
function replacedEdits(changes: readonly AttributedChange<unknown>[]): Change[] {
  const first = changes.findIndex(({ verdict }) => verdict.author !== "not Pi");
  const [original, final] = [changes[first]?.change.before, changes.at(-1)?.change.after];
  let doubtful = 0;
  return changes
    .slice(Math.max(first, 0))
    .map(({ change, verdict }, at, all) => ({ change, verdict, next: all[at + 1] }))
    .reverse()
    .flatMap(({ change, verdict, next }) => {
      if (!next || next.verdict.author === "not Pi") return [];
      // A new ignored file is read only once it is guarded, so the change that made it does not have its bytes.
      const { path, before: version, named } = next.change;
      if (!contentOf(version) || [original, final].includes(version)) return [];
      if (verdict.author === "Pi" && !verdict.mayHoldEdits) return [];
      const isTemporary = original === "absent" && next.change.latest - change.latest < LASTING_MS;
      if (verdict.author !== "not Pi" && (isTemporary || ++doubtful > MOST_DOUBTFUL)) return [];
      return [{ path, before: version, after: next.change.after, ...(named && { named }) }];
    });
}

/** A live file, or a live database's whole set, as it was before the first call during which it changed. */
function versionBeforeCalls(path: string, history: History, live: LiveFiles): Change[] {
  const members = databaseSetOf(path);
  const during = members.flatMap((member) => history.get(member) ?? []).filter(({ verdict }) => verdict.call);
  const since = Math.min(...during.map(({ change }) => change.seen));
  const set = members.flatMap((member): Change[] => {
    const after = live.stateOf(member) ?? "absent";
    const before = history.get(member)?.find(({ change }) => change.seen >= since)?.change.before ?? after;
    return before === "absent" ? [] : [{ path: member, before, after }];
  });
  const [main] = set;
  if (during.length === 0 || main?.path !== path || !set.every(({ before }) => isObserved(before))) return [];
  const isDatabase = members
    .slice(1)
    .some((member) => history.has(member) || (live.stateOf(member) ?? "absent") !== "absent");
  // A log that has only grown has lost nothing.
  return (live.paths.has(path) ? isDatabase || !live.hasOnlyGrown(main) : set.length > 1) ? set : [];
}
