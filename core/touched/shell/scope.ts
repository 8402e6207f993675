import { homedir } from "node:os";
import type { Evidence } from "../evidence.ts";
import { isAbsolute, isDevice, resolvePath, UNKNOWN_CWD } from "../paths.ts";
import { parseOptions } from "./options.ts";
import type { Files } from "./program.ts";
import { type Arg, literal } from "./words.ts";

const MAX_ALTERNATIVES = 16;

/** The state of one shell. A subshell works on a shallow copy. */
export interface Scope {
  evidence: Evidence;
  /** The current folder if every `cd` ran and succeeded; undefined after a computed one. */
  folder: string | undefined;
  /** Where else the shell may be, had a `cd` failed or been skipped. */
  alternatives: readonly string[];
  previous?: string;
  stack: readonly (string | undefined)[];
  madeFolders: Set<string | undefined>;
  /** Inside a substitution or a function, paths are named but get no marks. */
  unmarked?: boolean;
}

export const possibleFolders = ({ folder, alternatives }: Scope): readonly string[] =>
  folder === undefined ? alternatives : [folder, ...alternatives];

export function addAlternatives(scope: Scope, folders: readonly string[]): void {
  // They only matter for naming.
  if (!scope.evidence.alsoNamed) return;
  const all = new Set([...scope.alternatives, ...folders]);
  scope.alternatives = [...all].filter((folder) => folder !== scope.folder).slice(0, MAX_ALTERNATIVES);
}

function locate({ text, kind }: Arg, folder: string | undefined): string | undefined {
  if (kind !== "literal" || (folder === undefined && !isAbsolute(text))) return undefined;
  return resolvePath(text, folder ?? UNKNOWN_CWD);
}

/** Goes to `target`, or to an unknown folder if there is none. */
export function enter(scope: Scope, target: Arg | undefined): void {
  const before = possibleFolders(scope);
  scope.folder = target && locate(target, scope.folder);
  scope.alternatives = [];
  addAlternatives(
    scope,
    before.map((folder) => (target && locate(target, folder)) ?? folder),
  );
}

/** Follows `cd`, `pushd` or `popd`. */
export function changeFolder(scope: Scope, command: string, args: Arg[]): void {
  const { folder, previous, stack } = scope;
  const known = (path: string | undefined) => (path === undefined ? undefined : literal(path));
  const [operand] = parseOptions(args).operands;
  let target = operand?.text === "-" ? known(previous) : operand;
  if (command === "cd") {
    target = operand ? target : literal(homedir());
  } else if (args.some(({ text }) => /^[+-](?:\d+|n)$/.test(text))) {
    target = undefined;
    scope.stack = [];
  } else if (command === "popd" || !operand) {
    if (stack.length === 0) return;
    target = known(stack.at(-1));
    scope.stack = command === "popd" ? stack.slice(0, -1) : stack.with(-1, folder);
  } else {
    scope.stack = [...stack, folder];
  }
  scope.previous = folder;
  enter(scope, target);
  if (scope.folder === undefined && !scope.unmarked) scope.evidence.gaps.push("the folder of a cd is computed");
}

/** Resolves what a program reports against the scope's folder, and adds it to the evidence. */
export function filesIn(scope: Scope, stdin?: Arg): Files {
  const { actions, alsoNamed } = scope.evidence;
  const fileAt = (arg: Arg, folder: string | undefined) => {
    const path = arg.text === "" || arg.text === "-" || isDevice(arg.text) ? undefined : locate(arg, folder);
    return path === undefined || isDevice(path) ? undefined : path;
  };
  const name = (args: Arg[], deep = false) => {
    if (!alsoNamed) return;
    for (const arg of args) {
      for (const folder of [scope.folder, ...scope.alternatives]) {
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
      for (const arg of args) scope.madeFolders.add(fileAt(arg, scope.folder));
      scope.madeFolders.delete(undefined);
    },
    isFolder: (arg) => scope.madeFolders.has(fileAt(arg, scope.folder)),
    touch(operation, args) {
      if (operation !== "read") name(args, operation === "delete");
      if (operation === "delete") scope.madeFolders.clear();
      for (const arg of scope.unmarked ? [] : args) {
        const path = fileAt(arg, scope.folder);
        if (path) actions.push({ kind: "touch", path, operation });
      }
    },
    move(source, target) {
      scope.madeFolders.delete(fileAt(source, scope.folder));
      name([source], true);
      name([target]);
      const to = fileAt(target, scope.folder);
      // With an unknown source there is no history to carry, but the target was still moved here.
      if (to && !scope.unmarked) actions.push({ kind: "move", from: fileAt(source, scope.folder) ?? to, to });
    },
  };
}
