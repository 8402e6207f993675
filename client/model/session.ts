import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { History, type Item } from "../../core/history/history.ts";
import { shortHash } from "../../core/locations.ts";
import type { Params, Result } from "../../core/peer.ts";
import type { BridgeState, ToBridge } from "../../core/protocol.ts";
import { describeFault, type Store } from "../../core/store/store.ts";
import { firstLine, messageOf } from "../../core/words.ts";
import type { Bridge } from "../connection/server.ts";
import { pace } from "../shared/pacing.ts";
import { EntryTree } from "./entry-tree.ts";
import { isEntry, SessionFile } from "./session-file.ts";
import type { Opened, Stores } from "./stores.ts";

/** How many entries history takes in at a time. */
const BATCH = 500;

export interface SessionPlace {
  id: string;
  cwd: string;
  workspace: string;
  file: string | undefined;
}

export interface SessionNeeds {
  stores: Stores;
  changed(session: Session): void;
  /** A bridge that has the session open, started for the purpose if need be. */
  withBridge<T>(session: Session, work: (bridge: Bridge) => Promise<T>): Promise<T>;
}

export const labelOf = (name?: string, firstPrompt?: string) =>
  firstLine(name || firstPrompt || "", 80) || "New session";

/** Keeps a `Session` up with its file, its store and its bridges. */
export class Session {
  readonly id: string;
  readonly cwd: string;
  readonly workspace: string;
  readonly storeId: string;
  /** Its connected bridges, the latest last. */
  readonly bridges = new Set<Bridge>();
  history: History;
  bridge: BridgeState | undefined;
  isOpenElsewhere = false;
  drift: readonly string[] = [];
  /** Whether the workspace has recovered edits. */
  canRecover = false;
  readonly #needs: SessionNeeds;
  #file: SessionFile | undefined;
  #tree = new EntryTree();
  #opened: Opened = {};
  #fileFault: string | undefined;
  #staleKeys: Set<string> | "all" = "all";
  /** What SQLite called the store's version when all of history was last read. */
  #readAt: unknown;
  #hasConnected = false;
  #refreshing: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(place: SessionPlace, needs: SessionNeeds) {
    this.id = place.id;
    this.cwd = place.cwd;
    this.workspace = place.workspace;
    this.storeId = shortHash(place.workspace);
    this.#needs = needs;
    this.#file = place.file === undefined ? undefined : new SessionFile(place.file);
    this.history = this.#newHistory();
  }

  get label(): string {
    return labelOf(this.bridge?.name ?? this.#tree.name, this.#tree.firstPrompt);
  }

  get title(): string {
    return this.isFork ? `Fork · ${this.label}` : this.label;
  }

  get file(): string | undefined {
    return this.#file?.path;
  }

  get isFork(): boolean {
    return Boolean(this.#file?.header?.parentSession);
  }

  get forkedAt(): number | undefined {
    return (this.isFork && Date.parse(this.#file?.header?.timestamp ?? "")) || undefined;
  }

  get entries(): readonly SessionEntry[] {
    return this.#tree.branch;
  }

  get store(): Store | undefined {
    return this.#opened.store;
  }

  get fault(): string | undefined {
    const newer = this.history.hasNewerEntries
      ? "a newer Pi Timeline recorded this session; update the extension"
      : undefined;
    return this.bridge?.fault ?? this.#fileFault ?? this.#opened.fault ?? newer;
  }

  /** The Pi that a user has this session open in. Of two, only one can record. */
  get live(): Bridge | undefined {
    const live = [...this.bridges].filter(({ state }) => !state.headless);
    return live.findLast(({ state }) => !state.fault) ?? live.at(-1);
  }

  wasInterrupted(item: Item): boolean {
    if (item.kind !== "prompt" || !item.isUnfinished || this.isOpenElsewhere) return false;
    // A prompt is in the store before Pi has said that it runs.
    const mayRun = this.bridge?.busy && item === this.history.items.at(-1);
    return !mayRun && !this.bridge?.running.includes(item.key);
  }

  async request<K extends Exclude<keyof ToBridge, "saved">>(
    method: K,
    params: Params<ToBridge[K]>,
  ): Promise<Result<ToBridge[K]>> {
    try {
      return await this.#needs.withBridge(this, (bridge) => bridge.peer.request(method, params));
    } finally {
      await this.refresh();
    }
  }

  /** Settles with the refresh that is under way, if any. */
  get settled(): Promise<void> {
    return this.#refreshing;
  }

  /** Takes entries that came over the link. */
  receive(entries: readonly unknown[]): void {
    for (const entry of entries) if (isEntry(entry)) this.#tree.add(entry);
  }

  /** Says that the store's records for these keys, or for any, have changed. The next refresh reads them. */
  invalidate(keys?: readonly string[]): void {
    if (!keys) this.#staleKeys = "all";
    else if (this.#staleKeys !== "all") for (const key of keys) this.#staleKeys.add(key);
  }

  /** Settles, and never rejects, once all that has happened so far is taken in. Calls made meanwhile share a run. */
  refresh(): Promise<void> {
    this.#queued ??= this.#refreshing.then(async () => {
      this.#queued = undefined;
      await this.#catchUp();
      this.#needs.changed(this);
    });
    this.#refreshing = this.#queued;
    return this.#queued;
  }

  async #catchUp(): Promise<void> {
    // Taken before the file is read, so that the file holds all that the state speaks of.
    const live = this.live?.state;
    const state = live ?? [...this.bridges].at(-1)?.state;
    this.#hasConnected ||= state !== undefined;
    if (state?.file) this.#file ??= new SessionFile(state.file);
    await this.#readFile(state !== undefined);
    this.#readStore();
    const tree = this.#tree;
    const kept = tree.moveTo(state ? state.leaf : this.#file ? tree.last : tree.leaf);
    for (let end = kept + BATCH; end < tree.branch.length; end += BATCH) {
      this.history.update(tree.takeMarks(), tree.branch[end]?.id ?? null);
      void this.history.items;
      await pace();
    }
    this.history.update(tree.takeMarks(), tree.leaf);
    void this.history.items;
    this.bridge = live;
    const line = this.#file?.damagedLine;
    if (line && tree.isCut) this.#fileFault ??= `line ${line} of ${this.file} is damaged, which hides all before it`;
  }

  async #readFile(mayBeUnwritten: boolean): Promise<void> {
    try {
      await this.#file?.read({
        entry: (entry, length) => this.#tree.add(entry, length),
        restart: () => {
          this.#tree = new EntryTree();
          this.history = this.#newHistory();
        },
      });
      this.#fileFault = undefined;
    } catch (error) {
      const isAbsent = (error as NodeJS.ErrnoException).code === "ENOENT";
      const isUnwritten = isAbsent && (mayBeUnwritten || !this.#file?.header);
      const cause = isAbsent ? "it was deleted" : messageOf(error);
      this.#fileFault = isUnwritten ? undefined : `the session file ${this.file} cannot be read: ${cause}`;
    }
  }

  #readStore(): void {
    const before = this.store;
    this.#opened = this.#needs.stores.open(this.storeId);
    const { store } = this;
    const stale = this.#staleKeys;
    this.#staleKeys = new Set();
    try {
      const version = store?.db.sql("PRAGMA data_version").get()?.data_version;
      if (store !== before || (stale === "all" && version !== this.#readAt)) {
        this.history.invalidate();
        this.#readAt = version;
      } else if (stale !== "all" && stale.size > 0) this.history.invalidate(stale);
      this.isOpenElsewhere = !this.#hasConnected && Boolean(store?.isRunning(this.id));
      this.drift = store?.sessions.get(this.id)?.drift.map((change) => change.path) ?? [];
      this.canRecover = store?.db.sql("SELECT 1 FROM recovered LIMIT 1").get() !== undefined;
    } catch (error) {
      this.#loseStore(error);
      this.history.invalidate();
    }
  }

  #loseStore(error: unknown): void {
    this.#opened = { fault: describeFault(error, this.store?.folder ?? "") };
    this.drift = [];
    this.canRecover = false;
  }

  #newHistory(): History {
    const history = new GuardedHistory(() => this.store, this.storeId);
    history.onFault = (error) => this.#loseStore(error);
    return history;
  }
}

/** A history that goes on without a store that fails, so that no surface has to. */
export class GuardedHistory extends History {
  onFault: (error: unknown) => void = () => {};

  override get items(): readonly Item[] {
    try {
      return super.items;
    } catch (error) {
      this.onFault(error);
      this.invalidate();
      return super.items;
    }
  }
}
