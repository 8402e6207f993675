import {
  type Change,
  compose,
  describeChanges,
  invert,
  othersVersions,
  overlay,
  withoutUnsure,
} from "../../../core/changes.ts";
import { contentOf, type FileState, isFolder } from "../../../core/file-state.ts";
import { type GitEffect, invertEffects, isUnsureInverse } from "../../../core/git/effects.ts";
import type { History, Item } from "../../../core/history/history.ts";
import { ancestorsOf, databaseOf } from "../../../core/paths.ts";
import type { Action, Choice } from "../../../core/protocol.ts";
import type { RestoreEntry } from "../../../core/session/entries.ts";
import type { Drift, PickedLines } from "../../../core/store/records.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import type { Store } from "../../../core/store/store.ts";
import { count, listNames } from "../../../core/words.ts";
import { gapsOf, NotRestored, nothing, passedOver, refusal, unrecordedAmong } from "./refusals.ts";
import { taking } from "./taking.ts";

/** What a restore is meant to do, before the disk has been looked at. */
export interface Intent extends Pick<RestoreEntry, "op" | "through"> {
  action: Action;
  /** A verb and its object: `Undo prompt 3 "Add a test"`. */
  title: string;
  /** `before` is what each path is expected to hold; `after` is what it must. A merge may list a path twice. */
  wanted: Change[];
  /** What is to be done to git's state, in order. */
  git: GitEffect[];
  steps: Item[];
  /** What a reject takes out. */
  rejected?: PickedLines[];
  /** The renamed files that a reject leaves under their new names, as something else has the old ones. */
  namesLeft?: string[];
  /** The files whose wanted version was made from an editor's unsaved text, and has all the edits in that. */
  keepsUnsaved?: ReadonlySet<string>;
  /** Versions that others made between two of the changes being undone, oldest first. */
  replacedVersions: Change[];
  /** The same for versions that Pi made, or may have, and that may hold edits of the user's too. */
  doubtfulVersions?: Change[];
  /** The changes that an undo leaves for being unsure, oldest first. Pi may have had a part in each, so its `before` is saved. */
  unsureLeft?: Change[];
  /** The databases that went to the recovered edits whole when the steps were recorded, each with its oldest set. */
  savedDatabases: ReadonlyMap<string, readonly Change[]>;
  /** Merge into the files as they are now. */
  merge?: Merge;
}

interface Merge {
  /** Only these lines of the expected file are taken back. */
  lines?: { start: number; end: number } | undefined;
  /** The steps in effect that came after the one being taken back. */
  laterSteps?: readonly Item[];
  /** For each file whose rename is taken back, by its path now, the change that brings back its old name. */
  origins?: ReadonlyMap<string, Change>;
  /** The paths that are put back whole. */
  overwritten?: ReadonlySet<string>;
}

/** What an intent is drawn from. */
export interface IntentInputs {
  history: History;
  store: Store;
  drift: Drift;
  /** The files as they are now, if `mayHaveBeenMoved` says that they are needed. */
  snapshot: SnapshotId | undefined;
}

/** What is worked out from history alone. reject.ts has the other action. */
type HistoryAction = Exclude<Action, { op: "reject" }>;

export function intend(action: HistoryAction, inputs: IntentInputs, choice: Choice = {}): Intent {
  const { store, drift } = inputs;
  const taken: Selection = choice.leaveUnsure ? withoutUnsure : (sequence) => sequence;
  const goal = goalOf(action, inputs, taken);
  const saved = goal.steps.flatMap((step) => (step.kind === "prompt" ? store.recovered.ownedBy(step.key) : []));
  const savedDatabases = new Map(
    saved.toReversed().flatMap(({ record: { changes } }) => {
      const [main, sideFile] = changes;
      return main && sideFile && databaseOf(sideFile.path) === main.path ? [[main.path, changes]] : [];
    }),
  );
  const git = gitEffectsOf(goal, drift).filter((effect) => !(choice.leaveUnsure && isUnsureInverse(effect)));
  return { ...goal, action, savedDatabases, git };
}

/** A revert or a recovery never touches git. */
function gitEffectsOf({ op, steps }: Goal, { gitDrift = [] }: Drift): GitEffect[] {
  const effects = steps.flatMap((step) => step.git);
  if (op === "undo") return invertEffects(effects);
  if (op === "redo") return effects;
  return op === "sync" ? gitDrift : [];
}

type Goal = Omit<Intent, "action" | "savedDatabases" | "git">;

/** Picks the changes that are to be taken back. */
type Selection = (sequence: readonly (readonly Change[])[]) => readonly (readonly Change[])[];

