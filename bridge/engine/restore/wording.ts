import { type Change, describeChanges, type FileChange } from "../../../core/changes.ts";
import type { History } from "../../../core/history/history.ts";
import type { Preview } from "../../../core/protocol.ts";
import { clip, count, listNames } from "../../../core/words.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import type { Intent } from "./intent.ts";
import type { OpenSession } from "./open-session.ts";
import type { Plan } from "./plan.ts";
import { gapsOf, passedOver } from "./refusals.ts";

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

export function notes(intent: Intent, { movedIn, occupied, withheld }: Plan, history: History): string[] {
  const skipped = intent.op === "undo" ? passedOver(history, intent.steps[0]) : [];
  const outermost = occupied.filter((path) => !occupied.some((other) => path.startsWith(`${other}/`)));
  return [
    ...(intent.op === "revert" ? [] : gapsOf([...intent.steps, ...skipped])),
    withheld.length > 0 &&
      `The earlier ${listNames(withheld)} is in the recovered edits. Move the new one away to recover it.`,
    movedIn.length > 0 && `Left in place, as it was moved in from a place that is not covered: ${listNames(movedIn)}.`,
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

/** What a restore would do, with the reasons to ask the user first. */
export function previewOf(
  workspace: Workspace,
  session: OpenSession,
  { op, title, steps }: Intent,
  { changes, overwritten }: Plan,
) {
  const drifted = new Set(op === "undo" || op === "redo" ? session.drift.map(({ path }) => path) : []);
  const outOfSync = changes.map(({ path }) => path).filter((path) => drifted.has(path));
  const head = overwritten.length > 0 ? workspace.head() : undefined;
  const cautions: string[] = [];
  if (outOfSync.length > 0) cautions.push(`Out of sync with this branch: ${listNames(outOfSync)}.`);
  if (head !== undefined && steps.some((step) => step.head !== undefined && step.head !== head)) {
    cautions.push(`git's HEAD has moved since, and these files have changed: ${listNames(overwritten)}. Commits stay.`);
  }
  const files = fileNames(changes);
  return {
    kind: "ready",
    title,
    steps: steps.length,
    files,
    overwritten,
    cautions,
    token: session.token,
  } satisfies Preview;
}
