import type { Attempt } from "../../core/history/attempts.ts";
import type { Item, Prompt } from "../../core/history/history.ts";
import { count, listNames, printable } from "../../core/words.ts";
import { changesBetween, inheritedCount, itemsBetween } from "../diff/changes.ts";
import type { Session } from "../model/session.ts";
import type { MarkedFile } from "../model/status.ts";
import { shortTime } from "../shared/format.ts";
import type { TreeRow } from "../shared/rows.ts";
import { attemptRow, attemptRowId, attemptsByPlace } from "./attempt-rows.ts";
import { commitRows, type PlacedCommit, placeCommits } from "./commit-rows.ts";
import { withDayRows } from "./day-rows.ts";
import { fileRows } from "./file-rows.ts";
import { itemRow, type TimelineContext } from "./item-rows.ts";
import { revertRows } from "./revert-rows.ts";
import { type ChangeSummary, countKey } from "./summaries.ts";

// Older prompts are folded into blocks. Only rows that are shown cost anything, so a long session costs no more
// than a short one.
const BLOCK = 50;
const ALWAYS_SHOWN = 20;

/** A prompt, and the reverts and commits that came after it and before the next. */
interface PromptGroup {
  prompt: Prompt;
  previous: Prompt | undefined;
  reverts: Item[];
  /** Newest first. */
  commits: PlacedCommit[];
  /** The other attempts that left the branch between this prompt and the next. */
  attempts: Attempt[];
}

/** The last prompt, and the last revert after it. */
type Latest = readonly (Item | undefined)[];

/** Groups the branch by prompt. `start` holds what came before the first. */
function groupsOf({ session, commitLog }: TimelineContext) {
  const { items, prompts } = session.history;
  const placed = placeCommits(commitLog?.get(session.workspace, prompts) ?? [], prompts);
  const groups: PromptGroup[] = [];
  const attempts = attemptsByPlace(session);
  const start = { reverts: [] as Item[], attempts: attempts.get(undefined) ?? [] };
  for (const item of items) {
    if (item.kind === "prompt") {
      groups.push({
        prompt: item,
        previous: groups.at(-1)?.prompt,
        reverts: [],
        commits: placed.get(item.key) ?? [],
        attempts: [],
      });
    } else if (item.isStep) (groups.at(-1) ?? start).reverts.push(item);
    (groups.at(-1) ?? start).attempts.unshift(...(attempts.get(item.key) ?? []));
  }
  return { groups, start };
}

const idsOf = ({ prompt, reverts, attempts }: PromptGroup) => [
  prompt.key,
  `${prompt.key} between`,
  ...reverts.map(({ key }) => key),
  ...attempts.map(attemptRowId),
];

function groupRows(context: TimelineContext, groups: readonly PromptGroup[], latest: Latest = []): TreeRow[] {
  return groups.toReversed().flatMap(({ prompt, previous, reverts, commits, attempts }) => {
    const unplaced = [...commits];
    const commitsSince = (time: number) =>
      commitRows(unplaced.splice(0, unplaced.findLastIndex((commit) => commit.time >= time) + 1), prompt);
    const rows = [
      ...revertRows(context, reverts, latest).flatMap((row) => [...commitsSince(row.time ?? 0), row]),
      ...commitsSince(0),
      ...attempts.map((attempt) => attemptRow(context, attempt)),
      itemRow(context, prompt, { isLatest: latest.includes(prompt) }),
    ];
    const between = previous && betweenRow(context, previous, prompt);
    return between ? [...rows, between] : rows;
  });
}

/** Makes rows for the latest prompts, then blocks of older ones. A block is not folded while a row in it is in use. */
function foldedRows(
  context: TimelineContext,
  groups: readonly PromptGroup[],
  inUse: ReadonlySet<string>,
  latest?: Latest,
): TreeRow[] {
  const blocks: TreeRow[] = [];
  let folded = 0;
  for (; groups.length - folded >= BLOCK + ALWAYS_SHOWN; folded += BLOCK) {
    const block = groups.slice(folded, folded + BLOCK);
    if (inUse.size > 0 && block.flatMap(idsOf).some((id) => inUse.has(id))) break;
    const [first, last] = [(block[0] as PromptGroup).prompt, (block.at(-1) as PromptGroup).prompt];
    blocks.unshift({
      id: `block ${first.key}`,
      look: { label: `Prompts ${first.number}–${last.number}`, description: shortTime(last.time), icon: ["layers"] },
      children: () => withDayRows(context.session.history.items, groupRows(context, block)),
    });
  }
  return [...groupRows(context, groups.slice(folded), latest), ...blocks];
}

