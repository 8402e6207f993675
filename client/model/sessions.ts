import type { FSWatcher } from "node:fs";
import { join } from "node:path";
import { watchPath } from "../../core/files.ts";
import { attempt, storesFolder } from "../../core/locations.ts";
import { storeIdsOf } from "../../core/store/location.ts";
import type { Bridge, BridgeListener } from "../connection/server.ts";
import { Catalog } from "./catalog.ts";
import { Session, type SessionLocation, type SessionOptions } from "./session.ts";
import { Stores } from "./stores.ts";
import { otherWorktrees } from "./worktrees.ts";

/** How many sessions stay in memory though they are neither shown nor running. */
const IDLE_KEPT = 3;
const RECENT_KEPT = 20;
/** While a Pi without the bridge writes its session, the sessions are listed again at most this often. */
const CHOOSE_DELAY_MS = 500;

/** What a window remembers across a reload. */
export interface SessionChoice {
  pinned?: string | undefined;
  /** The Pis that were active, each as `pid:session`, the latest first. */
  recent: string[];
}

interface SessionsOptions extends Pick<SessionOptions, "withBridge"> {
  agentDir: string;
  /** The window's folders, as real paths. */
  folders(): string[];
  choice: SessionChoice;
  remember(choice: SessionChoice): void;
  changed(): void;
}

const activityKey = ({ state }: Bridge) => `${state.pid}:${state.session}`;

/** The sessions that a window knows, and which of them it shows. */
export class Sessions implements BridgeListener {
  readonly stores: Stores;
  readonly catalog: Catalog;
  current: Session | undefined;
  readonly #options: SessionsOptions;
  readonly #loaded = new Map<string, Session>();
  #choice: SessionChoice;
  #watchers: FSWatcher[] = [];
  #choosing = Promise.resolve();
  #choiceCount = 0;
  #nextChoice: NodeJS.Timeout | undefined;
  #isDisposed = false;

  constructor(options: SessionsOptions) {
    this.#options = options;
    this.#choice = options.choice;
    this.stores = new Stores(options.agentDir);
    this.catalog = new Catalog(options.agentDir, this.stores);
  }

  get pinned(): string | undefined {
    return this.#choice.pinned;
  }

