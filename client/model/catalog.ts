import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt, namesIn, realPath, workspaceCandidates } from "../../core/locations.ts";
import { pace } from "../../core/pacing.ts";
import { contains } from "../../core/paths.ts";
import { outlineOf } from "../../core/session/entries.ts";
import { SessionFile } from "../../core/session/file.ts";
import { storeIdsOf } from "../../core/store/location.ts";
import { messageOf, sessionLabel } from "../../core/words.ts";
import { expandHome } from "../connection/find-pi.ts";
import { afterMoves, type Move, movesAround } from "./moves.ts";
import type { SessionLocation } from "./session.ts";
import type { Stores } from "./stores.ts";

export interface PastSession extends SessionLocation {
  file: string;
  /** When its file last changed. */
  time: number;
  label: string;
  isFork: boolean;
  startedAt: number | undefined;
  /** The text of its last prompt, once `named` has read that far. */
  lastPrompt?: string | undefined;
}

/** What one listing knows of the stores, so that it need not look again for each session. */
interface StoreMap {
  moves: Move[];
  idsOf(workspace: string): [string, ...string[]];
}

function mapStores(agentDir: string, roots: readonly string[]): StoreMap {
  const known = new Map<string, [string, ...string[]]>();
  const idsOf = (workspace: string) => {
    const ids = known.get(workspace) ?? storeIdsOf(agentDir, workspace);
    known.set(workspace, ids);
    return ids;
  };
  return { moves: movesAround(agentDir, roots), idsOf };
}

const workspacesOf = (cwd: string): [string, ...string[]] => attempt(() => workspaceCandidates(cwd)) ?? [cwd];

/** The workspaces that a Pi in any of these folders may use. */
export const rootsOf = (folders: readonly string[]) => [...new Set(folders.flatMap(workspacesOf))];

/** How the name of Pi's session folder begins, for this cwd and for any below it. */
const folderPrefix = (cwd: string) => `--${cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}`.toLowerCase();

/** The session folders that the environment, the project's settings and the user's settings name for a Pi in `cwd`. */
function chosenFolders(agentDir: string, cwd: string): string[] {
  const settingIn = (folder: string): unknown =>
    attempt(() => JSON.parse(readFileSync(join(folder, "settings.json"), "utf8").trim()).sessionDir);
  return [process.env.PI_CODING_AGENT_SESSION_DIR, settingIn(join(cwd, ".pi")), settingIn(agentDir)].flatMap((path) =>
    path && typeof path === "string" ? resolve(cwd, expandHome(path)) : [],
  );
}

/** Finds the sessions on disk that belong to a window's folders, whether or not the bridge recorded them. */
export class Catalog {
  readonly #agentDir: string;
  readonly #sessionsFolder: string;
  readonly #stores: Stores;
  readonly #named = new Map<string, PastSession>();
  /** Why each file that the latest listing passed over could not be read. */
  readonly unreadable = new Map<string, string>();

  constructor(agentDir: string, stores: Stores) {
    this.#agentDir = agentDir;
    this.#sessionsFolder = join(agentDir, "sessions");
    this.#stores = stores;
  }

