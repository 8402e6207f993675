import type { Change } from "../../core/changes.ts";
import { describeChanges } from "../../core/changes.ts";
import { type ContentId, contentOf, type FileState, kindOf, NOT_STORED } from "../../core/file-state.ts";
import type { Item } from "../../core/history/history.ts";
import type { Store } from "../../core/store/store.ts";
import { type ContentDiff, countLines, diffContents, type LineCounts } from "../../core/text/diff.ts";
import { hunksAt, type Range, rangeBefore, sizeOf } from "../../core/text/hunks.ts";
import { decodeText, isBinary } from "../../core/text/text.ts";
import { messageOf } from "../../core/words.ts";
import { type ContentFacts, DIFF_SIZE_LIMIT } from "./sides.ts";
import type { DiffOrigin } from "./uri.ts";

// These functions run in the diff worker, because the contents that they read may be large.

export function read(store: Store, content: ContentId): Buffer {
  const bytes = store.contents.get(content);
  if (!bytes) throw new Error(NOT_STORED);
  return bytes;
}

const MINIFIED = { size: 1_000_000, meanLine: 100_000 };

/**
 * Detects a text of a few huge lines. VS Code's diff editor stays blank over one for many seconds, and then draws only
 * the start of each line.
 */
function isMinified(bytes: Buffer): boolean {
  if (bytes.length < MINIFIED.size) return false;
  const mostLines = Math.floor(bytes.length / MINIFIED.meanLine);
  return decodeText(bytes).split(/\r\n?|\n/, mostLines + 1).length <= mostLines;
}

export function factsOf(state: FileState, size: number, bytes: () => Buffer): ContentFacts {
  if (size > DIFF_SIZE_LIMIT) return { kind: "large", size };
  if (kindOf(state) === "link") return { kind: "link", target: decodeText(bytes()) };
  const content = bytes();
  return { kind: isBinary(content) ? "binary" : isMinified(content) ? "minified" : "text", size };
}

/** States without content, such as folders, are left out. */
export function inspect(store: Store, states: readonly FileState[]): Map<FileState, ContentFacts> {
  const facts = new Map<FileState, ContentFacts>();
  for (const state of new Set(states)) {
    const content = contentOf(state);
    if (!content) continue;
    try {
      const bytes = () => read(store, content);
      facts.set(state, factsOf(state, store.contents.size(content) ?? 0, bytes));
    } catch (error) {
      facts.set(state, { kind: "missing", why: messageOf(error) });
    }
  }
  return facts;
}

export type Counted = LineCounts | { kind: "missing" } | { kind: "no lines" };

/** After this long a batch ends early, so that other work gets its turn. */
const TURN_MS = 40;

function countChange(store: Store, { before, after }: Change): Counted {
  const sides = [before, after].map((state) => (kindOf(state) === "file" ? contentOf(state) : undefined));
  if (sides[0] === sides[1]) return { kind: "no lines" };
  try {
    if (sides.some((id) => id && (store.contents.size(id) ?? 0) > DIFF_SIZE_LIMIT)) return { kind: "too complex" };
    const [old, current] = sides.map((id) => (id ? read(store, id) : Buffer.alloc(0))) as [Buffer, Buffer];
    const diff = diffContents(old, current);
    return diff.kind === "text" ? { kind: "text", ...countLines(diff.hunks) } : diff;
  } catch {
    return { kind: "missing" };
  }
}

/** Counts the lines of as many changes as fit in one turn, and at least of the first. `took` is in milliseconds. */
export function countChanges(store: Store, changes: readonly Change[]): { counted: Counted[]; took: number } {
  const start = performance.now();
  const counted: Counted[] = [];
  for (const change of changes) {
    counted.push(countChange(store, change));
    if (performance.now() - start > TURN_MS) break;
  }
  return { counted, took: performance.now() - start };
}

/** Each hover in a diff asks about the same two contents. */
let latest: { pair: string; diff: ContentDiff } | undefined;

export function compareStates(store: Store, from: FileState, to: FileState) {
  return compare(store, contentOf(from), contentOf(to));
}

function compare(store: Store, before: ContentId | undefined, after: ContentId | undefined) {
  const bytesOf = (content: ContentId | undefined) => (content ? read(store, content) : Buffer.alloc(0));
  const pair = `${before} ${after}`;
  if (latest?.pair !== pair) latest = { pair, diff: diffContents(bytesOf(before), bytesOf(after)) };
  if (latest.diff.kind !== "text")
    throw new Error("the file is binary, or comparing it line by line would take too long");
  return latest.diff;
}

/**
 * Finds Pi's hunks at some lines of one side of a prompt's diff, and returns their lines in the file as Pi left it, or
 * undefined if there are none. That diff is between snapshots, so it may also hold someone else's edits.
 */
export function findHunks(
  store: Store,
  { changes, sequence }: Pick<Item, "changes" | "sequence">,
  { path, side }: DiffOrigin,
  shown: ContentId | undefined,
  lines: Range,
): Range | undefined {
  const change = describeChanges(changes, sequence, store.contents).find((file) => file.path === path);
  if (!change) return undefined;
  const recorded = contentOf(change[side]);
  const own = recorded === shown ? lines : rangeBefore(compare(store, recorded, shown).hunks, lines);
  if (sizeOf(own) === 0) return undefined;
  const { before, after, hunks } = compareStates(store, change.before, change.after);
  const found = hunksAt(before, after, hunks, side, own);
  const [first, last] = [found[0], found.at(-1)];
  return first && last && { start: first.after.start, end: last.after.end };
}