  /** The sessions that a connected Pi has open, the most recently active first. */
  get running(): Session[] {
    const rank = ({ live }: Session) => (live ? this.#choice.recent.indexOf(activityKey(live)) >>> 0 : 0);
    return [...this.#loaded.values()].filter((session) => session.live).sort((a, b) => rank(a) - rank(b));
  }

  past() {
    return this.catalog.list(this.#options.folders());
  }

  /** Like `past`, with the sessions of the repository's other worktrees. */
  pastInAllWorktrees(likelyId?: string) {
    const folders = this.#options.folders();
    return this.catalog.list([...folders, ...otherWorktrees(folders)], likelyId);
  }

  async open(id: string): Promise<Session | undefined> {
    const known = this.#loaded.get(id);
    if (known && known === this.current) return known;
    const session = known ?? (await this.#find(id));
    await (session?.live ? session.settled : session?.refresh());
    return session;
  }

  /** Shows this session whatever Pi does. Without an id, the views follow the active Pi again. */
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
    this.#choosing = this.#choose(++this.#choiceCount);
    return this.#choosing;
  }

  async #choose(count: number): Promise<void> {
    const pinned = this.pinned === undefined ? undefined : await this.open(this.pinned);
    const session = pinned ?? this.running[0] ?? (await this.#latest());
    await session?.refresh();
    if (count !== this.#choiceCount) return this.#choosing;
    if (this.#isDisposed) return;
    if (this.pinned !== undefined && !pinned) this.#remember({ pinned: undefined });
    this.current = session;
    const idle = [...this.#loaded.values()].filter((other) => other !== session && other.bridges.size === 0);
    for (const { id } of idle.slice(0, -IDLE_KEPT)) this.#loaded.delete(id);
    this.#watch();
    this.#options.changed();
  }

  /** Reads the loaded sessions again, for changes that no bridge has reported. */
  async refresh(): Promise<void> {
    await Promise.all([...this.#loaded.values()].map((session) => session.refresh()));
  }

  /** Reads every record again, after a change to the store that no Pi has announced. */
  reread(): Promise<void> {
    for (const session of this.#loaded.values()) session.invalidate();
    return this.refresh();
  }

  stateChanged(bridge: Bridge, before: Bridge["state"] | undefined): void {
    const { state } = bridge;
    const known = this.#loaded.get(state.session);
    const storeId = state.store ?? known?.storeId ?? storeIdsOf(this.#options.agentDir, state.workspace)[0];
    // Pi changes its store when the user accepts the history of a moved project.
    if (known?.storeId !== storeId) known?.bridges.delete(bridge);
    const session = this.#track({ ...state, id: state.session, file: state.file, storeId });
    session.bridges.add(bridge);
    session.invalidate(before || state.headless ? (before?.running ?? []) : undefined);
    void session.refresh();
    if (state.headless) return;
    const isKnown = this.#choice.recent.includes(activityKey(bridge));
    // Two busy Pis must not take the views from each other at every message.
    const hasActed = before && (state.busy ? !before.busy : !before.busy && state.leaf !== before.leaf);
    if (before ? hasActed : !isKnown) this.activate(bridge);
    if (!before || session !== known) void this.choose();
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
    clearTimeout(this.#nextChoice);
    for (const watcher of this.#watchers) watcher.close();
    this.stores.dispose();
  }

  #remember(change: Partial<SessionChoice>): void {
    this.#choice = { ...this.#choice, ...change };
    this.#options.remember(this.#choice);
  }

  async #find(id: string): Promise<Session | undefined> {
    for await (const past of this.pastInAllWorktrees(id)) if (past.id === id) return this.#track(past);
    return undefined;
  }

  async #latest(): Promise<Session | undefined> {
    // A session without a file could not be found again, so the views keep showing it.
    if (this.current && !this.current.file && this.current.history.items.length > 0) return this.current;
    for await (const past of this.past()) return this.#track(past);
    return undefined;
  }

  #track(location: SessionLocation): Session {
    let session = this.#loaded.get(location.id);
    const hasMoved = session?.workspace !== location.workspace || session.storeId !== location.storeId;
    if (!session || (hasMoved && session.bridges.size === 0)) {
      session = new Session(location, {
        stores: this.stores,
        withBridge: this.#options.withBridge,
        hasNamesake: ({ id, label, isFork }) =>
          [...this.#loaded.values()].some(
            (other) => other.id !== id && other.label === label && other.isFork === isFork,
          ),
        changed: (changed) => (changed === this.current || changed.live) && this.#options.changed(),
      });
      this.#loaded.set(location.id, session);
    }
    return session;
  }

  /** Watches for what no bridge reports: a store that is deleted, or a session that runs without a bridge. */
  #watch(): void {
    const file = this.current?.live ? undefined : this.current?.file;
    const { agentDir, folders } = this.#options;
    const follow = (paths: string[], react: () => unknown) =>
      paths.flatMap((path) => attempt(() => watchPath(path, react).on("error", () => {})) ?? []);
    // The folder for this project's sessions appears with the first of them, so the folders above it are watched too.
    const sessionFolders = () => [agentDir, join(agentDir, "sessions"), ...this.catalog.foldersOf(folders())];
    for (const watcher of this.#watchers) watcher.close();
    this.#watchers = [
      ...follow([storesFolder(agentDir), ...(file ? [file] : [])], () => this.current?.refresh()),
      ...follow(this.current?.live || this.pinned ? [] : sessionFolders(), () => this.#chooseSoon()),
    ];
  }

  #chooseSoon(): void {
    this.#nextChoice ??= setTimeout(() => {
      this.#nextChoice = undefined;
      void this.choose();
    }, CHOOSE_DELAY_MS);
  }
}
