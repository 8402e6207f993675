import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { describeDrift } from "../../core/git/wording.ts";
import { History, type Item } from "../../core/history/history.ts";
import { PromptIndex } from "../../core/history/search.ts";
import { pace } from "../../core/pacing.ts";
import type { Params, Result } from "../../core/peer.ts";
import type { BridgeState, ToBridge } from "../../core/protocol.ts";
import { type EntryOutline, outlineOf } from "../../core/session/entries.ts";
import { isEntry, SessionFile, withoutBulk } from "../../core/session/file.ts";
import { describeFault, type Store } from "../../core/store/store.ts";
import { messageOf, sessionLabel } from "../../core/words.ts";
import type { Bridge } from "../connection/server.ts";
import { exactTime, joined } from "../shared/format.ts";
import type { OpenedStore, Stores } from "./stores.ts";

/** How many entries history takes in at a time. */
const BATCH = 500;

export interface SessionLocation {
  id: string;
  cwd: string;
  workspace: string;
  storeId: string;
  file: string | undefined;
}

export interface SessionOptions {
  stores: Stores;
  changed(session: Session): void;
  hasNamesake(session: Session): boolean;
  /** Runs `work` with a bridge that has the session open, starting one if need be. */
  withBridge<T>(session: Session, work: (bridge: Bridge) => Promise<T>): Promise<T>;
}

/** What has been read of a session, on all its branches. */
interface EntriesRead {
  byId: Map<string, SessionEntry>;
  /** The outlines that history has not been given yet. */
  pending: EntryOutline[];
  /** The id of the entry that was added last, which is where Pi reopens a session. */
  last: string | null;
  name?: string | undefined;
  firstPrompt?: string;
}

const noEntries = (): EntriesRead => ({ byId: new Map(), pending: [], last: null });

/** A history that goes on without its store if that fails, so that no feature has to handle the failure. */
class FaultTolerantHistory extends History {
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

const indexes = new WeakMap<Store, PromptIndex>();

/** One Pi session, running or past. It keeps itself up to date with its file, its store and its bridges. */
export class Session {
  readonly id: string;
  readonly cwd: string;
  /** The folder that stored paths are relative to. */
  readonly workspace: string;
  readonly storeId: string;
  /** Its connected bridges, the latest last. */
  readonly bridges = new Set<Bridge>();
  history: History;
  /** The state of its Pi, while that is connected. */
  bridge: BridgeState | undefined;
  /** Whether a Pi that has yet to connect has it open, as happens just after the window has loaded. */
  isOpenElsewhere = false;
  /** The stored paths that are out of sync with the branch. */
  drift: readonly string[] = [];
  /** All that is out of sync, such as "2 files and git". It is empty if nothing is. */
  outOfSync = "";
  /** The branch's entries without their bulk, oldest first. Like `history.path`, it is replaced only by a move. */
  entries: SessionEntry[] = [];
  /** The command of the Pi that last had it open with the bridge. */
  recordedBy: readonly string[] | undefined;
  /** Whether the workspace has recovered edits. */
  canRecover = false;
  readonly #options: SessionOptions;
  #file: SessionFile | undefined;
  #read = noEntries();
  /** The path of history that `entries` was made from. */
  #path: History["path"] | undefined;
  #opened: OpenedStore = {};
  #fileFault: string | undefined;
  #staleKeys: Set<string> | "all" = "all";
  /** SQLite's data version of the store when all of history was last read. */
  #readAt: unknown;
  #hasConnected = false;
  #refreshing: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(location: SessionLocation, options: SessionOptions) {
    this.id = location.id;
    this.cwd = location.cwd;
    this.workspace = location.workspace;
    this.storeId = location.storeId;
    this.#options = options;
    this.#file = location.file === undefined ? undefined : new SessionFile(location.file);
    this.history = this.#newHistory();
  }

