import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type KeyId,
  matchesKey,
  type TuiMouseEvent,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { changedWhile, printable } from "../../core/words.ts";
import type { StepView } from "../engine/api.ts";
import { fitPath } from "./browser/columns.ts";

type Steps = { undo: StepView | undefined; redo: StepView | undefined };
type Color = Parameters<Theme["fg"]>[0];

/** Text that is fitted and coloured only if it comes into view, as a step may have thousands of files. */
interface Line {
  text: string;
  color?: Color;
  isHeading?: boolean;
  isPath?: boolean;
}

const GROUPS = [
  ["added", "Added", "success"],
  ["modified", "Modified", "warning"],
  ["deleted", "Deleted", "error"],
] as const;

/** In a narrower window the two steps are stacked. */
const SIDE_BY_SIDE_FROM = 56;
/** The top and bottom borders, and a row of terminal above and below. */
const FRAME_ROWS = 4;

function linesOf(verb: "undo" | "redo", step: StepView | undefined, width: number): Line[] {
  const wrapped = (text: string, color?: Color) =>
    wrapTextWithAnsi(text, width).map((part) => ({ text: part, ...(color && { color }) }));
  const heading: Line = { text: `Next ${verb}`, color: "accent", isHeading: true };
  if (!step) return [heading, { text: `Nothing to ${verb}`, color: "dim" }];
  const lead = [heading, ...wrapped(step.title.charAt(0).toUpperCase() + step.title.slice(1))];
  if (step.missing)
    return [...lead, { text: "" }, ...wrapped(`Snapshot missing: ${printable(step.missing)}.`, "warning")];
  const files = step.files.flatMap(({ path, kind, from, unsure }) =>
    from === undefined
      ? [{ path, kind, unsure }]
      : [
          { path, kind: "added", unsure },
          { path: from, kind: "deleted", unsure },
        ],
  );
  const groups = GROUPS.flatMap(([kind, name, color]): Line[] => {
    const own = files.filter((file) => file.kind === kind);
    const pathsOf = (command: string | undefined) =>
      own.filter(({ unsure }) => unsure === command).map(({ path }) => ({ text: printable(path), isPath: true }));
    const unsure = [...new Set(own.flatMap((file) => file.unsure ?? []))].flatMap((command) => [
      ...wrapped(`May not be Pi's, ${changedWhile(command)}:`, "warning"),
      ...pathsOf(command),
    ]);
    return own.length === 0
      ? []
      : [{ text: "" }, { text: `${name} (${own.length})`, color }, ...pathsOf(undefined), ...unsure];
  });
  const git: Line[] = step.git.length > 0 ? [{ text: "" }, { text: "git", color: "accent" }] : [];
  return [...lead, ...groups, ...git, ...step.git.map((change) => ({ text: `  ${change}` }))];
}

class StepsWindow implements Component {
  readonly #steps: Steps;
  readonly #theme: Theme;
  readonly #rows: () => number;
  readonly #closeKeys: KeyId[];
  readonly #close: (wantsBrowser: boolean) => void;
  #layout: { width: number; columns: Line[][] } | undefined;
  #top = 0;

  constructor(steps: Steps, theme: Theme, rows: () => number, shortcut: KeyId, close: (wantsBrowser: boolean) => void) {
    this.#steps = steps;
    this.#theme = theme;
    this.#rows = rows;
    this.#closeKeys = ["escape", "q", "ctrl+c", shortcut];
    this.#close = close;
  }

  get #height(): number {
    return Math.max(1, this.#rows() - FRAME_ROWS);
  }

  handleInput(data: string): void {
    const page = Math.max(1, this.#height - 1);
    const moves: [KeyId, number][] = [
      ["up", -1],
      ["down", 1],
      ["pageUp", -page],
      ["pageDown", page],
      ["home", -Infinity],
      ["end", 1e9],
    ];
    this.#top = Math.max(0, this.#top + (moves.find(([key]) => matchesKey(data, key))?.[1] ?? 0));
    if (matchesKey(data, "enter")) this.#close(true);
    else if (this.#closeKeys.some((key) => matchesKey(data, key))) this.#close(false);
  }

  handleMouse({ wheelDelta }: TuiMouseEvent) {
    if (!wheelDelta) return undefined;
    this.#top = Math.max(0, this.#top + wheelDelta);
    return { handled: true };
  }

  render(width: number): string[] {
    const border = (text: string) => this.#theme.fg("border", text);
    const inner = Math.max(1, width - 4);
    const widths = width < SIDE_BY_SIDE_FROM ? [inner] : [Math.floor((inner - 3) / 2), Math.ceil((inner - 3) / 2)];
    if (this.#layout?.width !== width) {
      const [undo = [], redo = []] = (["undo", "redo"] as const).map((verb) =>
        linesOf(verb, this.#steps[verb], widths[0] ?? 1),
      );
      this.#layout = { width, columns: widths.length === 1 ? [[...undo, { text: "" }, ...redo]] : [undo, redo] };
    }
    const { columns } = this.#layout;
    const total = Math.max(...columns.map((lines) => lines.length));
    const shown = Math.min(total, this.#height);
    this.#top = Math.min(this.#top, total - shown);
    const body = Array.from({ length: shown }, (_, row) => {
      const cells = columns.map((lines, at) => this.#cell(lines[this.#top + row], widths[at] ?? 1));
      return `${border("│")} ${cells.join(border(" │ "))} ${border("│")}`;
    });
    const edge = (left: string, label: string, right: string) => {
      const fitted = truncateToWidth(label, Math.max(0, width - 3), "…");
      return (
        border(`${left}─`) + fitted + border(`${"─".repeat(Math.max(0, width - 3 - visibleWidth(fitted)))}${right}`)
      );
    };
    const position = shown < total ? ` · ↑↓ ${this.#top + 1}-${this.#top + shown} of ${total}` : "";
    const frame = [
      edge("╭", this.#theme.bold(" Pi Timeline "), "╮"),
      ...body,
      edge("╰", this.#theme.fg("dim", ` Esc closes · Enter opens the timeline${position} `), "╯"),
    ];
    return frame.map((line) => truncateToWidth(line, width, ""));
  }

  #cell(line: Line | undefined, width: number): string {
    const { text = "", color, isHeading, isPath } = line ?? {};
    const fitted = truncateToWidth(isPath ? `  ${fitPath(text, width - 2)}` : text, width, "…", true);
    const weighted = isHeading ? this.#theme.bold(fitted) : fitted;
    return color ? this.#theme.fg(color, weighted) : weighted;
  }

  invalidate(): void {}
}

/** Shows what the next undo and the next redo step did to the files. Returns whether the user wants the browser next. */
export function showSteps(ctx: ExtensionContext, steps: Steps, shortcut: KeyId): Promise<boolean> {
  return ctx.ui.custom<boolean>(
    (tui, theme, _keybindings, done) => new StepsWindow(steps, theme, () => tui.terminal.rows, shortcut, done),
    { overlay: true, overlayOptions: { width: 110, margin: { left: 1, right: 1 } } },
  );
}
