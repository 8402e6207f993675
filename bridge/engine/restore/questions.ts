// Gathers the reasons to ask the user before a restore into one dialog, which is the same in Pi and in VS Code.

import { type Change, describeChanges, overlay } from "../../../core/changes.ts";
import type { History, Prompt } from "../../../core/history/history.ts";
import { ancestorsOf, baseName } from "../../../core/paths.ts";
import type { Action, ReadyPreview } from "../../../core/protocol.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import { listNames, printable } from "../../../core/words.ts";
import { hasSideFiles, openForWriting } from "../fs/live-files.ts";
import { type GitPlan, movesRefs } from "../git/restore-plan.ts";
import { isGenerated } from "../working-copy/ignore-rules.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import { gitCautions, unsureGitChanges } from "./git-part.ts";
import type { Intent } from "./intent.ts";
import type { SessionView } from "./open-session.ts";
import type { Plan } from "./plan.ts";
import { droppedVersions, liveFilesOf, unrecordedAmong } from "./refusals.ts";
import { fileNames, nameInList } from "./wording.ts";

export interface Circumstances {
  workspace: Workspace;
  session: SessionView;
  /** The files as they are now, if `promptsToPassOver` has any. */
  snapshot: SnapshotId | undefined;
  /** The keys of the prompts whose sub-agents are still running. */
  promptsWithSubAgents: ReadonlySet<string>;
}

/** The prompts with an open-ended call and no step that an undo would pass over, and that none has passed over yet. */
export function promptsToPassOver({ items, stacks }: History, action: Action): Prompt[] {
  const oldest = action.op === "undo" ? stacks.undo.slice(-(action.count ?? 1))[0] : undefined;
  const later = oldest ? items.slice(items.lastIndexOf(oldest)) : [];
  const position = (key: string | undefined) => items.findLastIndex((item) => item.key === key);
  const undos = later.flatMap((item) => (item.kind === "restore" && item.op === "undo" ? [item] : []));
  const isPassed = ({ key }: Prompt) =>
    undos.some((undo) => position(undo.through) < position(key) && position(key) < position(undo.key));
  return later.filter(
    (item): item is Prompt => item.kind === "prompt" && !item.isStep && !!item.openEnded && !isPassed(item),
  );
}

/** What a restore would do, with the question that it needs first, if any. */
export function previewOf(intent: Intent, plan: Plan, git: GitPlan, circumstances: Circumstances): ReadyPreview {
  const { op, title, steps } = intent;
  const verb = title.split(" ", 1)[0] ?? title;
  const unsureGit = unsureGitChanges(intent, git);
  const unsure = [listNames(fileNames(plan.unsure), 2), unsureGit.length > 0 ? "git's state" : ""].filter(Boolean);
  const needYes = [
    ...passingOver(intent, circumstances),
    ...runningSubAgents(intent, circumstances),
    ...(op === "undo" || op === "redo" ? outOfSync(plan, circumstances.session) : []),
    ...missingVersions(plan),
    ...removedByHunk(intent, plan),
    ...unrecordedPrompts(intent, circumstances.session),
    ...(movesRefs(git) ? [] : movedHead(intent, plan, circumstances.workspace)),
  ];
  return {
    kind: "ready",
    title,
    steps: steps.length,
    files: listedFiles(plan, circumstances.workspace),
    overwritten: plan.overwritten,
    cautions: [...needYes, ...gitCautions(intent, git), ...unsureChanges(plan.unsure, unsureGit)],
    options: optionsOf(verb, unsure, movesRefs(git)),
    ...(needYes.length === 0 && { unattended: movesRefs(git) || unsureGit.length > 0 ? { filesOnly: true } : {} }),
    token: circumstances.session.token,
  };
}

/** A moved file whose edits give way is listed under each of its names, as `overwritten` has one of them. */
function listedFiles({ changes, overwritten }: Plan, { store }: Workspace): string[] {
  const edited = new Set(overwritten);
  return describeChanges(changes, [], store.contents).flatMap((file) =>
    file.from !== undefined && (edited.has(file.from) || edited.has(file.path))
      ? [file.from, file.path]
      : nameInList(file),
  );
}

/** `unsure` names what may not be Pi's. */
function optionsOf(verb: string, unsure: string[], movesRefs: boolean): ReadyPreview["options"] {
  const goAhead = movesRefs ? { movesRefs } : {};
  const all = unsure.length > 0 ? `${verb} everything` : movesRefs ? `${verb} files and git` : verb;
  const leave = `Leave ${unsure.join(" and ")}${unsure.length > 1 ? "," : ""} and ${verb.toLowerCase()} the rest`;
  return [
    { label: all, choice: goAhead },
    ...(movesRefs ? [{ label: `${verb} files only`, choice: { filesOnly: true } }] : []),
    ...(unsure.length > 0 ? [{ label: leave, choice: { ...goAhead, leaveUnsure: true } }] : []),
  ];
}

