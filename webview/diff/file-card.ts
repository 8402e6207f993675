import type { DiffTokens } from "../../client/syntax/tokens.ts";
import type { FileAction, FileRow, FromViewer } from "../../client/viewer/messages.ts";
import type { DiffExtent, FileDiff } from "../../core/diff/layout.ts";
import type { Range } from "../../core/text/hunks.ts";
import { count } from "../../core/words.ts";
import { badges, button, el, icon, iconButton, note, redraw } from "../shared/page.ts";
import { drawBlocks } from "./blocks.ts";
import { colourLines } from "./line.ts";
import { drawReviewBar } from "./review-bar.ts";
import { redrawWithoutJump } from "./scrolling.ts";

/** The state of a card that is kept across a reload. `top` is its distance from the top of the screen. */
export interface CardState {
  top: number;
  isOpen: boolean;
  extent: DiffExtent;
}

const inputsOf = ({ version, reverted }: FileRow) => `${version} ${reverted}`;

/** One changed file. It asks for its diff only while it is unfolded and near the screen. */
export class FileCard {
  readonly element: HTMLElement;
  readonly #header = el("div", "file-header");
  readonly #body = el("div", "file-body pending", note("Comparing…"));
  readonly #send: (message: FromViewer) => void;
  #extent: DiffExtent = { more: 0, unfolded: [] };
  #row: FileRow;
  #diff: FileDiff | undefined;
  /** The tokens of the version on show. They come after its diff. */
  #tokens: DiffTokens | undefined;
  /** The version whose diff is on show. */
  #shown = "";
  /** What the diff that was last asked for depends on. */
  #asked = "";
  #isOpen: boolean;
  #isNear = false;
  /** Where to put the card once its diff has given it a height. */
  #wantedTop: number | undefined;