function goalOf(action: HistoryAction, inputs: IntentInputs, taken: Selection): Goal {
  const { history, store } = inputs;
  const { drift, gitDrift } = inputs.drift;
  if (history.hasNewerEntries && action.op !== "recover") {
    throw refusal("restore files", "a newer Pi Timeline has written to this session; update Pi Timeline");
  }
  const { undo, redo } = history.stacks;
  switch (action.op) {
    case "undo":
      if (undo.length === 0) throw nothingToUndo(history);
      if (action.keepEdits) {
        const intent = undoing(undo.slice(-1), taken);
        return {
          ...intent,
          wanted: intent.steps.flatMap((step) => inverseParts(taken(step.sequence))),
          replacedVersions: [],
          merge: {},
        };
      }
      return undoing(undo.slice(-(action.count ?? 1)), taken);
    case "restoreBefore": {
      const prompt = promptOf(history, action.prompt);
      const later = new Set(history.items.slice(history.items.indexOf(prompt)));
      const steps = undo.filter((step) => later.has(step));
      if (steps.length === 0)
        throw nothing([`There is nothing to undo from ${prompt.title} on.`, ...unrecordedAmong([...later])].join(" "));
      return undoing(steps, taken);
    }
    case "redo": {
      const undone = redo.slice(-(action.count ?? 1)).reverse();
      if (undone.length === 0) throw nothing("Nothing to redo.");
      const steps = undone.map(({ step }) => step);
      const title = titleOf("Redo", steps);
      const wanted = [...overlay(undone.map(({ sequence }) => compose(sequence))).values()];
      return { op: "redo", title, through: steps.at(-1)?.key ?? "", wanted, steps, replacedVersions: [] };
    }
    case "sync": {
      if (drift.length === 0 && !gitDrift) throw nothing("The files are in sync with this branch.");
      const replacedVersions = drift.flatMap(({ path, usersVersion: before, after }) =>
        before && before !== after ? [{ path, before, after }] : [],
      );
      return {
        op: "sync",
        title: "Sync files to this branch",
        wanted: taken([drift]).flat(),
        steps: [],
        replacedVersions,
      };
    }
    case "recover": {
      const edits = store.recovered.get(action.key);
      if (!edits) throw refusal("recover those edits", "they have been cleaned up");
      return {
        op: "recover",
        title: "Recover overwritten edits",
        wanted: invert(edits.changes.filter(chooser(action.paths))),
        steps: [],
        replacedVersions: [],
      };
    }
    case "take":
      return { op: "revert", ...taking(action, history, store), steps: [], replacedVersions: [] };
    case "revert":
      return reverting(action, inputs, taken);
  }
}

function nothingToUndo(history: History): NotRestored {
  const lost = history.prompts.findLast((prompt) => prompt.missing);
  if (!lost?.missing) return nothing(["Nothing to undo.", ...gapsOf(passedOver(history, undefined))].join("\n"));
  return new NotRestored({
    kind: "refused",
    message: `Nothing can be undone. There is no record of ${lost.title}: ${lost.missing.detail}.`,
  });
}

function promptOf(history: History, key: string): Item {
  const item = history.find(key);
  if (!item) throw refusal("restore files", "that prompt is not on the current branch");
  return item;
}

/** Refuses if a step is missing. */
function titleOf(verb: string, steps: Item[]): string {
  for (const step of steps) if (step.missing) throw refusal(`${verb} ${nameOf(step)}`, step.missing.detail);
  const farthest = nameOf((verb === "Undo" ? steps[0] : steps.at(-1)) as Item);
  if (steps.length === 1) return `${verb} ${farthest}`;
  return `${verb} ${count(steps.length, "step")}, ${verb === "Undo" ? "back to before" : "up to"} ${farthest}`;
}

export const nameOf = ({ title }: Item) =>
  title.replace(/^(Revert|Restore|Reject) /, (verb) => `the ${verb.toLowerCase()}of `);

/** `steps` are oldest first. Paths on which they cancel out are restored too, as a series of undos would. */
function undoing(steps: Item[], taken: Selection): Goal {
  const title = titleOf("Undo", steps);
  const selected = [...taken(steps.flatMap((step) => step.sequence))];
  const sequences = steps.map((step) => selected.splice(0, step.sequence.length));
  const stepChanges = sequences.map(compose);
  const [net, all] = [overlay(stepChanges), overlay(sequences.flat())];
  const asReplaced = (versions: { path: string; state: FileState }[]) =>
    versions
      .map(({ path, state }) => ({ path, before: state, after: all.get(path)?.before ?? state }))
      .filter(({ before, after }) => before !== after);
  const doubtful = stepChanges.flat().filter((change) => change.unsure !== undefined || change.mayHoldEdits);
  const isTaken = new Set(sequences.flat(2));
  return {
    op: "undo",
    title,
    unsureLeft: steps.flatMap((step) => step.sequence.flat()).filter((change) => !isTaken.has(change)),
    through: steps[0]?.key ?? "",
    wanted: invert([...net.values()]),
    steps,
    replacedVersions: asReplaced(othersVersions(sequences.flat())),
    doubtfulVersions: asReplaced(doubtful.map(({ path, after }) => ({ path, state: after }))),
  };
}

