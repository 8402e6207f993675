// Finds prompts in all the recorded sessions of a workspace, on every branch.
//
//   const index = new PromptIndex(store);
//   await index.refresh();     before each use; it reads only the session files that changed since they were summarised
//   index.search("rate limit") the prompts that have all these words in their text or in the paths that they changed
//
// The engine saves each session's summary in the store. A window only reads, and keeps in memory those that it had to
// make itself. In Pi's thread, ask the engine's `promptRows`.
import { statSync } from "node:fs";
import { attempt } from "../locations.ts";
import { pace } from "../pacing.ts";
import { Queue } from "../scheduling.ts";
import type { ItemSummary, SessionSummary } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { clip, firstLine, sessionLabel } from "../words.ts";
import type { History } from "./history.ts";
import { SummaryReader, summariseItems } from "./session-summary.ts";

/** How many session files are followed, so that only their new lines are read. */
const READERS_KEPT = 8;
const EXCERPT_LENGTH = 100;

export interface IndexedSession extends Pick<SessionSummary, "startedAt" | "isFork"> {
  id: string;
  /** Its name, or else the first line of its first prompt. */
  label: string;
}

export interface IndexedItem extends ItemSummary {
  session: IndexedSession;
}

export interface SearchResult {
  prompt: IndexedItem;
  /** The text around a word that was found beyond the start of the prompt, as one line. */
  excerpt: string | undefined;
  /** The changed paths that have one of the words. */
  paths: string[];
}

export interface RefreshOptions {
  /** The session that the user is in. A prompt that a fork shares with it is listed as this session's. */
  current?: { id: string; file: string | undefined; history: History } | undefined;
}

interface KnownSession {
  stamp: string;
  /** The serial number of the stored summary, or else the version of the store that it was made from. */
  source: string;
  items: IndexedItem[];
}

export class PromptIndex {
  readonly store: Store;
  /** The prompts and restores of all sessions, oldest first, each once. It is replaced when any of them changes. */
  items: readonly IndexedItem[] = [];
  readonly #saves: boolean;
  readonly #queue = new Queue();
  readonly #readers = new Map<string, SummaryReader>();
  readonly #lowerCase = new WeakMap<IndexedItem, string>();
  #known = new Map<string, KnownSession>();
  #currentId: string | undefined;

  /** Only the engine `saves`. */
  constructor(store: Store, { saves = false } = {}) {
    this.store = store;
    this.#saves = saves;
  }

  /** Rejects if the store cannot be read. A session whose file is gone, or cannot be read, is left out. */
  refresh(options: RefreshOptions = {}): Promise<void> {
    return this.#queue.run(() => this.#refresh(options));
  }

  /** Brings the stored summaries up to date, except those of running sessions, whose files are still growing. */
  async saveStale(): Promise<void> {
    const { store } = this;
    const stamps = store.summaryStamps();
    for (const [id, file] of store.sessionFiles()) {
      const stamp = file && stampOf(file);
      if (stamp === stamps.get(id)) continue;
      // The text of a session that the user has deleted must not stay behind in the store.
      if (!file || !stamp) store.summaries.delete(id);
      else if (!store.isRunning(id)) await this.#summarise(id, file, stamp);
    }
  }

  /** Newest first. Case does not count, and an empty query finds every prompt. */
  search(query: string, most = Number.POSITIVE_INFINITY): { results: SearchResult[]; total: number } {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const found = this.items.filter(
      (item) => item.kind === "prompt" && words.every((word) => this.#searchedText(item).includes(word)),
    );
    const results = found
      .reverse()
      .slice(0, most)
      .map((prompt) => ({
        prompt,
        excerpt: excerptOf(prompt.text, words),
        paths: prompt.paths.filter((path) => words.some((word) => path.toLowerCase().includes(word))),
      }));
    return { results, total: found.length };
  }

  #searchedText(item: IndexedItem): string {
    let text = this.#lowerCase.get(item);
    if (text === undefined) {
      text = `${item.text}\n${item.paths.join("\n")}`.toLowerCase();
      this.#lowerCase.set(item, text);
    }
    return text;
  }

