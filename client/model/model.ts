// This folder is the model: the window's sessions, kept up to date from their files, stores and bridges. Features read
// it and listen to it, and ask a bridge for every change.
import { setImmediate as nextTurn } from "node:timers/promises";
import { commands, Disposable, type LogOutputChannel, type Memento, Uri, window, workspace } from "vscode";
import { attemptsOf } from "../../core/history/attempts.ts";
import { realPath } from "../../core/locations.ts";
import { pace } from "../../core/pacing.ts";
import { editorHandlers, reportEdits } from "../connection/editors.ts";
import { agentDir } from "../connection/find-pi.ts";
import { HeadlessPis } from "../connection/headless.ts";
import { piWithBridge } from "../connection/launch.ts";
import { type Bridge, ConnectionServer } from "../connection/server.ts";
import { ErrorWithButton, showFailure, warn } from "../shared/messages.ts";
import { belongsTo } from "./catalog.ts";
import type { Session } from "./session.ts";
import { type SessionChoice, Sessions } from "./sessions.ts";

const CHOICE_KEY = "choice";

/** The folders that are open in the window, as real paths. */
export const windowFolders = () =>
  (workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file").map(({ uri }) => realPath(uri.fsPath));

/** Joins the sessions and the bridges' connections to this window. */
export class Model {
  readonly sessions: Sessions;
  /** Settles once the session to show at start has been read, or it is known that there is none. */
  readonly ready: Promise<void>;
  readonly server: ConnectionServer;
  readonly headless: HeadlessPis;
  readonly #log: LogOutputChannel;
  readonly #subscriptions: Disposable;
  readonly #listeners = new Set<() => void>();
  /** The listeners that have yet to hear of a change. */
  readonly #unnotified = new Set<() => void>();
  #isNotifying = false;

  constructor(state: Memento, log: LogOutputChannel) {
    this.#log = log;
    this.sessions = new Sessions({
      agentDir: agentDir(),
      folders: windowFolders,
      choice: state.get<SessionChoice>(CHOICE_KEY, { recent: [] }),
      remember: (choice) => void state.update(CHOICE_KEY, choice),
      changed: () => this.#announce(),
      withBridge: (session, work) => this.#withBridge(session, work),
    });
    this.server = new ConnectionServer({
      agentDir: agentDir(),
      listener: this.sessions,
      editors: editorHandlers,
      log: (message) => log.warn(message),
      mismatch: warn,
    });
    this.headless = new HeadlessPis({ server: this.server, launch: piWithBridge, log: (message) => log.warn(message) });
    this.#subscriptions = Disposable.from(
      this.server,
      this.sessions,
      reportEdits(this.server.bridges),
      // A Pi without the bridge may have begun a session meanwhile.
      window.onDidChangeWindowState(({ focused }) => focused && !this.current?.bridge && this.sessions.choose()),
      workspace.onDidChangeWorkspaceFolders(() => this.#takeFolders()),
    );
    this.ready = this.#takeFolders();
  }

  /** The session that the views show: the pinned one, or else the most recently active. */
  get current() {
    return this.sessions.current;
  }

  /** Calls `listener` soon after `current` is another session, or it or any running session has changed. */
  onDidChange(listener: () => void): Disposable {
    this.#listeners.add(listener);
    return new Disposable(() => {
      this.#listeners.delete(listener);
      this.#unnotified.delete(listener);
    });
  }

  /** Reads a session of this window's folders, as for a tab or a hover that outlived a reload. */
  open(sessionId: string) {
    return this.sessions.open(sessionId);
  }

  /** Opens a store by its id, as for a URI that outlived a reload. */
  store(storeId: string) {
    return this.sessions.stores.open(storeId).store;
  }

  dispose(): void {
    this.#listeners.clear();
    this.#unnotified.clear();
    void this.headless.endAll();
    this.#subscriptions.dispose();
  }

  /** A Pi connects only to the windows that hold its folder. */
  async #withBridge<T>(session: Session, work: (bridge: Bridge) => Promise<T>): Promise<T> {
    if (session.live || windowFolders().some((folder) => belongsTo(folder, session)))
      return this.headless.withBridge(session, work);
    const open = ["vscode.openFolder", Uri.file(session.workspace), { forceNewWindow: true }] as const;
    throw new ErrorWithButton("that session is in another worktree, so do it there", "Open That Worktree", ...open);
  }

  async #takeFolders(): Promise<void> {
    const published = this.server.publish(windowFolders()).catch((error) => {
      this.#log.error(error);
      void showFailure("Pi cannot connect to this window", error);
    });
    await Promise.all([published, this.sessions.choose()]);
  }

  #announce(): void {
    for (const listener of this.#listeners) this.#unnotified.add(listener);
    if (!this.#isNotifying) void this.#notify();
  }

  /**
   * Notifies each listener once of all the changes that came together. The calls are spread over several turns, because
   * after a huge prompt they would hold up the extension host.
   */
  async #notify(): Promise<void> {
    this.#isNotifying = true;
    await nextTurn();
    for (const listener of this.#unnotified) {
      await pace();
      try {
        if (this.#unnotified.delete(listener)) listener();
      } catch (error) {
        this.#log.error(error as Error);
      }
    }
    this.#isNotifying = false;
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
      hasAttempts: session && attemptsOf(session.history).length,
      outOfSync: session?.outOfSync,
      canRecover: session?.canRecover,
      fault: session?.fault,
      pinned: model.sessions.pinned,
      // This key is set last, so that no welcome view reads the other keys before they are set.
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
