import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import type { Memento, Uri } from "vscode";
import { contentId, contentOf, EMPTY_CONTENT } from "../../core/file-state.ts";
import type { Item } from "../../core/history/history.ts";
import { toAbsolutePath, toStoredPath } from "../../core/paths.ts";
import { type Move, nameBefore } from "../../core/text/lineage.ts";
import type { Session } from "../model/session.ts";
import { realPathOf } from "../shared/working-files.ts";

const KEY = "piTimeline.moves";
const MOST_KEPT = 500;
/** A larger file is not hashed to see where it came from. */
const SIZE_LIMIT = 2 * 1024 * 1024;

/** `guessed` is for a move that was worked out from a file's bytes. */
type KnownMove = Move & { guessed?: true };

/** The user's own renames, which history does not hold. They outlive a reload. */
export class Moves {
  readonly #memento: Memento;
  #byWorkspace: Record<string, KnownMove[]>;

  constructor(memento: Memento) {
    this.#memento = memento;
    this.#byWorkspace = memento.get(KEY, {});
  }

  /** Oldest first. The same array until there is another move. */
  of({ workspace }: Session): readonly KnownMove[] {
    this.#byWorkspace[workspace] ??= [];
    return this.#byWorkspace[workspace];
  }

  /** The names that the file at a stored path has had, this one included. */
  namesOf(session: Session, path: string): string[] {
    const names = [path];
    for (const move of this.of(session).toReversed()) names.push(nameBefore(move, names.at(-1) as string));
    return [...new Set(names)];
  }

  /** Takes a rename made in VS Code. */
  renamed(session: Session, oldUri: Uri, newUri: Uri): void {
    const stored = (uri: Uri) => toStoredPath(session.workspace, realPathOf(uri));
    const move = { from: stored(oldUri), to: stored(newUri), time: Date.now() };
    // The file may have been shown, and its move guessed, before VS Code told of it.
    this.#add(session, move, (guess) => nameBefore(move, guess.to) === guess.from);
  }

  /** Finds a rename made elsewhere: this file came with the very bytes that Pi left in one that is now gone. */
  async detect(session: Session, path: string): Promise<void> {
    const isKnown = () => this.namesOf(session, path).length > 1;
    if (isKnown()) return;
    const { items } = session.history;
    const changeIn = (item: Item) => item.changes.find((change) => change.path === path);
    const first = items.find(changeIn);
    const file = toAbsolutePath(session.workspace, path);
    const content = first ? contentOf(changeIn(first)?.before ?? "absent") : await hashOf(file);
    if (!content || content === EMPTY_CONTENT || isKnown()) return;
    for (const item of items.slice(0, first && items.indexOf(first)).toReversed()) {
      const from = item.changes.find(({ after }) => after.endsWith(content))?.path;
      if (from === undefined) continue;
      const later = items.slice(items.indexOf(item) + 1);
      const isLastWord = !later.some(({ changes }) => changes.some((change) => change.path === from));
      const isGone = !existsSync(toAbsolutePath(session.workspace, from));
      const move: KnownMove = { from, to: path, time: item.time + 1, guessed: true };
      if (isLastWord && isGone) this.#add(session, move, (guess) => guess.from === from);
      return;
    }
  }

  #add(session: Session, move: KnownMove, replaces: (guess: Move) => boolean): void {
    const kept = this.of(session).filter((known) => !known.guessed || !replaces(known));
    const moves = [...kept.slice(1 - MOST_KEPT), move].sort((a, b) => a.time - b.time);
    this.#byWorkspace = { ...this.#byWorkspace, [session.workspace]: moves };
    void this.#memento.update(KEY, this.#byWorkspace);
  }
}

async function hashOf(file: string): Promise<string | undefined> {
  try {
    return (await stat(file)).size > SIZE_LIMIT ? undefined : contentId(await readFile(file));
  } catch {
    return undefined;
  }
}
