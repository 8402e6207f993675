import { chainsOf } from "../../core/git/effects.ts";
import { describeGitChanges } from "../../core/git/wording.ts";
import type { ComparedFile } from "../../core/history/compare.ts";
import type { Item } from "../../core/history/history.ts";
import { clip, firstLine, listNames, printable } from "../../core/words.ts";
import { changesOfItem } from "../diff/changes.ts";
import type { Session } from "../model/session.ts";
import { canRevert, leftByReverts, type PromptStatus, statusOf } from "../model/status.ts";
import { fullTime, joined, shortTime } from "../shared/format.ts";
import type { RowAppearance, TreeRow } from "../shared/rows.ts";
import { INTERRUPTED } from "../viewer/prompt-view.ts";
import type { CommitLog } from "./commit-log.ts";
import { fileRows, uncoveredRows } from "./file-rows.ts";
import { isSame, type RevertMarks, type Summaries } from "./summaries.ts";
import { fitHeadline, MISSING_IN_SHORT } from "./wording.ts";

const ICONS: Record<PromptStatus, RowAppearance["icon"]> = {
  running: ["loading~spin"],
  "snapshot missing": ["question", "list.warningForeground"],
  undone: ["discard", "disabledForeground"],
  reverted: ["history", "disabledForeground"],
  interrupted: ["debug-disconnect", "list.warningForeground"],
  changed: ["circle-filled", "charts.blue"],
  "no change": ["circle-outline", "disabledForeground"],
};

const TOOLTIP_TEXT = 600;

/** What the Timeline's rows are made from. */
export interface TimelineContext {
  session: Session;
  summaries: Summaries;
  revertMarks: RevertMarks;
  /** A folder that is not trusted has none, as git is not run there. */
  commitLog: CommitLog | undefined;
  /** How many characters of a prompt the user asked for, if they did. */
  labelLength: number | undefined;
  /** Pi has only just disconnected, as it does for a moment on its way to another session. */
  mayReconnect?: boolean;
}

/** Where a row stands among the others. */
interface RowPosition {
  /** It is the last prompt, or the last revert after that. */
  isLatest?: boolean;
  /** It is the first prompt after a pause, so its time is worth showing. */
  followsPause?: boolean;
}

const isOwn = (file: ComparedFile) => file.author !== "other";

/** Gathers what is known so far from comparing the files of a prompt or a revert. */
function assess({ session, summaries, revertMarks }: TimelineContext, item: Item) {
  const { store, history } = session;
  const compare = () => changesOfItem(session, item);
  const inputs = item.kind === "prompt" ? [item.changes, item.before, item.after] : [item];
  const summary = item.missing ? undefined : summaries.get(store, { id: item.key, inputs, compare, isOwn });
  // A summary from while the prompt ran may lack a snapshot that has since been taken.
  const missing = item.missing ?? (summary && isSame(summary.inputs, inputs) ? summary.missing : undefined);
  const left = item.kind === "prompt" ? leftByReverts(history.stacks.undo, item.key) : undefined;
  const markOf = (file: ComparedFile) => (isOwn(file) ? revertMarks.get(store, left, file) : undefined);
  const isGone = (file: ComparedFile) => !isOwn(file) || markOf(file) === "reverted";
  const isAllReverted = Boolean(left && summary?.size && summary.files.every(isGone));
  return { summary, missing, markOf, findings: { isMissing: Boolean(missing), isAllReverted } };
}