/** The top rows of the Timeline, newest first. */
export function timelineRows(context: TimelineContext, inUse: ReadonlySet<string>): TreeRow[] {
  const { session } = context;
  const { groups, start } = groupsOf(context);
  const latest = [groups.at(-1)?.prompt, groups.at(-1)?.reverts.at(-1)];
  const inherited = groups.slice(0, inheritedCount(session));
  const forkPoint = inherited.at(-1);
  // A revert or commit that follows the last inherited prompt may be the fork's own, so it stays in sight.
  const sinceFork = forkPoint?.reverts.splice(0) ?? [];
  const attemptsSinceFork = forkPoint?.attempts.splice(0) ?? [];
  const commitsSinceFork = forkPoint ? commitRows(forkPoint.commits.splice(0), forkPoint.prompt) : [];
  const inheritedRow: TreeRow = {
    id: "inherited",
    look: {
      label: "Inherited",
      description: count(inherited.length, "prompt"),
      tooltip: "The prompts of the session that this one was forked from. They can still be undone.",
      icon: ["repo-forked"],
    },
    children: () => withDayRows(session.history.items, foldedRows(context, inherited, new Set())),
  };
  return withDayRows(session.history.items, [
    ...(adviceFor(session, context.mayReconnect)?.actions ?? []),
    ...driftRows(session),
    ...foldedRows(context, groups.slice(inherited.length), inUse, latest),
    ...commitsSinceFork,
    ...revertRows(context, sinceFork, latest),
    ...attemptsSinceFork.map((attempt) => attemptRow(context, attempt)),
    ...(forkPoint ? [inheritedRow] : []),
    ...revertRows(context, start.reverts, groups.length === 0 ? start.reverts : []),
    ...start.attempts.map((attempt) => attemptRow(context, attempt)),
  ]);
}

/** A server that appends to a file which git does not ignore would put a row between every two prompts. */
function isGrowingLog({ history }: Session, file: MarkedFile, { counts }: ChangeSummary): boolean {
  const counted = counts.get(countKey(file));
  if (file.kind !== "modified" || (counted && (counted.kind !== "text" || counted.removed > 0))) return false;
  return history.prompts.some(({ uncovered }) =>
    uncovered.some(({ path, why }) => why === "live" && path === file.path),
  );
}

/** The row of what others changed between two prompts, if there is any. */
function betweenRow({ session, summaries }: TimelineContext, earlier: Prompt, later: Prompt): TreeRow | undefined {
  if (earlier.missing || later.missing || !earlier.after || !later.before || earlier.after === later.before) return;
  const id = `${later.key} between`;
  const inputs = [earlier, later.before, itemsBetween(session, earlier, later).length];
  const compare = () => changesBetween(session, earlier, later);
  const summary = summaries.get(session.store, { id, inputs, compare, isOwn: () => true });
  if (!summary?.size || summary.files.every((file) => isGrowingLog(session, file, summary))) return undefined;
  const target = { session: session.id, key: later.key, scope: "between" as const };
  const heading = `Between prompts ${earlier.number} and ${later.number}`;
  const { size } = summary;
  return {
    ...target,
    id,
    look: {
      label: "Between prompts",
      description: size.brief,
      tooltip: `${heading}\n${size.inFull}\n\nYou, another program or another branch of the session made these changes.`,
      spoken: `${heading}, ${size.inFull}`,
      icon: ["account", "descriptionForeground"],
      resource: { name: "", badge: size.badge },
      context: "between files",
    },
    children: () => fileRows(summary, { target, canRevert: false }),
  };
}

const action = (label: string, icon: string, command: string, description?: string): TreeRow => ({
  id: command,
  look: { label, description, icon: [icon, "textLink.foreground"], command: `piTimeline.${command}` },
});

/** The message and the buttons above the prompts while nothing is being recorded, which say why and what to do. */
export function adviceFor(
  { fault, bridge, isOpenElsewhere, file, history }: Session,
  mayReconnect = false,
): { message?: string; actions: TreeRow[] } | undefined {
  if (fault) {
    // An invisible space after each slash lets a long path wrap.
    return {
      message: `History is incomplete: ${printable(fault).replace(/[/\\]/g, "$&\u200b")}.`,
      actions: [action("Show Log", "output", "showLog")],
    };
  }
  const last = history.items.at(-1);
  if (bridge || isOpenElsewhere || !last) return undefined;
  if (last.missing?.reason !== "unrecorded") {
    return file && !mayReconnect
      ? { actions: [action("Resume in Pi", "terminal", "resumePi", "not running")] }
      : undefined;
  }
  return {
    // A session that changed no file holds no sign of the bridge, so the two causes cannot be told apart.
    message: "There are no snapshots: history was cleared, or Pi ran without the bridge. To record your next prompts:",
    actions: [action("Start Pi", "terminal", "startPi"), action("Install Bridge", "plug", "installBridge")],
  };
}

function driftRows({ drift, outOfSync }: Session): TreeRow[] {
  if (!outOfSync) return [];
  const names = drift.length > 0 ? ` (${listNames(drift, 10)})` : "";
  const look: TreeRow["look"] = {
    label: "Out of sync",
    description: `click to sync ${outOfSync}`,
    tooltip: `Out of sync with this branch of the session: ${outOfSync}${names}.\nClick to sync.`,
    icon: ["warning", "list.warningForeground"],
    context: "drift",
    command: "piTimeline.sync",
  };
  return [{ id: "drift", look }];
}
