// Applies one call to the table of files: first what its text shows, then what only the snapshots saw it do.
import { isTouch, type PathAction } from "./common/evidence.ts";
import { nameOf, resolvePath } from "./common/paths.ts";
import { createFolderIndex, type PathTable } from "./table.ts";
import { type FileTouchOperation, OPERATIONS, type SeenChange } from "./types.ts";

/** A list that shares its tail, so that adding to a long history costs nothing. */
interface PromptList {
  prompt: number;
  earlier?: PromptList;
}

export interface FileHistory {
  /** One bit for each of `OPERATIONS`. */
  operations: number;
  timestamp: number;
  /** This orders rows that have the same timestamp. */
  sequence: number;
  prompts?: PromptList;
  deleted: boolean;
}

export interface CallTime {
  timestamp: number;
  /** The number of the prompt that the call belongs to, or -1. */
  prompt: number;
}

const UNTOUCHED: FileHistory = { operations: 0, timestamp: 0, sequence: 0, deleted: false };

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

function indexSnapshotChanges(seen: readonly SeenChange[]) {
  const arrived = new Set(seen.flatMap(({ kind, path }) => (kind === "deleted" ? [] : path)));
  const gone = new Set(seen.flatMap(({ kind, path, from }) => (kind === "deleted" ? path : (from ?? []))));
  const folders = createFolderIndex([...arrived, ...gone]);
  return {
    arrived,
    holdsChanges: folders.holdsAny,
    goneFrom: (folder: string) => folders.inside(folder).filter((path) => gone.has(path)),
  };
}

const NO_SNAPSHOT_CHANGES = indexSnapshotChanges([]);

export function replay(table: PathTable<FileHistory>, actions: PathAction[], seen: SeenChange[], time: CallTime): void {
  const { values } = table;
  const { timestamp, prompt } = time;
  /** The paths whose change the call's text accounts for. */
  const explained = new Set<string>();
  const { arrived, holdsChanges, goneFrom } = seen.length > 0 ? indexSnapshotChanges(seen) : NO_SNAPSHOT_CHANGES;
  const exists = (path: string) => values.get(path)?.deleted === false;

  function mark(path: string, operation: FileTouchOperation, inherited = UNTOUCHED): void {
    const own = values.get(path) ?? UNTOUCHED;
    const earlier = inherited.prompts ? mergePrompts(own.prompts, inherited.prompts) : own.prompts;
    table.set(path, {
      operations: own.operations | inherited.operations | bitOf(operation),
      timestamp: Math.max(own.timestamp, timestamp),
      sequence: table.version(),
      prompts: prompt < 0 || earlier?.prompt === prompt ? earlier : { prompt, earlier },
      deleted: operation === "delete",
    });
    if (operation !== "read") explained.add(path);
  }

  function moveFile(from: string, to: string): void {
    const inherited = values.get(from);
    if (inherited) table.set(from, undefined);
    explained.add(from);
    mark(to, "move", inherited);
  }

  /** The files in a folder that is going away: those with a row, and those that the snapshots saw disappear. */
  function filesIn(folder: string): string[] {
    const unexplained = goneFrom(folder).filter((path) => !explained.has(path));
    return [...new Set([...table.inside(folder).filter(exists), ...unexplained])];
  }

  function move(from: string, destination: string): void {
    const holdsFiles = table.inside(destination).some(exists);
    if (from === destination) {
      // The source is unknown, and so is the name that it would get in a folder.
      if (!holdsFiles && !holdsChanges(destination)) mark(destination, "move");
      return;
    }
    const files = filesIn(from);
    const moved = files.length === 0 || exists(from) ? [...files, from] : files;
    const under = (to: string, file: string) => to + file.slice(from.length);
    const arrivals = (to: string) => moved.filter((file) => arrived.has(under(to, file))).length;
    // In `mv a b`, text alone does not show whether `b` is a folder.
    const inFolder = resolvePath(nameOf(from), destination);
    const [inside, atDestination] = [arrivals(inFolder), arrivals(destination)];
    const to = inside > atDestination || (holdsFiles && atDestination === 0) ? inFolder : destination;
    for (const file of moved) moveFile(file, under(to, file));
  }

  function remove(path: string): void {
    const files = filesIn(path);
    for (const file of files) mark(file, "delete");
    if (values.has(path) || (files.length === 0 && table.inside(path).length === 0)) mark(path, "delete");
  }

  for (const action of actions) {
    if (action.kind === "move") move(action.from, action.to);
    else if (isTouch(action, "delete")) remove(action.path);
    // For a copy into a folder, the files that the snapshots saw arrive get the rows, and the folder gets none.
    else if (!holdsChanges(action.path)) mark(action.path, action.operation === "create" ? "write" : action.operation);
  }

  const isExplained = (path: string, present: boolean) => explained.has(path) && exists(path) === present;
  for (const { kind, path, from } of seen) {
    const hasLeftOldPath = from !== undefined && !isExplained(from, false);
    if (isExplained(path, kind !== "deleted")) {
      if (hasLeftOldPath) mark(from, "delete");
    } else if (hasLeftOldPath) {
      moveFile(from, path);
    } else {
      mark(path, kind === "deleted" ? "delete" : kind === "modified" ? "edit" : "write");
    }
  }
}
