import { statSync } from "node:fs";
import { join } from "node:path";
import { namesIn, realPath, shortHash, workspaceCandidates } from "../../core/locations.ts";
import { contains } from "../../core/paths.ts";
import { outlineOf } from "../../core/session/entries.ts";
import { messageOf } from "../../core/words.ts";
import { pace } from "../shared/pacing.ts";
import { labelOf, type SessionLocation } from "./session.ts";
import { SessionFile } from "./session-file.ts";
import type { Stores } from "./stores.ts";

export interface PastSession extends SessionLocation {
  file: string;
  /** When its file last changed. */
  time: number;
  label: string;
  isFork: boolean;
}

function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

const workspacesOf = (cwd: string): [string, ...string[]] => attempt(() => workspaceCandidates(cwd)) ?? [cwd];

/** How the name of Pi's session folder begins, for this cwd and for any below it. */
const folderPrefix = (cwd: string) => `--${cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}`.toLowerCase();

/** Finds the sessions on disk that belong to a window's folders, whether or not the bridge recorded them. */
export class Catalog {
  readonly #sessionsFolder: string;
  readonly #stores: Stores;
  readonly #named = new Map<string, PastSession>();
  /** Why each file that the latest listing passed over could not be read. */
  readonly unreadable = new Map<string, string>();

  constructor(agentDir: string, stores: Stores) {
    this.#sessionsFolder = join(agentDir, "sessions");
    this.#stores = stores;
  }

  /**
   * Yields the sessions that have a prompt, newest first, but starting with `likelyId`. Each file is read only when its
   * turn comes, and only as far as its first prompt.
   */
  async *list(folders: readonly string[], likelyId?: string): AsyncGenerator<PastSession> {
    const dated = [];
    for (const file of this.#files(folders)) {
      await pace();
      const isLikely = Number(likelyId !== undefined && file.includes(likelyId));
      dated.push({ file, time: attempt(() => statSync(file).mtimeMs) ?? 0, isLikely });
    }
    const seen = new Set<string>();
    this.unreadable.clear();
    for (const { file, time } of dated.sort((a, b) => b.isLikely - a.isLikely || b.time - a.time)) {
      const session = time ? await this.#describe(file, time) : undefined;
      if (!session || seen.has(session.id) || !folders.some((folder) => belongsTo(folder, session))) continue;
      seen.add(session.id);
      yield session;
    }
  }

  /** Returns the session labelled with its name, if it has one. Finding the name takes reading the whole file. */
  async named(session: PastSession): Promise<PastSession> {
    const known = this.#named.get(session.file);
    if (known?.time === session.time) return known;
    let name: unknown;
    await new SessionFile(session.file)
      .read({
        wants: (line) => line.includes('"session_info"'),
        entry: (entry) => {
          if (entry.type === "session_info") name = entry.name;
          return false;
        },
      })
      .catch(() => {});
    const named = typeof name === "string" ? { ...session, label: labelOf(name, session.label) } : session;
    this.#named.set(session.file, named);
    return named;
  }

  #files(folders: readonly string[]): Set<string> {
    const roots = [...new Set(folders.flatMap(workspacesOf))];
    const prefixes = roots.map(folderPrefix);
    const sessionFolders = namesIn(this.#sessionsFolder)
      .filter((name) => prefixes.some((prefix) => name.toLowerCase().startsWith(prefix)))
      .map((name) => join(this.#sessionsFolder, name));
    if (process.env.PI_CODING_AGENT_SESSION_DIR) sessionFolders.push(process.env.PI_CODING_AGENT_SESSION_DIR);
    const files = new Set<string>();
    for (const folder of sessionFolders) {
      for (const name of namesIn(folder)) if (name.endsWith(".jsonl")) files.add(join(folder, name));
    }
    // The store also knows of session files that are kept elsewhere.
    for (const root of roots) {
      for (const { record } of this.#stores.peek(shortHash(root), (store) => store.sessions.since()) ?? []) {
        if (record.file) files.add(record.file);
      }
    }
    return files;
  }

  async #describe(path: string, time: number): Promise<PastSession | undefined> {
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
    const { id, cwd, parentSession } = file.header;
    const workspaces = workspacesOf(cwd);
    const recordedIn = workspaces.find((root) => this.#stores.peek(shortHash(root), (store) => store.sessions.get(id)));
    const workspace = recordedIn ?? workspaces[0];
    return { id, cwd, workspace, file: path, time, label: labelOf(prompt), isFork: Boolean(parentSession) };
  }
}

function belongsTo(folder: string, { cwd, workspace }: SessionLocation): boolean {
  return contains(folder, realPath(cwd)) || contains(workspace, folder);
}