function reverting(
  { prompt, paths, lines, into, overwrite }: Extract<Action, { op: "revert" }>,
  inputs: IntentInputs,
  taken: Selection,
): Goal {
  const { history, store } = inputs;
  const item = promptOf(history, prompt);
  const part = paths ? `${lines ? "a change to " : ""}${listNames(paths, 2)} from ` : "";
  const title = `Revert ${part}${nameOf(item)}`;
  if (item.missing) throw refusal(title, item.missing.detail);
  if (history.stacks.undone.has(item.key)) throw refusal(title, "it has been undone");
  if (lines && paths?.length !== 1) throw refusal(title, "a hunk belongs to one file");
  const renames = [...renamesIn(item.changes, item.sequence, store)];
  const bothNames = lines ? [] : renames.filter((names) => names.some((name) => paths?.includes(name))).flat();
  const parts = inverseParts(taken(item.sequence)).filter(chooser(paths && [...paths, ...bothNames]));
  if (parts.length === 0) throw nothing(`There is nothing to take out of ${nameOf(item)}.`);
  const { undo } = history.stacks;
  const laterSteps = undo.slice(undo.indexOf(item) + 1);
  const follow = pathFollower(item, laterSteps, inputs);
  const pathNow = (path: string) => (lines && into !== undefined && path === paths?.[0] ? into : follow(path));
  const inverses = new Map(invert(item.changes).map((change) => [change.path, change]));
  const wantedPaths = new Set(parts.map(({ path }) => path));
  const origins = new Map(
    renames.flatMap(([from, to]): [string, Change][] => {
      const origin = inverses.get(from);
      return origin && wantedPaths.has(to) && (lines || wantedPaths.has(from)) ? [[pathNow(to), origin]] : [];
    }),
  );
  // A file that was later moved back to its old name must leave it before what the name held can return.
  const isMoved = ({ path }: Change) => Number(pathNow(path) !== path);
  const wanted = parts
    .toSorted((a, b) => isMoved(b) - isMoved(a))
    .map((part) => {
      const path = pathNow(part.path);
      // A hunk of a renamed file is a change from what the old name held.
      const origin = lines && part.after === "absent" ? origins.get(path) : undefined;
      return { ...part, path, after: origin?.after ?? part.after };
    });
  const merge = lines ? { lines, laterSteps } : { laterSteps, origins, overwritten: new Set(overwrite) };
  return { op: "revert", title, wanted, steps: [item], replacedVersions: [], merge };
}

/** Whether a revert is meant for a file that is gone though no later step took it, so that the user may have moved it. */
export function mayHaveBeenMoved(action: Action, history: History, exists: (path: string) => boolean): boolean {
  const { undo } = history.stacks;
  const at = action.op === "revert" ? undo.findLastIndex(({ key }) => key === action.prompt) : -1;
  if (action.op !== "revert" || at < 0) return false;
  const latest = overlay(undo.slice(at).map(({ changes }) => changes));
  const files = undo[at]?.changes.filter(chooser(action.paths)) ?? [];
  return files.some(({ path }) => latest.get(path)?.after !== "absent" && !exists(path));
}

/** Gives the path that a file which the step left has now, after the renames by later steps and by the user. */
function pathFollower(step: Item, laterSteps: Item[], { store, snapshot }: IntentInputs): (path: string) => string {
  const files = new Set(step.changes.filter(({ after }) => contentOf(after)).map(({ path }) => path));
  const bySteps = laterSteps.map(({ changes, sequence }) => renamesIn(changes, sequence, store));
  const since = step.kind === "prompt" && step.after && snapshot ? store.snapshots.diff(step.after, snapshot) : [];
  const byAnyone = renamesIn(since, [], store);
  return (path) => {
    if (!files.has(path)) return path;
    const followed = bySteps.reduce((name, renames) => renames.get(name) ?? name, path);
    return followed === path ? (byAnyone.get(path) ?? path) : followed;
  };
}

/** A test for the changes to some paths, to the rest of their databases, and to the folders that they need. */
function chooser(paths: string[] | undefined): (change: Change) => boolean {
  const chosen = new Set(paths?.map(databaseOf));
  const above = new Set(paths?.flatMap((path) => [...ancestorsOf(path)]));
  return ({ path, before, after }) =>
    !paths || chosen.has(databaseOf(path)) || (above.has(path) && isFolder(before) !== isFolder(after));
}

/** The new path of each renamed file, by its old path. */
function renamesIn(changes: readonly Change[], sequence: Item["sequence"], { contents }: Store): Map<string, string> {
  return new Map(
    describeChanges(changes, sequence, contents).flatMap(({ from, path }) => (from ? [[from, path]] : [])),
  );
}

/** A step's inverse, newest first, in as many parts for a path as it takes to leave out what others did in between. */
function inverseParts(sequence: readonly (readonly Change[])[]): Change[] {
  const byPath = Map.groupBy(sequence.flat(), (change) => change.path);
  return [...byPath.values()].flatMap((changes) => {
    const runs: Change[][] = [];
    for (const change of changes) {
      if (runs.at(-1)?.at(-1)?.after === change.before) runs.at(-1)?.push(change);
      else runs.push([change]);
    }
    return runs.reverse().flatMap((run) => invert(compose([run])));
  });
}
