import { type Arg, type OptionSyntax, parseOptions } from "./arguments.ts";

/** Programs that run the rest of their arguments as a command. */
interface Wrapper extends OptionSyntax {
  /** Options that change the folder first. */
  chdir?: string;
  /** Options with which nothing is run. */
  runsNothing?: string;
  /** How many operands belong to the wrapper and come before the command. */
  skip?: number;
}

const wrappers = new Map<string, Wrapper>(
  Object.entries({
    env: { valued: "u C S P unset chdir split-string", chdir: "C chdir" },
    sudo: {
      valued: "u g h p C D R T U r t user group host prompt close-from chdir chroot command-timeout role type",
      chdir: "D chdir",
      runsNothing: "l v list validate",
    },
    doas: { valued: "u" },
    command: { runsNothing: "v V" },
    builtin: {},
    exec: { valued: "a" },
    noglob: {},
    nohup: {},
    nice: { valued: "n adjustment" },
    time: { valued: "f o format output" },
    stdbuf: { valued: "i o e" },
    timeout: { valued: "k s kill-after signal", skip: 1 },
    git: { valued: "C c git-dir work-tree namespace", chdir: "C" },
  }),
);

export interface Invocation {
  name: string;
  args: Arg[];
  /** The folders entered on the way, in order. */
  folders: Arg[];
}

/** The program that a command line runs in the end, if its name is literal. */
export function unwrap(words: Arg[]): Invocation | undefined {
  const folders: Arg[] = [];
  let rest = words;
  while (rest[0]?.kind === "literal") {
    const name = rest[0].text.replace(/^.*[\\/]|\.exe$/gs, "");
    const wrapper = wrappers.get(name);
    if (!wrapper) return { name, args: rest.slice(1), folders };
    const options = parseOptions(rest.slice(1), { ...wrapper, ordered: true });
    if (wrapper.runsNothing && options.has(wrapper.runsNothing)) return undefined;
    if (wrapper.chdir) folders.push(...options.values(wrapper.chdir));
    rest = options.operands.slice(wrapper.skip);
    if (name === "git") return { name: `git ${rest[0]?.text}`, args: rest.slice(1), folders };
    while (/^\w+=|^-$/.test(rest[0]?.text ?? "")) rest.shift();
  }
  return undefined;
}
