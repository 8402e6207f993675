// One file's diff, with a cursor. A row that is too long for the pane takes several lines, and the cursor visits each.
import type { Theme } from "@earendil-works/pi-coding-agent";
import { truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { printable } from "../../../core/words.ts";
import { CodePainter, cutToWidth } from "./code.ts";
import { clamp, fit } from "./columns.ts";
import { anchorOf, type Row, type ShownChange } from "./diff-rows.ts";
import type { Draft } from "./screen.ts";

/** A line of the screen: some of a row's code, or text that is ready to draw. */
type Line = { row: number } & ({ start: number; end: number } | { text: string });

/** How many lines stay in view beyond the cursor. */
const MARGIN = 3;

export class DiffPane {
  readonly path: string;
  readonly rows: readonly Row[];
  readonly changes: ShownChange[];
  readonly #theme: Theme;
  readonly #drafts: () => Draft[];
  readonly #digits: number;
  #painter: CodePainter | undefined;
  #layout: { key: string; lines: Line[] } | undefined;
  #width = 80;
  #height = 1;
  /** The row under the cursor, and which of its lines. */
  #cursor = { row: 0, part: 0 };
  /** The row at which a selection began. */
  #selectedFrom: number | undefined;
  #top = 0;
  #hasJumped = false;

  constructor(theme: Theme, path: string, rows: readonly Row[], drafts: () => Draft[]) {
    this.#theme = theme;
    this.path = path;
    this.rows = rows;
    this.#drafts = drafts;
    this.changes = [...new Set(rows.flatMap(({ change }) => change ?? []))];
    this.#digits = String(rows.reduce((most, row) => ("line" in row ? Math.max(most, row.line + 1) : most), 0)).length;
    this.goToChange(0);
  }

  get row(): Row | undefined {
    return this.rows[this.#cursor.row];
  }

  /** Which change the cursor is in, counting from 0. */
  get changeNumber(): number {
    const change = this.row?.change;
    return change ? this.changes.indexOf(change) : 0;
  }

  get isSelecting(): boolean {
    return this.#selectedFrom !== undefined;
  }

  toggleSelection(): void {
    this.#selectedFrom = this.isSelecting ? undefined : this.#cursor.row;
  }

  /** The selection; or else the line under the cursor, or all of the change whose heading is there. */
  get chosenRows(): Row[] {
    const { row, rows } = this;
    const ends = [this.#selectedFrom ?? this.#cursor.row, this.#cursor.row];
    if (!this.isSelecting && row?.change?.lines && "text" in row)
      return rows.filter(({ change }) => change === row.change);
    return rows.slice(Math.min(...ends), Math.max(...ends) + 1);
  }

  move(by: number): void {
    const lines = this.#lines();
    const at = clamp(this.#cursorLine() + by, 0, lines.length - 1);
    const row = lines[at]?.row ?? 0;
    this.#cursor = { row, part: at - lines.findIndex((line) => line.row === row) };
  }

  scroll(by: number): void {
    const [earlier, cursor, margin] = [this.#top, this.#cursorLine(), this.#margin];
    this.#top = clamp(earlier + by, 0, this.#lines().length - this.#height);
    // A cursor that was left near an edge would pull the view back.
    const inView = clamp(cursor + by, this.#top + margin, this.#top + this.#height - 1 - margin);
    this.move(this.#top === earlier ? by : inView - cursor);
  }

  /** -1 stands for the last. Returns whether there is such a change. */
  goToChange(number: number): boolean {
    const change = this.changes.at(number);
    if (change) this.#cursor = { row: this.rows.findIndex((row) => row.change === change), part: 0 };
    this.#hasJumped = true;
    return change !== undefined;
  }

  /** Goes to the next change or the one before, and returns whether there is one. */
  step(direction: 1 | -1): boolean {
    const [above, below] = [this.rows.slice(0, this.#cursor.row).reverse(), this.rows.slice(this.#cursor.row)];
    const next = (direction > 0 ? below : above).find(({ change }) => change && change !== this.row?.change)?.change;
    return next !== undefined && this.goToChange(this.changes.indexOf(next));
  }

  /** Takes over the place in an earlier version of the diff, and stays with the change that the cursor was in. */
  resume(earlier: DiffPane): void {
    const id = earlier.row?.change?.item?.id;
    const startIn = ({ rows }: DiffPane) => rows.findIndex(({ change }) => id !== undefined && change?.item?.id === id);
    const shift = startIn(this) < 0 ? 0 : startIn(this) - startIn(earlier);
    const shifted = (row: number) => clamp(row + shift, 0, this.rows.length - 1);
    this.#cursor = { row: shifted(earlier.#cursor.row), part: earlier.#cursor.part };
    this.#selectedFrom = earlier.#selectedFrom === undefined ? undefined : shifted(earlier.#selectedFrom);
    [this.#top, this.#width, this.#hasJumped] = [earlier.#top + shift, earlier.#width, false];
  }

  invalidate(): void {
    this.#painter = this.#layout = undefined;
  }

  get #margin(): number {
    return Math.min(MARGIN, Math.floor((this.#height - 1) / 2));
  }

  #cursorLine(): number {
    const lines = this.#lines();
    const isOwn = ({ row }: Line) => row === this.#cursor.row;
    return Math.min(lines.findIndex(isOwn) + this.#cursor.part, lines.findLastIndex(isOwn));
  }

  #lines(): Line[] {
    const drafts = this.#drafts();
    const key = JSON.stringify([this.#width, drafts.map(({ anchor, text }) => [anchor, text])]);
    if (this.#layout?.key === key) return this.#layout.lines;
    const theme = this.#theme;
    const room = Math.max(4, this.#width - 2);
    const comments = new Map(drafts.map(({ anchor, text }) => [anchor, printable(text)]));
    const lines = this.rows.flatMap((one, row): Line[] => {
      const own =
        "code" in one
          ? cutToWidth(one.code.text, Math.max(2, room - this.#digits - 2))
          : (one.isOneLine ? [truncateToWidth(one.text, room, "…")] : wrapTextWithAnsi(one.text, room)).map((text) => ({
              text: theme.fg(one.color, text),
            }));
      const comment = comments.get(anchorOf(one));
      const below = (comment === undefined ? [] : wrapTextWithAnsi(comment, room - 2)).map((text) => ({
        text: theme.style(fit(`> ${text}`, room), { fg: "userMessageText", bg: "userMessageBg" }),
      }));
      return [...own, ...below].map((line) => ({ ...line, row }));
    });
    this.#layout = { key, lines };
    return lines;
  }

  render(width: number, height: number): string[] {
    [this.#width, this.#height] = [width, height];
    const [lines, cursor] = [this.#lines(), this.#cursorLine()];
    const change = this.row?.change;
    const margin = this.#margin;
    // After a jump, as much of the change comes into view as fits.
    const last =
      this.#hasJumped && change ? lines.findLastIndex(({ row }) => this.rows[row]?.change === change) : cursor;
    this.#hasJumped = false;
    const top = Math.min(Math.max(this.#top, last + margin + 1 - height), cursor - margin);
    this.#top = clamp(top, 0, lines.length - height);
    const chosen = new Set(this.isSelecting ? this.chosenRows : []);
    return lines.slice(this.#top, this.#top + height).map((line, at) => {
      const row = this.rows[line.row] as Row;
      const isInChange = !this.isSelecting && change !== undefined && row.change === change;
      const mark = this.#top + at === cursor ? "→" : chosen.has(row) ? "█" : isInChange ? "│" : " ";
      return `${this.#theme.fg("accent", mark)} ${this.#draw(line, row, width - 2)}`;
    });
  }

  #draw(line: Line, row: Row, width: number): string {
    if ("text" in line) return line.text;
    if (!("code" in row)) return "";
    this.#painter ??= new CodePainter(this.#theme, this.path);
    const number = line.start === 0 ? String(row.line + 1) : "↳";
    return this.#painter.paint(row.code, line, `${row.code.sign}${number.padStart(this.#digits)} `, width);
  }
}
