import { setImmediate as nextTurn } from "node:timers/promises";
import { Disposable, type LogOutputChannel, type Memento, window, workspace } from "vscode";
import { realPath } from "../../core/locations.ts";
import { showFailure, warn } from "../commands/messages.ts";
import { editorHandlers, reportSaves } from "../link/editors.ts";
import { LinkServer } from "../link/server.ts";
import { agentDir } from "../pi/agent-dir.ts";
import { HeadlessPis } from "../pi/headless.ts";
import { piWithBridge } from "../pi/launch.ts";
import { pace } from "../threads/pace.ts";
import { type Choice, Sessions } from "./sessions.ts";
import type { Model } from "./types.ts";

const CHOICE_KEY = "choice";

const folders = () =>
  (workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file").map(({ uri }) => realPath(uri.fsPath));

/** Joins the sessions and the link to this window. */
export class WindowModel implements Model {
  readonly sessions: Sessions;
  readonly ready: Promise<void>;
  readonly link: LinkServer;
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
    this.link = new LinkServer({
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
