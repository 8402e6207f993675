import { type Change, describeChanges, type FileChange } from "../../../core/changes.ts";
import type { History } from "../../../core/history/history.ts";
import { clip, count, listNames } from "../../../core/words.ts";
import { gapsOf, passedOver } from "./gaps.ts";
import type { Intent } from "./intent.ts";
import type { Plan } from "./plan.ts";

const PAST: Record<string, string> = {
  Undo: "Undid",
  Redo: "Redid",
  Revert: "Reverted",
  Sync: "Synced",
  Recover: "Recovered",
};

const inThePast = (title: string) => title.replace(/^\w+/, (verb) => PAST[verb] ?? verb);

export const fileNames = (changes: readonly Change[]) => describeChanges(changes).map((file) => file.path);

export function summary({ title }: Intent, { changes }: Plan): string {
  const files = fileNames(changes);
  if (
    title.startsWith(`Revert ${files.join()} from `) ||
    title.startsWith(`Revert a change to ${files.join()} from `)
  ) {
    return `${inThePast(title)}.`;
  }
  const what =
    files.length > 0 ? `${count(files.length, "file")} (${listNames(files)})` : "no covered file needed to change";
  return `${inThePast(title)}: ${what}.`;
}

export function notes(intent: Intent, { strays, occupied, withheld }: Plan, history: History): string[] {
  const skipped = intent.op === "undo" ? passedOver(history, intent.steps[0]) : [];
  const outermost = occupied.filter((path) => !occupied.some((other) => path.startsWith(`${other}/`)));
  return [
    ...(intent.op === "revert" ? [] : gapsOf([...intent.steps, ...skipped])),
    withheld.length > 0 &&
      `The earlier ${listNames(withheld)} is in the recovered edits. Move the new one away to recover it.`,
    strays.length > 0 && `Left in place, as it was moved in from a place that is not covered: ${listNames(strays)}.`,
    intent.op !== "revert" &&
      outermost.length > 0 &&
      `Left in place, as it holds other files: ${listNames(outermost)}.`,
  ].filter((note) => typeof note === "string");
}

/** Tells the model which files are no longer as it left them. It becomes a session entry, so it stays short. */
export function noteForModel(intent: Intent, { changes }: Plan): string | undefined {
  const verbs = { added: "re-created", modified: "rewritten", deleted: "removed", renamed: "moved back" };
  const describe = ({ path, kind }: FileChange) => `${path} (${verbs[kind]})`;
  const files = describeChanges(changes).map(describe);
  if (files.length === 0) return undefined;
  const lead = `The user restored files with Pi Timeline. ${clip(inThePast(intent.title), 90)}.`;
  for (let most = 12; ; most--) {
    const note = `${lead} Changed on disk, so read again before relying on them: ${listNames(files, most)}.`;
    if (most === 0 || Buffer.byteLength(JSON.stringify(note)) < 750) return note;
  }
}
