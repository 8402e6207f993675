import type { ComparedFile } from "../../core/history/compare.ts";
import type { Item } from "../../core/history/history.ts";
import { clip, firstLine, printable } from "../../core/words.ts";
import { changesOfItem } from "../diff/changes.ts";
import type { Session } from "../model/session.ts";
import { isRunning, leftByReverts } from "../model/status.ts";
import { fullTime, joined, shortTime } from "../shared/format.ts";
import type { Look, Row } from "../shared/rows.ts";
import { INTERRUPTED } from "../viewer/wording.ts";
import { fileRows, uncoveredRows } from "./file-rows.ts";
import type { RevertMarks, Summaries } from "./summaries.ts";
import { isSame } from "./summaries.ts";
import { fitHeadline, MISSING_IN_SHORT } from "./wording.ts";

type State = "running" | "snapshot missing" | "undone" | "reverted" | "interrupted" | "changed" | "no change";

const ICONS: Record<State, Look["icon"]> = {
  running: ["loading~spin"],
  "snapshot missing": ["question", "list.warningForeground"],
  undone: ["discard", "disabledForeground"],
  reverted: ["history", "disabledForeground"],
  interrupted: ["debug-disconnect", "list.warningForeground"],
  changed: ["circle-filled", "charts.blue"],
  "no change": ["circle-outline", "disabledForeground"],
};

const TOOLTIP_TEXT = 600;

/** Where a row stands among the others. */
export interface Standing {
  /** It is the last prompt, or the last revert after that. */
  isLatest?: boolean;
  /** It begins a stretch of work, so its time says the most. */
  followsPause?: boolean;
}

const isOwn = (file: ComparedFile) => file.author !== "other";

/** What became of a prompt or a revert, as far as its files have been compared. */
function assess({ session, summaries, revertMarks }: Scene, item: Item) {
  const { store, history } = session;
  const compare = () => changesOfItem(session, item);
  const inputs = item.kind === "prompt" ? [item.changes, item.before, item.after] : [item];
  const summary = item.missing ? undefined : summaries.get(store, { id: item.key, inputs, compare, isOwn });
  // A summary from while the prompt ran may lack a snapshot that has since been taken.
  const missing = item.missing ?? (summary && isSame(summary.inputs, inputs) ? summary.missing : undefined);
  const left = item.kind === "prompt" ? leftByReverts(history.stacks.undo, item.key) : undefined;
  const markOf = (file: ComparedFile) => (isOwn(file) ? revertMarks.get(store, left, file) : undefined);

  function state(): State {
    if (isRunning(session, item.key)) return "running";
    if (missing) return "snapshot missing";
    if (history.stacks.undone.has(item.key)) return "undone";
    const isGone = (file: ComparedFile) => !isOwn(file) || markOf(file) === "reverted";
    if (left && summary?.size && summary.files.every(isGone)) return "reverted";
    if (session.wasInterrupted(item)) return "interrupted";
    return item.isStep || (item.kind === "prompt" && item.uncovered.length > 0) ? "changed" : "no change";
  }
  return { summary, missing, markOf, state: state() };
}