  /**
   * Yields the sessions that have a prompt, newest first, but starting with `likelyId`. Each file is read only when its
   * turn comes, and only as far as its first prompt.
   */
  async *list(folders: readonly string[], likelyId?: string): AsyncGenerator<PastSession> {
    const dated = [];
    const roots = rootsOf(folders);
    const stores = mapStores(this.#agentDir, roots);
    for (const file of this.#files(folders, roots, stores)) {
      await pace();
      const isLikely = Number(likelyId !== undefined && file.includes(likelyId));
      dated.push({ file, time: attempt(() => statSync(file).mtimeMs) ?? 0, isLikely });
    }
    const seen = new Set<string>();
    this.unreadable.clear();
    for (const { file, time } of dated.sort((a, b) => b.isLikely - a.isLikely || b.time - a.time)) {
      const session = time ? await this.#describe(file, time, stores) : undefined;
      if (!session || seen.has(session.id) || !folders.some((folder) => belongsTo(folder, session))) continue;
      seen.add(session.id);
      yield session;
    }
  }

  /** Returns the session with its last prompt, and labelled with its name if it has one. That takes reading the whole file. */
  async named(session: PastSession): Promise<PastSession> {
    const known = this.#named.get(session.file);
    if (known?.time === session.time) return known;
    let name: unknown;
    let lastPrompt: string | undefined;
    await new SessionFile(session.file)
      .read({
        wants: (line) => line.includes('"session_info"') || line.includes('"role":"user"'),
        entry: (entry) => {
          if (entry.type === "session_info") name = entry.name;
          const outline = outlineOf(entry);
          if (outline.kind === "user") lastPrompt = outline.text;
          return false;
        },
      })
      .catch(() => {});
    const named = {
      ...session,
      lastPrompt,
      label: typeof name === "string" ? sessionLabel(name, session.label) : session.label,
    };
    this.#named.set(session.file, named);
    return named;
  }

  /** The folders in which Pi keeps the sessions that began in these folders or their workspaces. */
  foldersOf(folders: readonly string[]): string[] {
    const cwds = [...new Set([...folders, ...rootsOf(folders)])];
    const prefixes = cwds.map(folderPrefix);
    const sessionFolders = namesIn(this.#sessionsFolder)
      .filter((name) => prefixes.some((prefix) => name.toLowerCase().startsWith(prefix)))
      .map((name) => join(this.#sessionsFolder, name));
    return [...new Set([...sessionFolders, ...cwds.flatMap((cwd) => chosenFolders(this.#agentDir, cwd))])];
  }

  #files(folders: readonly string[], roots: readonly string[], { moves, idsOf }: StoreMap): Set<string> {
    const files = new Set<string>();
    for (const folder of this.foldersOf([...folders, ...moves.map(({ from }) => from)])) {
      for (const name of namesIn(folder)) if (name.endsWith(".jsonl")) files.add(join(folder, name));
    }
    // The store also knows of session files that are kept elsewhere.
    for (const id of roots.flatMap(idsOf)) {
      for (const { record } of this.#stores.peek(id, (store) => store.sessions.since()) ?? []) {
        if (record.file) files.add(afterMoves(moves, record.file, () => false));
      }
    }
    return files;
  }

  async #describe(path: string, time: number, { moves, idsOf }: StoreMap): Promise<PastSession | undefined> {
    const file = new SessionFile(path);
    let prompt: string | undefined;
    await file
      .read({
        entry: (entry) => {
          const outline = outlineOf(entry);
          if (outline.kind === "user") prompt = outline.text;
          return prompt !== undefined;
        },
      })
      .catch((error) => this.unreadable.set(path, messageOf(error)));
    if (!file.header && file.damagedLine) this.unreadable.set(path, `line ${file.damagedLine} is damaged`);
    if (!file.header || prompt === undefined) return undefined;
    const { id, parentSession, timestamp } = file.header;
    const isRecordedIn = (storeId: string) => Boolean(this.#stores.peek(storeId, (store) => store.sessions.get(id)));
    const cwd = afterMoves(moves, file.header.cwd, isRecordedIn);
    const workspaces = workspacesOf(cwd);
    const workspace = workspaces.find((root) => idsOf(root).some(isRecordedIn)) ?? workspaces[0];
    const [best, ...others] = idsOf(workspace);
    const storeId = (others.length > 0 && [best, ...others].find(isRecordedIn)) || best;
    return {
      id,
      cwd,
      workspace,
      storeId,
      file: path,
      time,
      label: sessionLabel(prompt),
      isFork: Boolean(parentSession),
      startedAt: Date.parse(timestamp) || undefined,
    };
  }
}

export function belongsTo(folder: string, { cwd, workspace }: SessionLocation): boolean {
  return contains(folder, realPath(cwd)) || contains(workspace, folder);
}
