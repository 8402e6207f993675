import { type Change, describeChanges, type FileChange } from "../../../core/changes.ts";
import { listGitChanges } from "../../../core/git/wording.ts";
import type { History, Item } from "../../../core/history/history.ts";
import { baseName } from "../../../core/paths.ts";
import { clip, count, listNames } from "../../../core/words.ts";
import { type OwnWrite, openForWriting } from "../fs/live-files.ts";
import type { GitPlan } from "../git/restore-plan.ts";
import { isGenerated } from "../working-copy/ignore-rules.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { changedDependencyLists } from "./dependencies.ts";
import type { Intent } from "./intent.ts";
import type { ReasonToLeave } from "./left-files.ts";
import type { Plan } from "./plan.ts";
import { droppedVersions, gapsOf, namesTaken, passedOver } from "./refusals.ts";

const PAST: Record<string, string> = {
  Undo: "Undid",
  Redo: "Redid",
  Revert: "Reverted",
  Reject: "Rejected",
  Restore: "Restored",
  Sync: "Synced",
  Recover: "Recovered",
};

const inThePast = (title: string) => title.replace(/^\w+/, (verb) => PAST[verb] ?? verb);

export const fileNames = (changes: readonly Change[]) => describeChanges(changes).map((file) => file.path);

/** How a restore's list names a file. One that moves has both its names. */
export const nameInList = ({ path, from }: FileChange) => (from === undefined ? path : `${from} → ${path}`);

export function summary({ title, op, steps }: Intent, written: readonly FileChange[], git: GitPlan): string {
  const files = written.map(nameInList);
  // The title of a revert, or of its undo, may name the files already.
  const mayNameFiles = op === "revert" || steps.some((step) => step.kind === "restore");
  const isNamed = [listNames(files), listNames(files, 2)].some((names) => `${title} `.includes(` ${names} `));
  if (mayNameFiles && files.length > 0 && isNamed) return `${inThePast(title)}.`;
  const restored = [
    ...(files.length > 0 ? [`${count(files.length, "file")} (${listNames(files)})`] : []),
    ...(git.changes.length > 0 ? [`git (${listGitChanges(git.changes)})`] : []),
  ];
  return `${inThePast(title)}: ${restored.join(" and ") || "no covered file needed to change"}.`;
}

/**
 * The ignored logs and caches that changed during these prompts, but that another program writes: it has them open, or
 * has written them since Pi last wrote. To name them would be to say, after every command, that a server is running.
 */
function logsOfOthers(items: readonly Item[], { disk }: Workspace, { time }: OwnWrite): Set<string> {
  const gaps = items.flatMap((item) => (item.kind === "prompt" ? item.uncovered : []));
  const logs = new Set(
    gaps.flatMap(({ path, why, isGone }) =>
      why === "ignored" && !isGone && isGenerated(baseName(path), false) ? path : [],
    ),
  );
  const isWrittenSince = (path: string) => {
    const stat = disk.stat(path);
    return typeof stat !== "string" && time > 0 && stat.ctimeMs > time;
  };
  const written = new Set([...logs].filter(isWrittenSince));
  return written.union(new Set(openForWriting(disk, [...logs.difference(written)])));
}

/** `lastWrite` is from before this restore. */
export function notes(
  intent: Intent,
  plan: Plan,
  history: History,
  workspace: Workspace,
  lastWrite: OwnWrite,
): string[] {
  const { changes, left, occupied } = plan;
  const skipped = intent.op === "undo" ? passedOver(history, intent.steps[0]) : [];
  const outermost = occupied.filter((path) => !occupied.some((other) => path.startsWith(`${other}/`)));
  const leftAs = (reason: ReasonToLeave) => [...left].filter(([, why]) => why === reason).map(([path]) => path);
  const lists = changedDependencyLists(changes, workspace.store);
  const items = intent.op === "revert" ? [] : [...intent.steps, ...skipped];
  const unnamed = logsOfOthers(items, workspace, lastWrite);
  // The restore itself has just written these, so their times say nothing of another program.
  for (const { path } of changes) unnamed.delete(path);
  const sentence = (names: readonly string[], text: (list: string) => string) =>
    names.length > 0 ? [text(listNames(names))] : [];
  return [
    ...gapsOf(items, leftAs("live"), unnamed),
    ...sentence(
      leftAs("changed since"),
      (list) => `Left as it is, as it is ignored and has changed again since: ${list}.`,
    ),
    ...sentence(
      leftAs("cannot be saved"),
      (list) => `Left as it is, as what is there now cannot be saved or replaced whole: ${list}.`,
    ),
    ...sentence(leftAs("dropped"), (list) => `Left as it is, as ${droppedVersions(list)}.`),
    ...sentence(
      leftAs("moved in"),
      (list) => `Left in place, as it was moved in from a place that is not covered: ${list}.`,
    ),
    ...sentence(intent.op === "revert" ? [] : outermost, (list) => `Left in place, as it holds other files: ${list}.`),
    ...sentence(intent.namesLeft ?? [], namesTaken),
    ...sentence(lists, (list) => `Installed dependencies are not covered. Install them again to match ${list}.`),
  ];
}

/**
 * Tells the model what is no longer as it left it. It becomes a session entry, so it stays short. `top` is the way from
 * Pi's folder to the workspace, and is empty if they are the same.
 */
export function noteForModel(
  intent: Intent,
  written: readonly FileChange[],
  git: GitPlan,
  top: string,
): string | undefined {
  const verbs = { added: "re-created", modified: "rewritten", deleted: "removed", renamed: "moved back" };
  const describe = ({ path, kind, from }: FileChange) => `${path} (${verbs[kind]}${from ? ` from ${from}` : ""})`;
  const files = written.map(describe);
  const moved = git.changes.length > 0 ? [`git was changed to match: ${listGitChanges(git.changes)}.`] : [];
  const aboutGit = [...moved, ...git.staying, ...git.notes].join(" ");
  if (files.length === 0 && !aboutGit) return undefined;
  const lead = `The user restored files with Pi Timeline. ${clip(inThePast(intent.title), 90)}.`;
  const base = top && `These paths start at ${top}/, not at your working directory.`;
  for (let most = 12; ; most--) {
    const changed =
      files.length > 0 && `Changed on disk, so read again before relying on them: ${listNames(files, most)}.`;
    const note = [lead, changed, base, clip(aboutGit, 120 + 15 * most)].filter(Boolean).join(" ");
    if (most === 0 || Buffer.byteLength(JSON.stringify(note)) < 750) return note;
  }
}
