// This folder is the bridge's end of the link: it finds the VS Code windows and keeps a websocket open to each.
import { type FSWatcher, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Check } from "bundled-typebox/value";
import { watchPath } from "../../core/files.ts";
import { namesIn } from "../../core/locations.ts";
import { contains } from "../../core/paths.ts";
import type { Handlers } from "../../core/peer.ts";
import { describeMismatch, PROTOCOL_VERSION, type ToBridge, WindowFile } from "../../core/protocol.ts";
import type { Connection, WindowPeer } from "./socket.ts";

const RETRY_MS = { first: 200, longest: 30_000 };

export interface ConnectionsOptions {
  windowsFolder: string;
  realCwd: string;
  workspace: string;
  handlers: Handlers<ToBridge>;
  /** Sends a window that has just connected all that it needs. */
  greet(peer: WindowPeer): void;
  warn(message: string): void;
}

/** Keeps a connection to every VS Code window that holds Pi's folder, whichever started first. Opens no port. */
export class WindowConnections {
  readonly peers = new Set<WindowPeer>();
  readonly #options: ConnectionsOptions;
  /** By the window's secret. Undefined while the socket's code loads, and for a window that is gone. */
  readonly #connections = new Map<string, Connection | undefined>();
  #watcher: FSWatcher | undefined;
  #retry: NodeJS.Timeout | undefined;
  #delay = RETRY_MS.first;
  #isClosed = false;

  constructor(options: ConnectionsOptions) {
    this.#options = options;
    try {
      mkdirSync(options.windowsFolder, { recursive: true, mode: 0o700 });
      this.#watcher = watchPath(options.windowsFolder, () => this.lookForWindows());
      this.#watcher.on("error", () => {});
    } catch {
      // Each prompt looks for windows too.
    }
    this.lookForWindows();
  }

  lookForWindows(): void {
    if (this.#isClosed) return;
    const { windowsFolder, realCwd, workspace } = this.#options;
    const windows = findWindows(windowsFolder, realCwd, workspace);
    for (const [secret, connection] of this.#connections) {
      if (!windows.some((window) => window.windowSecret === secret)) connection?.close();
    }
    for (const window of windows) {
      if (!this.#connections.has(window.windowSecret)) this.#connect(window).catch(() => {});
    }
  }

  async #connect(window: WindowFile): Promise<void> {
    const key = window.windowSecret;
    this.#connections.set(key, undefined);
    const { connect, isOpen } = await import("./socket.ts");
    // The port of a window that is gone may be anyone's by now.
    if (this.#isClosed || !isOpen(window, dirname(this.#options.windowsFolder))) return;
    // It is tried all the same, so that the window can say so too.
    if (window.protocol !== PROTOCOL_VERSION) this.#options.warn(describeMismatch(PROTOCOL_VERSION, window.protocol));
    let open: WindowPeer | undefined;
    const connection = connect(window, this.#options.handlers, {
      opened: (peer) => {
        if (this.#isClosed) return;
        open = peer;
        this.#delay = RETRY_MS.first;
        this.peers.add(peer);
        this.#options.greet(peer);
      },
      closed: () => {
        if (open) this.peers.delete(open);
        if (window.protocol !== PROTOCOL_VERSION) return;
        this.#connections.delete(key);
        clearTimeout(this.#retry);
        this.#retry = setTimeout(() => this.lookForWindows(), this.#delay).unref();
        this.#delay = Math.min(this.#delay * 2, RETRY_MS.longest);
      },
    });
    this.#connections.set(key, connection);
  }

  close(): void {
    this.#isClosed = true;
    this.#watcher?.close();
    this.peers.clear();
    for (const connection of this.#connections.values()) connection?.close();
  }
}

/** The files of the VS Code windows on Pi's folder, on one above it, or on a part of its workspace. */
export function findWindows(folder: string, realCwd: string, workspace: string): WindowFile[] {
  const holdsUs = (open: string) => contains(open, realCwd) || contains(workspace, open);
  return namesIn(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => {
      try {
        const window: unknown = JSON.parse(readFileSync(join(folder, name), "utf8"));
        return Check(WindowFile, window) && window.folders.some(holdsUs) ? [window] : [];
      } catch {
        return [];
      }
    });
}
