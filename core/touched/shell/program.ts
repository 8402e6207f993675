import type { Touch } from "../evidence.ts";
import { type Options, parseOptions, type Syntax } from "./options.ts";
import type { Arg } from "./words.ts";

/** Where a program reports what it does. Arguments that name no file (computed, `-`, a device) are dropped there. */
export interface Files {
  touch(operation: Touch, paths: Arg[]): void;
  move(from: Arg, to: Arg): void;
  /** Paths that may change, but get no mark. `deep`: so may what is inside them. */
  name(paths: Arg[], deep?: boolean): void;
  /** Notes folders that the script makes, so that a later destination is known to be one. */
  makeFolders?(paths: Arg[]): void;
  isFolder?(path: Arg): boolean;
  /** The file given by `<`. */
  stdin?: Arg;
}

export type Program = (args: Arg[], files: Files) => void;

export const program =
  (syntax: Syntax, report: (options: Options, files: Files) => void): Program =>
  (args, files) => {
    const options = parseOptions(args, syntax);
    if (!options.has("help version dry-run")) report(options, files);
  };
