import { revertsOf } from "../../core/diff/reverts.ts";
import { chainsOf } from "../../core/git/effects.ts";
import { listGitChanges } from "../../core/git/wording.ts";
import type { ComparedFile } from "../../core/history/compare.ts";
import type { History, Item } from "../../core/history/history.ts";
import { baseName } from "../../core/paths.ts";
import { clip, firstLine, printable } from "../../core/words.ts";
import { changesOfItem, isSame } from "../diff/changes.ts";
import type { Session } from "../model/session.ts";
import { canRevert, isAllReverted, type PromptStatus, statusOf } from "../model/status.ts";
import { fullTime, joined, unsureRemarks } from "../shared/format.ts";
import type { RowAppearance, TreeRow } from "../shared/rows.ts";
import { INTERRUPTED } from "../viewer/prompt-view.ts";
import type { CommitLog } from "./commit-log.ts";
import { type DatedRow, timeInRow } from "./day-rows.ts";
import { fileRows, uncoveredRows } from "./file-rows.ts";
import type { Summaries } from "./summaries.ts";
import { MISSING_IN_SHORT } from "./wording.ts";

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

/** No side bar is wide enough for more of a line than this. */
const LABEL_TEXT = 500;

/** What the Timeline's rows are made from. */
export interface TimelineContext {
  session: Session;
  summaries: Summaries;
  /** A folder that is not trusted has none, as git is not run there. */
  commitLog: CommitLog | undefined;
  /** Pi has only just disconnected, as it does for a moment on its way to another session. */
  mayReconnect?: boolean;
}

/** Where a row stands among the others. */
interface RowPosition {
  /** It is the last prompt, or the last revert after that. */
  isLatest?: boolean;
  /** It belongs to this other attempt, so it can only be looked at. */
  otherBranch?: History;
}

const isOwn = (file: ComparedFile) => file.author !== "other";

/** Gathers what is known so far from comparing the files of a prompt or a revert. */
function assess({ session, summaries }: TimelineContext, item: Item) {
  const { store } = session;
  const compare = () => changesOfItem(session, item);
  const inputs = item.kind === "prompt" ? [item.changes, item.before, item.after, ...revertsOf(session, item)] : [item];
  const summary = item.missing ? undefined : summaries.get(store, { id: item.key, inputs, compare, isOwn });
  // A summary from while the prompt ran may lack a snapshot that has since been taken.
  const missing = item.missing ?? (summary && isSame(summary.inputs, inputs) ? summary.missing : undefined);
  const findings = { isMissing: Boolean(missing), isAllReverted: isAllReverted(summary?.files ?? []) };
  return { summary, missing, findings };
}

