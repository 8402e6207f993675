import type { Item, Prompt } from "../../../bridge/core/history.ts";
import type { Missing } from "../../../bridge/core/store/records.ts";
import { clip, firstLine, printable } from "../../../bridge/core/words.ts";
import { changesBetween, changesOfItem, stretch } from "../../diff/changes.ts";
import { isRunning } from "../../diff/scopes.ts";
import type { Session } from "../../model/types.ts";
import { joined, type Look, type Row } from "../row.ts";
import { fullTime, shortTime } from "../time.ts";
import { fileRows, uncoveredRows } from "./file-rows.ts";
import type { Summaries } from "./summaries.ts";
import { MISSING_IN_SHORT } from "./wording.ts";

export interface Scene {
  session: Session;
  summaries: Summaries;
  /** A longer label would push the counts out of a narrow side bar. */
  labelLength: number;
  /** Pi has only just disconnected, as it does for a moment on its way to another session. */
  mayReconnect?: boolean;
}

type State = "running" | "snapshot missing" | "undone" | "changed" | "no change";

const ICONS: Record<State, Look["icon"]> = {
  running: ["loading~spin"],
  "snapshot missing": ["question", "list.warningForeground"],
  undone: ["discard", "disabledForeground"],
  changed: ["circle-filled", "charts.blue"],
  "no change": ["circle-outline", "disabledForeground"],
};

const TOOLTIP_TEXT = 600;

function noteRow(label: string, detail: string, icon: Look["icon"]): Row {
  const description = printable(detail);
  return { id: `/${label}`, look: { label, description, tooltip: joined(": ", label, description), icon } };
}

function stateOf(session: Session, item: Item, missing: Missing | undefined): State {
  if (isRunning(session, item.key)) return "running";
  if (missing) return "snapshot missing";
  if (session.history.stacks.undone.has(item.key)) return "undone";
  return item.isStep || (item.kind === "prompt" && item.uncovered.length > 0) ? "changed" : "no change";
}

/** The row of a prompt, or of a revert, which is a step too. */
export function itemRow({ session, summaries, labelLength }: Scene, item: Item, startsOpen: boolean): Row {
  const target = { session: session.id, key: item.key };
  const prompt = item.kind === "prompt" ? item : undefined;
  const summary = item.missing
    ? undefined
    : summaries.get(session.store, {
        id: item.key,
        inputs: [item],
        compare: () => changesOfItem(session, item),
        isOwn: (file) => file.author !== "other",
      });
  const lost = item.missing ?? summary?.missing;
  // A summary from while the prompt ran may lack a snapshot that has since been taken.
  const state = stateOf(session, item, item.missing || summary?.inputs[0] === item ? lost : undefined);
  const missing = state === "snapshot missing" ? lost : undefined;
  const { files = [], size, others = 0 } = summary ?? {};
  const uncovered = prompt?.uncovered ?? [];
  const facts = [others > 0 && `${others} not Pi's`, uncovered.length > 0 && `${uncovered.length} not covered`];
  const status = missing ? MISSING_IN_SHORT[missing.reason] : state;
  const isPlain = state === "changed" || (state === "running" && files.length > 0);
  const heading = prompt ? `Prompt ${prompt.number}` : "Revert";
  const text = prompt ? prompt.text.trim() : item.title;
  const line = firstLine(text) || "(no text)";
  const inFull = joined(
    " · ",
    missing ? `snapshot missing: ${printable(missing.detail)}` : state,
    size?.inFull,
    ...facts,
  );
  const canRevert = Boolean(prompt) && state === "changed" && item.isStep;
  const hasStepsSince = (session.history.stacks.undo.at(-1)?.time ?? -1) >= item.time;
  // A prompt can show before Pi has said that it runs, and VS Code never opens a row that it first drew as a leaf.
  const mayGrow = startsOpen && session.bridge?.busy;

  const children = (): Row[] => {
    if (missing) return [noteRow("Snapshot missing", missing.detail, ["info"])];
    const rows = [
      ...(summary ? fileRows(summary, { target, canRevert }) : []),
      ...uncoveredRows(uncovered, target),
      ...(prompt?.limited ? [noteRow("Only files that Pi named are covered", prompt.limited, ["info"])] : []),
    ];
    return rows.length > 0 || state !== "running" ? rows : [noteRow("No changes yet", "", ["blank"])];
  };
  return {
    ...target,
    id: item.key,
    look: {
      label: prompt ? `${prompt.number}  ${shorten(line, labelLength)}` : revertLabel(line, labelLength),
      description: joined("  ", joined(" · ", !isPlain && status, size?.brief, ...facts), shortTime(item.time)),
      tooltip: `${heading} · ${fullTime(item.time)}\n${inFull}\n\n${multiline(clip(text, TOOLTIP_TEXT))}`,
      spoken: `${heading}: ${line}, ${inFull}, ${shortTime(item.time)}`,
      icon: !prompt && state === "changed" ? ["history", "charts.blue"] : ICONS[state],
      resource: { name: "", mark: state === "undone" ? "dimmed" : "plain", badge: size?.badge },
      context: joined(
        " ",
        prompt ? "prompt" : "revert",
        files.length > 0 && "files",
        prompt && !lost && "snapshot",
        prompt && state !== "running" && "settled",
        prompt && state !== "running" && hasStepsSince && "restorable",
        canRevert && "revertable",
      ),
      startsOpen,
    },
    children: state === "no change" && files.length === 0 && !prompt?.limited && !mayGrow ? undefined : children,
  };
}

const shorten = (line: string, length: number) => clip(line, length).replace(" …", "…");

/** Of "Revert a change to src/a.ts from prompt 2", the file's name matters most. It has the number's room too. */
const revertLabel = (title: string, length: number) =>
  shorten(title.replace(/(?<=^Revert )(a change to )?(\S*\/)?/, ""), length + 4);

const multiline = (text: string) => text.replaceAll("\t", "  ").split(/\r?\n/).map(printable).join("\n");

/** The row of what others changed between two prompts, if there is any. */
export function betweenRow({ session, summaries }: Scene, earlier: Prompt, later: Prompt): Row | undefined {
  if (earlier.missing || later.missing || !earlier.after || !later.before || earlier.after === later.before) return;
  const id = `${later.key} between`;
  const inputs = [earlier, later.before, stretch(session, earlier, later).length];
  const compare = () => changesBetween(session, earlier, later);
  const summary = summaries.get(session.store, { id, inputs, compare, isOwn: () => true });
  if (!summary?.size) return undefined;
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
