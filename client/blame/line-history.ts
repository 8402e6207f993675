// Works out the history of a file through its renames, and follows a line back through it to the prompt that wrote it.

import type { Change } from "../../core/changes.ts";
import { type ContentId, contentOf, EMPTY_CONTENT, type FileState, isObserved, kindOf } from "../../core/file-state.ts";
import { type UserRename, undoingRenames } from "../../core/history/file-history.ts";
import { shortHash } from "../../core/locations.ts";
import { type ContentReader, findRenames } from "../../core/renames.ts";
import { diffContents } from "../../core/text/diff.ts";
import { type Hunk, lineBefore, within } from "../../core/text/hunks.ts";
import { decodeText } from "../../core/text/text.ts";

/** What blame needs to know of a prompt or a restore. */
export interface BlameItem {
  kind: "prompt" | "restore";
  key: string;
  time: number;
  sequence: readonly (readonly Change[])[];
  /** A prompt's number, and the start of its text. */
  number: number;
  text: string;
  /** For an item from the history of all sessions: its session's id, and where it is if not on the branch on show. */
  session?: string;
  where?: string | undefined;
}

/**
 * A period in which only one prompt or restore changed a file. If its `before` is not the `after` of the previous
 * revision, someone else changed the file in between.
 */
export interface Revision {
  item: BlameItem;
  /** The file's stored path when the item ended. */
  path: string;
  /** Whether the item moved it there. */
  moved: boolean;
  before: ContentId;
  after: ContentId;
  /** The command that was running, if the change may not be Pi's. */
  unsure?: string | undefined;
}

interface ChangeIndex {
  byPath: Map<string, Change[]>;
  /** For each change that is the arrival of a renamed file, the deletion that it came from. */
  sources: Map<Change, Change>;
}

const indexes = new WeakMap<BlameItem, ChangeIndex>();

const textAt = (state: FileState) => (kindOf(state) === "file" && contentOf(state)) || EMPTY_CONTENT;

function indexOf(item: BlameItem, contents: ContentReader): ChangeIndex {
  let index = indexes.get(item);
  if (!index) {
    const changes = item.sequence.flat();
    const withinCalls = item.sequence.flatMap((ofCall) => [...findRenames(ofCall, contents)]);
    const paired = new Set(withinCalls.flat());
    const unpaired = item.sequence.length > 1 ? changes.filter((change) => !paired.has(change)) : [];
    const sources = new Map([...withinCalls, ...findRenames(unpaired, contents)]);
    index = { byPath: Map.groupBy(changes, (change) => change.path), sources };
    indexes.set(item, index);
  }
  return index;
}

/** Returns one item's changes to the file that it left at `path`, oldest first, under each name that the file had. */
function changesTo(path: string, { byPath, sources }: ChangeIndex): Change[] {
  const changes: Change[] = [];
  const unused = new Map(sources);
  let earlier = [...(byPath.get(path) ?? [])];
  for (let change = earlier.pop(); change; change = earlier.pop()) {
    const source = unused.get(change);
    changes.push(source ? { ...source, after: change.after } : change);
    if (!source) continue;
    unused.delete(change);
    const atSource = byPath.get(source.path) ?? [];
    earlier = atSource.slice(0, atSource.indexOf(source));
  }
  return changes.reverse();
}

/** Returns the history of the file that is now at `path`. The result, `items` and `moves` are all oldest first. */
export function revisionsOf(
  path: string,
  items: readonly BlameItem[],
  moves: readonly UserRename[],
  contents: ContentReader,
): Revision[] {
  const revisions: Revision[] = [];
  const nameAt = undoingRenames(moves);
  let name = path;
  for (const item of items.toReversed()) {
    const earlierName = nameAt(name, item.time);
    if (earlierName === undefined) break;
    name = earlierName;
    const index = indexOf(item, contents);
    if (!index.byPath.has(name)) continue;
    const changes = changesTo(name, index);
    const moved = changes[0]?.path !== name;
    for (const change of changes.toReversed()) {
      // The earlier content was not recorded, so the authors of its lines are unknown.
      if (change.movedIn || !isObserved(change.before)) return revisions.reverse();
      // What the user saved during a call is theirs, whatever the call had done by then.
      const [before, after] = [textAt(change.usersVersion ?? change.before), textAt(change.after)];
      const later = revisions.at(-1);
      if (later?.item === item && later.before === after && later.unsure === change.unsure) later.before = before;
      else revisions.push({ item, path: name, moved, before, after, unsure: change.unsure });
    }
    name = changes[0]?.path ?? name;
  }
  return revisions.reverse();
}

/** A hunk with a hash of each side's text. */
interface HashedHunk extends Hunk {
  removed: string;
  added: string;
}

function hashedHunksOf(a: Buffer, b: Buffer): HashedHunk[] | undefined {
  const diff = diffContents(a, b);
  if (diff.kind !== "text") return undefined;
  return diff.hunks.map((hunk) => ({
    ...hunk,
    removed: shortHash(JSON.stringify(within(diff.before, hunk.before))),
    added: shortHash(JSON.stringify(within(diff.after, hunk.after))),
  }));
}

