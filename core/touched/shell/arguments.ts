// Turns the words of a command into arguments, and splits those into options and operands.

import type { CommandArgument, WordPart } from "unbash";
import { expandHome, isAbsolute } from "../common/paths.ts";

/** One argument of a command. If it is computed, `text` is only good for telling an option from an operand. */
export interface Arg {
  text: string;
  /** A `computed list` is a pattern or a brace expansion that is not known in full. */
  kind: "literal" | "glob" | "computed" | "computed list";
  /** The glob has only `*` and `?`, and only in its last name, so that any matcher finds what the shell does. */
  isSimpleGlob?: boolean;
}

/** Gives the value of a shell variable, if it is known. */
type VariableReader = (name: string) => string | undefined;

const MAX_EXPANSIONS = 1024;

export const literal = (text: string): Arg => ({ text, kind: "literal" });

export const isLiteral = ({ kind }: Arg): boolean => kind === "literal";

/** The arguments that a word becomes, after quote removal and the expansion of `~`, known variables and simple braces. */
export function expandWord(word: CommandArgument, readVariable: VariableReader): Arg[] {
  if (word.type === "Assignment") return [{ text: word.text, kind: "computed" }];
  const { parts = [] } = word;
  const computed = (): Arg[] => [{ text: word.value, kind: parts.some(matchesSeveral) ? "computed list" : "computed" }];
  // In `$a{b,c}`, the braces expand first, and the variables are `$ab` and `$ac`.
  if (word.parts && /\$\w+\{/.test(word.text)) return computed();
  let texts = word.parts ? [""] : [word.value];
  for (const part of parts) {
    const choices = choicesOf(part, readVariable);
    if (!choices || texts.length * choices.length > MAX_EXPANSIONS) return computed();
    texts = texts.flatMap((text) => choices.map((choice) => text + choice));
  }
  if (word.text.startsWith("~")) {
    // `~user` and `~+` depend on the machine and the shell's state.
    if (!/^~(?:\/|$)/.test(word.text)) return computed();
    texts = texts.map((text) => expandHome(text, readVariable("HOME")));
  }
  const wildcards = parts.filter(({ type }) => type === "Glob").length;
  if (wildcards === 0) return texts.map(literal);
  return texts.map((text) => ({
    text,
    kind: "glob",
    // The count differs if a wildcard character was quoted.
    isSimpleGlob: /^(?:[^*?[]*\/)?[^/[\]{}()\\]+$/.test(text) && text.match(/[*?]/g)?.length === wildcards,
  }));
}

const matchesSeveral = ({ type }: WordPart) => type === "Glob" || type === "ExtendedGlob" || type === "BraceExpansion";

/** The text of a part that the shell does not split or expand further. */
function textOf(part: WordPart, readVariable: VariableReader): string | undefined {
  if (part.type === "Literal") return part.value;
  const name = /^\$(?:(\w+)|\{(\w+)\})$/.exec(part.text);
  return name ? readVariable(name[1] ?? name[2] ?? "") : undefined;
}

function choicesOf(part: WordPart, readVariable: VariableReader): string[] | undefined {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [part.value];
    case "Glob":
      return /[$`]/.test(part.text) ? undefined : [part.text];
    case "DoubleQuoted": {
      const values = part.parts.map((child) => textOf(child, readVariable));
      return values.includes(undefined) ? undefined : [values.join("")];
    }
    case "BraceExpansion": {
      const list = part.text.slice(1, -1);
      return !part.parts && list.includes(",") && !/[{\\~*?[]/.test(list) ? list.split(",") : undefined;
    }
    default: {
      // Without quotes, the shell drops an empty value, splits one at spaces, and expands the patterns in it.
      const value = textOf(part, readVariable);
      return value && !/[\s*?[]/.test(value) ? [value] : undefined;
    }
  }
}

/**
 * How a program reads its arguments. Option names are separated by spaces. A name of one letter is a short option, and
 * `-abc` stands for `a b c`.
 */
export interface OptionSyntax {
  /**
   * The options without a value whose effect is known. Any option that is in none of the three lists makes a call
   * open-ended. Without this list, every run of the program does.
   */
  flags?: string;
  /** Options that take a value. */
  valued?: string;
  /** Options whose value is optional, and so must be attached: `-i.bak`. */
  attached?: string;
  /** The first operand ends the options, as for a program that runs another. */
  ordered?: boolean;
  /**
   * What the program may be given besides literal text. `anything` is only for a program that has no way to write,
   * because a computed argument could turn out to be any option.
   */
  accepts?: "globs" | "anything";
}

export interface ParsedOptions {
  operands: Arg[];
  /** The syntax accounts for every argument. */
  areKnown: boolean;
  has(names: string): boolean;
  values(names: string): Arg[];
}

const nameSets = new Map<string, Set<string>>();

export function among(names: string | undefined, name: string): boolean {
  if (names === undefined) return false;
  if (!nameSets.has(names)) {
    nameSets.set(
      names,
      new Set(names.split(" ").flatMap((word) => (word.startsWith("-") ? [...word.slice(1)] : word))),
    );
  }
  return nameSets.get(names)?.has(name) === true;
}

/** Splits arguments as getopt does. An option's value is computed if the word that holds it is. */
export function parseOptions(args: Arg[], syntax: OptionSyntax = {}): ParsedOptions {
  const { flags, valued, attached, ordered, accepts } = syntax;
  const given: { name: string; value?: Arg }[] = [];
  const operands: Arg[] = [];
  let ended = false;
  let hasAbbreviation = false;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] as Arg;
    const { text } = arg;
    if (ended || text === "-" || !text.startsWith("-")) {
      operands.push(arg);
      if (ordered) ended = true;
    } else if (text === "--") {
      ended = true;
    } else if (text.startsWith("--")) {
      const equals = text.indexOf("=");
      const name = text.slice(2, equals < 0 ? undefined : equals);
      if (name.length === 1) hasAbbreviation = true;
      if (equals >= 0) given.push({ name, value: { ...arg, text: text.slice(equals + 1) } });
      else given.push({ name, value: among(valued, name) ? args[++index] : undefined });
    } else {
      for (let at = 1; at < text.length; at++) {
        const name = text.charAt(at);
        const needsValue = among(valued, name);
        if (at + 1 < text.length && (needsValue || among(attached, name))) {
          given.push({ name, value: { ...arg, text: text.slice(at + 1) } });
          break;
        }
        given.push({ name, value: needsValue ? args[++index] : undefined });
      }
    }
  }
  const isListed = (name: string) => among(flags, name) || among(valued, name) || among(attached, name);
  const isAccepted = (arg: Arg) =>
    isLiteral(arg) || accepts === "anything" || (accepts === "globs" && arg.kind === "glob" && operands.includes(arg));
  return {
    operands,
    areKnown:
      flags !== undefined && !hasAbbreviation && given.every(({ name }) => isListed(name)) && args.every(isAccepted),
    has: (names) => given.some(({ name }) => among(names, name)),
    values: (names) => given.flatMap(({ name, value }) => (value && among(names, name) ? [value] : [])),
  };
}

/** `path` as seen from `folder`, where there is one. */
export function within(folder: Arg | undefined, path: Arg): Arg {
  if (!folder || path.kind !== "literal" || isAbsolute(path.text)) return path;
  return folder.kind === "literal" ? literal(`${folder.text || "."}/${path.text}`) : folder;
}
