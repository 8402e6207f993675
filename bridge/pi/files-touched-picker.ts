import type { KeybindingsManager, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type Focusable,
  Input,
  matchesKey,
  truncateToWidth,
  visibleWidth,
} from "@earendil-works/pi-tui";
import type { FileStatus, TouchedFile } from "../../core/touched/recorded.ts";
import { type FileTouchOperation, letterOf, OPERATIONS } from "../../core/touched/types.ts";
import { printable } from "../../core/words.ts";
import { fitPath } from "./browser/columns.ts";

const PAGE_ROWS = 15;
const COLORS: Record<FileTouchOperation, ThemeColor> = {
  read: "muted",
  write: "success",
  edit: "warning",
  move: "accent",
  delete: "error",
};

export type PickerRow = TouchedFile & FileStatus;

interface PickerOptions {
  rows: PickerRow[];
  isIncomplete: boolean;
  theme: Theme;
  keybindings: KeybindingsManager;
  onOpen(row: PickerRow): void;
  onClose(): void;
}

export function createPicker(options: PickerOptions): Component & Focusable {
  const { rows, isIncomplete, theme, keybindings, onOpen, onClose } = options;
  const filter = new Input({ placeholder: "Type to filter", placeholderStyle: (text) => theme.fg("dim", text) });
  const badgeWidth = rows.reduce((widest, { operations }) => Math.max(widest, operations.length), 1);
  const badge = (operation: FileTouchOperation) => theme.fg(COLORS[operation], letterOf(operation));
  let matches = rows;
  let selected = 0;

  function type(data: string): void {
    const before = filter.getValue();
    filter.handleInput(data);
    if (filter.getValue() === before) return;
    const words = filter.getValue().toLowerCase().split(/\s+/);
    matches = rows.filter(({ displayPath }) => words.every((word) => displayPath.toLowerCase().includes(word)));
    selected = 0;
  }

  function renderRow({ operations, displayPath, notes }: PickerRow, isSelected: boolean, width: number): string {
    const badges = operations.map(badge).join("") + " ".repeat(badgeWidth - operations.length);
    const note = notes.length > 0 ? `  ${notes.join(", ")}` : "";
    // The path gives way to the note, but keeps at least half of the line.
    const room = width - badgeWidth - 4;
    const path = fitPath(printable(displayPath), Math.max(room - visibleWidth(note), Math.floor(room / 2)));
    const line = isSelected
      ? `${theme.fg("accent", "→")} ${badges} ${theme.fg("accent", path)}`
      : `  ${badges} ${path}`;
    return line + theme.fg("muted", note);
  }

  return {
    get focused() {
      return filter.focused;
    },
    set focused(value) {
      filter.focused = value;
    },

    handleInput(data) {
      const last = Math.max(0, matches.length - 1);
      const row = matches[selected];
      if (keybindings.matches(data, "tui.select.cancel")) onClose();
      else if (keybindings.matches(data, "tui.select.confirm")) row && onOpen(row);
      else if (keybindings.matches(data, "tui.select.up")) selected = selected === 0 ? last : selected - 1;
      else if (keybindings.matches(data, "tui.select.down")) selected = selected === last ? 0 : selected + 1;
      else if (matchesKey(data, "left") || keybindings.matches(data, "tui.select.pageUp"))
        selected = Math.max(0, selected - PAGE_ROWS);
      else if (matchesKey(data, "right") || keybindings.matches(data, "tui.select.pageDown"))
        selected = Math.min(last, selected + PAGE_ROWS);
      else type(data);
    },

    render(width) {
      const page = Math.floor(selected / PAGE_ROWS);
      const pages = Math.ceil(matches.length / PAGE_ROWS);
      const shown = matches.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
      const list = shown.map((row) => renderRow(row, row === matches[selected], width));
      if (list.length === 0) list.push(theme.fg("muted", "  No file matches"));
      // A steady height keeps the filter in place while the list changes.
      while (list.length < Math.min(PAGE_ROWS, rows.length)) list.push("");
      const count = matches.length === rows.length ? `${rows.length}` : `${matches.length} of ${rows.length}`;
      const position = pages > 1 ? ` · page ${page + 1}/${pages}` : "";
      const warning = isIncomplete ? theme.fg("warning", " · may be incomplete") : "";
      const legend = OPERATIONS.map((operation) => `${badge(operation)} ${theme.fg("dim", operation)}`).join("  ");
      const border = theme.fg("border", "─".repeat(width));
      return [
        border,
        `${theme.fg("accent", theme.bold("Files touched"))} ${theme.fg("muted", `(${count})${position}`)}${warning}`,
        ...filter.render(width),
        ...list,
        "",
        legend,
        theme.fg("dim", "↑↓ move · ←→ page · enter open · esc close"),
        border,
      ].map((line) => truncateToWidth(line, width));
    },

    invalidate: () => filter.invalidate(),
  };
}