/** The revision that last changed a line, and the number that the line had when that prompt ended. */
export interface LineOrigin {
  revision: Revision;
  line: number;
  /** The command that was running, if the line may not be Pi's. */
  unsure?: string | undefined;
}

/** A line of the content on one side of a revision. */
interface LinePosition {
  at: number;
  side: "before" | "after";
  line: number;
}

/** Follows lines back through stored contents. It caches its diffs, which are small, and of the text only the last version read. */
export class Blame {
  readonly #read: (content: ContentId) => Buffer | undefined;
  readonly #differences = new Map<string, HashedHunk[] | undefined>();
  #lastOldSide: { id: ContentId; bytes: Buffer } | undefined;

  constructor(read: (content: ContentId) => Buffer | undefined) {
    this.#read = (content) => (content === EMPTY_CONTENT ? Buffer.alloc(0) : read(content));
  }

  /** The hunks from a stored content to an editor's text. */
  since(content: ContentId, text: string): Hunk[] | undefined {
    const stored = this.#read(content);
    // The editor shows decoded text, so the stored content is decoded before the two are compared.
    const diff = stored && diffContents(Buffer.from(decodeText(stored)), Buffer.from(text));
    return diff?.kind === "text" ? diff.hunks : undefined;
  }

  /** Makes the diffs that `trace` may need, newest first, pausing after each revision. */
  *prepare(revisions: readonly Revision[]): Generator<void> {
    for (let at = revisions.length - 1; at >= 0; at--) {
      const { before, after } = revisions[at] as Revision;
      this.#between(before, after);
      this.#between(revisions[at - 1]?.after ?? before, before);
      yield;
    }
  }

  /** Finds the prompt that wrote a line of the last revision's `after`, if any is known to have. */
  trace(revisions: readonly Revision[], line: number): LineOrigin | undefined {
    let position: LinePosition | undefined = { at: revisions.length - 1, side: "after", line };
    let origin: LineOrigin | undefined;
    while (position) {
      const revision: Revision | undefined = revisions[position.at];
      if (!revision) return undefined;
      if (position.side === "before") {
        const previous: Revision | undefined = revisions[position.at - 1];
        const line: number | undefined = previous && this.#lineBefore(previous.after, revision.before, position.line);
        position = line === undefined ? undefined : { at: position.at - 1, side: "after", line };
      } else if (revision.item.kind === "restore") {
        position = this.#beforeRestore(revisions, position);
      } else {
        if (origin?.revision.item !== revision.item) origin = { revision, line: position.line };
        const hunks = this.#between(revision.before, revision.after);
        const line: number | undefined = hunks && lineBefore(hunks, position.line);
        if (line === undefined) return hunks && { ...origin, unsure: revision.unsure };
        position = { at: position.at, side: "before", line };
      }
    }
    return undefined;
  }

  /** A restore writes nothing new, so a line that it brings back is looked for in the last version that had it. */
  #beforeRestore(revisions: readonly Revision[], { at, line }: LinePosition): LinePosition | undefined {
    const { before, after } = revisions[at] as Revision;
    for (let earlier = at - 1; earlier >= 0; earlier--) {
      const side = (["after", "before"] as const).find((each) => revisions[earlier]?.[each] === after);
      if (side) return { at: earlier, side, line };
    }
    const hunks = this.#between(before, after);
    const hunk = hunks?.find((each) => each.after.start <= line && line < each.after.end);
    if (!hunk) return hunks && { at, side: "before", line: lineBefore(hunks, line) as number };
    const [origin, secondMatch] = revisions.slice(0, at).flatMap((revision, index) => {
      const theirs = revision.item.kind === "prompt" ? this.#between(revision.before, revision.after) : undefined;
      const same = theirs?.filter((each) => each.removed === hunk.added) ?? [];
      return same.map(
        (each): LinePosition => ({ at: index, side: "before", line: each.before.start + line - hunk.after.start }),
      );
    });
    return secondMatch ? undefined : origin;
  }

  #lineBefore(before: ContentId, after: ContentId, line: number): number | undefined {
    const hunks = this.#between(before, after);
    return hunks && lineBefore(hunks, line);
  }

  #between(before: ContentId, after: ContentId): HashedHunk[] | undefined {
    if (before === after) return [];
    const pair = before + after;
    if (!this.#differences.has(pair)) {
      // History is gone through backwards, so one diff's old side is most often the next one's new side.
      const b = this.#lastOldSide?.id === after ? this.#lastOldSide.bytes : this.#read(after);
      const a = this.#read(before);
      this.#lastOldSide = a && { id: before, bytes: a };
      if (a && b) this.#differences.set(pair, hashedHunksOf(a, b));
    }
    return this.#differences.get(pair);
  }
}
