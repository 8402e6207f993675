// Keeps the comments that Pi has not received yet, in the window's storage.
import { randomUUID } from "node:crypto";
import { EventEmitter, type Memento } from "vscode";
import { typedText } from "../../core/session/entries.ts";
import type { Session } from "../model/session.ts";
import type { Anchor } from "./anchor.ts";

const KEY = "comments";

export interface Draft {
  id: string;
  /** The document: a working file, or one side of a diff. */
  uri: string;
  anchor: Anchor;
  text: string;
}

/** A prompt that was handed to Pi. Pi may still lose it, as its queue ends with Esc and with its process. */
export interface Delivery {
  session: string;
  time: number;
  prompt: string;
  /** The ids of the drafts that it was made of. */
  drafts: string[];
  /** Whether Pi is thought to hold it in its queue. */
  isQueued: boolean;
}

export const newDraft = (content: Omit<Draft, "id">): Draft => ({ ...content, id: randomUUID() });

/** Whether the prompt has become a part of the conversation. */
export function hasArrived({ entries }: Session, { time, prompt }: Pick<Delivery, "time" | "prompt">): boolean {
  const since = entries.findLastIndex(({ timestamp }) => Date.parse(timestamp) < time) + 1;
  return entries.slice(since).some((entry) => typedText(entry).includes(prompt));
}

export class Drafts {
  readonly #storage: Memento;
  readonly #changed = new EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  #state: { drafts: Draft[]; deliveries: Delivery[] };

  constructor(storage: Memento) {
    this.#storage = storage;
    this.#state = storage.get(KEY, { drafts: [], deliveries: [] });
  }

  get all(): readonly Draft[] {
    return this.#state.drafts;
  }

  get unsent(): Draft[] {
    return this.all.filter((draft) => !this.isQueued(draft));
  }

  get deliveries(): readonly Delivery[] {
    return this.#state.deliveries;
  }

  isQueued({ id }: Draft): boolean {
    return this.deliveries.some(({ isQueued, drafts }) => isQueued && drafts.includes(id));
  }

  add(draft: Draft): void {
    this.#save([...this.all, draft]);
  }

  /** The draft gets a new id, so that it stays if a prompt with its old text arrives after all. */
  reword(id: string, text: string): void {
    this.#save(this.all.map((draft) => (draft.id === id ? newDraft({ ...draft, text }) : draft)));
  }

  /** Follows the rename of a file or a folder. */
  move(from: string, to: string): void {
    const isMoved = ({ uri }: Draft) => `${uri}/`.startsWith(`${from}/`);
    if (!this.all.some(isMoved)) return;
    this.#save(
      this.all.map((draft) => (isMoved(draft) ? { ...draft, uri: to + draft.uri.slice(from.length) } : draft)),
    );
  }

  remove(ids: readonly string[]): void {
    this.#save(this.all.filter(({ id }) => !ids.includes(id)));
  }

  /** Notes a prompt that was made of these drafts, and keeps any of them that are new. */
  handOver(drafts: readonly Draft[], delivery: Omit<Delivery, "drafts">): void {
    const added = drafts.filter(({ id }) => !this.all.some((known) => known.id === id));
    this.#save([...this.all, ...added], [...this.deliveries, { ...delivery, drafts: drafts.map(({ id }) => id) }]);
  }

  /** Drops the drafts of a prompt that has arrived. Those of one that has left Pi's queue otherwise can be sent again. */
  settle(delivery: Delivery, session: Session | undefined): void {
    if (!this.deliveries.includes(delivery)) return;
    if (session && hasArrived(session, delivery)) this.remove(delivery.drafts);
    else if (delivery.isQueued && !session?.bridge?.busy && !session?.isOpenElsewhere) {
      const deliveries = this.deliveries.map((other) => (other === delivery ? { ...other, isQueued: false } : other));
      this.#save([...this.all], deliveries);
    }
  }

  #save(drafts: Draft[], deliveries = this.deliveries): void {
    const ids = new Set(drafts.map(({ id }) => id));
    this.#state = { drafts, deliveries: deliveries.filter((delivery) => delivery.drafts.some((id) => ids.has(id))) };
    void this.#storage.update(KEY, this.#state);
    this.#changed.fire();
  }
}
