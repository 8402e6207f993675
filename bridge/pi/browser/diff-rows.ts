// Turns a file's diff into the rows that the cursor moves over, and some of those rows into a comment.
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import type { DiffLine } from "../../../core/diff/layout.ts";
import type { ReviewComment } from "../../../core/protocol.ts";
import type { PendingItem } from "../../../core/review/pending.ts";
import type { Range } from "../../../core/text/hunks.ts";
import { changedWhile, count, listNames, printable } from "../../../core/words.ts";
import type { Listing } from "../../engine/browsing/browsing.ts";
import type { FileRow, FileView } from "../../engine/browsing/listings.ts";
import { type CodeLine, codeLine, type Sign } from "./code.ts";

/** What one key keeps, rejects or reverts: a hunk, a rename, a new mode, or a file that is reviewed whole. */
export interface ShownChange {
  item: PendingItem | undefined;
  /** A hunk's lines in the new file. */
  lines?: Range;
}

export interface CodeRow {
  code: CodeLine;
  /** It counts from 0, in the old file for a removed line and otherwise in the new. */
  line: number;
  source: DiffLine;
}

export interface TextRow {
  text: string;
  color: ThemeColor;
  /** It is cut short instead of being wrapped. */
  isOneLine?: boolean;
  /** The unchanged lines that it stands for, or "more" for the changes that have not been laid out. */
  hides?: Range | "more";
}

export type Row = (CodeRow | TextRow) & { change?: ShownChange | undefined };

/** Colouring holds up Pi's thread, so it is done for this many lines at a time. */
const GROUP_LINES = 150;

export function rowsOf(file: FileRow, view: FileView, namesPrompts: boolean): Row[] {
  const rows: Row[] = [];
  const { whole, rename, mode, hunks = [] } = view.items ?? {};
  const groups = { before: [] as CodeLine[], after: [] as CodeLine[] };

  function addHeading(label: string, change: ShownChange, isReverted = false): ShownChange {
    const { prompts = [], unsure, isEdited } = change.item ?? {};
    const authors = namesPrompts ? listNames(prompts.map(({ title }) => title).reverse(), 2) : "";
    const parts = [label, isReverted && "reverted", isEdited && "edited since", authors];
    rows.push({
      text: parts.filter(Boolean).join(" · "),
      color: "accent",
      isOneLine: change.lines !== undefined,
      change,
    });
    if (unsure !== undefined) rows.push({ text: `May not be Pi's: ${changedWhile(unsure)}`, color: "warning", change });
    return change;
  }

  function addCode(sign: Sign, lines: DiffLine[], start: number, change?: ShownChange): void {
    const side = sign === "-" ? "before" : "after";
    for (const [at, source] of lines.entries()) {
      if (groups[side].length >= GROUP_LINES) groups[side] = [];
      rows.push({ code: codeLine(sign, source, groups[side]), line: start + at, source, change });
    }
  }

  const label = file.from === undefined ? `Whole file ${file.kind}` : `Renamed from ${printable(file.from)}`;
  const wholeChange = whole && addHeading(label, { item: whole }, file.isReverted);
  if (!whole && file.from !== undefined) addHeading(label, { item: rename });
  const notes = [...view.notes];
  // The first note is about the mode, if that has changed.
  if (mode) addHeading(notes.shift()?.replace(/\.$/, "") ?? "New mode", { item: mode });
  for (const note of notes) rows.push({ text: printable(note), color: "muted", change: wholeChange });

  const total = Math.max(hunks.length, view.blocks.filter(({ kind }) => kind === "change").length);
  let number = 0;
  for (const block of view.blocks) {
    if (block.kind === "same") addCode(" ", block.lines, block.after.start, wholeChange);
    else if (block.kind === "fold") {
      const text = `⋯ ${count(block.before.end - block.before.start, "unchanged line")}`;
      rows.push({ text, color: "dim", hides: block.before });
      [groups.before, groups.after] = [[], []];
    } else {
      const hunk = { item: hunks[number++], lines: block.after };
      const change = wholeChange ?? addHeading(`Change ${number} of ${total}`, hunk, block.isReverted);
      addCode("-", block.removed, block.before.start, change);
      addCode("+", block.added, block.after.start, change);
    }
  }
  if (view.rest) {
    const text = `⋯ ${count(view.rest.lines, "more changed line")}${view.rest.canShow ? "" : ", too many to show"}`;
    rows.push({ text, color: "warning", ...(view.rest.canShow && { hides: "more" }), change: wholeChange });
  }
  return rows;
}

/** Names a row by its place and its text, so that a draft is never shown below other code than its own. */
export const anchorOf = (row: Row) => ("code" in row ? `${row.code.sign}${row.line} ${row.code.text}` : row.text);

/** What a comment on these rows quotes. Without code among them, it is about the whole file. */
export function quoteOf(rows: readonly Row[], sides: Listing["sides"]): Omit<ReviewComment, "path" | "text"> {
  const all = rows.filter((row) => "code" in row);
  const remaining = all.filter(({ code }) => code.sign !== "-");
  const isOld = all.length > 0 && remaining.length === 0;
  const [version, numbered] = isOld ? [sides.before, all] : [sides.after, remaining];
  const [first, last] = [numbered[0], numbered.at(-1)];
  const isDiff = all.some(({ code }) => code.sign !== " ");
  const textOf = ({ code, source }: CodeRow) =>
    (isDiff ? code.sign : "") + source.map(([kind, text]) => (kind === "omitted" ? "…" : text)).join("");
  return {
    ...(first && last && { lines: { start: first.line, end: last.line + 1 } }),
    ...(version && { version }),
    code: all.map(textOf).join("\n"),
    isDiff,
  };
}
