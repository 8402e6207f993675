import { type Arg, isLiteral, type OptionSyntax, parseOptions } from "./arguments.ts";

/** Programs that run the rest of their arguments as a command. */
interface Wrapper extends OptionSyntax {
  /** Options that change the folder first. */
  chdir?: string;
  /** Options with which nothing is run. */
  runsNothing?: string;
  /** Those of the valued options that leave the command as it is. */
  harmless?: string;
  /** How many operands belong to the wrapper and come before the command. */
  skip?: number;
}

const wrappers = new Map<string, Wrapper>(
  Object.entries({
    env: { flags: "", valued: "u C S P unset chdir split-string", chdir: "C chdir" },
    sudo: {
      valued: "u g h p C D R T U r t user group host prompt close-from chdir chroot command-timeout role type",
      chdir: "D chdir",
      runsNothing: "l v list validate",
    },
    doas: { valued: "u" },
    command: { flags: "v V", runsNothing: "v V" },
    builtin: {},
    exec: { valued: "a" },
    noglob: {},
    nohup: {},
    nice: { flags: "", valued: "n adjustment", harmless: "n adjustment" },
    time: { valued: "f o format output" },
    stdbuf: { valued: "i o e" },
    timeout: { flags: "", valued: "k s kill-after signal", harmless: "k s kill-after signal", skip: 1 },
    git: { flags: "no-pager no-optional-locks", valued: "C c git-dir work-tree namespace", harmless: "C", chdir: "C" },
  }),
);

export interface Invocation {
  name: string;
  args: Arg[];
  /** The folders entered on the way, in order. */
  folders: Arg[];
}

/** Whether a variable, set for a program, changes only how its output looks. */
export const isDisplayVariable = (name: string): boolean => /^(?:LANG|LC_[A-Z]+|TZ|NO_COLOR|COLUMNS)$/.test(name);

/**
 * The program that a command line runs in the end, if its name is literal. `markOpenEnded` is called if something on
 * the way could make the program differ from the usual one of that name, or do more than it.
 */
export function unwrap(words: Arg[], markOpenEnded: () => void): Invocation | undefined {
  const folders: Arg[] = [];
  let rest = words;
  while (rest[0]?.kind === "literal") {
    const name = rest[0].text.replace(/^.*[\\/]|\.exe$/gs, "");
    if (name !== rest[0].text || name.includes(" ")) markOpenEnded();
    const wrapper = wrappers.get(name);
    if (!wrapper) return { name, args: rest.slice(1), folders };
    const options = parseOptions(rest.slice(1), { ...wrapper, ordered: true });
    const own = rest.slice(1, rest.length - options.operands.length + (wrapper.skip ?? 0));
    const safeSyntax = { flags: wrapper.flags, valued: wrapper.harmless };
    if (!parseOptions(own, safeSyntax).areKnown) markOpenEnded();
    if (wrapper.runsNothing && options.has(wrapper.runsNothing)) return undefined;
    if (wrapper.chdir) folders.push(...options.values(wrapper.chdir));
    rest = options.operands.slice(wrapper.skip);
    if (name === "git") return { name: `git ${rest[0]?.text}`, args: rest.slice(1), folders };
    while (rest[0] && /^\w+=|^-$/.test(rest[0].text)) {
      if (!isLiteral(rest[0]) || !isDisplayVariable(rest[0].text.replace(/=.*/s, ""))) markOpenEnded();
      rest.shift();
    }
    // Behind a wrapper, `cd` is another program, which does not move the shell.
    if (rest[0]?.text === "cd") markOpenEnded();
  }
  if (rest.length > 0) markOpenEnded();
  return undefined;
}