  constructor(row: FileRow, send: (message: FromViewer) => void) {
    this.element = el("section", { class: "file", role: "group", "aria-label": row.name }, this.#header, this.#body);
    this.#row = row;
    this.#send = send;
    this.#isOpen = !row.isFolded;
  }

  /** The old diff stays up until the new one arrives, so that nothing jumps while a prompt runs. */
  update(row: FileRow): void {
    this.#row = row;
    this.#draw();
  }

  setNear(isNear: boolean): void {
    this.#isNear = isNear;
    this.#draw();
  }

  receive(version: string, diff: FileDiff): void {
    if (version !== this.#row.version) return;
    this.#diff = diff;
    if (version !== this.#shown) this.#tokens = undefined;
    this.#shown = version;
    const children = () => [...(this.#body.querySelector(".blocks")?.children ?? [])];
    const focused = children().findIndex((child) => child.matches(".fold:focus"));
    this.#draw();
    if (this.#wantedTop !== undefined) this.#scrollTo(this.#wantedTop);
    this.#wantedTop = undefined;
    // The button of an opened fold is gone, so the focus moves to the lines that replaced it.
    const successor = children()[focused];
    if (!(successor instanceof HTMLElement) || this.#body.contains(document.activeElement)) return;
    if (!successor.matches("button")) successor.tabIndex = -1;
    successor.focus({ preventScroll: true });
  }

  colour(version: string, tokens: DiffTokens): void {
    if (version !== this.#shown) return;
    this.#tokens = tokens;
    this.#draw();
  }

  reveal(): void {
    this.element.scrollIntoView();
    this.#header.querySelector("button")?.focus({ preventScroll: true });
  }

  state(): CardState {
    const top = this.#wantedTop ?? this.element.getBoundingClientRect().top;
    return { top, isOpen: this.#isOpen, extent: this.#extent };
  }

  returnTo({ top, isOpen, extent }: CardState): void {
    [this.#isOpen, this.#extent, this.#asked] = [isOpen, extent, ""];
    this.#wantedTop = isOpen ? top : undefined;
    this.#scrollTo(isOpen ? Math.max(top, 0) : top);
    this.setNear(true);
  }

  #scrollTo(top: number): void {
    scrollBy(0, this.element.getBoundingClientRect().top - top);
  }

  #draw(): void {
    const [row, diff] = [this.#row, this.#diff];
    this.element.dataset.kind = row.kind;
    this.#body.hidden = !this.#isOpen;
    redraw(this.#header, [row, diff?.counts, this.#isOpen], () => this.#drawHeader(row, diff));
    if (diff && this.#shown === row.version && this.#isNear) {
      const canRevert = row.canRevertHunks && diff.hasHunks === true;
      redrawWithoutJump(this.#body, () => {
        this.#body.classList.remove("pending");
        redraw(this.#body, [diff, canRevert, row.pending], () => this.#drawBody(diff, canRevert));
      });
      if (this.#tokens) colourLines(this.#body, this.#tokens);
    }
    if (this.#isOpen && this.#isNear && this.#asked !== inputsOf(row)) this.#ask();
  }

  #ask(): void {
    const { path, version } = this.#row;
    this.#asked = inputsOf(this.#row);
    this.#send({ type: "fileDiff", path, version, extent: this.#extent });
  }

  #act(action: FileAction, lines?: Range, item?: string): void {
    const version = lines ? this.#shown : this.#row.version;
    this.#send({
      type: "fileAction",
      action,
      path: this.#row.path,
      version,
      ...(lines && { lines }),
      ...(item && { item }),
    });
  }

  #toggle(): void {
    this.#isOpen = !this.#isOpen;
    this.#draw();
    if (!this.#isOpen) this.element.scrollIntoView({ block: "nearest" });
  }

  #drawHeader(row: FileRow, { counts }: Partial<FileDiff> = {}): HTMLElement[] {
    const path = row.folder ? `${row.folder}/${row.name}` : row.name;
    const status = row.from ? `renamed from ${row.from}` : row.kind;
    const toggle = button(
      {
        class: "file-toggle",
        title: `${path} • ${status}`,
        "aria-expanded": String(this.#isOpen),
        "aria-label": [path, status, ...row.badges.map((badge) => badge.label)].join(", "),
      },
      () => this.#toggle(),
      icon(this.#isOpen ? "chevron-down" : "chevron-right"),
      el("span", "status", row.kind.charAt(0).toUpperCase()),
      el(
        "span",
        "path",
        el("span", "name", row.name),
        el("span", "folder muted", row.folder, row.from && `${row.folder && " "}← ${row.from}`),
      ),
    );
    const lines = (kind: "added" | "removed", sign: string, number = counts?.[kind]) =>
      !!number &&
      el("span", { class: kind, title: `${count(number, "line")} ${kind}` }, sign + number.toLocaleString("en"));
    const details = el("div", "file-details", ...badges(row.badges), lines("added", "+"), lines("removed", "−"));
    const actions = el(
      "div",
      "file-actions",
      iconButton("diff-single", "Open Diff", () => this.#act("openDiff")),
      row.canOpen && iconButton("go-to-file", "Open File", () => this.#act("openFile")),
      row.canRevert && iconButton("discard", "Revert File", () => this.#act("revertFile")),
      row.pending && iconButton("discard", "Reject File", () => this.#act("reject")),
      row.pending && iconButton("check", "Keep File", () => this.#act("keep")),
    );
    return [el("h3", {}, toggle), details, actions];
  }

  #drawBody({ notes, blocks, rest }: FileDiff, canRevert: boolean): HTMLElement[] {
    const { pending = [], name, kind } = this.#row;
    const items = new Map(pending.map((item) => [item.id, item]));
    const reviewBar = (id: string, lines?: Range) => {
      const item = items.get(id);
      const where = lines ? `Change at Line ${lines.start + 1}` : `${name}: ${item?.label}`;
      return item && drawReviewBar(item, where, (action) => this.#act(action, lines, id), kind !== "deleted");
    };
    const bars = pending.flatMap(({ id, label }) => (label && reviewBar(id)) || []);
    const parts: HTMLElement[] = [...bars, ...notes.map((text) => note(text))];
    const unfold = (ranges: Range[]) => {
      this.#extent.unfolded.push(...ranges);
      this.#ask();
    };
    const open = (lines: Range) => this.#act("openDiff", lines);
    const revert = canRevert ? (lines: Range) => this.#act("revertHunk", lines) : undefined;
    const drawn = drawBlocks(blocks, { open, revert, unfold, reviewBar });
    if (rest) {
      const showMore = () => {
        this.#extent.more++;
        this.#ask();
      };
      const left = `(${count(rest.lines, "changed line")} left)`;
      drawn.append(
        rest.canShow
          ? button("fold rest", showMore, icon("fold-down"), `Show More ${left}`)
          : button("fold rest", () => this.#act("openDiff"), icon("diff-single"), `Open Diff ${left}`),
      );
    }
    return blocks.length > 0 ? [...parts, drawn] : parts;
  }
}
