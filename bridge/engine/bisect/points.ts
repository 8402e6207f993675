// Turns a branch's history into the points at which a bisect can run its command.
import { isAbsolute } from "node:path";
import { type Change, compose, invert, overlay } from "../../../core/changes.ts";
import type { FileState } from "../../../core/file-state.ts";
import type { History, Item, Prompt } from "../../../core/history/history.ts";
import type { SnapshotId, Snapshots } from "../../../core/store/snapshots.ts";
import { fileNames } from "../restore/wording.ts";

/** The files at one moment. */
export interface Point {
  /** The prompt or revert that led here. Without one, this is the start, or follows changes outside any prompt. */
  item?: Item;
  /** The nearest prompts in the range that came before and after those changes. */
  previous?: Prompt | undefined;
  next?: Prompt | undefined;
  /** What differs from the point before. */
  changes: Change[];
}

export interface Present {
  /** Undefined where only named paths are covered. */
  snapshot: SnapshotId | undefined;
  stateOf(path: string): FileState;
  /** The paths that are out of sync with the branch. What they hold is not the user's writing. */
  drift: readonly Change[];
}

/**
 * The recorded prompts and reverts whose work is in effect. A prompt that made no step is left out if an undo or redo
 * lies between the same two steps, as its snapshots may show what has since been taken back.
 */
function itemsInEffect({ items, stacks }: Pick<History, "items" | "stacks">): Item[] {
  const steps = new Set(stacks.undo);
  const stretches: Item[][] = [[]];
  for (const item of items) {
    if (steps.has(item)) stretches.push([]);
    stretches.at(-1)?.push(item);
  }
  return stretches
    .flatMap((stretch) => {
      const isDisturbed = stretch.some((item) => item.kind === "restore" && ["undo", "redo"].includes(item.op));
      return stretch.filter((item) => steps.has(item) || (item.kind === "prompt" && !isDisturbed));
    })
    .filter((item) => !item.missing && (item.kind === "restore" || item.after));
}

/**
 * The first point is the start, and the last is the present. `kept` names the files that no prompt changed and that
 * have changed since the last one. They are the same at every point.
 */
export function pointsOf(history: Pick<History, "items" | "stacks">, snapshots: Snapshots, present: Present) {
  const items = itemsInEffect(history);
  const points: Point[] = [];
  /** Each path's state at the latest point, once it has changed. */
  const states = new Map<string, FileState>();
  /** The paths that reverts have written since `snapshot`. */
  const reverted = new Set<string>();
  let snapshot: SnapshotId | undefined;
  let previous: Prompt | undefined;

  const add = (changes: readonly Change[], point: Omit<Point, "changes">) => {
    const chained = [...overlay([changes]).values()].map(({ path, before, after, named, hardLinks }) => {
      const change = { path, before: states.get(path) ?? before, after, ...(named && { named }), hardLinks };
      states.set(path, after);
      return change;
    });
    points.push({
      ...point,
      changes: chained.filter(({ path, before, after }) => before !== after && !isAbsolute(path)),
    });
  };
  const isNow = (path: string, state: FileState): Change => ({ path, before: state, after: state });
  const moveTo = (next: SnapshotId | undefined): Change[] => {
    const from = snapshot;
    snapshot = next;
    if (!from || !next) return [];
    const found = [...reverted].map((path) => isNow(path, snapshots.stateAt(next, path)));
    reverted.clear();
    return [...snapshots.diff(from, next), ...found];
  };

  for (const [at, item] of items.entries()) {
    const prompt = item.kind === "prompt" ? item : undefined;
    const next = prompt ?? items.slice(at).find((later) => later.kind === "prompt");
    const isScanned = prompt !== undefined && !prompt.limited;
    const unscanned = item.changes.filter((change) => change.named || !isScanned);
    const found = unscanned.map(({ path, before }) => isNow(path, before));
    add([...(isScanned ? moveTo(prompt.before) : []), ...found], { previous, next });
    add([...(isScanned ? moveTo(prompt.after) : []), ...unscanned], { item, previous, next });
    for (const { path, named } of unscanned) if (!named) reverted.add(path);
    previous = prompt ?? previous;
  }

  const byPi = overlay([...items.map((item) => item.changes), present.drift]);
  const lately = moveTo(present.snapshot);
  const kept = new Set(lately.map(({ path }) => path).filter((path) => !byPi.has(path)));
  const found = [...states.keys()]
    .filter((path) => !isAbsolute(path))
    .map((path) => isNow(path, present.stateOf(path)));
  add([...lately, ...found], { previous });
  for (const change of points.flatMap(({ changes }) => changes)) change.hardLinks ??= byPi.get(change.path)?.hardLinks;
  const start = { next: items.find((item) => item.kind === "prompt"), changes: [] };
  return {
    points: withoutPaths([start, ...points], kept),
    kept: fileNames(lately.filter(({ path }) => kept.has(path))),
  };
}

/** Leaves these paths as they are now at every point, and drops the points that then equal the one before. */
export function withoutPaths(points: readonly Point[], paths: ReadonlySet<string>): Point[] {
  return points
    .map((point) => ({ ...point, changes: point.changes.filter(({ path }) => !paths.has(path)) }))
    .filter(({ changes }, at) => at === 0 || changes.length > 0);
}

/** What takes the files from the present to a point. */
export const changesTo = (points: readonly Point[], at: number) =>
  invert(compose(points.slice(at + 1).map(({ changes }) => changes)));

/** The last revert after a point that wrote any of the same files. */
export function revertOf(points: readonly Point[], at: number): number | undefined {
  const paths = new Set(points[at]?.changes.map(({ path }) => path));
  const found = points.findLastIndex(
    ({ item, changes }) => item?.kind === "restore" && changes.some(({ path }) => paths.has(path)),
  );
  return found > at ? found : undefined;
}
