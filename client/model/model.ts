import { setImmediate as nextTurn } from "node:timers/promises";
import { commands, Disposable, type LogOutputChannel, type Memento, window, workspace } from "vscode";
import { realPath } from "../../core/locations.ts";
import { editorHandlers, reportSaves } from "../connection/editors.ts";
import { agentDir } from "../connection/find-pi.ts";
import { HeadlessPis } from "../connection/headless.ts";
import { piWithBridge } from "../connection/launch.ts";
import { ConnectionServer } from "../connection/server.ts";
import { showFailure, warn } from "../shared/messages.ts";
import { pace } from "../shared/pacing.ts";
import { type Choice, Sessions } from "./sessions.ts";

const CHOICE_KEY = "choice";

const folders = () =>
  (workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file").map(({ uri }) => realPath(uri.fsPath));

/** Joins the sessions and the link to this window. */
export class Model {
  readonly sessions: Sessions;
  readonly ready: Promise<void>;
  readonly link: ConnectionServer;
  readonly headless: HeadlessPis;
  readonly #log: LogOutputChannel;
  readonly #subscriptions: Disposable;
  readonly #listeners = new Set<() => void>();
  /** The listeners that have yet to hear of a change. */
  readonly #untold = new Set<() => void>();
  #isTelling = false;

  constructor(state: Memento, log: LogOutputChannel) {
    this.#log = log;
    this.sessions = new Sessions({
      agentDir: agentDir(),
      folders,
      choice: state.get<Choice>(CHOICE_KEY, { recent: [] }),
      remember: (choice) => void state.update(CHOICE_KEY, choice),
      changed: () => this.#announce(),
      withBridge: (session, work) => this.headless.withBridge(session, work),
    });
    this.link = new ConnectionServer({
      agentDir: agentDir(),
      listener: this.sessions,
      editors: editorHandlers,
      log: (message) => log.warn(message),
      mismatch: warn,
    });
    this.headless = new HeadlessPis({ link: this.link, launch: piWithBridge, log: (message) => log.warn(message) });
    this.#subscriptions = Disposable.from(
      this.link,
      this.sessions,
      reportSaves(this.link.bridges),
      // A Pi without the bridge may have begun a session meanwhile.
      window.onDidChangeWindowState(({ focused }) => focused && !this.current?.bridge && this.sessions.choose()),
      workspace.onDidChangeWorkspaceFolders(() => this.#takeFolders()),
    );
    this.ready = this.#takeFolders();
  }

  get current() {
    return this.sessions.current;
  }

  onDidChange(listener: () => void): Disposable {
    this.#listeners.add(listener);
    return new Disposable(() => {
      this.#listeners.delete(listener);
      this.#untold.delete(listener);
    });
  }

  open(sessionId: string) {
    return this.sessions.open(sessionId);
  }

  store(storeId: string) {
    return this.sessions.stores.open(storeId).store;
  }

  dispose(): void {
    this.#listeners.clear();
    this.#untold.clear();
    void this.headless.endAll();
    this.#subscriptions.dispose();
  }

  async #takeFolders(): Promise<void> {
    const published = this.link.publish(folders()).catch((error) => {
      this.#log.error(error);
      void showFailure("Pi cannot connect to this window", error);
    });
    await Promise.all([published, this.sessions.choose()]);
  }

  #announce(): void {
    for (const listener of this.#listeners) this.#untold.add(listener);
    if (!this.#isTelling) void this.#tell();
  }

  /** Changes that come together are told once. After a huge prompt, all the listeners in one turn would hold up the host. */
  async #tell(): Promise<void> {
    this.#isTelling = true;
    await nextTurn();
    for (const listener of this.#untold) {
      await pace();
      try {
        if (this.#untold.delete(listener)) listener();
      } catch (error) {
        this.#log.error(error as Error);
      }
    }
    this.#isTelling = false;
  }
}

/** Keeps the `piTimeline.*` keys that the manifest's `when` clauses read. */
export function registerContextKeys(model: Model): Disposable {
  const known = new Map<string, boolean>();
  let isLoaded = false;
  const update = () => {
    const session = model.current;
    const keys = {
      hasSession: session,
      hasPrompts: session?.history.items.length,
      connected: session?.bridge,
      canUndo: session?.history.stacks.undo.length,
      canRedo: session?.history.stacks.redo.length,
      outOfSync: session?.drift.length,
      canRecover: session?.canRecover,
      fault: session?.fault,
      pinned: model.sessions.pinned,
      // Last, so that no welcome view goes by the other keys before they are set.
      loaded: isLoaded,
    };
    for (const [key, value] of Object.entries(keys)) {
      if (known.get(key) === Boolean(value)) continue;
      known.set(key, Boolean(value));
      void commands.executeCommand("setContext", `piTimeline.${key}`, Boolean(value));
    }
  };
  void model.ready.finally(() => {
    isLoaded = true;
    update();
  });
  return model.onDidChange(update);
}
