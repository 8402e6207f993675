// The browser's first screen: unsent comments, pending changes, and the prompts with the other attempts among them.
import type { Theme } from "@earendil-works/pi-coding-agent";
import { Input, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { changedWhile, count, firstLine, listNames, messageOf, printable } from "../../../core/words.ts";
import type { FileRow } from "../../engine/browsing/listings.ts";
import type { PromptRow, PromptRows } from "../../engine/browsing/prompt-rows.ts";
import { clamp, describeCounts, fileLine, joinMarks, listLine, spread, windowStart } from "./columns.ts";
import type { Draft, Frame, Key, Screen } from "./screen.ts";
import { describeFileCount } from "./summary.ts";

interface Row {
  /** The selection stays with it when the list changes. */
  id: string;
  draw(isSelected: boolean, width: number): string;
  /** What the lines below the list say while it is selected. */
  detail?(): string[];
  /** What Enter does, and a word for that. */
  verb: string;
  run(): unknown;
}

const MOST_PENDING_FILES = 6;
const MOST_MATCHING_FILES = 30;
const DETAIL_LINES = 3;
const SHOWS_TIME_FROM = 80;

function whenOf(time: number): string {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return date.toTimeString().slice(0, 5);
  return date.toDateString().slice(4, 10);
}

export function describeDraft({ path, lines }: Draft): string {
  const last = lines && lines.end - lines.start > 1 ? `-${lines.end}` : "";
  return listNames([path]) + (lines ? `:${lines.start + 1}${last}` : "");
}

const unsureNote = (theme: Theme, command: string | undefined) =>
  command === undefined ? [] : [theme.fg("warning", `May not all be Pi's: ${changedWhile(command)}`)];

export class ListScreen implements Screen {
  readonly filter: Input;
  readonly #frame: Frame;
  /** The query is the one that these are the answer to. */
  #found: (PromptRows & { query: string }) | undefined;
  /** The pending files, or why there are none to show. */
  #pending: FileRow[] | string = "counting…";
  /** How many times the pending files have been asked for since they were last up to date. */
  #countsWanted = 0;
  readonly #unfolded = new Set<string>();
  #selected: string | undefined;
  #cache: { pending: Row[]; history: Row[] } | undefined;
  readonly #redraw: () => void;

  constructor(frame: Frame, redraw: () => void) {
    this.#frame = frame;
    this.#redraw = redraw;
    const placeholder = "Type to search the prompts and files of all sessions";
    this.filter = new Input({ placeholder, placeholderStyle: (text) => frame.theme.fg("dim", text) });
  }

  title(): string {
    const { query, total = 0, prompts = [] } = this.#found ?? {};
    if (!query) return this.#found ? count(total, "prompt") : "";
    return `${count(total, "prompt")} found${prompts.length < total ? `, of which the newest ${prompts.length} are listed` : ""}`;
  }

  /** Whether the filter has changed since the list was loaded. */
  get isBehind(): boolean {
    return this.filter.getValue().trim() !== this.#found?.query;
  }

  handleInput(data: string): void {
    this.filter.handleInput(data);
    if (this.isBehind) this.#frame.reloadSoon();
  }

  async load(): Promise<void> {
    const query = this.filter.getValue().trim();
    const found = await this.#frame.host.engine.promptRows(query);
    const isNewSearch = this.#found !== undefined && query !== this.#found.query;
    if (isNewSearch) this.#selected = undefined;
    this.#found = { ...found, query };
    this.#cache = undefined;
    // The prompts do not wait for the pending files, which may take much longer.
    if (!isNewSearch && this.#countsWanted++ === 0) void this.#loadPending();
  }

  async #loadPending(): Promise<void> {
    while (this.#countsWanted > 0) {
      const wanted = this.#countsWanted;
      this.#pending = await this.#frame.host.engine.listing({}).then(({ files }) => files, messageOf);
      this.#countsWanted -= wanted;
      this.#cache = undefined;
      this.#redraw();
    }
  }

  get #groups(): { pending: Row[]; history: Row[] } {
    this.#cache ??= { pending: this.#pendingRows(), history: this.#historyRows() };
    return this.#cache;
  }

  get #drafts(): Draft[] {
    return this.#found?.query ? [] : this.#frame.host.drafts;
  }

  get #rows(): Row[] {
    const { pending, history } = this.#groups;
    return [...this.#drafts.map((draft) => this.#draftRow(draft)), ...pending, ...history];
  }

  /** Until the user moves, it is the first row that is no draft. */
  #indexIn(rows: Row[]): number {
    const index = rows.findIndex(({ id }) => id === this.#selected);
    return index >= 0 ? index : this.#drafts.length;
  }

  #label(text: string, isSelected: boolean): string {
    return this.#frame.theme.fg(isSelected ? "accent" : "text", text);
  }

  #draftRow(draft: Draft): Row {
    const { theme } = this.#frame;
    const text = (isSelected: boolean) =>
      `${theme.fg("warning", "Comment")} ${this.#label(firstLine(draft.text), isSelected)}`;
    return {
      id: `draft ${draft.path} ${draft.anchor}`,
      draw: (isSelected, width) => spread(() => text(isSelected), theme.fg("muted", describeDraft(draft)), width),
      verb: "edit",
      run: () => this.#frame.edit(draft),
    };
  }

  #pendingRows(): Row[] {
    const { theme } = this.#frame;
    const words = this.#found?.query.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
    const all = typeof this.#pending === "string" ? [] : this.#pending;
    const files = all.filter(({ path }) => words.every((word) => path.toLowerCase().includes(word)));
    if (words.length > 0 && files.length === 0) return [];
    const sum = (side: "added" | "removed") => files.reduce((total, { counts }) => total + (counts?.[side] ?? 0), 0);
    const amount = files.length > 0 ? count(files.length, "file") : "none";
    const summary = [
      theme.fg("muted", typeof this.#pending === "string" ? printable(this.#pending) : amount),
      describeCounts(theme, { added: sum("added"), removed: sum("removed") }),
    ];
    const most = words.length > 0 ? MOST_MATCHING_FILES : MOST_PENDING_FILES;
    const heading: Row = {
      id: "pending",
      draw: (isSelected, width) =>
        spread(() => theme.bold(this.#label("Pending changes", isSelected)), summary.filter(Boolean).join(" "), width),
      detail: () => [
        theme.fg("muted", "What Pi has changed, in any session, that you have not yet kept."),
        ...unsureNote(theme, files.find(({ unsure }) => unsure !== undefined)?.unsure),
      ],
      verb: "review",
      run: () => this.#frame.open({}, files[0]?.path),
    };
    const rows = files.slice(0, files.length > most ? most - 1 : most).map(
      (file): Row => ({
        id: `file ${file.path}`,
        draw: (isSelected, width) => `  ${fileLine(theme, file, isSelected, width - 2)}`,
        detail: () => unsureNote(theme, file.unsure),
        verb: "review",
        run: () => this.#frame.open({}, file.path),
      }),
    );
    const next = files[rows.length];
    const more: Row = {
      id: "more files",
      draw: (isSelected) =>
        theme.fg(isSelected ? "accent" : "dim", `  ⋯ ${count(files.length - rows.length, "more file")}`),
      verb: "review",
      run: () => this.#frame.open({}, next?.path),
    };
    return [heading, ...rows, ...(next ? [more] : [])];
  }

  /** An attempt is listed just above the last prompt that it shares with this branch. */
  #historyRows(): Row[] {
    const { prompts = [], attempts = [] } = this.#found ?? {};
    const digits = String(prompts.reduce((most, { number }) => Math.max(most, number), 1)).length;
    const byShared = Map.groupBy(attempts.toReversed(), (attempt) => (attempt.prompts.at(-1)?.number ?? 1) - 1);
    const attemptsAfter = (number: number) =>
      byShared.get(number)?.flatMap((one) => this.#attemptRows(one, digits)) ?? [];
    return [
      ...prompts.flatMap((prompt) => [...attemptsAfter(prompt.number), this.#promptRow(prompt, digits, prompt.key)]),
      ...attemptsAfter(0),
    ];
  }

  #promptRow(prompt: PromptRow, indent: number, id: string): Row {
    const { theme } = this.#frame;
    const { key, number, status, elsewhere, found, unsure, git, paths, files } = prompt;
    const draw = (isSelected: boolean, width: number) => {
      const marks = [
        elsewhere &&
          theme.fg(
            "customMessageLabel",
            width < SHOWS_TIME_FROM ? elsewhere.replace(/^session .*/, "other session") : elsewhere,
          ),
        status && theme.fg("warning", status),
        status !== "snapshot missing" && theme.fg("muted", describeFileCount(prompt)),
        width >= SHOWS_TIME_FROM && theme.fg("dim", whenOf(prompt.time)),
      ];
      const text = `${theme.fg("dim", String(number).padStart(indent))} ${this.#label(prompt.text, isSelected)}`;
      const match = found ? theme.fg("dim", `  ${printable(found)}`) : "";
      return spread(() => text + match, joinMarks(theme, unsure, marks, theme.fg("dim", " · "), width), width);
    };
    const changed = listNames(paths, paths.length) + (files > paths.length ? ` and ${files - paths.length} more` : "");
    const detail = () => [
      ...unsureNote(theme, unsure),
      ...(git.length > 0 ? [`${theme.fg("accent", "Changed git:")} ${listNames(git)}`] : []),
      ...(found && !paths.includes(found) ? [`${theme.fg("accent", "Found:")} ${printable(found)}`] : []),
      theme.fg("muted", changed),
    ];
    return { id, draw, detail, verb: "open", run: () => this.#frame.open({ prompts: [key] }, found) };
  }

  #attemptRows({ leaf, prompts }: PromptRows["attempts"][number], digits: number): Row[] {
    const { theme } = this.#frame;
    const isOpen = this.#unfolded.has(leaf);
    const margin = " ".repeat(digits + 1);
    const [first, last] = [prompts.at(-1), prompts[0]];
    const numbers = first === last ? `prompt ${first?.number}` : `prompts ${first?.number}-${last?.number}`;
    const name = theme.fg("customMessageLabel", `${isOpen ? "⊟" : "⊞"} Other attempt:`);
    const heading: Row = {
      id: `attempt ${leaf}`,
      draw: (isSelected, width) =>
        spread(
          () => `${margin}${name} ${this.#label(first?.text ?? "", isSelected)}`,
          theme.fg("muted", numbers),
          width,
        ),
      detail: () => [theme.fg("muted", "The session branched here, and you left this branch.")],
      verb: isOpen ? "fold" : "unfold",
      run: () => {
        if (!this.#unfolded.delete(leaf)) this.#unfolded.add(leaf);
        this.#selected = isOpen ? heading.id : `compare ${leaf}`;
        this.#cache = undefined;
      },
    };
    if (!isOpen) return [heading];
    const action = (verb: string, text: string, run: () => unknown): Row => ({
      id: `${verb} ${leaf}`,
      draw: (isSelected) => `${margin}  ${theme.fg(isSelected ? "accent" : "mdLink", text)}`,
      verb,
      run,
    });
    const indent = digits + 3 + String(last?.number).length;
    return [
      heading,
      action("compare", "Compare its end with this branch's", () => this.#frame.open({ attempt: leaf })),
      action("switch", "Switch to it", () => this.#frame.close({ switchTo: leaf })),
      ...prompts.map((prompt) => this.#promptRow(prompt, indent, `${leaf} ${prompt.key}`)),
    ];
  }

  move(by: number): void {
    const rows = this.#rows;
    this.#selected = rows[clamp(this.#indexIn(rows) + by, 0, rows.length - 1)]?.id;
  }

  scroll(by: number): void {
    this.move(by);
  }

  keys(): Key[] {
    const rows = this.#rows;
    const row = rows[this.#indexIn(rows)];
    const run = () => {
      this.#selected = row?.id;
      return row?.run();
    };
    const open: Key = { binding: "tui.select.confirm", hint: row && [undefined, row.verb], run };
    if (this.filter.getValue() === "") return [open];
    const clear = () => {
      this.filter.setValue("");
      return this.load();
    };
    return [open, { binding: "tui.select.cancel", hint: [undefined, "clear"], run: clear }];
  }

  render(width: number, height: number): string[] {
    const { theme } = this.#frame;
    const rows = this.#rows;
    const index = this.#indexIn(rows);
    const detailLines = height > 4 * DETAIL_LINES ? DETAIL_LINES : 0;
    const room = Math.max(1, height - 2 - (detailLines && detailLines + 1));
    // An empty line sets the prompts off from what is above them.
    const above = rows.length - this.#groups.history.length;
    const spaced = above > 0 ? [...rows.slice(0, above), undefined, ...rows.slice(above)] : rows;
    const start = windowStart(spaced.indexOf(rows[index]), spaced.length, room);
    const list = spaced.slice(start, start + room).map((row) => {
      const isSelected = row === rows[index];
      return row ? listLine(theme, row.draw(isSelected, width - 2), isSelected, width) : "";
    });
    if (this.#found && rows.length === 0) list.push(theme.fg("muted", "  Nothing matches."));
    const detail = rows[index]?.detail?.().flatMap((text) => wrapTextWithAnsi(text, width)) ?? [];
    const gap = Array<string>(room - list.length + 1).fill("");
    return [...this.filter.render(width), "", ...list, ...gap, ...detail.slice(0, detailLines)];
  }

  invalidate(): void {
    this.#cache = undefined;
    this.filter.invalidate();
  }
}
