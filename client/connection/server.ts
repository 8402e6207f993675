// This folder connects the window to the bridges that run inside Pi. This file is the server that they connect to.
// editors.ts answers their requests, and the other files find Pi and start one for a session that has none.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { removeFile } from "../../core/files.ts";
import { attempt, timelineRoot, windowsFolder } from "../../core/locations.ts";
import { type Handlers, isSecret, Peer, SOCKET_LIMIT } from "../../core/peer.ts";
import {
  type BridgeState,
  describeMismatch,
  PROTOCOL_HEADER,
  PROTOCOL_VERSION,
  SECRET_HEADER,
  TO_BRIDGE,
  TO_WINDOW,
  type ToBridge,
  type ToWindow,
  type WindowFile,
} from "../../core/protocol.ts";
import { DAY_MS } from "../../core/settings.ts";
import { isLocked, type Lock, removeLock, tryLock } from "../../core/store/locks.ts";

const STALE_MS = 30 * DAY_MS;

/** One connection, which carries one session. */
export interface Bridge {
  state: BridgeState;
  readonly peer: Peer<ToWindow, ToBridge>;
}

export interface BridgeListener {
  /** `before` is undefined for a bridge that has just connected. */
  stateChanged(bridge: Bridge, before: BridgeState | undefined): void;
  entriesArrived(bridge: Bridge, entries: unknown[]): void;
  storeChanged(bridge: Bridge, keys: string[] | undefined): void;
  closed(bridge: Bridge): void;
}

export type EditorHandlers = Pick<Handlers<ToWindow>, "unsaved" | "discard" | "open">;

interface ServerOptions {
  agentDir: string;
  listener: BridgeListener;
  editors: EditorHandlers;
  log(message: string): void;
  /** Called when a bridge of another protocol version tries to connect, once for each version. */
  mismatch(message: string): void;
}

/** A websocket server on loopback. It admits only the bridges that have read the secret in the window's file. */
export class ConnectionServer {
  readonly bridges = new Set<Bridge>();
  readonly #options: ServerOptions;
  /** Names the window's file and its lock. */
  readonly #name = `window-${randomBytes(8).toString("hex")}`;
  #lock: Lock | undefined;
  /** The file by which bridges find this window. */
  readonly #file: string;
  readonly #secrets = { bridgeSecret: randomBytes(32).toString("hex"), windowSecret: randomBytes(32).toString("hex") };
  readonly #http = createServer((_request, response) => response.writeHead(403, { connection: "close" }).end());
  readonly #sockets = new WebSocketServer({ noServer: true, maxPayload: SOCKET_LIMIT, skipUTF8Validation: true });
  readonly #waiters = new Set<(bridge: Bridge) => void>();
  readonly #mismatches = new Set<number>();

  constructor(options: ServerOptions) {
    this.#options = options;
    this.#file = join(windowsFolder(options.agentDir), `${this.#name}.json`);
    this.#sockets.on("headers", (headers) => headers.push(...this.#proof()));
    this.#http.on("upgrade", (request, socket, head) => {
      if (!this.#admits(request, socket)) return;
      this.#sockets.handleUpgrade(request, socket, head, (webSocket) => this.#serve(webSocket));
    });
  }

  /** Listens, if it does not yet, and tells bridges which folders the window holds. */
  async publish(folders: string[]): Promise<void> {
    if (!this.#http.listening) await once(this.#http.listen(0, "127.0.0.1"), "listening");
    const { port } = this.#http.address() as AddressInfo;
    const identity = { protocol: PROTOCOL_VERSION, lock: this.#name, pid: process.pid };
    const content: WindowFile = { ...identity, port, folders, ...this.#secrets };
    this.#lock ??= tryLock(timelineRoot(this.#options.agentDir), this.#name);
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    removeStaleFiles(this.#options.agentDir);
    writeFileSync(`${this.#file}.draft`, JSON.stringify(content), { mode: 0o600 });
    renameSync(`${this.#file}.draft`, this.#file);
  }

  /** Waits for the next bridge to connect with a state that `fits`. Rejects with the signal's reason. */
  nextBridge(fits: (state: BridgeState) => boolean, signal: AbortSignal): Promise<Bridge> {
    const { promise, resolve, reject } = Promise.withResolvers<Bridge>();
    const waiter = (bridge: Bridge) => fits(bridge.state) && resolve(bridge);
    this.#waiters.add(waiter);
    signal.addEventListener("abort", () => reject(signal.reason));
    return promise.finally(() => this.#waiters.delete(waiter));
  }

  dispose(): void {
    removeFile(this.#file);
    this.#lock?.release();
    removeLock(timelineRoot(this.#options.agentDir), this.#name);
    for (const socket of this.#sockets.clients) socket.terminate();
    this.#http.close();
    this.#http.closeAllConnections();
  }

  #proof(): string[] {
    return [`${SECRET_HEADER}: ${this.#secrets.windowSecret}`, `${PROTOCOL_HEADER}: ${PROTOCOL_VERSION}`];
  }

  #admits({ headers }: IncomingMessage, socket: Duplex): boolean {
    const refuse = (status: number, extra: string[] = []) => {
      const lines = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, "Connection: close", "Content-Length: 0", ...extra];
      socket.on("error", () => {}).end(`${lines.join("\r\n")}\r\n\r\n`, () => socket.destroy());
      return false;
    };
    const knowsSecret = isSecret(headers[SECRET_HEADER], this.#secrets.bridgeSecret);
    if (headers.origin !== undefined || !knowsSecret) {
      this.#options.log(`Refused a connection ${knowsSecret ? "with an Origin header" : "without the secret"}`);
      return refuse(403);
    }
    const version = Number(headers[PROTOCOL_HEADER]) || 0;
    if (version === PROTOCOL_VERSION) return true;
    if (!this.#mismatches.has(version)) this.#options.mismatch(describeMismatch(version, PROTOCOL_VERSION));
    this.#mismatches.add(version);
    return refuse(426, this.#proof());
  }

  #serve(socket: WebSocket): void {
    const { listener, editors, log } = this.#options;
    let bridge: Bridge | undefined;
    const introduced = () => {
      if (!bridge) throw new Error("it came before the bridge's state");
      return bridge;
    };
    const peer: Bridge["peer"] = new Peer(socket, {
      incoming: TO_WINDOW,
      outgoing: TO_BRIDGE,
      log,
      handlers: {
        ...editors,
        state: (state) => {
          const before = bridge?.state;
          if (before && before.session !== state.session) throw new Error("it names another session");
          if (bridge) bridge.state = state;
          bridge ??= { state, peer };
          this.bridges.add(bridge);
          listener.stateChanged(bridge, before);
          if (!before) for (const waiter of this.#waiters) waiter(bridge);
        },
        entries: ({ entries }) => listener.entriesArrived(introduced(), entries),
        changed: ({ keys }) => listener.storeChanged(introduced(), keys),
      },
    });
    socket.on("close", () => {
      if (bridge && this.bridges.delete(bridge)) listener.closed(bridge);
    });
  }
}

/**
 * Removes the files that windows left behind when they crashed. Only old ones go, as the lock of a window in another
 * virtual machine cannot be seen from here.
 */
function removeStaleFiles(agentDir: string): void {
  for (const name of readdirSync(windowsFolder(agentDir))) {
    const [file, lock] = [join(windowsFolder(agentDir), name), basename(name, ".json")];
    attempt(() => {
      if (Date.now() - statSync(file).mtimeMs < STALE_MS || isLocked(timelineRoot(agentDir), lock)) return;
      removeFile(file);
      removeLock(timelineRoot(agentDir), lock);
    });
  }
}
