// Turns the words of a command into arguments, and splits those into options and operands.

import type { CommandArgument, WordPart } from "unbash";
import { expandHome, isAbsolute } from "../common/paths.ts";

/** One argument of a command. Unless it is literal, `text` is only good for telling an option from an operand. */
export interface Arg {
  text: string;
  kind: "literal" | "computed" | "glob";
}

const MAX_EXPANSIONS = 1024;

export const literal = (text: string): Arg => ({ text, kind: "literal" });

/** The arguments that a word becomes, after quote removal and the expansion of `~` and simple braces. */
export function expandWord(word: CommandArgument): Arg[] {
  if (word.type === "Assignment") return [{ text: word.text, kind: "computed" }];
  if (!word.parts && !word.text.startsWith("~")) return [literal(word.value)];
  let texts = word.parts ? [""] : [word.value];
  for (const part of word.parts ?? []) {
    const choices = choicesOf(part);
    if (!choices || texts.length * choices.length > MAX_EXPANSIONS) {
      return [{ text: word.value, kind: word.parts?.some(matchesSeveral) ? "glob" : "computed" }];
    }
    const joined: string[] = [];
    for (const text of texts) for (const choice of choices) joined.push(text + choice);
    texts = joined;
  }
  if (!word.text.startsWith("~")) return texts.map(literal);
  // `~user` and `~+` depend on the machine and the shell's state.
  return texts.map(expandHome).map((text) => ({ text, kind: text.startsWith("~") ? "computed" : "literal" }));
}

const matchesSeveral = ({ type }: WordPart) => type === "Glob" || type === "ExtendedGlob" || type === "BraceExpansion";

function choicesOf(part: WordPart): string[] | undefined {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [part.value];
    case "DoubleQuoted": {
      const values = part.parts.map((child) => (child.type === "Literal" ? child.value : undefined));
      return values.includes(undefined) ? undefined : [values.join("")];
    }
    case "BraceExpansion": {
      const list = part.text.slice(1, -1);
      return !part.parts && list.includes(",") && !/[{\\~]/.test(list) ? list.split(",") : undefined;
    }
    default:
      return undefined;
  }
}

/** How a program reads its options. Names are separated by spaces; a name of one letter is a short option. */
export interface OptionSyntax {
  /** Options that take a value. */
  valued?: string;
  /** Options whose value is optional, and so must be attached: `-i.bak`. */
  attached?: string;
  /** The first operand ends the options, as for a program that runs another. */
  ordered?: boolean;
}

export interface ParsedOptions {
  operands: Arg[];
  has(names: string): boolean;
  values(names: string): Arg[];
}

const nameSets = new Map<string, Set<string>>();

function among(names: string | undefined, name: string): boolean {
  if (names === undefined) return false;
  if (!nameSets.has(names)) nameSets.set(names, new Set(names.split(" ")));
  return nameSets.get(names)?.has(name) === true;
}

/** Splits arguments as getopt does. An option's value is computed if the word that holds it is. */
export function parseOptions(args: Arg[], { valued, attached, ordered }: OptionSyntax = {}): ParsedOptions {
  const given: { name: string; value?: Arg }[] = [];
  const operands: Arg[] = [];
  let ended = false;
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
  return {
    operands,
    has: (names) => given.some(({ name }) => among(names, name)),
    values: (names) => given.flatMap(({ name, value }) => (value && among(names, name) ? [value] : [])),
  };
}

/** `path` as seen from `folder`, where there is one. */
export function within(folder: Arg | undefined, path: Arg): Arg {
  if (!folder || path.kind !== "literal" || isAbsolute(path.text)) return path;
  return folder.kind === "literal" ? literal(`${folder.text || "."}/${path.text}`) : folder;
}
