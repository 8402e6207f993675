// Works out the restore that gives one file a version from history: "Restore This Version", or taking a file from
// another attempt. It is a step like a revert, and is recorded as one, which every version of Pi Timeline can undo.
import { type Change, describeChanges, overlay } from "../../../core/changes.ts";
import { isObserved } from "../../../core/file-state.ts";
import { attemptsOf, changesToEnd } from "../../../core/history/attempts.ts";
import type { History } from "../../../core/history/history.ts";
import { databaseOf } from "../../../core/paths.ts";
import type { Action } from "../../../core/protocol.ts";
import type { Store } from "../../../core/store/store.ts";
import { firstLine, listNames } from "../../../core/words.ts";
import { nothing, refusal } from "./refusals.ts";

type Take = Extract<Action, { op: "take" }>;

export function taking({ path, from }: Take, history: History, store: Store): { title: string; wanted: Change[] } {
  const { title, wanted } =
    "attempt" in from ? fromAttempt(path, from.attempt, history, store) : fromRecord(path, from, store);
  if (wanted.some(({ after }) => !isObserved(after))) throw refusal(title, "that version was not recorded");
  // Each file is expected to be as any session last left it, so that only edits by hand count as overwritten. The other
  // marks of a change are about taking it back, which this is not.
  const toVersion = ({ path, before, after, named }: Change): Change => ({
    path,
    before: store.lastStateOf(path) ?? before,
    after,
    ...(named && { named }),
  });
  return { title, wanted: wanted.map(toVersion) };
}

/** A file that has another name in the attempt is renamed too. */
function fromAttempt(path: string, leaf: string, history: History, store: Store) {
  const attempt = attemptsOf(history).find((other) => other.leaf === leaf);
  const start = `Restore ${listNames([path])} from`;
  if (!attempt) throw refusal(`${start} another attempt`, "the session has moved on; try again");
  const title = `${start} the attempt that ends with ${attempt.prompts.at(-1)?.title}`;
  const { changes, lost } = changesToEnd(history, attempt);
  if (lost?.missing) throw refusal(title, lost.missing.detail);
  const file = describeChanges(changes, [], store.contents).find((one) => one.path === path);
  const names = new Set([path, file?.from ?? path].map(databaseOf));
  const wanted = changes.filter((change) => names.has(databaseOf(change.path)));
  if (wanted.length === 0) throw nothing(`Both attempts end with the same ${listNames([path])}.`);
  return { title, wanted };
}

function fromRecord(path: string, from: Exclude<Take["from"], { attempt: string }>, store: Store) {
  const { key, path: then = path, side = "after" } = from;
  const title = `Restore ${listNames([path])} from ${side === "before" ? "before " : ""}${firstLine(from.name, 150)}`;
  const change = overlay(store.sequenceOf(key)).get(then);
  if (!change) throw refusal(title, "that version is no longer in the store");
  return { title, wanted: [{ ...change, path, after: change[side] }] };
}