  async #refresh({ current }: RefreshOptions): Promise<void> {
    const { store } = this;
    const files = store.sessionFiles();
    if (current) files.set(current.id, current.file);
    const serials = store.db.isCurrentFormat ? store.summaries.serials() : new Map<string, number>();
    const known = new Map<string, KnownSession>();
    for (const [id, file] of files) {
      await pace();
      const stamp = file && stampOf(file);
      let session: KnownSession | undefined;
      if (file && stamp) session = await this.#session(id, file, stamp, serials.get(id));
      else if (id === current?.id) session = knownFrom(id, withoutFile(current.history), "");
      if (session) known.set(id, session);
    }
    const isSame = known.size === this.#known.size && [...known].every(([id, one]) => one === this.#known.get(id));
    if (isSame && current?.id === this.#currentId) return;
    this.#known = known;
    this.#currentId = current?.id;
    this.items = merged([...known.values()], current?.id);
  }

  async #session(id: string, file: string, stamp: string, serial: number | undefined) {
    const { store } = this;
    const known = this.#known.get(id);
    if (known?.stamp === stamp && known.source === `row ${serial}`) return known;
    if (known?.stamp === stamp && known.source === `version ${store.db.dataVersion}`) return known;
    const stored = serial === undefined ? undefined : store.summaries.get(id);
    if (stored?.stamp === stamp) return knownFrom(id, stored, `row ${serial}`);
    return this.#summarise(id, file, stamp);
  }

  async #summarise(id: string, file: string, stamp: string): Promise<KnownSession | undefined> {
    const { store } = this;
    const reader = this.#readerOf(id, file);
    try {
      await reader.read();
    } catch {
      return undefined;
    }
    const version = `version ${store.db.dataVersion}`;
    if (!this.#saves) return knownFrom(id, reader.summary(stamp), version);
    // In one transaction, no record can change between the making of the summary and its saving.
    return store.db.transaction(() => {
      const summary = reader.summary(stamp);
      if (store.sessions.get(id)) store.summaries.put(id, id, summary);
      return knownFrom(id, summary, `row ${store.summaries.serialsOwnedBy(id)[0] ?? "none"}`);
    });
  }

  #readerOf(id: string, file: string): SummaryReader {
    const kept = this.#readers.get(id);
    const reader = kept?.file === file ? kept : new SummaryReader(file, this.store);
    this.#readers.delete(id);
    this.#readers.set(id, reader);
    for (const other of [...this.#readers.keys()].slice(0, -READERS_KEPT)) this.#readers.delete(other);
    return reader;
  }
}

function stampOf(file: string): string | undefined {
  const stat = attempt(() => statSync(file));
  return stat && `${stat.size} ${stat.mtimeMs}`;
}

const withoutFile = (history: History): SessionSummary => ({
  stamp: "",
  isFork: false,
  items: summariseItems(history),
});

/** Takes over the summary's items, as copying thousands of them would be felt in the first search. */
function knownFrom(
  id: string,
  { stamp, name, startedAt, isFork, items }: SessionSummary,
  source: string,
): KnownSession {
  const label = sessionLabel(name, items.find(({ kind }) => kind === "prompt")?.text);
  const owner = { session: { id, label, startedAt, isFork } };
  return { stamp, source, items: items.map((item) => Object.assign(item, owner)) };
}

/** A prompt that several sessions share belongs to the current one, or else to the one that began first. */
function merged(sessions: KnownSession[], currentId: string | undefined): IndexedItem[] {
  const rank = ({ items: [first] }: KnownSession) =>
    first?.session.id === currentId ? -1 : (first?.session.startedAt ?? 0);
  const byKey = new Map<string, IndexedItem>();
  for (const { items } of sessions.sort((a, b) => rank(a) - rank(b))) {
    for (const item of items) if (!byKey.has(item.key)) byKey.set(item.key, item);
  }
  return [...byKey.values()].sort((a, b) => a.time - b.time);
}

function excerptOf(text: string, words: readonly string[]): string | undefined {
  const start = firstLine(text, EXCERPT_LENGTH / 2).toLowerCase();
  const lowerCase = text.toLowerCase();
  const word = words.find((one) => !start.includes(one) && lowerCase.includes(one));
  if (word === undefined) return undefined;
  const from = Math.max(lowerCase.indexOf(word) - EXCERPT_LENGTH / 4, 0);
  const around = text.slice(from, from + 2 * EXCERPT_LENGTH).replace(/\s+/g, " ");
  return firstLine(clip(from > 0 ? `…${around}` : around, EXCERPT_LENGTH));
}
