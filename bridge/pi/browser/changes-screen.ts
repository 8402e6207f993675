// The screen with the files of one scope and the diff of one of them. actions.ts has its keys that change something.
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { DiffExtent } from "../../../core/diff/layout.ts";
import { listNames, printable } from "../../../core/words.ts";
import type { BrowserScope, Listing } from "../../engine/browsing/browsing.ts";
import type { FileRow, FileView } from "../../engine/browsing/listings.ts";
import { Actions } from "./actions.ts";
import { clamp, fileLine, fit, fitPath, listLine, spread, windowStart } from "./columns.ts";
import { DiffPane } from "./diff-pane.ts";
import { anchorOf, quoteOf, rowsOf } from "./diff-rows.ts";
import type { Frame, Key, Screen } from "./screen.ts";

/** In a narrower terminal the files are listed above the diff, and so is a single file. */
const SIDE_BY_SIDE_FROM = 100;
const MOST_FILES_ABOVE = 5;
const LINES_UNFOLDED = 200;
const GONE: FileView = { notes: ["This file no longer has such a change."], blocks: [], items: undefined };

export class ChangesScreen implements Screen {
  readonly #frame: Frame;
  readonly #scope: BrowserScope;
  readonly #actions: Actions;
  #listing: Listing | undefined;
  #path: string | undefined;
  #extent: DiffExtent = { more: 0, unfolded: [] };
  #pane: DiffPane | undefined;

  constructor(frame: Frame, scope: BrowserScope, path: string | undefined) {
    this.#frame = frame;
    this.#scope = scope;
    this.#path = path;
    this.#actions = new Actions(frame, scope, (path) => this.#moveOn(path));
  }