/** The row of a prompt, or of a revert, which is a step too. */
export function itemRow(scene: Scene, item: Item, { isLatest = false, followsPause = false }: Standing): Row {
  const { session } = scene;
  const target = { session: session.id, key: item.key };
  const prompt = item.kind === "prompt" ? item : undefined;
  const { summary, markOf, state, ...assessed } = assess(scene, item);
  const missing = state === "running" ? undefined : assessed.missing;
  const { files = [], size, others = 0 } = summary ?? {};
  const uncovered = prompt?.uncovered ?? [];
  const remarks = [others > 0 && `${others} not Pi's`, uncovered.length > 0 && `${uncovered.length} not covered`];
  const heading = prompt ? `Prompt ${prompt.number}` : "Revert";
  const text = prompt ? prompt.text.trim() : item.title;
  const line = firstLine(text) || "(no text)";
  // To redraw a row is to redraw its files, whose buttons then miss a click. So a running one does not count lines.
  const amount = state === "running" ? size?.files : size?.inFull;
  const status = missing ? `snapshot missing: ${printable(missing.detail)}` : state;
  const inFull = joined(" · ", status, amount, ...remarks);
  const inShort = missing ? MISSING_IN_SHORT[missing.reason] : state === "changed" ? size?.brief : state;
  const headline = {
    number: prompt ? String(prompt.number) : "",
    text: prompt ? line : briefRevert(line),
    facts: joined(" · ", inShort, ...remarks),
    time: shortTime(item.time),
    needsTime: followsPause,
    hasBadge: Boolean(size?.badge),
  };
  const canRevert = Boolean(prompt) && item.isStep && (state === "changed" || state === "interrupted");
  const isSettled = prompt && state !== "running";
  const stepsSince = session.history.stacks.undo.filter((step) => step.time >= item.time);
  const isInReach = isSettled && !stepsSince.some((step) => step.missing);
  // A prompt can show before Pi has said that it runs. To open its row later would redraw the whole view.
  const mayGrow = isLatest && session.bridge?.busy;

  const children = (): Row[] => {
    if (missing) return [noteRow("Snapshot missing", missing.detail)];
    const rows = [
      ...(summary ? fileRows(summary, { target, canRevert, markOf }) : []),
      ...uncoveredRows(uncovered, target),
      ...(prompt?.limited ? [noteRow("Only files that Pi named are covered", prompt.limited)] : []),
      ...(state === "interrupted" ? [noteRow(INTERRUPTED.label, INTERRUPTED.detail)] : []),
    ];
    return rows.length > 0 || state !== "running" ? rows : [noteRow("No changes yet", "", "blank")];
  };
  return {
    ...target,
    id: item.key,
    look: {
      ...fitHeadline(headline, scene.labelLength),
      tooltip: `${heading} · ${fullTime(item.time)}\n${inFull}\n\n${multiline(clip(text, TOOLTIP_TEXT))}`,
      spoken: `${heading}: ${line}, ${inFull}, ${headline.time}`,
      icon: !prompt && state === "changed" ? ["history", "charts.blue"] : ICONS[state],
      resource: { name: "", mark: state === "undone" || state === "reverted" ? "dimmed" : "plain", badge: size?.badge },
      context: joined(
        " ",
        prompt ? "prompt" : "revert",
        files.length > 0 && "files",
        prompt && !item.missing && !summary?.missing && "snapshot",
        isSettled && "settled",
        isInReach && "rewindable",
        isInReach && stepsSince.length > 0 && "restorable",
        canRevert && "revertable",
      ),
      // VS Code draws nothing until it has the children of each open row, so one opens only when it has some.
      startsOpen: isLatest && Boolean(summary || missing || mayGrow || state === "running"),
    },
    children: state === "no change" && files.length === 0 && !prompt?.limited && !mayGrow ? undefined : children,
  };
}

function noteRow(label: string, detail: string, icon = "info"): Row {
  const description = printable(detail);
  return { id: `/${label}`, look: { label, description, tooltip: joined(": ", label, description), icon: [icon] } };
}

/** "Revert a change to src/a.ts from prompt 2 …" as "Revert 2: part of a.ts", since the end of a row is cut. */
function briefRevert(title: string): string {
  const [, hunk, name, number] = /^Revert (a change to )?(?:\S*\/)?(.+?) from prompt (\d+)/.exec(title) ?? [];
  const isWhole = /^Revert prompt \d+ "/.test(title);
  return name && !isWhole ? `Revert ${number}: ${hunk ? "part of " : ""}${name}` : title;
}

const multiline = (text: string) => text.replaceAll("\t", "  ").split(/\r?\n/).map(printable).join("\n");

/** What the Timeline's rows are made from. */
export interface Scene {
  session: Session;
  summaries: Summaries;
  revertMarks: RevertMarks;
  /** How many characters of a prompt the user asked for, if they did. */
  labelLength: number | undefined;
  /** Pi has only just disconnected, as it does for a moment on its way to another session. */
  mayReconnect?: boolean;
}