/** The row of a prompt, or of a revert, which is a step too. */
export function itemRow(
  context: TimelineContext,
  item: Item,
  { isLatest = false, otherBranch }: RowPosition,
): DatedRow {
  const { session } = context;
  const target = { session: session.id, key: item.key };
  const prompt = item.kind === "prompt" ? item : undefined;
  const { summary, findings, ...assessed } = assess(context, item);
  const status = otherBranch?.stacks.undone.has(item.key) ? "undone" : statusOf(session, item, findings);
  const missing = status === "running" ? undefined : assessed.missing;
  const { files = [], size, others = 0 } = summary ?? {};
  // A live file that has a row as someone else's change needs no second one.
  const uncovered = (prompt?.uncovered ?? []).filter(
    ({ path, why }) => why !== "live" || !files.some((file) => file.path === path && !isOwn(file)),
  );
  const git = listGitChanges(chainsOf(item.git));
  const isGitOnly = git !== "" && item.changes.length === 0;
  const unsure = unsureRemarks(files, (some) => String(some.length));
  const remarks = [
    ...unsure,
    isGitOnly && "git only",
    others > 0 && `${others} not Pi's`,
    uncovered.length > 0 && `${uncovered.length} not covered`,
  ];
  const heading = prompt ? `Prompt ${prompt.number}` : (item.title.split(" ", 1)[0] as string);
  const text = prompt ? prompt.text.trim() : item.title;
  const line = firstLine(text, LABEL_TEXT) || "(no text)";
  // Redrawing a row redraws its files, whose buttons then miss a click. So a running prompt shows no line counts.
  const amount = status === "running" ? size?.files : size?.inFull;
  const statusInFull = missing ? `snapshot missing: ${printable(missing.detail)}` : status;
  const inFull = joined(" · ", statusInFull, amount, ...remarks);
  const inShort = missing ? MISSING_IN_SHORT[missing.reason] : status === "changed" ? size?.brief : status;
  const time = timeInRow(session.history.items, item.time);
  const isRevertable = !otherBranch && canRevert(session, item, findings);
  const isSettled = prompt && !otherBranch && status !== "running";
  const stepsSince = session.history.stacks.undo.filter((step) => step.time >= item.time);
  const isInReach = isSettled && !stepsSince.some((step) => step.missing);
  // A prompt can appear before Pi has said that it runs, and opening its row later would redraw the whole view.
  const mayGrow = isLatest && session.bridge?.busy;

  const children = (): TreeRow[] => {
    if (missing) return [noteRow("Snapshot missing", missing.detail)];
    // VS Code asks for these some time after the row, and files that have come since need not wait for the next redraw.
    const latest = (status === "running" && context.summaries.latest(item.key)) || summary;
    const rows = [
      ...(latest ? fileRows(latest, { target, canRevert: isRevertable }) : []),
      ...uncoveredRows(uncovered, target),
      ...(git ? [noteRow("git", git, "source-control")] : []),
      ...(prompt?.limited ? [noteRow("Only files that Pi named are covered", prompt.limited)] : []),
      ...(status === "interrupted" ? [noteRow(INTERRUPTED.label, INTERRUPTED.detail)] : []),
    ];
    return rows.length > 0 || status !== "running" ? rows : [noteRow("No changes yet", "", "blank")];
  };
  return {
    ...target,
    id: item.key,
    time: item.time,
    look: {
      // VS Code cuts a row at the side bar's edge, so the description gives way to the label.
      label: prompt ? `${prompt.number}  ${line}` : (revertLabel(session, item) ?? line),
      description: joined("  ", joined(" · ", inShort, ...remarks), time),
      tooltip: `${heading} · ${fullTime(item.time)}\n${inFull}\n\n${multiline(clip(text, TOOLTIP_TEXT))}`,
      spoken: `${heading}: ${line}, ${inFull}, ${time}`,
      icon: status === "changed" ? changedIcon(item, unsure.length > 0) : ICONS[status],
      resource: {
        name: "",
        mark: status === "undone" || status === "reverted" ? "dimmed" : "plain",
        badge: size?.badge,
      },
      context: joined(
        " ",
        prompt ? "prompt" : "revert",
        files.length > 0 && "files",
        prompt && !otherBranch && !item.missing && !summary?.missing && "snapshot",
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

export function noteRow(label: string, detail: string, icon = "info"): TreeRow {
  const description = printable(detail);
  return { id: `/${label}`, look: { label, description, tooltip: joined(": ", label, description), icon: [icon] } };
}

function changedIcon({ kind }: Item, isUnsure: boolean): RowAppearance["icon"] {
  return kind === "restore" ? ["history", "charts.blue"] : isUnsure ? ["unverified", "charts.blue"] : ICONS.changed;
}

/** Gives a short label such as "Revert 2: part of a.ts" for a revert of one file or hunk. */
function revertLabel({ history }: Session, item: Item): string | undefined {
  if (item.kind === "restore" && item.action?.op === "take") return `Restore ${printable(baseName(item.action.path))}`;
  if (item.kind !== "restore" || item.action?.op !== "revert") return undefined;
  const { prompt, paths: [path] = [], lines } = item.action;
  const reverted = history.find(prompt);
  if (path === undefined || reverted?.kind !== "prompt") return undefined;
  return `Revert ${reverted.number}: ${lines ? "part of " : ""}${printable(baseName(path))}`;
}

const multiline = (text: string) => text.replaceAll("\t", "  ").split(/\r?\n/).map(printable).join("\n");
