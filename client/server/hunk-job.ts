import { describeChanges } from "../../bridge/core/changes.ts";
import { type ContentId, contentOf } from "../../bridge/core/file-state.ts";
import type { Item } from "../../bridge/core/history.ts";
import { differenceOf } from "../../bridge/core/lines/blame.ts";
import { isAt, type Range, rangeBefore, sizeOf } from "../../bridge/core/lines/hunks.ts";
import type { Store } from "../../bridge/core/store/store.ts";
import { read } from "../diff/contents.ts";
import type { Origin } from "../diff/uri.ts";

/**
 * The lines, in the file as Pi left it, of Pi's hunks at some lines of one side of a prompt's diff; undefined if it
 * has none there. That diff is between snapshots, so it may also hold someone else's edits. Runs in the diff worker.
 */
export function findHunks(
  store: Store,
  { changes, sequence }: Pick<Item, "changes" | "sequence">,
  { path, side }: Origin,
  shown: ContentId | undefined,
  lines: Range,
): Range | undefined {
  const change = describeChanges(changes, sequence).find((file) => file.path === path);
  if (!change) return undefined;
  const hunksBetween = (...contents: [ContentId | undefined, ContentId | undefined]) => {
    const [a, b] = contents.map((content) => (content ? read(store, content) : Buffer.alloc(0))) as [Buffer, Buffer];
    const hunks = differenceOf(a, b)?.hunks;
    if (!hunks) throw new Error("the file is binary, or its change is too complex to split into hunks");
    return hunks;
  };
  const own = rangeBefore(hunksBetween(contentOf(change[side]), shown), lines);
  if (sizeOf(own) === 0) return undefined;
  const found = hunksBetween(contentOf(change.before), contentOf(change.after)).filter((hunk) => isAt(hunk[side], own));
  const [first, last] = [found[0], found.at(-1)];
  return first && last && { start: first.after.start, end: last.after.end };
}
