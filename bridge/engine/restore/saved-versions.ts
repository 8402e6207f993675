// Decides what a restore puts in the recovered edits.
import { type Change, inSetsByAge } from "../../../core/changes.ts";
import { contentOf, isFolder, kindOf } from "../../../core/file-state.ts";
import { ancestorsOf, databaseOf } from "../../../core/paths.ts";
import type { RecoveredRecord } from "../../../core/store/records.ts";
import { timeResolution } from "../fs/disk.ts";
import type { CurrentFiles } from "./current-files.ts";
import type { Intent } from "./intent.ts";
import type { ReasonToLeave } from "./left-files.ts";

export interface SavedVersions {
  /** Sets for the recovered edits, newest first. Each has one version of a path. */
  saved: Pick<RecoveredRecord, "changes" | "unsaved">[];
  /** The files whose hand edits give way. */
  overwritten: string[];
  /** The unsure changes that are taken back. */
  unsure: Change[];
  /** The files that are left, and whose old versions can be recovered instead. */
  offered: string[];
}

interface PlanFacts {
  changes: Change[];
  /** The same for files with unsaved text in an editor, which is then the `before`. */
  unsaved: Change[];
  /** Paths where what gives way is not what the step left. */
  displaced: ReadonlySet<string>;
  left: ReadonlyMap<string, ReasonToLeave>;
}

const isFile = ({ before, after }: Change) => !isFolder(before) && !(before === "absent" && isFolder(after));

export function versionsToSave(intent: Intent, facts: PlanFacts, files: CurrentFiles): SavedVersions {
  const { changes, unsaved, displaced, left } = facts;
  const removed = intent.op === "redo" ? [] : intent.wanted;
  const written = new Set(changes.map(({ path }) => path));
  const unsure = removed.filter((change) => change.unsure !== undefined && written.has(change.path));
  const [unsurePaths, slowPaths] = [unsure, removed.filter((change) => change.mayHoldEdits)].map(
    (list) => new Set(list.map(({ path }) => path)),
  );
  const mayBeOnlyCopy = onlyCopyTest(intent, changes, files);
  const isEdited = (change: Change) => displaced.has(change.path) || mayBeOnlyCopy(change);
  const earlier = intent.replacedVersions.filter(({ path }) => !left.has(path)).reverse();
  const edits = [
    ...unsaved,
    ...changes.filter((change) => isEdited(change) || unsurePaths?.has(change.path)),
    ...earlier,
  ];
  // What is most likely Pi's alone has sets of its own, so that recovering the user's edits does not bring it back.
  const savedAlready = new Set(edits.map(({ path, before }) => `${before} ${path}`));
  const doubtful = [
    ...changes.filter(({ path }) => slowPaths?.has(path)),
    ...(intent.doubtfulVersions ?? []).toReversed(),
  ].filter(({ path, before }) => contentOf(before) && written.has(path) && !savedAlready.has(`${before} ${path}`));
  const offers = oldVersionsOfLeftFiles(intent, left, files);
  // A file that is left skips the versions that it had between the steps, and no later undo passes them again.
  const skipped = [
    ...[...intent.replacedVersions, ...(intent.doubtfulVersions ?? [])].filter(({ path }) => left.has(path)),
    ...(intent.unsureLeft ?? []),
  ].filter(({ path, before }) => contentOf(before) && before !== files.stateOf(path) && !isInDatabase(path, intent));
  const sets = [...inSetsByAge(edits), ...offers, ...inSetsByAge(skipped.reverse()), ...inSetsByAge(doubtful)];
  const folders = new Map(changes.filter((c) => isFolder(c.before) && !isFolder(c.after)).map((c) => [c.path, c]));
  const saved = sets
    .filter((set) => set.some(isFile))
    .map((set) => {
      const fromEditors = set.filter((change) => unsaved.includes(change)).map(({ path }) => path);
      return { changes: withFolders(set, folders), ...(fromEditors.length > 0 && { unsaved: fromEditors }) };
    });
  // A merge has kept the unsaved text, and a reject may have.
  const isReplaced = ({ path }: Change) =>
    intent.merge ? intent.merge.overwritten?.has(path) : !intent.keepsUnsaved?.has(path);
  const lost = [...unsaved, ...changes.filter(isEdited), ...earlier].filter(isFile).filter(isReplaced);
  // To recover a file that is gone replaces nothing.
  const replaced = lost.filter(({ before }) => intent.op !== "recover" || before !== "absent");
  const overwritten = [...new Set(replaced.map(({ path }) => path))].sort();
  return { saved, overwritten, unsure, offered: offers.flat().map(({ path }) => path) };
}

const isInDatabase = (path: string, { savedDatabases }: Intent) =>
  databaseOf(path) !== path || savedDatabases.has(path);

/** A file that cannot be recovered yet has a set of its own, with the rest of its database, so that it holds up no other. */
function oldVersionsOfLeftFiles(intent: Intent, left: PlanFacts["left"], files: CurrentFiles): Change[][] {
  const isOffered = ({ path, after }: Change) =>
    left.has(path) && left.get(path) !== "dropped" && contentOf(after) && !intent.savedDatabases.has(databaseOf(path));
  const wanted = intent.op === "recover" ? [] : intent.wanted.filter(isOffered);
  const versions = [
    ...new Map(wanted.map(({ path, after }) => [path, { path, before: after, after: files.stateOf(path) }])).values(),
  ];
  const setOf = ({ path }: Change) => (left.get(path) === "changed since" ? "" : databaseOf(path));
  return [...Map.groupBy(versions, setOf).values()];
}

/** A recovered file gets its folder back as it was. */
function withFolders(set: Change[], folders: ReadonlyMap<string, Change>): Change[] {
  const paths = new Set(set.map(({ path }) => path));
  const above = new Set(set.flatMap(({ path, before }) => (before === "absent" ? [] : [...ancestorsOf(path)])));
  return [...set, ...[...above].flatMap((path) => (paths.has(path) ? [] : (folders.get(path) ?? [])))];
}

/** A file that a step added may have come from a place that is not covered, by a copy or across file systems. */
function onlyCopyTest({ op, steps }: Intent, changes: Change[], files: CurrentFiles): (change: Change) => boolean {
  const hasLostSome = steps.some((step) => step.kind === "prompt" && step.uncovered.some((gap) => gap.isGone));
  const written = new Set(changes.map(({ after }) => contentOf(after)));
  return ({ path, before, after }) => {
    if (op !== "undo" || after !== "absent" || kindOf(before) !== "file" || written.has(contentOf(before)))
      return false;
    const stat = files.statOf(path);
    return (
      hasLostSome || (typeof stat !== "string" && stat.mtimeMs < (steps[0]?.time ?? 0) - timeResolution(stat.mtimeMs))
    );
  };
}
