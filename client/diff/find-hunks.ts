import { describeChanges } from "../../core/changes.ts";
import { type ContentId, contentOf } from "../../core/file-state.ts";
import type { Item } from "../../core/history/history.ts";
import type { Store } from "../../core/store/store.ts";
import { type ContentDiff, diffContents } from "../../core/text/diff.ts";
import { hunksAt, type Range, rangeBefore, sizeOf } from "../../core/text/hunks.ts";
import { read } from "./contents.ts";
import type { Origin } from "./uri.ts";

/** Each hover in a diff asks about the same two contents. */
let latest: { pair: string; diff: ContentDiff } | undefined;

function compare(store: Store, before: ContentId | undefined, after: ContentId | undefined) {
  const bytesOf = (content: ContentId | undefined) => (content ? read(store, content) : Buffer.alloc(0));
  const pair = `${before} ${after}`;
  if (latest?.pair !== pair) latest = { pair, diff: diffContents(bytesOf(before), bytesOf(after)) };
  if (latest.diff.kind !== "text")
    throw new Error("the file is binary, or comparing it line by line would take too long");
  return latest.diff;
}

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
  const recorded = contentOf(change[side]);
  const own = recorded === shown ? lines : rangeBefore(compare(store, recorded, shown).hunks, lines);
  if (sizeOf(own) === 0) return undefined;
  const { before, after, hunks } = compare(store, contentOf(change.before), contentOf(change.after));
  const found = hunksAt(before, after, hunks, side, own);
  const [first, last] = [found[0], found.at(-1)];
  return first && last && { start: first.after.start, end: last.after.end };
}
