import { contentOf } from "../../core/file-state.ts";
import type { Author } from "../../core/history/authors.ts";
import type { ComparedFile, Comparison } from "../../core/history/compare.ts";
import type { Prompt } from "../../core/history/history.ts";
import { baseName, parentOf } from "../../core/paths.ts";
import type { Missing } from "../../core/store/records.ts";
import { shortSnapshot } from "../../core/store/snapshots.ts";
import { changedWhile, count, firstLine, listNames, printable } from "../../core/words.ts";
import { baselineFor, inheritedCount } from "../diff/changes.ts";
import type { Session } from "../model/session.ts";
import { canRevert, isAllReverted, isRunning, type MarkedFile, type PromptStatus, statusOf } from "../model/status.ts";
import { capitalised, joined, sentence, UNSURE_DETAIL, unsureRemarks } from "../shared/format.ts";
import type { Badge, DiffScope, FileRow, PromptMark, PromptTab, ViewerPrompt } from "./messages.ts";

/** The prompt and scope that the viewer shows, with their comparison. */
export interface ViewedPrompt {
  session: Session;
  prompt: Prompt;
  scope: DiffScope;
  comparison: Comparison;
}

const MISSING: Record<Missing["reason"], string> = {
  failed: "the capture failed",
  unrecorded: "no record",
  cleaned: "cleaned up",
  elsewhere: "recorded elsewhere",
};

export const viewId = ({ session, prompt, scope }: ViewedPrompt) => `${session.id} ${prompt.key} ${scope}`;
export const versionOf = (viewed: ViewedPrompt, file: ComparedFile) => `${viewId(viewed)} ${file.before} ${file.after}`;
export const filesOf = ({ comparison }: Pick<ViewedPrompt, "comparison">): MarkedFile[] =>
  comparison.kind === "files" ? comparison.files : [];

/** The prompts that the viewer steps through: a fork's own, without those it inherited. */
export function ownPrompts(session: Session): Prompt[] {
  const { prompts } = session.history;
  return prompts.slice(inheritedCount(session, prompts));
}

const MARKS: Record<PromptStatus, PromptMark> = {
  running: "running",
  "snapshot missing": "missing",
  undone: "undone",
  reverted: "reverted",
  interrupted: "changed",
  changed: "changed",
  "no change": "unchanged",
};

/** `allReverted` holds the prompts of which reverts of files and hunks have left nothing. */
export const tabsOf = (session: Session, prompts: readonly Prompt[], allReverted?: ReadonlySet<Prompt>): PromptTab[] =>
  prompts.map((prompt) => ({
    number: prompt.number,
    mark: MARKS[statusOf(session, prompt, { isAllReverted: Boolean(allReverted?.has(prompt)) })],
    title: firstLine(prompt.text, 80),
  }));

const isPis = ({ author }: ComparedFile) => author === "pi" || author === "mixed";

export const namesOf = ({ path, from, kind }: MarkedFile) => ({
  path,
  kind,
  name: printable(baseName(path)),
  folder: printable(parentOf(path)),
  from: from && printable(parentOf(from) === parentOf(path) ? baseName(from) : from),
});

/** The files whose paths contain `filter`. Without one, it is the same list. */
export function matching<T extends { path: string; from?: string }>(files: readonly T[], filter: string): readonly T[] {
  const wanted = filter.trim().toLowerCase();
  return wanted ? files.filter(({ path, from = "" }) => `${path}\n${from}`.toLowerCase().includes(wanted)) : files;
}

export function fileRow(viewed: ViewedPrompt, file: MarkedFile): FileRow {
  const { session, prompt, scope } = viewed;
  const isRevertable = scope === "prompt" && canRevert(session, prompt) && isPis(file) && !file.reverted?.isWhole;
  return {
    ...namesOf(file),
    version: versionOf(viewed, file),
    badges: fileBadges(file),
    reverted: JSON.stringify(file.reverted ?? null),
    isFolded: file.named === "ignored",
    canOpen: contentOf(file.after) !== undefined,
    canRevert: isRevertable,
    canRevertHunks: isRevertable && file.author === "pi",
  };
}

/** The prompts whose work a view covers. */
function promptsIn({ session, prompt, scope }: ViewedPrompt): Prompt[] {
  if (scope === "prompt") return [prompt];
  const baseline = baselineFor(session, prompt);
  return session.history.prompts.slice(baseline.prompt.number - Number(baseline.side === "before"), prompt.number);
}

function baselineOf({ session, prompt, scope }: ViewedPrompt): string | undefined {
  if (scope === "prompt" && !session.isFork) return undefined;
  const { prompt: first, side } = baselineFor(session, prompt);
  const id = first.missing ? undefined : first[side];
  if (!id) return undefined;
  const where = side === "after" ? "inherited at the fork point, after" : "taken before";
  return `Baseline ${shortSnapshot(id)}, ${where} prompt ${first.number}`;
}

/** A sentence for each way in which the snapshots may fall short of what happened. */
function gapsIn(prompts: readonly Prompt[]): string[] {
  const uncovered = new Map(prompts.flatMap((prompt) => prompt.uncovered).map(({ path, why }) => [path, why]));
  const names = [...uncovered].map(([path, why]) => `${path} (${why})`);
  const limited = prompts.findLast((prompt) => prompt.limited)?.limited;
  const unknown = prompts.filter((prompt) => prompt.missing).length;
  return [
    ...(names.length > 0 ? [`Not covered, so neither shown nor undone: ${listNames(names, 20)}.`] : []),
    ...(limited ? [`Only the files that Pi named were covered: ${limited}.`] : []),
    ...(unknown > 0
      ? [
          `With no snapshots for ${count(unknown, "prompt")} on the way, some of Pi's changes may be marked as not Pi's.`,
        ]
      : []),
  ];
}

