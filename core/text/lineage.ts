import type { Change } from "../changes.ts";
import { type ContentId, contentOf, EMPTY_CONTENT, type FileState, isObserved, kindOf } from "../file-state.ts";
import { baseName } from "../paths.ts";

/** What a lineage needs of a prompt or a restore. */
export interface Work {
  kind: "prompt" | "restore";
  time: number;
  sequence: readonly (readonly Change[])[];
}

/** A file or folder that the user moved. */
export interface Move {
  from: string;
  to: string;
  time: number;
}

/** A stretch in which one prompt or restore alone changed a file. Where two links do not meet, someone else did. */
export interface Link<W extends Work> {
  work: W;
  /** The file's stored path when the work ended. */
  path: string;
  /** Whether the work moved it there. */
  moved: boolean;
  before: ContentId;
  after: ContentId;
}

/** Whether the second content is mostly the lines of the first. */
export type Resembles = (a: ContentId, b: ContentId) => boolean;

/** How many deleted files are read to see whether an added one came from them. */
const MOST_CANDIDATES = 20;

interface Index {
  byPath: Map<string, Change[]>;
  deletions: Change[];
}

const indexes = new WeakMap<Work, Index>();

const textAt = (state: FileState) => (kindOf(state) === "file" && contentOf(state)) || EMPTY_CONTENT;

function indexOf(work: Work): Index {
  let index = indexes.get(work);
  if (!index) {
    const changes = work.sequence.flat();
    const deletions = changes.filter(({ before, after }) => after === "absent" && textAt(before) !== EMPTY_CONTENT);
    index = { byPath: Map.groupBy(changes, (change) => change.path), deletions };
    indexes.set(work, index);
  }
  return index;
}

/** The deletion that a change is the other half of: a move, also onto another file or with edits. */
function sourceOf({ path, before, after }: Change, deletions: Change[], resembles: Resembles): Change | undefined {
  const content = textAt(after);
  if (content === EMPTY_CONTENT) return undefined;
  const isNamesake = (deletion: Change) => Number(baseName(deletion.path) === baseName(path));
  const others = deletions.filter((deletion) => deletion.path !== path).sort((a, b) => isNamesake(b) - isNamesake(a));
  const exact = others.find((deletion) => textAt(deletion.before) === content);
  if (exact || before !== "absent") return exact;
  return others.slice(0, MOST_CANDIDATES).find((deletion) => resembles(textAt(deletion.before), content));
}

/** One work's changes to the file that it left at `path`, oldest first, under each name that the file had. */
function changesTo(path: string, { byPath, deletions }: Index, resembles: Resembles): Change[] {
  const changes: Change[] = [];
  const unused = new Set(deletions);
  let earlier = [...(byPath.get(path) ?? [])];
  for (let change = earlier.pop(); change; change = earlier.pop()) {
    const source = sourceOf(change, [...unused], resembles);
    changes.push(source ? { ...source, after: change.after } : change);
    if (!source) continue;
    unused.delete(source);
    const atSource = byPath.get(source.path) ?? [];
    earlier = atSource.slice(0, atSource.indexOf(source));
  }
  return changes.reverse();
}

const isUnder = (folder: string, path: string) => path === folder || path.startsWith(`${folder}/`);

/** The name that a file had before a move. */
export function nameBefore({ from, to }: Move, path: string): string {
  return isUnder(to, path) ? from + path.slice(to.length) : path;
}

/** The history of the file that is now at `path`, oldest first, as `works` and `moves` are. */
export function lineageOf<W extends Work>(
  path: string,
  works: readonly W[],
  moves: readonly Move[],
  resembles: Resembles,
): Link<W>[] {
  const links: Link<W>[] = [];
  const movesLeft = [...moves];
  let name = path;
  for (const work of works.toReversed()) {
    while ((movesLeft.at(-1)?.time ?? -Infinity) > work.time) {
      const move = movesLeft.pop() as Move;
      // What is now at the name that was left is another file.
      if (isUnder(move.from, name)) return links.reverse();
      name = nameBefore(move, name);
    }
    const index = indexOf(work);
    if (!index.byPath.has(name)) continue;
    const changes = changesTo(name, index, resembles);
    const moved = changes[0]?.path !== name;
    for (const change of changes.toReversed()) {
      // Nobody knows who wrote the lines of a file that came from out of sight.
      if (change.movedIn || !isObserved(change.before)) return links.reverse();
      // What the user saved during a call is theirs, whatever the call had done by then.
      const [before, after] = [textAt(change.usersVersion ?? change.before), textAt(change.after)];
      const later = links.at(-1);
      if (later?.work === work && later.before === after) later.before = before;
      else links.push({ work, path: name, moved, before, after });
    }
    name = changes[0]?.path ?? name;
  }
  return links.reverse();
}