  get label(): string {
    return sessionLabel(this.bridge?.name ?? this.#read.name, this.#read.firstPrompt);
  }

  /** The label, with what tells a fork from its parent, and this session from another that began alike. */
  get title(): string {
    const { label, startedAt } = this;
    const when = startedAt !== undefined && this.#options.hasNamesake(this) && exactTime(startedAt);
    return joined(" · ", this.isFork && "Fork", when, label);
  }

  get startedAt(): number | undefined {
    return Date.parse(this.#file?.header?.timestamp ?? "") || undefined;
  }

  get file(): string | undefined {
    return this.#file?.path;
  }

  get isFork(): boolean {
    return Boolean(this.#file?.header?.parentSession);
  }

  get forkedAt(): number | undefined {
    return this.isFork ? this.startedAt : undefined;
  }

  get store(): Store | undefined {
    return this.#opened.store;
  }

  /** Why history cannot be read or is not being recorded, as a clause. */
  get fault(): string | undefined {
    const newer = this.history.hasNewerEntries
      ? "a newer Pi Timeline recorded this session; update the extension"
      : undefined;
    return this.bridge?.fault ?? this.#fileFault ?? this.#opened.fault ?? newer;
  }

  /** The bridge of the Pi in which a user has this session open. If there are two, this is the one that records. */
  get live(): Bridge | undefined {
    const live = [...this.bridges].filter(({ state }) => !state.headless);
    return live.findLast(({ state }) => !state.fault) ?? live.at(-1);
  }

  /** Whether the item is a prompt whose Pi died before the prompt ended. */
  wasInterrupted(item: Item): boolean {
    if (item.kind !== "prompt" || !item.isUnfinished || this.isOpenElsewhere) return false;
    // A prompt is in the store before Pi has said that it runs.
    const mayRun = this.bridge?.busy && item === this.history.items.at(-1);
    return !mayRun && !this.bridge?.running.includes(item.key);
  }

  /** Sends a request to the session's bridge, starting a headless Pi for it if none is running. */
  async request<K extends Exclude<keyof ToBridge, "saved">>(
    method: K,
    params: Params<ToBridge[K]>,
  ): Promise<Result<ToBridge[K]>> {
    try {
      return await this.#options.withBridge(this, (bridge) => bridge.peer.request(method, params));
    } finally {
      await this.refresh();
    }
  }

  /** The prompts of all the sessions of its workspace, as they are now. Its error's message is a clause. */
  async promptIndex(): Promise<PromptIndex> {
    const { store } = this;
    if (!store) throw new Error(this.fault ?? "Pi has recorded nothing in this folder yet");
    const index = indexes.get(store) ?? new PromptIndex(store);
    indexes.set(store, index);
    await index.refresh({ current: this });
    return index;
  }

  /** Like `entries`, for any of its branches. */
  entriesOf(branch: History): readonly SessionEntry[] {
    return branch === this.history ? this.entries : branch.path.flatMap(({ id }) => this.#read.byId.get(id) ?? []);
  }

  /** Settles with the refresh that is under way, if any. */
  get settled(): Promise<void> {
    return this.#refreshing;
  }

  /** Takes the entries that a bridge sends for a session that has no file. */
  receive(entries: readonly unknown[]): void {
    for (const entry of entries) if (isEntry(entry)) this.#add(entry);
  }

  /** Says that the store's records for these keys, or for any, have changed. The next refresh reads them. */
  invalidate(keys?: readonly string[]): void {
    if (!keys) this.#staleKeys = "all";
    else if (this.#staleKeys !== "all") for (const key of keys) this.#staleKeys.add(key);
  }

  /** Settles, and never rejects, once all that has happened so far has been read. Calls that wait share one read. */
  refresh(): Promise<void> {
    this.#queued ??= this.#refreshing.then(async () => {
      this.#queued = undefined;
      await this.#catchUp();
      this.#options.changed(this);
    });
    this.#refreshing = this.#queued;
    return this.#queued;
  }

  async #catchUp(): Promise<void> {
    // The state is taken before the file is read, so that the file holds every entry that the state refers to.
    const live = this.live?.state;
    const state = live ?? [...this.bridges].at(-1)?.state;
    this.#hasConnected ||= state !== undefined;
    if (state?.file) this.#file ??= new SessionFile(state.file);
    await this.#readFile(state !== undefined);
    this.#readStore();
    await this.#moveTo(state ? state.leaf : this.#file ? this.#read.last : this.history.leaf);
    this.bridge = live;
    const line = this.#file?.damagedLine;
    if (line && this.history.path[0]?.parent)
      this.#fileFault ??= `line ${line} of ${this.file} is damaged, which hides all before it`;
  }

  #add(entry: SessionEntry, length?: number): undefined {
    const read = this.#read;
    if (read.byId.has(entry.id)) return;
    const outline = outlineOf(entry);
    read.byId.set(entry.id, withoutBulk(entry, length));
    read.pending.push(outline);
    read.last = entry.id;
    if (outline.kind === "user") read.firstPrompt ??= outline.text;
    if (entry.type === "session_info") read.name = typeof entry.name === "string" ? entry.name : undefined;
  }

  /** Brings history and `entries` to a leaf, a batch at a time. They stay put if that entry has not arrived yet. */
  async #moveTo(wanted: string | null): Promise<void> {
    const { history } = this;
    const { byId, pending } = this.#read;
    const leaf = wanted === null || byId.has(wanted) ? wanted : history.leaf;
    history.update(pending.splice(0), history.leaf);
    const stages = history.tree.pathTo(leaf, history.leaf).filter((_, at) => at > 0 && at % BATCH === 0);
    for (const id of [...stages.map((entry) => entry.id), leaf]) {
      history.update([], id);
      if (history.path !== this.#path) [this.#path, this.entries] = [history.path, []];
      for (const next of history.path.slice(this.entries.length)) this.entries.push(byId.get(next.id) as SessionEntry);
      // Reading the items now spares the views from reading the store for all of them in one turn.
      void history.items;
      if (id !== leaf) await pace();
    }
  }

  async #readFile(mayBeUnwritten: boolean): Promise<void> {
    try {
      await this.#file?.read({
        entry: (entry, length) => this.#add(entry, length),
        restart: () => {
          this.#read = noEntries();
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
    this.#opened = this.#options.stores.open(this.storeId);
    const { store } = this;
    const stale = this.#staleKeys;
    this.#staleKeys = new Set();
    try {
      const version = store?.db.dataVersion;
      if (store !== before || (stale === "all" && version !== this.#readAt)) {
        this.history.invalidate();
        this.#readAt = version;
      } else if (stale !== "all" && stale.size > 0) this.history.invalidate(stale);
      this.isOpenElsewhere = !this.#hasConnected && Boolean(store?.isRunning(this.id));
      const record = store?.sessions.get(this.id);
      this.drift = record?.drift.map((change) => change.path) ?? [];
      this.outOfSync = describeDrift(this.drift.length, record?.gitDrift !== undefined);
      this.recordedBy = record?.pi;
      this.canRecover = store?.db.sql("SELECT 1 FROM recovered LIMIT 1").get() !== undefined;
    } catch (error) {
      this.#loseStore(error);
      this.history.invalidate();
    }
  }

  #loseStore(error: unknown): void {
    this.#opened = { fault: describeFault(error, this.store?.folder ?? "") };
    this.drift = [];
    this.outOfSync = "";
    this.canRecover = false;
  }

  #newHistory(): History {
    const history = new FaultTolerantHistory(() => this.store, this.storeId);
    history.onFault = (error) => this.#loseStore(error);
    return history;
  }
}
