import { type Change, compose, invert, othersVersions } from "../changes.ts";
import { chainsOf, invertEffects, withoutRoundTrips } from "../git/effects.ts";
import type { Drift } from "../store/records.ts";
import type { Item } from "./history.ts";

// Drift is the list of paths on which the files are not as the active branch would have them. These pure functions
// say what it is after a step, a restore or a move in the tree. `steps` is always an undo stack.

export const hasDrift = ({ drift, gitDrift }: Drift) => drift.length > 0 || gitDrift !== undefined;

const keysOf = (steps: readonly Item[]) => new Set(steps.map(({ key }) => key));

/** A new step makes the branch agree with the disk on its paths, for as long as it is in effect. So too on git. */
export function afterStep({ drift, masked, gitDrift }: Drift, step: Item): Drift {
  const paths = new Set(drift.length > 0 ? step.changes.map(({ path }) => path) : []);
  const hidden = drift.filter(({ path }) => paths.has(path)).map((change) => ({ step: step.key, change }));
  return {
    drift: drift.filter(({ path }) => !paths.has(path)),
    masked: [...masked, ...hidden],
    gitDrift: step.git.length > 0 ? undefined : gitDrift,
  };
}

/** `written` holds the paths that the restore was meant for, and `undone` the steps that it undid. */
export function afterRestore({ drift, masked }: Drift, written: Set<string>, undone: readonly Item[]): Drift {
  const keys = keysOf(undone);
  const uncovered = masked.filter(({ step }) => keys.has(step)).map(({ change }) => change);
  return { drift: [...drift.filter(({ path }) => !written.has(path)), ...uncovered], masked };
}

/** Covers only the paths of steps on which the two branches differ. `lost` is one of those whose files are missing. */
export function afterMove({ drift, masked, gitDrift = [] }: Drift, oldSteps: readonly Item[], steps: readonly Item[]) {
  const [from, to] = [partsOf(oldSteps), partsOf(steps)];
  const differs = from.findIndex((part, at) => part.id !== to[at]?.id);
  const shared = differs < 0 ? from.length : differs;
  const [left, entered] = [from.slice(shared), to.slice(shared)];
  const changesOf = (parts: typeof from): Change[] => compose(parts.map((part) => part.changes));
  const leftKeys = keysOf(left.map((part) => part.step));
  const unmasked = masked.filter(({ step }) => leftKeys.has(step)).map(({ change }) => change);
  const usersVersions = new Map(
    othersVersions(left.map((part) => part.changes)).map(({ path, state }) => [path, state]),
  );
  const leaving = invert(changesOf(left)).map((change) => {
    const usersVersion = usersVersions.get(change.path);
    return usersVersion ? { ...change, usersVersion } : change;
  });
  const gitOf = (parts: typeof from) => parts.flatMap((part) => part.git);
  const effects = withoutRoundTrips([...gitDrift, ...invertEffects(gitOf(left)), ...gitOf(entered)]);
  // Only taking a change away can lose edits of the user's, so those that are put back lose their doubts.
  return {
    drift: compose([drift, leaving, unmasked, changesOf(entered).map(({ unsure, mayHoldEdits, ...change }) => change)]),
    masked,
    gitDrift: chainsOf(effects).length > 0 ? effects : undefined,
    lost: [...left, ...entered].find((part) => part.step.missing)?.step,
  };
}

/** Splits steps into their calls, as two branches may part in the middle of a prompt. */
function partsOf(steps: readonly Item[]) {
  return steps.flatMap((step) =>
    (step.missing ? [[]] : step.sequence).map((changes, at) => ({
      id: `${step.key}#${at}`,
      step,
      changes,
      git: (step.kind === "prompt" && step.calls[at]?.git) || [],
    })),
  );
}