function unsureChanges(unsure: readonly Change[], git: { command: string; what: string }[]): string[] {
  const byCommand = [...Map.groupBy(unsure, (change) => change.unsure ?? "")];
  const sentences = byCommand.map(
    ([command, changes]) => `${listNames(fileNames(changes), 8)} changed while \`${printable(command)}\` ran.`,
  );
  const aboutGit = git.map(({ command, what }) => `git changed (${what}) while \`${printable(command)}\` ran.`);
  const doubt = "That may have been you or another program, not Pi.";
  const saved = unsure.length > 0 ? ["What is taken back from the files goes to the recovered edits."] : [];
  const all = [...sentences.slice(0, 5), ...aboutGit.slice(0, 3)];
  return all.length > 0 ? [[...all, doubt, ...saved].join(" ")] : [];
}

function passingOver({ action, steps }: Intent, circumstances: Circumstances): string[] {
  const prompt = promptsToPassOver(circumstances.session.history, action).findLast((one) =>
    tracesOf(one, circumstances),
  );
  if (!prompt) return [];
  const subject = prompt.title.replace(/^p/, "P");
  const ran = `${subject} ran \`${printable(prompt.openEnded?.command ?? "")}\` and left nothing to undo`;
  return [`${ran}, but ${tracesOf(prompt, circumstances)}. This would pass over it and take back ${steps[0]?.title}.`];
}

/** A clause on why a prompt that is no step may have done something all the same. */
function tracesOf(prompt: Prompt, { workspace, session, snapshot }: Circumstances): string | undefined {
  const isOutput = (path: string) =>
    [path, ...ancestorsOf(path)].some((one) => [true, false].some((isFolder) => isGenerated(baseName(one), isFolder)));
  const touched = prompt.uncovered.filter(
    ({ path, why, isGone }) => why !== "live" && (isGone || why !== "ignored" || !isOutput(path)),
  );
  if (touched.length > 0) return `it touched ${listNames(touched.map(({ path }) => path))}, which undo does not cover`;
  if (prompt.limited) return "only the files that Pi names are covered here";
  if (!prompt.openEnded || !snapshot) return undefined;
  const { items } = session.history;
  const explained = overlay(items.slice(items.lastIndexOf(prompt)).flatMap((item) => item.sequence));
  const changes = workspace.store.snapshots
    .diff(prompt.openEnded.snapshot, snapshot)
    .filter(({ path, after }) => explained.get(path)?.after !== after);
  const live = new Set([
    ...liveFilesOf(prompt),
    ...openForWriting(
      workspace.disk,
      changes.map(({ path }) => path),
    ),
  ]);
  const changed = fileNames(changes.filter(({ path }) => !live.has(path) && !hasSideFiles(workspace.disk, path)));
  return changed.length > 0 ? `${listNames(changed)} changed after it began` : undefined;
}

function runningSubAgents({ op, steps }: Intent, { session, promptsWithSubAgents }: Circumstances): string[] {
  const { items } = session.history;
  const later =
    op === "undo" && steps[0] && promptsWithSubAgents.size > 0 ? items.slice(items.lastIndexOf(steps[0])) : [];
  const prompt = later.find(({ key }) => promptsWithSubAgents.has(key));
  return prompt
    ? [`A Pi that ${prompt.title} started is still running. What it changes from now on is not undone.`]
    : [];
}

function removedByHunk({ merge }: Intent, { changes }: Plan): string[] {
  const removed = merge?.lines ? fileNames(changes.filter(({ after }) => after === "absent")) : [];
  return removed.length > 0 ? [`That change is the whole of ${listNames(removed)}, so this deletes the file.`] : [];
}

function unrecordedPrompts({ action }: Intent, { history: { items } }: SessionView): string[] {
  if (action.op !== "restoreBefore") return [];
  return unrecordedAmong(items.slice(items.findLastIndex(({ key }) => key === action.prompt)));
}

function missingVersions({ left }: Plan): string[] {
  const paths = [...left].filter(([, why]) => why === "dropped").map(([path]) => path);
  return paths.length > 0 ? [`Not everything can be put back: ${droppedVersions(listNames(paths))}.`] : [];
}

function outOfSync({ changes }: Plan, { record: { drift } }: SessionView): string[] {
  const drifted = new Set(drift.map(({ path }) => path));
  const paths = changes.map(({ path }) => path).filter((path) => drifted.has(path));
  return paths.length > 0 ? [`Out of sync with this branch: ${listNames(paths)}.`] : [];
}

function movedHead({ steps }: Intent, { overwritten }: Plan, workspace: Workspace): string[] {
  const head = overwritten.length > 0 ? workspace.head() : undefined;
  const hasMoved = head !== undefined && steps.some((step) => step.head !== undefined && step.head !== head);
  return hasMoved
    ? [`git's HEAD has moved since, and these files have changed: ${listNames(overwritten)}. Commits stay.`]
    : [];
}