function blankOf({ session, prompt, scope, comparison }: ViewedPrompt, hasGaps: boolean) {
  const isLive = isRunning(session, prompt.key);
  const isStarting = isLive && !prompt.before && !session.fault && prompt.missing?.reason !== "failed";
  if (comparison.kind === "missing" && !isStarting) {
    const fault = session.store ? undefined : session.fault;
    const summary = fault ? "The snapshots cannot be read" : `Snapshot missing: ${MISSING[comparison.reason]}`;
    const isBaseline = !fault && scope === "upTo" && prompt.before && !prompt.missing;
    const subject = isBaseline ? "The baseline is missing" : "This prompt has no diff";
    return {
      summary,
      icon: "question",
      detail: fault ? sentence(fault) : `${subject}: ${comparison.detail}.`,
    };
  }
  if (comparison.kind === "files" && comparison.files.length > 0) return undefined;
  if (isLive) return { summary: "No changes yet", icon: "ellipsis", detail: "Files appear here as Pi changes them." };
  const files = hasGaps ? "covered files" : "files";
  const detail =
    scope === "upTo"
      ? `After this prompt, the ${files} were just as in the baseline.`
      : `This prompt left the ${files} as it found them.`;
  // The Timeline counts a prompt with either of these as changed.
  const isOne = scope === "prompt";
  const summary =
    isOne && prompt.uncovered.length > 0
      ? "No covered changes"
      : isOne && prompt.git.length > 0
        ? "Only git's state changed"
        : "No changes";
  return { summary, icon: "circle-large", detail };
}

/** Counts the files as the Timeline does: those that are not Pi's are counted apart. */
function summaryOf({ scope }: ViewedPrompt, files: readonly ComparedFile[]): string {
  if (scope === "upTo") return `${count(files.length, "file")} changed since the baseline`;
  const others = files.filter((file) => file.author === "other").length;
  const own = others < files.length ? `${count(files.length - others, "file")} changed` : "No change by Pi";
  const unsure = unsureRemarks(files, (some) => `${some.length} of them`);
  return joined(" · ", own, ...unsure, others > 0 && `${count(others, "file")} changed by someone else`);
}

/** What the page shows of a prompt, with the first `limit` of the files whose paths contain `filter`. */
export function promptView(viewed: ViewedPrompt, filter: string, limit: number): ViewerPrompt {
  const { session, prompt, scope, comparison } = viewed;
  const all = filesOf(viewed);
  const files = matching(all, filter);
  const { from, to } = comparison.kind === "files" ? comparison : {};
  const gaps = comparison.kind === "files" ? gapsIn(promptsIn(viewed)) : [];
  const blank = blankOf(viewed, gaps.length > 0);
  const summary =
    files !== all
      ? `${files.length.toLocaleString("en")} of ${count(all.length, "file")} changed`
      : summaryOf(viewed, all);
  const findings = { isAllReverted: isAllReverted(all) };
  return {
    id: viewId(viewed),
    scope,
    number: prompt.number,
    text: prompt.text,
    time: prompt.time,
    badges: statusBadges(statusOf(session, prompt, findings)),
    canRevert: scope === "prompt" && canRevert(session, prompt, findings),
    snapshots: from && to ? { from: shortSnapshot(from), to: shortSnapshot(to) } : undefined,
    baseline: baselineOf(viewed),
    notes: gaps,
    summary: blank?.summary ?? summary,
    blank: blank && { icon: blank.icon, detail: blank.detail },
    total: all.length,
    filter,
    files: files.slice(0, limit).map((file) => fileRow(viewed, file)),
    hasMoreFiles: files.length > limit,
  };
}

const AUTHORS: Record<Author, Badge[]> = {
  pi: [],
  other: [{ label: "Not Pi's", detail: "You or another program changed it. Undo leaves it alone." }],
  restore: [{ label: "Restored", detail: "An undo, a revert or another restore changed it." }],
  mixed: [{ label: "Partly Pi's", detail: "Pi and someone else both changed it." }],
};

export const INTERRUPTED = {
  label: "Interrupted",
  detail: "Pi ended before the prompt did. What its last tool call wrote may be missing here.",
};

const NAMED = {
  ignored: [{ label: "Ignored", detail: "It is ignored, and is shown only because Pi named it." }],
  outside: [{ label: "Outside the workspace", detail: "It is shown only because Pi named it." }],
  unscanned: [],
};

const REVERTED = { label: "Reverted", detail: "A later revert took this out of the files." };
const PARTLY_REVERTED = {
  label: "Partly reverted",
  detail: "A later revert took some of these changes out of the file.",
};

const unsureBadge = (command: string): Badge => ({
  label: capitalised(changedWhile(command)),
  detail: UNSURE_DETAIL,
  isWarning: true,
});

export const fileBadges = ({ author, unsure, named, reverted }: MarkedFile): Badge[] => [
  ...(unsure === undefined ? AUTHORS[author] : [unsureBadge(unsure)]),
  ...(named ? NAMED[named] : []),
  ...(reverted ? [reverted.isWhole ? REVERTED : PARTLY_REVERTED] : []),
];

const STATUS_BADGES: Partial<Record<PromptStatus, Badge[]>> = {
  running: [{ label: "Running", detail: "Pi is still at work on this prompt." }],
  undone: [{ label: "Undone", detail: "Pi's changes for this prompt were taken back." }],
  reverted: [REVERTED],
  interrupted: [INTERRUPTED],
};

export const statusBadges = (status: PromptStatus): Badge[] => STATUS_BADGES[status] ?? [];
