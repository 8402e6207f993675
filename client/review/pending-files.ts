import { setTimeout as sleep } from "node:timers/promises";
import {
  Disposable,
  EventEmitter,
  type LogOutputChannel,
  type TextDocument,
  type Uri,
  window,
  workspace,
} from "vscode";
import { attempt } from "../../core/locations.ts";
import { ancestorsOf, parentOf, toStoredPath } from "../../core/paths.ts";
import type { Store } from "../../core/store/store.ts";
import { messageOf } from "../../core/words.ts";
import { bytesOf } from "../connection/editors.ts";
import { storeOf } from "../diff/worker-client.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { Thread } from "../shared/thread.ts";
import { realPathOf } from "../shared/working-files.ts";
import type { ListedFile } from "./listed-file.ts";
import type { ReviewJobs, runJob } from "./worker.ts";

type Arguments<K extends keyof ReviewJobs> = Parameters<ReviewJobs[K]> extends [unknown, ...infer Rest] ? Rest : never;

/** A file is compared again once typing has paused for this long. Until then, the editor moves the marks by itself. */
const TYPING_MS = 120;
/** How long a key waits for an editor to load what has just been written to its file. */
const RELOAD_MS = 1500;
const FILES_AT_ONCE = 250;
/** git writes one of these whenever HEAD moves. */
const HEAD_FILE = /\/\.git\/(.+\/)?HEAD$/;

/** The pending files of the workspace on show, kept up to date with its store, the disk and the editors. */
export class PendingFiles {
  readonly #changed = new EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  /** Why the files could not be listed, as a clause. */
  fault: string | undefined;
  readonly #model: Model;
  readonly #log: LogOutputChannel;
  readonly #subscriptions: Disposable;
  readonly #files = new Map<string, ListedFile>();
  #sorted: ListedFile[] | undefined;
  #thread: Thread<{ runJob: typeof runJob }> | undefined;
  #store: Store | undefined;
  /** The paths at which something may be pending. */
  #candidates = new Set<string>();
  #folders = new Set<string>();
  #watcher: Disposable | undefined;
  /** The version of each unsaved text that the thread has. */
  readonly #sent = new Map<string, number>();
  /** The files to look at again. */
  readonly #stale = new Set<string>();
  #isAllStale = false;
  #modelVersion = "";
  readonly #typing = new Map<string, NodeJS.Timeout>();
  #work: Promise<void> | undefined;

