// Follows the shell's current folder, and resolves the paths that programs report against it.
import { homedir } from "node:os";
import type { Evidence } from "../common/evidence.ts";
import { isAbsolute, isDevice, resolvePath, UNKNOWN_CWD } from "../common/paths.ts";
import { type Arg, literal, parseOptions } from "./arguments.ts";
import type { FileReporter } from "./programs.ts";

const MAX_ALTERNATIVES = 16;

/** The state of one shell. A subshell works on a shallow copy. */
export interface ShellState {
  evidence: Evidence;
  /** The current folder if every `cd` ran and succeeded; undefined after a computed one. */
  folder: string | undefined;
  /** The other folders where the shell may be if a `cd` failed or was skipped. */
  alternatives: readonly string[];
  previous?: string;
  stack: readonly (string | undefined)[];
  madeFolders: Set<string | undefined>;
  /** Inside a substitution or a function, paths are named, but Files Touched does not list them. */
  namesOnly?: boolean;
}

export const possibleFolders = ({ folder, alternatives }: ShellState): readonly string[] =>
  folder === undefined ? alternatives : [folder, ...alternatives];

export function addAlternatives(shell: ShellState, folders: readonly string[]): void {
  // Only named paths use the alternatives.
  if (!shell.evidence.alsoNamed) return;
  const all = new Set([...shell.alternatives, ...folders]);
  shell.alternatives = [...all].filter((folder) => folder !== shell.folder).slice(0, MAX_ALTERNATIVES);
}

function locate({ text, kind }: Arg, folder: string | undefined): string | undefined {
  if (kind !== "literal" || (folder === undefined && !isAbsolute(text))) return undefined;
  return resolvePath(text, folder ?? UNKNOWN_CWD);
}

/** Goes to `target`, or to an unknown folder if there is none. */
export function enter(shell: ShellState, target: Arg | undefined): void {
  const before = possibleFolders(shell);
  shell.folder = target && locate(target, shell.folder);
  shell.alternatives = [];
  addAlternatives(
    shell,
    before.map((folder) => (target && locate(target, folder)) ?? folder),
  );
}

/** Follows `cd`, `pushd` or `popd`. */
export function changeFolder(shell: ShellState, command: string, args: Arg[]): void {
  const { folder, previous, stack } = shell;
  const known = (path: string | undefined) => (path === undefined ? undefined : literal(path));
  const [operand] = parseOptions(args).operands;
  let target = operand?.text === "-" ? known(previous) : operand;
  if (command === "cd") {
    target = operand ? target : literal(homedir());
  } else if (args.some(({ text }) => /^[+-](?:\d+|n)$/.test(text))) {
    target = undefined;
    shell.stack = [];
  } else if (command === "popd" || !operand) {
    if (stack.length === 0) return;
    target = known(stack.at(-1));
    shell.stack = command === "popd" ? stack.slice(0, -1) : stack.with(-1, folder);
  } else {
    shell.stack = [...stack, folder];
  }
  shell.previous = folder;
  enter(shell, target);
  if (shell.folder === undefined && !shell.namesOnly) shell.evidence.gaps.push("the folder of a cd is computed");
}

/** Resolves what a program reports against the shell's folder, and adds it to the evidence. */
export function filesIn(shell: ShellState, stdin?: Arg): FileReporter {
  const { actions, alsoNamed } = shell.evidence;
  const fileAt = (arg: Arg, folder: string | undefined) => {
    const path = arg.text === "" || arg.text === "-" || isDevice(arg.text) ? undefined : locate(arg, folder);
    return path === undefined || isDevice(path) ? undefined : path;
  };
  const name = (args: Arg[], deep = false) => {
    if (!alsoNamed) return;
    for (const arg of args) {
      for (const folder of [shell.folder, ...shell.alternatives]) {
        const isGlob = arg.kind === "glob";
        const path = fileAt(isGlob ? literal(arg.text) : arg, folder);
        if (path) alsoNamed.push({ path, deep, ...(isGlob && { isGlob }) });
      }
    }
  };
  return {
    stdin,
    name,
    makeFolders(args) {
      for (const arg of args) shell.madeFolders.add(fileAt(arg, shell.folder));
      shell.madeFolders.delete(undefined);
    },
    isFolder: (arg) => shell.madeFolders.has(fileAt(arg, shell.folder)),
    touch(operation, args) {
      if (operation !== "read") name(args, operation === "delete");
      if (operation === "delete") shell.madeFolders.clear();
      for (const arg of shell.namesOnly ? [] : args) {
        const path = fileAt(arg, shell.folder);
        if (path) actions.push({ kind: "touch", path, operation });
      }
    },
    move(source, target) {
      shell.madeFolders.delete(fileAt(source, shell.folder));
      name([source], true);
      name([target]);
      const to = fileAt(target, shell.folder);
      // If the source is unknown, the target inherits no history, but it is still marked as moved.
      if (to && !shell.namesOnly) actions.push({ kind: "move", from: fileAt(source, shell.folder) ?? to, to });
    },
  };
}
