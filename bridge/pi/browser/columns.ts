// Fits text into the columns of a terminal.
import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { sliceByColumn, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";
import { changedWhile, printable } from "../../../core/words.ts";
import type { FileRow } from "../../engine/browsing/listings.ts";

const RESET = "\x1b[0m";

export const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value));

/** Shortens from the left, because the end of a path says the most. */
export function fitPath(path: string, width: number): string {
  const excess = visibleWidth(path) - width;
  return excess > 0 ? `…${sliceByColumn(path, excess + 1, Math.max(0, width - 1), true)}` : path;
}

/** Exactly `width` columns. */
export const fit = (text: string, width: number) => truncateToWidth(text, Math.max(0, width), "…", true);

/** Puts `right` at the right edge. The left part is made for the room that remains, which is at least half. */
export function spread(left: (room: number) => string, right: string, width: number): string {
  const end = right && truncateToWidth(` ${right}`, Math.floor(width / 2), "…");
  const room = width - visibleWidth(end);
  return fit(left(room), room) + end;
}

/** The first row to show, so that the selected one is in the middle where it can be. */
export const windowStart = (selected: number, rows: number, height: number) =>
  clamp(selected - Math.floor(height / 2), 0, rows - height);

/** A row of a list, whose text is two columns narrower than `width`. Pi's truncation resets the background. */
export function listLine(theme: Theme, text: string, isSelected: boolean, width: number): string {
  if (!isSelected) return `  ${text}`;
  const line = theme.fg("accent", "→ ") + fit(text, width - 2);
  return theme.bg("selectedBg", line.replaceAll(RESET, RESET + theme.getBgAnsi("selectedBg")));
}

const KINDS: Record<FileRow["kind"], [letter: string, color: ThemeColor]> = {
  added: ["A", "success"],
  modified: ["M", "warning"],
  deleted: ["D", "error"],
  renamed: ["R", "accent"],
};

export function describeCounts(theme: Theme, { added = 0, removed = 0 } = {}): string {
  const parts = [
    added && theme.fg("toolDiffAdded", `+${added}`),
    removed && theme.fg("toolDiffRemoved", `-${removed}`),
  ];
  return parts.filter(Boolean).join(" ");
}

/**
 * The right part of a row, which starts with the mark of an unsure change if `command` made one. Where there is no room
 * for the command, the lines below the list or above the change name it.
 */
export function joinMarks(
  theme: Theme,
  command: string | undefined,
  marks: (string | false | undefined)[],
  gap: string,
  width: number,
): string {
  const after = (first: string) => [first && theme.fg("warning", first), ...marks].filter(Boolean).join(gap);
  if (command === undefined) return after("");
  const inFull = after(changedWhile(command));
  return visibleWidth(inFull) < Math.floor(width / 2) ? inFull : after("unsure");
}

export function fileLine(theme: Theme, file: FileRow, isSelected: boolean, width: number): string {
  const [letter, color] = KINDS[file.kind];
  const marks = [file.isReverted && theme.fg("muted", "reverted"), describeCounts(theme, file.counts)];
  const name = (room: number) => theme.fg(isSelected ? "accent" : "text", fitPath(printable(file.path), room - 2));
  return spread(
    (room) => `${theme.fg(color, letter)} ${name(room)}`,
    joinMarks(theme, file.unsure, marks, " ", width),
    width,
  );
}
