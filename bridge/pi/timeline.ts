import { existsSync } from "node:fs";
import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import { type ExtensionAPI, type ExtensionContext, getAgentDir, getPackageDir } from "@earendil-works/pi-coding-agent";
import { bisectingFile, realPath, restoringFile, windowsFolder, workspaceCandidates } from "../../core/locations.ts";
import { contains, toAbsolutePath } from "../../core/paths.ts";
import type { Handlers } from "../../core/peer.ts";
import { type BridgeState, HEADLESS_VARIABLE, type ToBridge } from "../../core/protocol.ts";
import type { Remote } from "../../core/rpc.ts";
import { ENTRY_TYPE, ENTRY_VERSION, type EntryData, type EntryOutline, outlineOf } from "../../core/session/entries.ts";
import { pathTo } from "../../core/session/tree.ts";
import { readSettings, type Settings } from "../../core/settings.ts";
import { belongsTo, describeMove, linkStore, listStores, storeIdsOf } from "../../core/store/location.ts";
import { clip, messageOf } from "../../core/words.ts";
import type { Host, Status } from "../engine/api.ts";
import type { Engine } from "../engine/engine.ts";
import { tell } from "./display.ts";
import { Editors } from "./editors.ts";
import { parentPrompts } from "./parent-prompts.ts";
import { EngineThread } from "./worker-thread.ts";

type WithoutVersion<T> = T extends unknown ? Omit<T, "v"> : never;

/** How a window can run this Pi again. Undefined if this process is another program, with Pi as a library. */
function commandOfThisPi(): string[] | undefined {
  const [program, script] = [process.execPath, realPath(process.argv[1] ?? "/")];
  if (contains(realPath(getPackageDir()), script)) return [program, script];
  return basename(program, ".exe") === "pi" ? [program] : undefined;
}

export interface TimelineListener extends Pick<Host, "runBisectCommand"> {
  status(status: Status): void;
  /** These entries have just been sent to the worker. */
  outlines(outlines: EntryOutline[]): void;
  recoverCommand(): string;
  /** How to answer a window. */
  handlers(): Handlers<ToBridge>;
}

