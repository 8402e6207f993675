import { isAbsolute } from "../paths.ts";
import { type Arg, literal } from "./words.ts";

/** How a program reads its options. Names are separated by spaces; a name of one letter is a short option. */
export interface Syntax {
  /** Options that take a value. */
  valued?: string;
  /** Options whose value is optional, and so must be attached: `-i.bak`. */
  attached?: string;
  /** The first operand ends the options, as for a program that runs another. */
  ordered?: boolean;
}

export interface Options {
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
export function parseOptions(args: Arg[], { valued, attached, ordered }: Syntax = {}): Options {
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
