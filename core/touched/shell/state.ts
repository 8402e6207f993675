// Follows the shell's current folder and variables through a script, and whether each is known for certain.
import type { Evidence } from "../common/evidence.ts";
import {
  expandHome,
  isAbsolute,
  isMountedByGitBash,
  isWindowsPath,
  resolvePath,
  UNKNOWN_CWD,
} from "../common/paths.ts";
import { type Arg, isLiteral, literal, parseOptions } from "./arguments.ts";

const MAX_ALTERNATIVES = 16;
const MAX_VARIABLES = 100;

/** The variables that change how Bash itself works, or whose value it makes up. */
const SHELL_VARIABLE =
  /^(?:_|IFS|HOME|TMPDIR|(?:CD)?PATH|(?:OLD)?PWD|(?:BASH|GLOB|HIST|EPOCH|OPT(?=IND|ARG|ERR))\w*|EXECIGNORE|POSIXLY_CORRECT|PS4|S?RANDOM|SECONDS|LINENO|E?UID|PPID|GROUPS|FUNCNAME|DIRSTACK|PIPESTATUS|SHELLOPTS|(?:GIT|LD|DYLD)_\w*|PAGER)$/;

/** The state of one shell. A subshell works on a shallow copy. */
export interface ShellState {
  evidence: Evidence;
  /** The current folder if every `cd` ran and succeeded; undefined after a computed one. */
  folder: string | undefined;
  /** The other folders where the shell may be if a `cd` failed or was skipped. */
  alternatives: readonly string[];
  /** Wherever the script gets this far, the shell is in `folder`. */
  isFolderCertain: boolean;
  /** How many times the shell has tried to go to another folder. */
  folderChanges: number;
  /** The folder in which the call starts. */
  start: string | undefined;
  /** The variables that the script has assigned, which are followed only for a forecast. The map is never changed. */
  variables: ReadonlyMap<string, Arg>;
  /** The places where an earlier command may have put a link. All subshells share the list. */
  possibleLinks: string[];
  /** The commands may run again or later, as in a loop, so the order of the text says nothing about their writes. */
  isOutOfOrder?: boolean;
  previous?: string;
  stack: readonly (string | undefined)[];
  madeFolders: Set<string | undefined>;
  /** Inside a substitution or a function, paths are named, but Files Touched does not list them. */
  namesOnly?: boolean;
}

export function markOpenEnded({ evidence: { forecast } }: ShellState): void {
  if (forecast) forecast.isOpenEnded = true;
}

/** The value of a variable, if it is certain. Files Touched reads none, so that it depends on the session alone. */
export function readVariable(shell: ShellState, name: string): string | undefined {
  const env = shell.evidence.forecast?.env;
  if (!env) return undefined;
  if (name === "PWD") return shell.isFolderCertain ? shell.folder : undefined;
  const value = shell.variables.get(name);
  if (value) return isLiteral(value) ? value.text : undefined;
  // Git Bash sets it if Windows has not.
  if (name === "HOME" && isWindowsPath(shell.start ?? "")) return env.HOME ?? env.USERPROFILE;
  return name === "HOME" || name === "TMPDIR" ? env[name] : undefined;
}

/** Sets a variable, to an unknown value if none is given. One that is already exported could steer any later program. */
export function assign(shell: ShellState, name: string, value: Arg = { text: "", kind: "computed" }): void {
  const env = shell.evidence.forecast?.env;
  if (!env) return;
  if (SHELL_VARIABLE.test(name) || env[name] !== undefined) markOpenEnded(shell);
  if (shell.variables.size < MAX_VARIABLES || shell.variables.has(name)) {
    shell.variables = new Map(shell.variables).set(name, value);
  }
}

/** Forgets the values of the variables that were assigned since `before`, as those commands may not have run. */
export function forgetAssignments(shell: ShellState, before?: ShellState["variables"]): void {
  if (shell.variables === before) return;
  const keepIfUnchanged = (name: string, value: Arg): Arg =>
    before?.get(name) === value ? value : { text: "", kind: "computed" };
  shell.variables = new Map([...shell.variables].map(([name, value]) => [name, keepIfUnchanged(name, value)]));
}

export const possibleFolders = ({ folder, alternatives }: ShellState): readonly string[] =>
  folder === undefined ? alternatives : [folder, ...alternatives];

export function addAlternatives(shell: ShellState, folders: readonly string[]): void {
  // Only named paths use the alternatives.
  if (!shell.evidence.forecast) return;
  const all = new Set([...shell.alternatives, ...folders]);
  shell.alternatives = [...all].filter((folder) => folder !== shell.folder).slice(0, MAX_ALTERNATIVES);
}

export function locate({ text, kind }: Arg, folder: string | undefined): string | undefined {
  if (kind !== "literal" || (folder === undefined && !isAbsolute(text))) return undefined;
  return resolvePath(text, folder ?? UNKNOWN_CWD);
}

/** Whether a path leads into the folder of Git Bash, whose place is not known here. */
export const isInGitBash = ({ start = "" }: ShellState, path: string): boolean =>
  isWindowsPath(start) && isMountedByGitBash(path);

/** Where Git Bash has a path that `locate` took for one in `C:\tmp`. Its `/tmp` is the user's temporary folder. */
export function inGitBashTmp({ evidence }: ShellState, path: string): string | undefined {
  const [rest, temp] = [/^[A-Z]:\\tmp(?:\\|$)(.*)/.exec(path)?.[1], evidence.forecast?.env.TEMP];
  return rest === undefined || !temp ? undefined : resolvePath(rest, temp);
}

/** Goes to `target`, or to an unknown folder if there is none. */
export function enter(shell: ShellState, target: Arg | undefined): void {
  const before = possibleFolders(shell);
  const folder = target && locate(target, shell.folder);
  if (folder !== shell.folder || !shell.isFolderCertain) shell.folderChanges++;
  const text = target?.text ?? "";
  const searchesCdpath = Boolean(shell.evidence.forecast?.env.CDPATH) && !/^\.\.?(?:\/|$)/.test(text);
  shell.isFolderCertain = isAbsolute(text) ? !isInGitBash(shell, text) : shell.isFolderCertain && !searchesCdpath;
  shell.folder = folder;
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
  const { operands, areKnown } = parseOptions(args, { flags: "", accepts: "anything" });
  const [operand] = operands;
  // The other forms depend on which earlier changes of folder succeeded.
  if (command !== "cd" || !areKnown || operand?.text === "-") markOpenEnded(shell);
  let target = operand?.text === "-" ? known(previous) : operand;
  if (command === "cd") {
    target = operand ? target : literal(expandHome("~", readVariable(shell, "HOME")));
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
  const { gaps, forecast } = shell.evidence;
  if (shell.folder === undefined && !shell.namesOnly && !forecast) gaps.push("the folder of a cd is computed");
}