/** The row of a prompt, or of a revert, which is a step too. */
export function itemRow(
  context: TimelineContext,
  item: Item,
  { isLatest = false, followsPause = false }: RowPosition,
): TreeRow {
  const { session } = context;
  const target = { session: session.id, key: item.key };
  const prompt = item.kind === "prompt" ? item : undefined;
  const { summary, markOf, findings, ...assessed } = assess(context, item);
  const status = statusOf(session, item, findings);
  const missing = status === "running" ? undefined : assessed.missing;
  const { files = [], size, others = 0 } = summary ?? {};
  const uncovered = prompt?.uncovered ?? [];
  const git = describeGitChanges(chainsOf(item.git));
  const isGitOnly = git.length > 0 && item.changes.length === 0;
  const remarks = [
    isGitOnly && "git only",
    others > 0 && `${others} not Pi's`,
    uncovered.length > 0 && `${uncovered.length} not covered`,
  ];
  const heading = prompt ? `Prompt ${prompt.number}` : "Revert";
  const text = prompt ? prompt.text.trim() : item.title;
  const line = firstLine(text) || "(no text)";
  // Redrawing a row redraws its files, whose buttons then miss a click. So a running prompt shows no line counts.
  const amount = status === "running" ? size?.files : size?.inFull;
  const statusInFull = missing ? `snapshot missing: ${printable(missing.detail)}` : status;
  const inFull = joined(" · ", statusInFull, amount, ...remarks);
  const inShort = missing ? MISSING_IN_SHORT[missing.reason] : status === "changed" ? size?.brief : status;
  const headline = {
    number: prompt ? String(prompt.number) : "",
    text: prompt ? line : briefRevert(line),
    facts: joined(" · ", inShort, ...remarks),
    time: shortTime(item.time),
    needsTime: followsPause,
    hasBadge: Boolean(size?.badge),
  };
  const isRevertable = canRevert(session, item, findings);
  const isSettled = prompt && status !== "running";
  const stepsSince = session.history.stacks.undo.filter((step) => step.time >= item.time);
  const isInReach = isSettled && !stepsSince.some((step) => step.missing);
  // A prompt can appear before Pi has said that it runs, and opening its row later would redraw the whole view.
  const mayGrow = isLatest && session.bridge?.busy;

  const children = (): TreeRow[] => {
    if (missing) return [noteRow("Snapshot missing", missing.detail)];
    const rows = [
      ...(summary ? fileRows(summary, { target, canRevert: isRevertable, markOf }) : []),
      ...uncoveredRows(uncovered, target),
      ...(git.length > 0 ? [noteRow("git", listNames(git), "source-control")] : []),
      ...(prompt?.limited ? [noteRow("Only files that Pi named are covered", prompt.limited)] : []),
      ...(status === "interrupted" ? [noteRow(INTERRUPTED.label, INTERRUPTED.detail)] : []),
    ];
    return rows.length > 0 || status !== "running" ? rows : [noteRow("No changes yet", "", "blank")];
  };
  return {
    ...target,
    id: item.key,
    look: {
      ...fitHeadline(headline, context.labelLength),
      tooltip: `${heading} · ${fullTime(item.time)}\n${inFull}\n\n${multiline(clip(text, TOOLTIP_TEXT))}`,
      spoken: `${heading}: ${line}, ${inFull}, ${headline.time}`,
      icon: !prompt && status === "changed" ? ["history", "charts.blue"] : ICONS[status],
      resource: {
        name: "",
        mark: status === "undone" || status === "reverted" ? "dimmed" : "plain",
        badge: size?.badge,
      },
      context: joined(
        " ",
        prompt ? "prompt" : "revert",
        files.length > 0 && "files",
        prompt && !item.missing && !summary?.missing && "snapshot",
        isSettled && "settled",
        isInReach && "rewindable",
        isInReach && stepsSince.length > 0 && "restorable",
        isRevertable && "revertable",
      ),
      // VS Code draws nothing until it has the children of each open row, so one opens only when it has some.
      startsOpen: isLatest && Boolean(summary || missing || mayGrow || status === "running"),
    },
    children: status === "no change" && files.length === 0 && !prompt?.limited && !mayGrow ? undefined : children,
  };
}

function noteRow(label: string, detail: string, icon = "info"): TreeRow {
  const description = printable(detail);
  return { id: `/${label}`, look: { label, description, tooltip: joined(": ", label, description), icon: [icon] } };
}

/** Shortens "Revert a change to src/a.ts from prompt 2 …" to "Revert 2: part of a.ts", as a long row is cut. */
function briefRevert(title: string): string {
  const [, hunk, name, number] = /^Revert (a change to )?(?:\S*\/)?(.+?) from prompt (\d+)/.exec(title) ?? [];
  const isWhole = /^Revert prompt \d+ "/.test(title);
  return name && !isWhole ? `Revert ${number}: ${hunk ? "part of " : ""}${name}` : title;
}

const multiline = (text: string) => text.replaceAll("\t", "  ").split(/\r?\n/).map(printable).join("\n");
