// Applies one call to the table of files: first what counts of its text, then what only the snapshots saw it do.
import type { PathAction } from "./common/evidence.ts";
import { nameOf, resolvePath } from "./common/paths.ts";
import { confirmActions, indexChanges } from "./confirm.ts";
import type { PathTable } from "./table.ts";
import { type CallReport, type FileTouchOperation, OPERATIONS, type TouchedRow } from "./types.ts";

/** A list that shares its tail, so that adding to a long history costs nothing. */
interface PromptList {
  prompt: number;
  earlier?: PromptList;
}

export interface FileHistory extends Pick<TouchedRow, "deleted" | "unsure" | "isUnconfirmed"> {
  /** One bit for each of `OPERATIONS`. */
  operations: number;
  timestamp: number;
  /** This orders rows that have the same timestamp. */
  sequence: number;
  prompts?: PromptList;
}

type ShellLabel = PathAction["shell"];

export interface ReplayedCall {
  actions: PathAction[];
  timestamp: number;
  /** The number of the prompt that the call belongs to, or -1. */
  prompt: number;
}

const UNTOUCHED: FileHistory = { operations: 0, timestamp: 0, sequence: 0, deleted: false, isUnconfirmed: true };

export const bitOf = (operation: FileTouchOperation): number => 1 << OPERATIONS.indexOf(operation);

/** The union of two lists, both newest first. */
function mergePrompts(first: PromptList | undefined, second: PromptList | undefined): PromptList | undefined {
  const newer: number[] = [];
  let [a, b] = [first, second];
  while (a && b && a !== b) {
    const prompt = Math.max(a.prompt, b.prompt);
    newer.push(prompt);
    if (a.prompt === prompt) a = a.earlier;
    if (b.prompt === prompt) b = b.earlier;
  }
  return newer.reduceRight<PromptList | undefined>((earlier, prompt) => ({ prompt, earlier }), a ?? b);
}

const NO_CHANGES = indexChanges([]);

/** `isComplete` says that the call changed nothing but what is in its report. */
export function replay(
  table: PathTable<FileHistory>,
  { actions, timestamp, prompt }: ReplayedCall,
  report: CallReport,
  isComplete: boolean,
): void {
  const { values } = table;
  /** The paths whose change the call's text accounts for. */
  const explained = new Set<string>();
  const index = report.changes.length > 0 ? indexChanges(report.changes) : NO_CHANGES;
  const { arrived, gone } = index;
  const holdsChanges = (folder: string) => arrived.holdsAny(folder) || gone.holdsAny(folder);
  const exists = (path: string) => values.get(path)?.deleted === false;

  /** `shell` is that of the action that is the source of the mark, if there is one. */
  function mark(path: string, operation: FileTouchOperation, shell?: ShellLabel, inherited = UNTOUCHED): void {
    const own = values.get(path) ?? UNTOUCHED;
    const earlier = inherited.prompts ? mergePrompts(own.prompts, inherited.prompts) : own.prompts;
    table.set(path, {
      operations: own.operations | inherited.operations | bitOf(operation),
      timestamp: Math.max(own.timestamp, timestamp),
      sequence: table.version(),
      prompts: prompt < 0 || earlier?.prompt === prompt ? earlier : { prompt, earlier },
      deleted: operation === "delete" && !(shell === "conditional" && exists(path)),
      unsure: inherited.unsure ?? own.unsure,
      isUnconfirmed: own.isUnconfirmed && operation === "read" && shell !== undefined,
    });
    if (operation !== "read") explained.add(path);
  }

  /** A move that may not have happened leaves the old row in place. */
  function moveFile(from: string, to: string, shell?: ShellLabel): void {
    const inherited = values.get(from);
    if (shell !== "conditional") {
      if (inherited) table.set(from, undefined);
      explained.add(from);
    }
    mark(to, "move", shell, inherited);
  }

  /** The files in a folder that is going away: those with a row, and those that the snapshots saw disappear. */
  function filesIn(folder: string): string[] {
    const unexplained = gone.inside(folder).filter((path) => gone.files.has(path) && !explained.has(path));
    return [...new Set([...table.inside(folder).filter(exists), ...unexplained])];
  }

  function move(from: string, destination: string, shell: ShellLabel): void {
    const holdsFiles = table.inside(destination).some(exists);
    if (from === destination) {
      // The source is unknown, and so is the name that it would get in a folder.
      if (!holdsFiles && !holdsChanges(destination)) mark(destination, "move");
      return;
    }
    const files = filesIn(from);
    const moved = files.length === 0 || exists(from) ? [...files, from] : files;
    const under = (to: string, file: string) => to + file.slice(from.length);
    const arrivals = (to: string) => moved.filter((file) => arrived.files.has(under(to, file))).length;
    // In `mv a b`, text alone does not show whether `b` is a folder.
    const inFolder = resolvePath(nameOf(from), destination);
    const [inside, atDestination] = [arrivals(inFolder), arrivals(destination)];
    const to = inside > atDestination || (holdsFiles && atDestination === 0) ? inFolder : destination;
    for (const file of moved) moveFile(file, under(to, file), shell);
  }

  function remove(path: string, shell: ShellLabel): void {
    const files = filesIn(path);
    for (const file of files) mark(file, "delete", shell);
    if (values.has(path) || (files.length === 0 && table.inside(path).length === 0)) mark(path, "delete", shell);
  }

  for (const action of confirmActions(actions, report, index, isComplete)) {
    if (action.kind === "move") move(action.from, action.to, action.shell);
    else if (action.operation === "delete") remove(action.path, action.shell);
    // For a copy into a folder, the files that the snapshots saw arrive get the rows, and the folder gets none.
    else if (!holdsChanges(action.path))
      mark(action.path, action.operation === "create" ? "write" : action.operation, action.shell);
  }

  const isExplained = (path: string, present: boolean) => explained.has(path) && exists(path) === present;
  for (const { kind, path, from, isEdited, unsure } of report.changes) {
    const hasLeftOldPath = from !== undefined && !isExplained(from, false);
    if (isExplained(path, kind !== "deleted")) {
      if (hasLeftOldPath) mark(from, "delete");
    } else if (hasLeftOldPath) {
      moveFile(from, path);
    } else {
      mark(path, kind === "deleted" ? "delete" : kind === "modified" ? "edit" : "write");
    }
    if (isEdited) mark(path, "edit");
    const history = values.get(path);
    if (history && unsure !== undefined) table.set(path, { ...history, unsure });
  }
}
