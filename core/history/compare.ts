import { type Change, compose, describeChanges, type FileChange, overlay } from "../changes.ts";
import type { FileState } from "../file-state.ts";
import type { Missing } from "../store/records.ts";
import type { SnapshotId } from "../store/snapshots.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../words.ts";
import { type Author, authorsIn } from "./authors.ts";
import type { History, Item, Prompt } from "./history.ts";

export interface ComparedFile extends FileChange {
  author: Author;
}

export type Comparison =
  { kind: "files"; from?: SnapshotId; to?: SnapshotId; files: ComparedFile[] } | ({ kind: "missing" } & Missing);

const NO_SNAPSHOT: Missing = { reason: "failed", detail: "the first snapshot had not been taken yet" };

/** One end of a comparison: the workspace just before or just after a prompt. */
export interface Moment {
  prompt: Prompt;
  side: "before" | "after";
}

/** All that changed on disk while a prompt ran, whoever did it; or what a restore wrote. */
export function compareItem(store: Store | undefined, item: Item): Comparison {
  if (item.missing) return { kind: "missing", ...item.missing };
  if (item.kind === "prompt") return compareSnapshots(store, item.before, item.after, [item]);
  return {
    kind: "files",
    files: describeChanges(item.changes, [], store?.contents).map((file) => ({
      ...file,
      author: "restore",
      unsure: undefined,
    })),
  };
}

/** All that changed between two moments of the branch, `from` being the earlier. */
export function compareMoments(
  store: Store | undefined,
  history: Pick<History, "items">,
  from: Moment,
  to: Moment,
): Comparison {
  const missing = from.prompt.missing ?? to.prompt.missing;
  if (missing) return { kind: "missing", ...missing };
  const items = history.items.slice(position(history, from), position(history, to));
  return compareSnapshots(store, from.prompt[from.side], to.prompt[to.side], items);
}

/** All that changed from a moment to a later snapshot, such as one of the files as they are now. */
export function compareToSnapshot(
  store: Store,
  history: Pick<History, "items">,
  from: Moment,
  to: SnapshotId,
): Comparison {
  if (from.prompt.missing) return { kind: "missing", ...from.prompt.missing };
  return compareSnapshots(store, from.prompt[from.side], to, history.items.slice(position(history, from)));
}

/**
 * What some prompts did, and nothing else. Where a restore or someone else changed a file between two of Pi's changes,
 * the file is listed once for each unbroken run of them, oldest first.
 */
export function comparePrompts(store: Store | undefined, prompts: readonly Prompt[]): Comparison {
  const missing = prompts.find((prompt) => prompt.missing)?.missing;
  if (missing) return { kind: "missing", ...missing };
  const sequence = prompts.flatMap((prompt) => prompt.sequence);
  /** The first run of each path, then the second of those that have one, and so on. */
  const rounds: Change[][] = [];
  const latest = new Map<string, { round: number; after: FileState }>();
  for (const change of sequence.flat()) {
    const last = latest.get(change.path);
    const round = last ? last.round + Number(last.after !== change.before) : 0;
    latest.set(change.path, { round, after: change.after });
    rounds[round] ??= [];
    rounds[round].push(change);
  }
  const files = rounds.flatMap((changes) => describeChanges(compose([changes]), sequence, store?.contents));
  files.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
  return { kind: "files", files: files.map((file) => ({ ...file, author: "pi" })) };
}

function position(history: Pick<History, "items">, { prompt, side }: Moment): number {
  return history.items.findLastIndex((item) => item.key === prompt.key) + (side === "after" ? 1 : 0);
}

function compareSnapshots(
  store: Store | undefined,
  from: SnapshotId | undefined,
  to: SnapshotId | undefined,
  items: readonly Item[],
): Comparison {
  if (!store || !from || !to) return { kind: "missing", ...NO_SNAPSHOT };
  let changes: Map<string, Change>;
  try {
    changes = overlay([store.snapshots.diff(from, to)]);
  } catch (error) {
    return { kind: "missing", reason: "cleaned", detail: messageOf(error) };
  }
  const sequence = items.flatMap((item) => item.sequence);
  const known = overlay(sequence);
  const isOnePrompt = items.length === 1 && items[0]?.kind === "prompt";
  for (const change of known.values()) {
    // Snapshots lack named paths. They also lack a change of Pi's that someone took back before the prompt ended.
    const isLeftOut = change.named !== undefined || (isOnePrompt && !changes.has(change.path));
    if (isLeftOut && change.before !== change.after) changes.set(change.path, change);
  }
  const authorOf = authorsIn(items, changes, store.contents);
  const files = describeChanges([...changes.values()], sequence, store.contents).map((file) => ({
    ...file,
    ...authorOf(file),
  }));
  return { kind: "files", from, to, files };
}
