// Draws lines of a file: Pi's syntax colours, on the backgrounds of its theme, with the changed words marked.
import { getLanguageFromPath, highlightCode, type Theme } from "@earendil-works/pi-coding-agent";
import { backgroundAnsi, mixColors, sliceByColumn, visibleWidth } from "@earendil-works/pi-tui";
import type { DiffLine } from "../../../core/diff/layout.ts";

export type Sign = "+" | "-" | " ";

/** A part of a line. A "note" is our own text, in place of a control character or of text that was left out. */
interface Piece {
  text: string;
  isMarked: boolean;
  isNote: boolean;
}

export interface CodeLine {
  sign: Sign;
  pieces: Piece[];
  /** The pieces joined. A terminal takes nothing in it for a command. */
  text: string;
  /** The lines that are coloured along with it, as a comment or a string may span several. */
  group: CodeLine[];
}

/** What a terminal would obey or hide: controls, line separators, and marks that reorder text or have no width. */
const HIDDEN = /([\p{Cc}\u200b\u2028-\u202e\u2066-\u2069\ufeff])/u;
const TAB = "   ";
const ESCAPE = "\x1b";
const DEFAULT_COLOUR = `${ESCAPE}[39m`;
const NO_BACKGROUND = `${ESCAPE}[49m`;
const [INVERSE, UPRIGHT] = [`${ESCAPE}[7m`, `${ESCAPE}[27m`];
const [BOLD, REGULAR] = [`${ESCAPE}[1m`, `${ESCAPE}[22m`];

/** As `less` shows it: ^[ for the escape character, and <U+202E> for one that has no such name. */
function nameOf(character: string): string {
  const code = character.charCodeAt(0);
  if (code < 0x80) return `^${String.fromCharCode(code ^ 0x40)}`;
  return `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
}

export function codeLine(sign: Sign, line: DiffLine, group: CodeLine[]): CodeLine {
  const pieces = line.flatMap(([kind, text]): Piece[] => {
    if (kind === "omitted") return [{ text: ` … ${text} … `, isMarked: false, isNote: true }];
    const parts = text.replaceAll("\t", TAB).split(HIDDEN);
    return parts.map((part, at) => ({
      text: at % 2 ? nameOf(part) : part,
      isMarked: kind === "marked",
      isNote: at % 2 === 1,
    }));
  });
  const code = { sign, pieces, text: pieces.map(({ text }) => text).join(""), group };
  group.push(code);
  return code;
}

/** Cuts text into parts that fit, as offsets. It prefers to cut after a space, and unlike Pi's wrapping drops none. */
export function cutToWidth(text: string, width: number): { start: number; end: number }[] {
  if (visibleWidth(text) <= width) return [{ start: 0, end: text.length }];
  const parts = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    const fitting = sliceByColumn(text.slice(start), 0, width, true);
    const afterSpace = fitting.lastIndexOf(" ") + 1;
    const endsAtSpace = start + fitting.length < text.length && afterSpace > fitting.length / 2;
    end = start + Math.max(1, endsAtSpace ? afterSpace : fitting.length);
    parts.push({ start, end });
  }
  return parts;
}

/** The colour code of each character of each line. Pi's highlighter leaves a colour open from one line to the next. */
function coloursOf(lines: readonly string[]): string[][] {
  let colour = DEFAULT_COLOUR;
  return lines.map((line) =>
    `m${line}`.split(ESCAPE).flatMap((run) => {
      const end = run.indexOf("m") + 1;
      if (/^\[[39]\d/.test(run)) colour = ESCAPE + run.slice(0, end);
      return Array<string>(run.length - end).fill(colour);
    }),
  );
}

/** Holds colours of one theme, so it is replaced when the theme changes. A line is coloured when it is first drawn. */
export class CodePainter {
  readonly #theme: Theme;
  readonly #language: string | undefined;
  readonly #colours = new Map<CodeLine, string[]>();
  readonly #backgrounds: Record<Sign, [plain: string, marked: string]>;

  constructor(theme: Theme, path: string) {
    this.#theme = theme;
    this.#language = getLanguageFromPath(path);
    const pair = (
      background: "toolSuccessBg" | "toolErrorBg",
      ink: "toolDiffAdded" | "toolDiffRemoved",
    ): [string, string] => [
      theme.getBgAnsi(background),
      backgroundAnsi(mixColors(theme.colors[background], theme.colors[ink], 0.25), theme.getColorMode()),
    ];
    this.#backgrounds = {
      "+": pair("toolSuccessBg", "toolDiffAdded"),
      "-": pair("toolErrorBg", "toolDiffRemoved"),
      " ": ["", ""],
    };
  }

  #coloursOf(line: CodeLine): string[] {
    if (this.#language && !this.#colours.has(line)) {
      const colours = coloursOf(highlightCode(line.group.map(({ text }) => text).join("\n"), this.#language));
      for (const [at, member] of line.group.entries()) this.#colours.set(member, colours[at] ?? []);
    }
    return this.#colours.get(line) ?? [];
  }

  /** Draws the characters from `start` to `end` after a gutter, and fills `width` columns in all. */
  paint(line: CodeLine, { start, end }: { start: number; end: number }, gutter: string, width: number): string {
    const theme = this.#theme;
    const colours = this.#coloursOf(line);
    const [plain, marked] = this.#backgrounds[line.sign];
    const ink = line.sign === " " ? "dim" : line.sign === "+" ? "toolDiffAdded" : "toolDiffRemoved";
    // A theme has no backgrounds if the terminal does not tell its colours. A changed line is then red or green all over.
    const isInked = plain === NO_BACKGROUND;
    const [usual, stressed] = isInked ? [UPRIGHT + REGULAR, INVERSE + BOLD] : [plain + REGULAR, marked + BOLD];
    let [painted, style, at] = [plain + theme.fg(ink, gutter), "", 0];
    for (const { text, isMarked, isNote } of line.pieces) {
      for (let index = Math.max(at, start); index < Math.min(at + text.length, end); index++) {
        const colour =
          isNote || isInked ? theme.getFgAnsi(isNote ? "warning" : ink) : (colours[index] ?? DEFAULT_COLOUR);
        const wanted = (isMarked ? stressed : usual) + colour;
        painted += (wanted === style ? "" : wanted) + line.text[index];
        style = wanted;
      }
      at += text.length;
    }
    const padding = " ".repeat(Math.max(0, width - gutter.length - visibleWidth(line.text.slice(start, end))));
    return `${painted}${usual}${padding}${ESCAPE}[0m`;
  }
}
