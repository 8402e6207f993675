import ignore, { type Ignore } from "ignore";
import { asBytes } from "../../../core/paths.ts";

export type Verdict = "ignored" | "taken back" | undefined;

/** The patterns of one `.gitignore`, or of a file like it. */
export class IgnoreFile {
  /** Its folder's path with a final slash, or "" for the workspace. */
  readonly #prefix: string;
  readonly #text: string;
  readonly #ignorecase: boolean;
  /** Compiling patterns is slow, and is put off until a path has a word that one of them needs. */
  readonly #neededWords: string[];
  #matcher: Ignore | undefined;

  constructor(prefix: string, text: string, ignorecase: boolean) {
    this.#prefix = prefix;
    this.#text = text;
    this.#ignorecase = ignorecase;
    this.#neededWords = text.toLowerCase().split("\n").filter(isPattern).map(neededWord);
  }

  verdict(path: string): Verdict {
    const inner = path.slice(this.#prefix.length);
    const lower = inner.toLowerCase();
    if (!this.#neededWords.some((word) => lower.includes(word))) return undefined;
    this.#matcher ??= ignore({ ignorecase: this.#ignorecase, allowRelativePaths: true }).add(asBytes(this.#text));
    const { ignored, unignored } = this.#matcher.test(asBytes(inner));
    return ignored ? "ignored" : unignored ? "taken back" : undefined;
  }

  /** The matcher holds that all below a matched folder is ignored, so it must learn of one that is entered. */
  takingBack(folder: string): IgnoreFile {
    const pattern = `!/${folder.slice(this.#prefix.length).replace(/[\\*?[\] ]/g, "\\$&")}/`;
    return new IgnoreFile(this.#prefix, `${this.#text}\n${pattern}`, this.#ignorecase);
  }
}

const isPattern = (line: string) => /^[^#]/.test(line) && line !== "\r";

/** Text that is in every path that the pattern matches: its first word before any bracket or escape. It may be empty. */
const neededWord = (pattern: string) => /^[^\w.[\\]*([\w.-]*)/.exec(pattern)?.[1] ?? "";
