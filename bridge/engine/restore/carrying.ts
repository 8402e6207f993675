import type { Change } from "../../../core/changes.ts";
import { isCarried } from "../../../core/file-state.ts";
import { ancestorsOf } from "../../../core/paths.ts";
import type { Present } from "./present.ts";

// A folder that Pi renamed may hold what is not covered: node_modules, a `.git`, a huge file. The store has no copy,
// but it is still the same inode, so a restore can carry it back by renaming it. It is never deleted or replaced.

/** The changes that carry something, unless other changes reach inside it. */
export function carryings(changes: readonly Change[]): Change[] {
  const all = changes.filter(({ before, after }) => isCarried(before) || isCarried(after));
  const holders = new Set(all.length > 0 ? changes.flatMap(({ path }) => [...ancestorsOf(path)]) : []);
  return all.filter(({ path }) => !holders.has(path));
}

/** The changes, less those of carried things that can no longer be moved: gone, replaced, or with their place taken. */
export function withoutUncarriable(changes: readonly Change[], present: Present): Change[] {
  const candidates = carryings(changes);
  const leaving = candidates.filter(
    ({ path, before, after }) => after === "absent" && isCarried(before) && present.stateOf(path) === before,
  );
  const sources = new Map(leaving.map((change) => [change.before, change]));
  const paired = new Set<Change>();
  for (const change of candidates) {
    const source = sources.get(change.after);
    if (!source || present.stateOf(change.path) !== "absent") continue;
    sources.delete(change.after);
    paired.add(source).add(change);
  }
  return changes.flatMap((change) => {
    if (paired.has(change) || !(isCarried(change.before) || isCarried(change.after))) return [change];
    // Something else is to go where a carried thing was.
    return change.after === "absent" || isCarried(change.after) ? [] : [change];
  });
}