/** One session's connection to the worker and to the VS Code windows, from `session_start` to `session_shutdown`. */
export class Timeline {
  readonly ctx: ExtensionContext;
  readonly settings: Settings;
  status: Status;
  editors: Editors | undefined;
  /** From `agent_start` until the run has settled. */
  isBusy = false;
  isClosed = false;
  /** Settles once `offerMovedHistory` has its answer. Commands wait for it, and prompts do not. */
  offered: Promise<void> = Promise.resolve();
  /** A window started this Pi only to serve a request. */
  readonly isHeadless = process.env[HEADLESS_VARIABLE] === "1";
  readonly #pi: ExtensionAPI;
  readonly #listener: TimelineListener;
  /** The ids of the entries that the worker has been sent. */
  readonly #sent = new Set<string>();
  readonly #agentDir = resolve(getAgentDir());
  readonly #said = new Set<string>();
  readonly #watchers = new Set<() => void>();
  readonly #parents = parentPrompts();
  #thread: EngineThread;
  #dueEntries: WithoutVersion<EntryData>[] = [];
  #sentLeaf: string | null = null;
  #bisectProgress: string | undefined;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, listener: TimelineListener) {
    const { settings, problems } = readSettings((pi.getSettings() as { timeline?: unknown }).timeline);
    this.#pi = pi;
    this.ctx = ctx;
    this.settings = settings;
    this.#listener = listener;
    this.status = { workspace: ctx.cwd, undo: 0, redo: 0, drift: "", running: [] };
    this.#thread = this.#attach();
    for (const problem of problems) this.warnOnce(`Pi Timeline: ${problem}`);
  }

  get engine(): Remote<Engine> {
    return this.#thread.engine;
  }

  /** Calls the listener whenever the status or the store changes, until the returned function is called. */
  watch(listener: () => void): () => void {
    this.#watchers.add(listener);
    return () => this.#watchers.delete(listener);
  }

  /** A stored path as the user and the model write it. */
  fromPisFolder(path: string): string {
    if (isAbsolute(path)) return path;
    return relative(realPath(this.ctx.cwd), toAbsolutePath(this.status.workspace, path)).replaceAll(sep, "/");
  }

  #attach(): EngineThread {
    const host: Host = {
      status: (status) => this.#setStatus(status),
      changed: (keys, files) => {
        this.editors?.sendChange(keys, files);
        for (const watcher of this.#watchers) watcher();
      },
      stepped: (prompt, store, failed) => this.noteStep(prompt, failed, store),
      runBisectCommand: (progress) => this.#listener.runBisectCommand(progress),
      warn: (message) => this.warnOnce(message),
      unsaved: async (paths) => (await this.editors?.unsaved(paths)) ?? [],
      commit: (entry, note, replaced) => this.#commitRestore(entry, note, replaced),
    };
    return EngineThread.take(host, (error) => {
      this.#setStatus({ ...this.status, running: [], fault: messageOf(error) });
      this.warnOnce(`Pi Timeline is not recording: ${messageOf(error)}.`);
    });
  }

  /** Whether a restore or a bisect may have been cut short. Pi must then not start before the files are whole. */
  get mayBeHalfRestored(): boolean {
    const workspaces = existsSync(this.ctx.cwd) ? workspaceCandidates(this.ctx.cwd) : [];
    const restoring = listStores(this.#agentDir).filter(({ folder }) =>
      [restoringFile(folder), bisectingFile(folder)].some(existsSync),
    );
    return restoring.some((store) => workspaces.some((workspace) => belongsTo(store, workspace)));
  }

  /** Opens the session in the worker, or opens it anew after a fault. Never rejects. */
  async open(isFork: boolean): Promise<void> {
    const { sessionManager: sessions, cwd } = this.ctx;
    if (this.#thread.hasFailed) this.#thread = this.#attach();
    this.#sentLeaf = sessions.getLeafId();
    const outlines = sessions.getEntries().map(outlineOf);
    for (const { id } of outlines) this.#sent.add(id);
    const session = {
      id: sessions.getSessionId(),
      file: sessions.getSessionFile(),
      cwd,
      pi: this.isHeadless ? undefined : commandOfThisPi(),
      outlines,
      leaf: this.#sentLeaf,
    };
    const request = {
      agentDir: this.#agentDir,
      settings: this.settings,
      session,
      isFork,
      recoverCommand: this.#listener.recoverCommand(),
      isHeadless: this.isHeadless,
      parents: this.#parents,
      isInteractive: this.ctx.mode === "tui",
    };
    const warning = await this.engine.open(request).catch(() => undefined);
    if (warning) this.warnOnce(warning);
  }

  /** Asks whether to use the history of a project that seems to have been moved here. */
  async offerMovedHistory(confirm: (question: string, detail: string) => Promise<boolean>): Promise<void> {
    if (this.isHeadless || this.isClosed) return;
    const move = await this.engine.likelyMove(this.#agentDir).catch(() => undefined);
    if (!move || this.isClosed) return;
    const { question, detail } = describeMove(move);
    if (!this.ctx.hasUI) return this.warnOnce(`${question} To use its history, start Pi here interactively.`);
    if (!(await confirm(question, detail))) return;
    linkStore(move.storeFolder, move.to, move.from);
    if (!this.isBusy && !this.isClosed) await this.open(false);
  }

  /** The cause of a fault may have gone, and a store that was deleted must not be written to in vain. */
  reopenIfBroken(): void {
    const { fault, storeFiles = [] } = this.status;
    if (fault || !storeFiles.every(existsSync)) void this.open(false);
  }

  #setStatus(status: Status): void {
    if (this.isClosed) return;
    this.status = status;
    this.#listener.status(status);
    for (const watcher of this.#watchers) watcher();
    const { sessionManager: sessions, cwd } = this.ctx;
    this.editors ??= new Editors({
      windowsFolder: windowsFolder(this.#agentDir),
      realCwd: realPath(cwd),
      workspace: status.workspace,
      handlers: this.#listener.handlers(),
      state: () => this.#state(),
      unfiledEntries: () => (sessions.getSessionFile() ? [] : sessions.getEntries()),
      warn: (message) => this.warnOnce(message),
    });
    this.editors.sendState();
  }

  #state(): BridgeState {
    const { sessionManager: sessions, cwd } = this.ctx;
    const { workspace, store, running, fault } = this.status;
    const [file, name] = [sessions.getSessionFile(), sessions.getSessionName()];
    return {
      ...(file && { file }),
      ...(name && { name }),
      ...(store && { store }),
      ...(fault && { fault }),
      ...(this.#bisectProgress && { bisect: this.#bisectProgress }),
      session: sessions.getSessionId(),
      cwd,
      workspace,
      pid: process.pid,
      headless: this.isHeadless,
      leaf: this.#sentLeaf,
      busy: this.isBusy,
      running,
    };
  }

  /** Tells the windows how far a bisect has come, or that it has ended. */
  showBisect(progress: string | undefined): void {
    this.#bisectProgress = progress;
    if (!this.isClosed) this.editors?.sendState();
  }

  /** Passes on the entries that the branch has gained. */
  catchUp(): void {
    if (this.isClosed) return;
    const outlines = this.#takeNews();
    if (outlines.length > 0) {
      void this.engine.append(outlines, this.#sentLeaf);
      this.#listener.outlines(outlines);
    }
    this.editors?.sendState();
  }

  /** Follows a move in the tree. Pi reopens a session at its last entry, so a move that must last gets one. */
  async move(mustLast: boolean): Promise<void> {
    const { matters, warning } = await this.engine.move(this.#takeNews(), this.#sentLeaf);
    if (matters || mustLast) this.append({ kind: "move" });
    if (warning) tell(this.ctx, warning, "warning");
  }

  #takeNews(): EntryOutline[] {
    const sessions = this.ctx.sessionManager;
    const entries = pathTo(
      sessions.getLeafEntry(),
      ({ parentId }) => (parentId === null ? undefined : sessions.getEntry(parentId)),
      ({ id }) => this.#sent.has(id),
    );
    for (const { id } of entries) this.#sent.add(id);
    if (entries.length > 0 && !sessions.getSessionFile()) this.editors?.sendEntries(entries);
    this.#sentLeaf = sessions.getLeafId();
    return entries.map(outlineOf);
  }

  append(data: WithoutVersion<EntryData>): void {
    this.#pi.appendEntry(ENTRY_TYPE, { v: ENTRY_VERSION, ...data });
    this.catchUp();
  }

  /** Gives a prompt its `step` entry, once no run is going on. */
  noteStep(prompt: string, failed: string | undefined, store?: string): void {
    // Once the project has left, Pi's tools no longer reach it. A failed step would only stand in the way of undo.
    if (failed && this.status.hasMoved) return;
    const storeId = store ?? this.status.store ?? storeIdsOf(this.#agentDir, this.status.workspace)[0];
    this.#dueEntries.push({ kind: "step", prompt, store: storeId, ...(failed && { failed: clip(failed, 200) }) });
    if (!this.isBusy) this.appendDueEntries();
  }

  appendDueEntries(): void {
    for (const data of this.#dueEntries.splice(0)) this.append(data);
  }

  async #commitRestore(
    entry: WithoutVersion<EntryData>,
    note: string | undefined,
    replacedUnsaved: string[],
  ): Promise<void> {
    this.append({ ...entry, ...(this.isHeadless && { headless: true }) });
    try {
      if (note) this.tellModel(note);
      if (replacedUnsaved.length > 0) await this.editors?.discard(replacedUnsaved);
    } catch {
      // The entry is in, so the restore has happened.
    }
  }

  /** Adds a hidden message, which the model reads with the next prompt. */
  tellModel(note: string): void {
    this.#pi.sendMessage({ customType: ENTRY_TYPE, content: note, display: false }, { triggerTurn: false });
    this.catchUp();
  }

  /** Sends the text as the user's, with no command or template expanded. It waits for the end of a running prompt. */
  sendPrompt(text: string): void {
    this.#pi.sendUserMessage(text, { deliverAs: "followUp", expandPromptTemplates: false });
  }

  warnOnce(message: string): void {
    if (this.isClosed || this.#said.has(message)) return;
    this.#said.add(message);
    tell(this.ctx, message, "warning");
  }

  async close(isQuitting: boolean): Promise<void> {
    this.catchUp();
    await this.engine.close(isQuitting).catch(() => {});
    this.isClosed = true;
    this.editors?.close();
    this.#thread.release(isQuitting);
  }
}
