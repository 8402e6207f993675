// Blame is the hover that names the prompt which last changed a line. This file decides when it is needed, and tracks
// the user's renames. language-client.ts sends the history to server.ts, which answers from authors.ts.
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Disposable, type LogOutputChannel, type Memento, type Uri, window, workspace } from "vscode";
import { contentId, contentOf, EMPTY_CONTENT } from "../../core/file-state.ts";
import { nameBefore, type UserRename } from "../../core/history/file-history.ts";
import type { Item } from "../../core/history/history.ts";
import { realPath } from "../../core/locations.ts";
import { toAbsolutePath, toStoredPath } from "../../core/paths.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { realPathOf } from "../shared/working-files.ts";
import type * as LanguageClient from "./language-client.ts";

const SETTING = "piTimeline.lineHover";

function startServer(log: LogOutputChannel): LanguageClient.BlameClient {
  const bundle = join(import.meta.dirname, "language-client.cjs");
  const { BlameClient }: typeof LanguageClient = createRequire(bundle)(bundle);
  return new BlameClient(log);
}

function shownPaths(session: Session): string[] {
  const files = window.visibleTextEditors.map(({ document }) => document.uri).filter(({ scheme }) => scheme === "file");
  return files.map(({ fsPath }) => toStoredPath(session.workspace, realPath(fsPath)));
}

/** Starts the language server once a file that Pi changed, in any session, is shown. */
export function registerBlame(model: Model, memento: Memento, log: LogOutputChannel): Disposable {
  const moves = new UserRenames(memento);
  let server: LanguageClient.BlameClient | undefined;
  let followed: Session | undefined;
  let isDisposed = false;

  const isOn = () => !isDisposed && workspace.getConfiguration().get(SETTING, true);

  const shownNames = (session: Session) => new Set(shownPaths(session).flatMap((path) => moves.namesOf(session, path)));

  function isNeeded(session: Session): boolean {
    const names = shownNames(session);
    return names.size > 0 && session.history.items.some(({ changes }) => changes.some(({ path }) => names.has(path)));
  }

  function update(): void {
    const session = model.current;
    if (!isOn()) {
      server?.dispose();
      server = undefined;
    } else if (session && !server && isNeeded(session)) server = startServer(log);
    server?.follow(session, session ? moves.of(session) : []);
    // While a Pi works its session changes all the time, so the other sessions are looked at when it has ended.
    const isIdle = model.sessions.running.every(({ bridge }) => !bridge?.busy);
    if (session?.store && !server && isOn() && isIdle) startForOtherSessions(session).catch((error) => log.warn(error));
  }

  async function startForOtherSessions(session: Session): Promise<void> {
    const names = shownNames(session);
    if (names.size === 0) return;
    const { items } = await session.promptIndex();
    if (server || !isOn() || !items.some(({ paths }) => paths.some((path) => names.has(path)))) return;
    server = startServer(log);
    update();
  }

  async function checkVisibleEditors(): Promise<void> {
    const session = model.current;
    followed = session;
    if (session && isOn()) for (const path of shownPaths(session)) await moves.detect(session, path);
    update();
  }

  void model.ready.then(checkVisibleEditors);
  return Disposable.from(
    model.onDidChange(() => (model.current === followed ? update() : checkVisibleEditors())),
    window.onDidChangeVisibleTextEditors(checkVisibleEditors),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SETTING) && checkVisibleEditors()),
    workspace.onDidRenameFiles(({ files }) => {
      for (const { oldUri, newUri } of files) if (model.current) moves.renamed(model.current, oldUri, newUri);
      update();
    }),
    new Disposable(() => {
      isDisposed = true;
      update();
    }),
  );
}

const KEY = "piTimeline.moves";
const MAX_RENAMES = 500;
/** A larger file is not hashed to see where it came from. */
const SIZE_LIMIT = 2 * 1024 * 1024;

/** `guessed` marks a rename that was worked out from a file's bytes. */
type KnownRename = UserRename & { guessed?: true };

/** Keeps the user's own renames, which are not in the history, across window reloads. */
export class UserRenames {
  readonly #memento: Memento;
  #byWorkspace: Record<string, KnownRename[]>;

  constructor(memento: Memento) {
    this.#memento = memento;
    this.#byWorkspace = memento.get(KEY, {});
  }

  /** Returns the renames, oldest first. It is the same array until there is another rename. */
  of({ workspace }: Session): readonly KnownRename[] {
    this.#byWorkspace[workspace] ??= [];
    return this.#byWorkspace[workspace];
  }

  /** The names that the file at a stored path has had, this one included. */
  namesOf(session: Session, path: string): string[] {
    const names = [path];
    for (const move of this.of(session).toReversed()) names.push(nameBefore(move, names.at(-1) as string));
    return [...new Set(names)];
  }

  /** Records a rename that was made in VS Code. */
  renamed(session: Session, oldUri: Uri, newUri: Uri): void {
    const stored = (uri: Uri) => toStoredPath(session.workspace, realPathOf(uri));
    const move = { from: stored(oldUri), to: stored(newUri), time: Date.now() };
    // The file may have been shown, and its rename guessed, before VS Code reported it.
    this.#add(session, move, (guess) => nameBefore(move, guess.to) === guess.from);
  }

  /** Detects a rename made outside VS Code: this file has the bytes that Pi left in one that is now gone. */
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
      const isLatestChange = !later.some(({ changes }) => changes.some((change) => change.path === from));
      const isGone = !existsSync(toAbsolutePath(session.workspace, from));
      const move: KnownRename = { from, to: path, time: item.time + 1, guessed: true };
      if (isLatestChange && isGone) this.#add(session, move, (guess) => guess.from === from);
      return;
    }
  }

  #add(session: Session, move: KnownRename, replaces: (guess: UserRename) => boolean): void {
    const kept = this.of(session).filter((known) => !known.guessed || !replaces(known));
    const moves = [...kept.slice(1 - MAX_RENAMES), move].sort((a, b) => a.time - b.time);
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