  get #files(): FileRow[] {
    return this.#listing?.files ?? [];
  }

  get #index(): number {
    return this.#files.findIndex(({ path }) => path === this.#path);
  }

  title(): string {
    const { title = "", status } = this.#listing ?? {};
    const { theme } = this.#frame;
    return (
      (status ? theme.fg("warning", `${status} · `) : "") + printable(title.charAt(0).toUpperCase() + title.slice(1))
    );
  }

  /** `fresh` is the scope's listing, if that has just been read. */
  async load(fresh?: Listing): Promise<void> {
    const index = this.#index;
    this.#listing = fresh ?? (await this.#frame.host.engine.listing(this.#scope));
    // A file that has left the list gives way to the one after it.
    await this.#show(this.#index >= 0 ? this.#index : clamp(index, 0, this.#files.length - 1));
  }

  async #show(index: number): Promise<void> {
    const { host, theme } = this.#frame;
    const file = this.#files[index];
    if (file?.path !== this.#path) this.#extent = { more: 0, unfolded: [] };
    const view = (file && (await host.engine.fileView(this.#scope, file.path, this.#extent))) ?? GONE;
    const earlier = this.#pane;
    [this.#path, this.#pane] = [file?.path, undefined];
    if (!file) return;
    const drafts = () => host.drafts.filter(({ path }) => path === file.path);
    this.#pane = new DiffPane(theme, file.path, rowsOf(file, view, !this.#listing?.prompt), drafts);
    if (earlier?.path === file.path) this.#pane.resume(earlier);
  }

  /** Shows the change after the one that has just been dealt with, or else the file at `path`. */
  async #moveOn(path: string | undefined): Promise<void> {
    const earlier = this.#pane;
    this.#path = path ?? this.#path;
    await this.load();
    const pane = this.#pane;
    if (!pane || pane.path !== earlier?.path || pane.changes.length === earlier.changes.length) return;
    if (pane.goToChange(earlier.changeNumber)) return;
    if (this.#files[this.#index + 1]) await this.#show(this.#index + 1);
    else pane.goToChange(-1);
  }

  move(by: number): void {
    this.#pane?.move(by);
  }

  scroll(by: number): void {
    this.#pane?.scroll(by);
  }

  async #stepFile(direction: 1 | -1): Promise<void> {
    const { length } = this.#files;
    if (length > 1) await this.#show((this.#index + direction + length) % length);
  }

  async #stepChange(direction: 1 | -1): Promise<void> {
    if (this.#pane?.step(direction)) return;
    if (!this.#files[this.#index + direction])
      return this.#frame.say(`There is no ${direction > 0 ? "later" : "earlier"} change.`, true);
    await this.#stepFile(direction);
    if (direction < 0) this.#pane?.goToChange(-1);
  }

  #comment(pane: DiffPane, { sides }: Listing): void {
    const rows = pane.chosenRows;
    const last = rows.at(-1);
    if (!last) return;
    if (pane.isSelecting) pane.toggleSelection();
    const [{ path }, anchor] = [pane, anchorOf(last)];
    const known = this.#frame.host.drafts.find((draft) => draft.path === path && draft.anchor === anchor);
    this.#frame.edit(known ?? { path, anchor, text: "", ...quoteOf(rows, sides) });
  }

  #unfoldKeys({ row }: DiffPane): Key[] {
    const hidden = row && "hides" in row ? row.hides : undefined;
    if (!hidden) return [];
    const run = () => {
      if (hidden === "more") this.#extent.more++;
      else
        this.#extent.unfolded.push({ start: hidden.start, end: Math.min(hidden.end, hidden.start + LINES_UNFOLDED) });
      return this.#show(this.#index);
    };
    return [{ binding: "tui.select.confirm", hint: [undefined, "show lines"], run }];
  }

  keys(): Key[] {
    const [pane, listing] = [this.#pane, this.#listing];
    if (!listing) return [];
    const close: Key = { keys: ["q"], run: () => this.#frame.close() };
    const file = this.#files[this.#index];
    const actions = this.#actions.keys({ listing, file, change: pane?.row?.change });
    if (!pane) return [...actions, close];
    const inDiff: Key[] = [
      { keys: ["home"], run: () => pane.move(-Infinity) },
      { keys: ["end"], run: () => pane.move(Infinity) },
      { keys: ["c"], hint: ["c", "comment"], run: () => this.#comment(pane, listing) },
    ];
    const select = () => pane.toggleSelection();
    if (pane.isSelecting)
      return [...inDiff, { binding: "tui.select.cancel", keys: ["v"], hint: ["v", "end the selection"], run: select }];
    return [
      {
        keys: ["right", "tab"],
        hint: this.#files.length > 1 ? ["←→", "file"] : undefined,
        run: () => this.#stepFile(1),
      },
      { keys: ["left", "shift+tab"], run: () => this.#stepFile(-1) },
      { keys: ["n"], hint: ["n/p", "change"], run: () => this.#stepChange(1) },
      { keys: ["p"], run: () => this.#stepChange(-1) },
      ...this.#unfoldKeys(pane),
      ...actions,
      ...inDiff,
      { keys: ["v"], hint: ["v", "select"], run: select },
      close,
    ];
  }

  #fileList(width: number, height: number): string[] {
    const { theme } = this.#frame;
    const start = windowStart(this.#index, this.#files.length, height);
    return this.#files.slice(start, start + height).map((file) => {
      const isSelected = file.path === this.#path;
      return listLine(theme, fileLine(theme, file, isSelected, width - 2), isSelected, width);
    });
  }

  #whyEmpty({ problem, git }: Listing): string {
    if (problem) return printable(problem);
    if (this.#scope.attempt) return "Both attempts end with the same files.";
    if (!this.#scope.prompts) return "Nothing is pending.";
    return git.length > 0 ? "No file changed." : "Pi changed nothing.";
  }

  render(width: number, height: number): string[] {
    const { theme } = this.#frame;
    const [listing, pane] = [this.#listing, this.#pane];
    if (!listing || (!pane && listing.files.length > 0)) return ["", theme.fg("muted", "Comparing…")];
    const git = listing.git.length > 0 ? `${theme.fg("accent", "Changed git:")} ${listNames(listing.git)}` : "";
    const head = git ? wrapTextWithAnsi(git, width).slice(0, 2) : [];
    if (!pane) return [...head, "", ...wrapTextWithAnsi(theme.fg("muted", this.#whyEmpty(listing)), width)];
    const rows = height - head.length;
    const border = (text: string) => theme.fg("borderMuted", text);
    const position = `file ${this.#index + 1} of ${this.#files.length}`;
    if (width < SIDE_BY_SIDE_FROM || this.#files.length === 1) {
      const files = this.#fileList(width, clamp(Math.floor(rows / 5), 1, MOST_FILES_ABOVE));
      const rule = border(`── ${position} `.padEnd(width, "─"));
      return [...head, ...files, rule, ...pane.render(width, Math.max(1, rows - files.length - 1))];
    }
    const left = clamp(Math.floor(width * 0.28), 30, 48);
    const right = width - left - 3;
    const name = (room: number) => `  ${theme.bold(fitPath(printable(pane.path), room - 2))}`;
    const diff = [spread(name, theme.fg("dim", position), right), ...pane.render(right, Math.max(1, rows - 2))];
    const files = this.#fileList(left, Math.max(1, rows - 1));
    const line = (_: unknown, at: number) => `${fit(files[at] ?? "", left)} ${border("│")} ${diff[at] ?? ""}`;
    return [...head, "", ...Array.from({ length: rows - 1 }, line)];
  }

  invalidate(): void {
    this.#pane?.invalidate();
  }
}
