// How a program is described, and how the paths that it reports become evidence.
import type { TouchKind } from "../common/evidence.ts";
import { isDevice, isWithin } from "../common/paths.ts";
import { type Arg, literal, type OptionSyntax, type ParsedOptions, parseOptions } from "./arguments.ts";
import { inGitBashTmp, isInGitBash, locate, markOpenEnded, type ShellState } from "./state.ts";

/** Where a program reports what it does. Arguments that name no file (computed, `-`, a device) are dropped there. */
export interface FileReporter {
  touch(operation: TouchKind, paths: Arg[]): void;
  move(from: Arg, to: Arg): void;
  /** Reports paths that may change but get no row. With `deep`, what is inside them may change too. */
  name(paths: Arg[], deep?: boolean): void;
  /** Reports that the program may change more than it has named. */
  markOpenEnded(): void;
  /** Reports a destination that becomes a whole folder if it does not exist yet. */
  nameNewFolder?(path: Arg): void;
  /** Reports that the paths named so far may now be links, or hold some. */
  notePossibleLinks?(): void;
  /** Notes folders that the script makes, so that a later destination is known to be one. */
  makeFolders?(paths: Arg[]): void;
  isFolder?(path: Arg): boolean;
  /** The file given by `<`. */
  stdin?: Arg;
}

/** Reports what one run of a program does, and returns whether all of its arguments were understood. */
export type Program = (args: Arg[], files: FileReporter) => boolean;

export const program =
  (syntax: OptionSyntax, report?: (options: ParsedOptions, files: FileReporter) => void): Program =>
  (args, files) => {
    const options = parseOptions(args, syntax);
    if (!options.has("help version dry-run")) report?.(options, files);
    return options.areKnown;
  };

const OUTPUT_DEVICE = /^\/dev\/(?:null|stdout|stderr|tty|fd\/[12])$/;
/** A write to one of these changes git's state, or reaches a file that has another name. */
const SPECIAL_PATH = /^\/(?:proc|sys)\/|[\\/]\.git(?:[\\/]|$)/i;

function fileAt(arg: Arg, folder: string | undefined): string | undefined {
  const path = arg.text === "" || arg.text === "-" || isDevice(arg.text) ? undefined : locate(arg, folder);
  return path === undefined || isDevice(path) ? undefined : path;
}

/** Whether a write to `arg` is sure to change nothing but `path`, which is where its text leads. */
function staysAt(path: string, arg: Arg, deep: boolean, shell: ShellState): boolean {
  const { folder = "", start = "", possibleLinks } = shell;
  if (shell.isOutOfOrder || SPECIAL_PATH.test(path) || isInGitBash(shell, arg.text)) return false;
  if (!shell.isFolderCertain && locate({ ...arg, kind: "literal" }, undefined) === undefined) return false;
  // To name the whole workspace is to name nothing in particular.
  if (deep && isWithin(path, start)) return false;
  // After a name that is a link, `..` leads to the parent of the link's target.
  const unchecked = isWithin(folder, start) ? arg.text.replace(/^(?:\.\.?(?:\/|$))+/, "") : arg.text;
  if (/(?:^|[\\/])\.\.(?:[\\/]|$)/.test(unchecked)) return false;
  // Links and globs are resolved before the call runs. Whatever else a glob comes to match, an earlier command named.
  if (arg.kind === "glob") return arg.isSimpleGlob === true && possibleLinks.length === 0;
  return !possibleLinks.some((link) => isWithin(link, path));
}

/** Resolves what a program reports against the shell's folder, and adds it to the evidence. */
export function reporterFor(shell: ShellState, stdin?: Arg): FileReporter {
  const { actions, forecast } = shell.evidence;
  const firstNamed = forecast?.named.length;
  const fileHere = (arg: Arg) => fileAt(arg, shell.folder);

  function name(args: Arg[], deep = false): void {
    if (!forecast) return;
    for (const arg of args) {
      if (arg.kind === "literal" && OUTPUT_DEVICE.test(arg.text)) continue;
      const isGlob = arg.kind === "glob";
      for (const folder of [shell.folder, ...shell.alternatives]) {
        const path = fileAt(isGlob ? literal(arg.text) : arg, folder);
        const mayBeMounted = isInGitBash(shell, arg.text) || !shell.isFolderCertain;
        for (const one of [path, path && mayBeMounted && inGitBashTmp(shell, path)]) {
          if (one) forecast.named.push({ path: one, deep, ...(isGlob && { isGlob }) });
        }
        forecast.isOpenEnded ||= !path || !staysAt(path, arg, deep, shell);
      }
    }
  }

  return {
    stdin,
    name,
    markOpenEnded: () => markOpenEnded(shell),
    nameNewFolder(arg) {
      // The contents of a deep path are saved before the call, which is too slow for a folder such as `/tmp` or `~`.
      const path = fileHere(arg);
      const isInside = path !== undefined && path !== shell.start && isWithin(shell.start ?? "", path);
      name([arg], isInside);
      if (!isInside && path !== shell.start) markOpenEnded(shell);
    },
    notePossibleLinks() {
      for (const { path } of forecast?.named.slice(firstNamed) ?? []) shell.possibleLinks.push(path);
    },
    makeFolders(args) {
      for (const arg of args) shell.madeFolders.add(fileHere(arg));
      shell.madeFolders.delete(undefined);
    },
    isFolder: (arg) => shell.madeFolders.has(fileHere(arg)),
    touch(operation, args) {
      if (operation !== "read") name(args, operation === "delete");
      if (operation === "delete") shell.madeFolders.clear();
      for (const arg of shell.namesOnly ? [] : args) {
        const path = fileHere(arg);
        if (path) actions.push({ kind: "touch", path, operation });
      }
    },
    move(source, target) {
      shell.madeFolders.delete(fileHere(source));
      name([source], true);
      name([target]);
      const to = fileHere(target);
      // If the source is unknown, the target inherits no history, but it is still marked as moved.
      if (to && !shell.namesOnly) actions.push({ kind: "move", from: fileHere(source) ?? to, to });
    },
  };
}
