import { type Change, describeChanges, type FileChange, othersVersions, overlay } from "../changes.ts";
import type { Missing } from "../store/records.ts";
import type { SnapshotId } from "../store/snapshots.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../words.ts";
import type { History, Item, Prompt } from "./history.ts";

/** Who made a change: this session's Pi, a restore, someone else (the user, another program or Pi), or several. */
export type Author = "pi" | "restore" | "other" | "mixed";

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
  return { kind: "files", files: describeChanges(item.changes).map((file) => ({ ...file, author: "restore" })) };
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
  const byPi = overlay(items.flatMap((item) => (item.kind === "prompt" ? item.sequence : [])));
  const isOnePrompt = items.length === 1 && items[0]?.kind === "prompt";
  for (const change of known.values()) {
    // Snapshots lack named paths. They also lack a change of Pi's that someone took back before the prompt ended.
    const isLeftOut = change.named !== undefined || (isOnePrompt && !changes.has(change.path));
    if (isLeftOut && change.before !== change.after) changes.set(change.path, change);
  }
  const interrupted = new Set(othersVersions(sequence).map(({ path }) => path));
  const authorOf = (path: string): Author => {
    const [ours, all] = [known.get(path), changes.get(path)];
    if (!ours) return "other";
    if (interrupted.has(path) || ours.before !== all?.before || ours.after !== all.after) return "mixed";
    return byPi.has(path) ? "pi" : "restore";
  };
  const files = describeChanges([...changes.values()], sequence).map((file) => ({
    ...file,
    author: authorOf(file.path),
  }));
  return { kind: "files", from, to, files };
}
