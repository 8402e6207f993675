// Reduces a session to what a search needs, so that nobody has to read its file again until that changes.
import { describeChanges } from "../changes.ts";
import { type EntryOutline, outlineOf, typedText } from "../session/entries.ts";
import { SessionFile } from "../session/file.ts";
import type { ItemSummary, SessionSummary } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { attemptsOf } from "./attempts.ts";
import { History, type Item } from "./history.ts";

/** Follows one session's file. Each `read` costs only what was appended since the last. */
export class SummaryReader {
  readonly #file: SessionFile;
  readonly #store: Store;
  readonly #marks = new Map<string, number>();
  #read: EntriesRead;

  constructor(file: string, store: Store) {
    this.#file = new SessionFile(file);
    this.#store = store;
    this.#read = this.#nothingRead();
  }

  get file(): string {
    return this.#file.path;
  }

  /** Throws if the file cannot be read. Calls must not overlap. */
  async read(): Promise<void> {
    await this.#file.read({
      restart: () => {
        this.#read = this.#nothingRead();
      },
      entry: (entry) => {
        const read = this.#read;
        const outline = outlineOf(entry);
        read.pending.push(outline);
        if (outline.kind === "user") read.texts.set(entry.id, typedText(entry));
        if (entry.type === "session_info") read.name = typeof entry.name === "string" ? entry.name : undefined;
        return false;
      },
    });
    const { history, pending } = this.#read;
    history.update(pending, pending.at(-1)?.id ?? history.leaf);
    pending.length = 0;
  }

  /** Joins what has been read with the store as it is now. */
  summary(stamp: string): SessionSummary {
    const { history, texts, name } = this.#read;
    history.invalidate(this.#store.writtenSince(this.#marks));
    return {
      stamp,
      name,
      startedAt: Date.parse(this.#file.header?.timestamp ?? "") || undefined,
      isFork: Boolean(this.#file.header?.parentSession),
      items: summariseItems(history, texts),
    };
  }

  #nothingRead(): EntriesRead {
    return { history: new History(() => this.#store, this.#store.id), pending: [], texts: new Map() };
  }
}

interface EntriesRead {
  history: History;
  pending: EntryOutline[];
  /** The whole text of each user message, by its entry's id. */
  texts: Map<string, string>;
  name?: string | undefined;
}

/** The prompts and restores of all branches. Without `texts`, a long prompt has only the start of its text. */
export function summariseItems(history: History, texts?: ReadonlyMap<string, string>): ItemSummary[] {
  const summaries = new Map<string, ItemSummary>();
  for (const { history: branch, items } of [{ history, items: history.items }, ...attemptsOf(history)]) {
    const messages = texts && messagesByPrompt(branch, texts);
    for (const item of items) {
      if (summaries.has(item.key)) continue;
      summaries.set(item.key, {
        ...summariseItem(item, messages?.get(item.key)),
        ...(branch !== history && { isOtherAttempt: true }),
        ...(branch.stacks.undone.has(item.key) && { isUndone: true }),
      });
    }
  }
  return [...summaries.values()];
}

/** A running session is summarised again and again, and most of its items stay the same. */
const pathsByItem = new WeakMap<Item, string[]>();

function summariseItem(item: Item, messages: string[] | undefined): ItemSummary {
  const { key, time } = item;
  const paths =
    pathsByItem.get(item) ??
    describeChanges(item.changes).flatMap(({ path, from }) => (from === undefined ? path : [path, from]));
  pathsByItem.set(item, paths);
  if (item.kind === "restore") return { kind: "restore", key, time, number: 0, text: item.title, paths };
  return { kind: "prompt", key, time, number: item.number, text: messages?.join("\n\n") ?? item.text, paths };
}

/** Each prompt's own message, followed by those that steered it. */
function messagesByPrompt({ path, spans }: History, texts: ReadonlyMap<string, string>): Map<string, string[]> {
  const keys = new Map(spans.flatMap((span) => (span.kind === "prompt" ? [[span.entry, span.key]] : [])));
  const messages = new Map<string, string[]>();
  let key = "";
  for (const { id } of path) {
    key = keys.get(id) ?? key;
    const text = texts.get(id);
    if (text !== undefined) messages.set(key, [...(messages.get(key) ?? []), text]);
  }
  return messages;
}
