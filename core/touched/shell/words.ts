import type { CommandArgument, WordPart } from "unbash";
import { expandHome } from "../paths.ts";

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