  constructor(model: Model, log: LogOutputChannel) {
    this.#model = model;
    this.#log = log;
    this.#subscriptions = Disposable.from(
      this.#changed,
      model.onDidChange(() => this.#followModel()),
      workspace.onDidGrantWorkspaceTrust(() => this.refresh()),
      // Nothing reports on files outside the window's folders, or on another window's keeps while Pi is closed.
      window.onDidChangeWindowState(({ focused }) => focused && this.refresh()),
      workspace.onDidChangeTextDocument(({ document }) => this.#onEdit(document)),
      workspace.onDidSaveTextDocument(({ uri }) => this.#lookAt(this.pathOf(uri))),
      workspace.onDidCloseTextDocument(({ uri }) => this.#sent.has(this.pathOf(uri) ?? "") && this.refresh()),
    );
  }

  /** The session that a reject becomes a step of. There is none in Restricted Mode, as the review runs git. */
  get session(): Session | undefined {
    const session = this.#model.current;
    return workspace.isTrusted && session?.store ? session : undefined;
  }

  /** Sorted by path. */
  get all(): readonly ListedFile[] {
    this.#sorted ??= [...this.#files.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
    return this.#sorted;
  }

  get(path: string | undefined): ListedFile | undefined {
    return this.#files.get(path ?? "");
  }

  /** The stored path of a working file. */
  pathOf(uri: Uri): string | undefined {
    const { session } = this;
    return session && uri.scheme === "file" ? toStoredPath(session.workspace, realPathOf(uri)) : undefined;
  }

  /** Whether what is known of a document's file is of the text that the document has. */
  isInStep(document: TextDocument): boolean {
    const path = this.pathOf(document.uri) ?? "";
    const { lineCount = document.lineCount } = this.get(path) ?? {};
    const isCompared = !document.isDirty || !this.#candidates.has(path) || this.#sent.get(path) === document.version;
    return isCompared && lineCount === document.lineCount;
  }

  /** The document's file, with its hunks at the lines that they have in the document now. */
  async inDocument(document: TextDocument): Promise<ListedFile | undefined> {
    const path = this.pathOf(document.uri);
    if (path === undefined || !this.#candidates.has(path)) return undefined;
    for (const deadline = Date.now() + RELOAD_MS; !this.isInStep(document); await sleep(15))
      if (Date.now() > deadline) return undefined;
    return this.get(path);
  }

  /** Reads the store and every file again. Settles once that is done, and never rejects. */
  refresh(): Promise<void> {
    this.#isAllStale = true;
    return this.#catchUp();
  }

  /** Settles once all that is known to have changed has been looked at. */
  get settled(): Promise<void> {
    for (const path of this.#typing.keys()) this.#lookAt(path);
    return this.#work ?? Promise.resolve();
  }

  /** Runs a job on the review's thread. The message of an error is a clause that can be shown. */
  async run<K extends keyof ReviewJobs>(job: K, ...args: Arguments<K>): Promise<Awaited<ReturnType<ReviewJobs[K]>>> {
    const session = this.#model.current;
    if (!workspace.isTrusted) throw new Error("this folder is not trusted");
    if (!session) throw new Error("this folder has no Pi session yet");
    const source = { storeFolder: storeOf(session).folder, workspace: session.workspace, session: session.id };
    this.#followStore();
    this.#thread ??= new Thread("review-worker.cjs");
    return (await this.#thread.start().runJob(source, job, args)) as Awaited<ReturnType<ReviewJobs[K]>>;
  }

  dispose(): void {
    this.#subscriptions.dispose();
    this.#forget();
  }

  /** Most changes of the model are new messages, which leave the store as it was. */
  #followModel(): void {
    const { session } = this;
    const version = [session?.id, attempt(() => session?.store?.db.dataVersion), session?.bridge?.busy].join();
    if (version !== this.#modelVersion || session?.store !== this.#store) void this.refresh();
    this.#modelVersion = version;
  }

  #onEdit(document: TextDocument): void {
    const path = this.#candidates.size > 0 ? this.pathOf(document.uri) : undefined;
    if (path === undefined || !this.#candidates.has(path)) return;
    clearTimeout(this.#typing.get(path));
    this.#typing.set(
      path,
      setTimeout(() => this.#lookAt(path), document.isDirty ? TYPING_MS : 0),
    );
  }

  #lookAt(path: string | undefined): void {
    // A folder that is moved or deleted is reported in place of its files.
    if (path !== undefined && this.#folders.has(path)) void this.refresh();
    if (path === undefined || !this.#candidates.has(path)) return;
    clearTimeout(this.#typing.get(path));
    this.#typing.delete(path);
    this.#stale.add(path);
    void this.#catchUp();
  }

  #catchUp(): Promise<void> {
    this.#work ??= this.#lookWhileStale();
    return this.#work;
  }

  async #lookWhileStale(): Promise<void> {
    // Events that arrive together are dealt with together.
    await Promise.resolve();
    try {
      let isUntold = false;
      while (this.#isAllStale || this.#stale.size > 0) {
        if (this.#isAllStale) await this.#readStore();
        // The files on show come first, so that their marks never wait for the rest.
        const shown = window.visibleTextEditors.map(({ document }) => this.pathOf(document.uri) ?? "");
        const first = shown.filter((path) => this.#stale.has(path));
        const paths = first.length > 0 ? first : [...this.#stale.values().take(FILES_AT_ONCE)];
        for (const path of paths) this.#stale.delete(path);
        isUntold = (paths.length > 0 && (await this.#compare(paths))) || isUntold || this.fault !== undefined;
        this.fault = undefined;
        if (first.length === 0 && !(isUntold && this.#stale.size === 0)) continue;
        isUntold = false;
        this.#changed.fire();
      }
    } catch (error) {
      this.#log.error(error as Error);
      this.#forget();
      this.fault = messageOf(error);
      this.#changed.fire();
    }
    this.#work = undefined;
  }

  async #readStore(): Promise<void> {
    this.#isAllStale = false;
    this.#followStore();
    if (!this.session) return;
    this.#setCandidates(await this.run("refresh"));
    for (const path of [...this.#candidates, ...this.#files.keys()]) this.#stale.add(path);
  }

  /** Returns whether any of the files has changed. */
  async #compare(paths: string[]): Promise<boolean> {
    const dirty = new Map(workspace.textDocuments.flatMap((one) => (one.isDirty ? [[this.pathOf(one.uri), one]] : [])));
    const versions = new Map(paths.map((path) => [path, dirty.get(path)?.version]));
    const texts = new Map<string, Uint8Array | undefined>();
    for (const [path, version] of versions) {
      const document = dirty.get(path);
      if (version !== this.#sent.get(path)) texts.set(path, document && (await bytesOf(document)));
    }
    const changed = await this.run("look", paths, texts);
    for (const [path, version] of versions) {
      if (version === undefined) this.#sent.delete(path);
      else this.#sent.set(path, version);
    }
    for (const [path, file] of changed) {
      if (file) this.#files.set(path, file);
      else this.#files.delete(path);
      this.#sorted = undefined;
    }
    return changed.size > 0;
  }

  #setCandidates(paths: readonly string[]): void {
    this.#candidates = new Set(paths);
    this.#folders = new Set([...new Set(paths.map(parentOf))].flatMap((folder) => [folder, ...ancestorsOf(folder)]));
    if (paths.length > 0) this.#watcher ??= this.#watch();
    else {
      this.#watcher?.dispose();
      this.#watcher = undefined;
    }
  }

  #watch(): Disposable {
    const watcher = workspace.createFileSystemWatcher("**");
    const onEvent = (uri: Uri) => (HEAD_FILE.test(uri.path) ? this.refresh() : this.#lookAt(this.pathOf(uri)));
    for (const listen of [watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete]) listen(onEvent);
    return watcher;
  }

  /** Starts afresh if the session on show has another store. */
  #followStore(): void {
    const store = this.session?.store;
    if (store === this.#store) return;
    this.#store = store;
    this.#forget();
    this.#changed.fire();
  }

  #forget(): void {
    this.#thread?.dispose();
    [this.#thread, this.#sorted, this.fault] = [undefined, undefined, undefined];
    for (const map of [this.#files, this.#sent, this.#stale]) map.clear();
    this.#setCandidates([]);
  }
}
