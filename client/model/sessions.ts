import { type FSWatcher, watch } from "node:fs";
import { storesFolder } from "../../core/locations.ts";
import type { Bridge, BridgeListener } from "../connection/server.ts";
import { Catalog } from "./catalog.ts";
import { Session, type SessionNeeds, type SessionPlace } from "./session.ts";
import { Stores } from "./stores.ts";

/** How many sessions stay in memory though they are neither shown nor running. */
const IDLE_KEPT = 3;
const RECENT_KEPT = 20;

/** What a window remembers across a reload. */
export interface Choice {
  pinned?: string | undefined;
  /** The Pi processes that were active, each with its session, the latest first. */
  recent: string[];
}

export interface SessionsNeeds extends Pick<SessionNeeds, "withBridge"> {
  agentDir: string;
  /** The window's folders, as real paths. */
  folders(): string[];
  choice: Choice;
  remember(choice: Choice): void;
  changed(): void;
}

const activityKey = ({ state }: Bridge) => `${state.pid}:${state.session}`;

/** The sessions that a window knows, and which of them it shows. */
export class Sessions implements BridgeListener {
  readonly stores: Stores;
  readonly catalog: Catalog;
  current: Session | undefined;
  readonly #needs: SessionsNeeds;
  readonly #loaded = new Map<string, Session>();
  #choice: Choice;
  #watchers: FSWatcher[] = [];
  #choosing = Promise.resolve();
  #turn = 0;
  #isDisposed = false;

  constructor(needs: SessionsNeeds) {
    this.#needs = needs;
    this.#choice = needs.choice;
    this.stores = new Stores(needs.agentDir);
    this.catalog = new Catalog(needs.agentDir, this.stores);
  }

  get pinned(): string | undefined {
    return this.#choice.pinned;
  }

  /** Those that a connected Pi has open, the most recently active first. */
  get running(): Session[] {
    const rank = ({ live }: Session) => (live ? this.#choice.recent.indexOf(activityKey(live)) >>> 0 : 0);
    return [...this.#loaded.values()].filter((session) => session.live).sort((a, b) => rank(a) - rank(b));
  }

  past() {
    return this.catalog.list(this.#needs.folders());
  }

  async open(id: string): Promise<Session | undefined> {
    const known = this.#loaded.get(id);
    if (known && known === this.current) return known;
    const session = known ?? (await this.#find(id));
    await (session?.live ? session.settled : session?.refresh());
    return session;
  }

  /** Shows this session whatever Pi does; or, with none, follows the active Pi again. */
  pin(id: string | undefined): Promise<void> {
    this.#remember({ pinned: id });
    return this.choose();
  }

  /** Makes a running Pi the active one. */
  activate(bridge: Bridge): void {
    const key = activityKey(bridge);
    if (this.#choice.recent[0] === key) return;
    this.#remember({ recent: [key, ...this.#choice.recent.filter((other) => other !== key)].slice(0, RECENT_KEPT) });
    void this.choose();
  }

  /** Shows the pinned session, else that of the active Pi, else the latest on disk. */
  choose(): Promise<void> {
    this.#choosing = this.#choose(++this.#turn);
    return this.#choosing;
  }

  async #choose(turn: number): Promise<void> {
    const pinned = this.pinned === undefined ? undefined : await this.open(this.pinned);
    const session = pinned ?? this.running[0] ?? (await this.#latest());
    await session?.refresh();
    if (turn !== this.#turn) return this.#choosing;
    if (this.#isDisposed) return;
    if (this.pinned !== undefined && !pinned) this.#remember({ pinned: undefined });
    this.current = session;
    const idle = [...this.#loaded.values()].filter((other) => other !== session && other.bridges.size === 0);
    for (const { id } of idle.slice(0, -IDLE_KEPT)) this.#loaded.delete(id);
    this.#watch();
    this.#needs.changed();
  }

  /** Takes in whatever happened to the loaded sessions without a bridge saying so. */
  async refresh(): Promise<void> {
    await Promise.all([...this.#loaded.values()].map((session) => session.refresh()));
  }

  stateChanged(bridge: Bridge, before: Bridge["state"] | undefined): void {
    const { state } = bridge;
    const session = this.#track({ ...state, id: state.session, file: state.file });
    session.bridges.add(bridge);
    session.invalidate(before || state.headless ? (before?.running ?? []) : undefined);
    void session.refresh();
    if (state.headless) return;
    const isKnown = this.#choice.recent.includes(activityKey(bridge));
    // Two busy Pis must not take the views from each other at every message.
    const hasActed = before && (state.busy ? !before.busy : !before.busy && state.leaf !== before.leaf);
    if (before ? hasActed : !isKnown) this.activate(bridge);
    if (!before) void this.choose();
  }

  entriesArrived(bridge: Bridge, entries: unknown[]): void {
    const session = this.#loaded.get(bridge.state.session);
    session?.receive(entries);
    void session?.refresh();
  }

  storeChanged(bridge: Bridge, keys: string[] | undefined): void {
    for (const session of this.#loaded.values()) {
      if (session.workspace !== bridge.state.workspace) continue;
      session.invalidate(keys);
      if (session === this.current || session.bridges.size > 0) void session.refresh();
    }
  }

  closed(bridge: Bridge): void {
    const session = this.#loaded.get(bridge.state.session);
    session?.bridges.delete(bridge);
    session?.invalidate(bridge.state.running);
    void session?.refresh();
    void this.choose();
  }

  dispose(): void {
    this.#isDisposed = true;
    for (const watcher of this.#watchers) watcher.close();
    this.stores.dispose();
  }

  #remember(change: Partial<Choice>): void {
    this.#choice = { ...this.#choice, ...change };
    this.#needs.remember(this.#choice);
  }

  async #find(id: string): Promise<Session | undefined> {
    for await (const past of this.catalog.list(this.#needs.folders(), id)) if (past.id === id) return this.#track(past);
    return undefined;
  }

  async #latest(): Promise<Session | undefined> {
    // A session without a file is nowhere to be found again, so it stays on show.
    if (this.current && !this.current.file && this.current.history.items.length > 0) return this.current;
    for await (const past of this.past()) return this.#track(past);
    return undefined;
  }

  #track(place: SessionPlace): Session {
    let session = this.#loaded.get(place.id);
    if (!session || (session.workspace !== place.workspace && session.bridges.size === 0)) {
      session = new Session(place, {
        stores: this.stores,
        withBridge: this.#needs.withBridge,
        changed: (changed) => (changed === this.current || changed.live) && this.#needs.changed(),
      });
      this.#loaded.set(place.id, session);
    }
    return session;
  }

  /** No bridge tells of a store that is deleted, or of a session that runs without one. */
  #watch(): void {
    const file = this.current?.live ? undefined : this.current?.file;
    for (const watcher of this.#watchers) watcher.close();
    this.#watchers = [storesFolder(this.#needs.agentDir), ...(file ? [file] : [])].flatMap((path) => {
      try {
        return watch(path, () => void this.current?.refresh()).on("error", () => {});
      } catch {
        return [];
      }
    });
  }
}
