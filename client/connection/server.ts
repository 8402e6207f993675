import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { windowsFolder } from "../../core/locations.ts";
import { type Handlers, isSecret, Peer, SOCKET_LIMIT } from "../../core/peer.ts";
import type { WindowFile } from "../../core/protocol.ts";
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
} from "../../core/protocol.ts";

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

export interface LinkOptions {
  agentDir: string;
  listener: BridgeListener;
  editors: EditorHandlers;
  log(message: string): void;
  /** A bridge of another version tried to connect. Told once for each version. */
  mismatch(message: string): void;
}

/** The window's end of the link: a websocket server on loopback, for bridges that have read the window's file. */
export class ConnectionServer {
  readonly bridges = new Set<Bridge>();
  readonly #options: LinkOptions;
  readonly #file: PublishedWindow;
  readonly #secrets = { bridgeSecret: randomBytes(32).toString("hex"), windowSecret: randomBytes(32).toString("hex") };
  readonly #http = createServer((_request, response) => response.writeHead(403, { connection: "close" }).end());
  readonly #sockets = new WebSocketServer({ noServer: true, maxPayload: SOCKET_LIMIT, skipUTF8Validation: true });
  readonly #waiters = new Set<(bridge: Bridge) => void>();
  readonly #mismatches = new Set<number>();

  constructor(options: LinkOptions) {
    this.#options = options;
    this.#file = new PublishedWindow(options.agentDir);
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
    this.#file.write({ protocol: PROTOCOL_VERSION, pid: process.pid, port, folders, ...this.#secrets });
  }

  /** The next bridge to connect with such a state. Rejects with the signal's reason. */
  nextBridge(fits: (state: BridgeState) => boolean, signal: AbortSignal): Promise<Bridge> {
    const { promise, resolve, reject } = Promise.withResolvers<Bridge>();
    const waiter = (bridge: Bridge) => fits(bridge.state) && resolve(bridge);
    this.#waiters.add(waiter);
    signal.addEventListener("abort", () => reject(signal.reason));
    return promise.finally(() => this.#waiters.delete(waiter));
  }

  dispose(): void {
    this.#file.remove();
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

/** The file by which bridges find this window. */
export class PublishedWindow {
  readonly #folder: string;
  readonly #path: string;

  constructor(agentDir: string) {
    this.#folder = windowsFolder(agentDir);
    this.#path = join(this.#folder, `${process.pid}-${randomBytes(4).toString("hex")}.json`);
  }

  write(content: WindowFile): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    this.#removeStale();
    const draft = `${this.#path}.draft`;
    writeFileSync(draft, JSON.stringify(content), { mode: 0o600 });
    renameSync(draft, this.#path);
  }

  remove(): void {
    rmSync(this.#path, { force: true });
  }

  /** A window that crashed leaves its file behind. */
  #removeStale(): void {
    for (const name of readdirSync(this.#folder)) {
      const path = join(this.#folder, name);
      try {
        const { pid } = JSON.parse(readFileSync(path, "utf8"));
        process.kill(pid, 0);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ESRCH") rmSync(path, { force: true });
      }
    }
  }
}
