import { WebSocket } from "ws";
import { attempt } from "../../core/locations.ts";
import { type Handlers, isSecret, Peer, SOCKET_LIMIT } from "../../core/peer.ts";
import {
  PROTOCOL_HEADER,
  PROTOCOL_VERSION,
  SECRET_HEADER,
  TO_BRIDGE,
  TO_WINDOW,
  type ToBridge,
  type ToWindow,
  type WindowFile,
} from "../../core/protocol.ts";
import { isLocked } from "../../core/store/locks.ts";

export type WindowPeer = Peer<ToBridge, ToWindow>;

export interface Connection {
  close(): void;
}

export interface ConnectionEvents {
  /** The window has proved that it wrote the file. */
  opened(peer: WindowPeer): void;
  closed(): void;
}

/** Whether the window that wrote this file still runs. */
export const isOpen = ({ lock, pid }: WindowFile, timelineRoot: string): boolean =>
  attempt(() => (lock ? isLocked(timelineRoot, lock) : process.kill(pid, 0))) ?? false;

/** Nothing is sent but the bridge's secret, and nothing is obeyed, until the other end has shown the window's. */
export function connect(window: WindowFile, handlers: Handlers<ToBridge>, events: ConnectionEvents): Connection {
  const socket = new WebSocket(`ws://127.0.0.1:${window.port}/`, {
    headers: { [SECRET_HEADER]: window.bridgeSecret, [PROTOCOL_HEADER]: String(PROTOCOL_VERSION) },
    maxPayload: SOCKET_LIMIT,
    perMessageDeflate: false,
    handshakeTimeout: 10_000,
  });
  let isTrusted = false;
  socket.on("error", () => {});
  socket.on("upgrade", ({ headers }) => {
    isTrusted = isSecret(headers[SECRET_HEADER], window.windowSecret);
  });
  socket.on("open", () => {
    if (isTrusted)
      events.opened(new Peer(socket, { incoming: TO_BRIDGE, outgoing: TO_WINDOW, handlers, log: () => {} }));
    else socket.terminate();
  });
  socket.on("close", () => events.closed());
  return {
    close() {
      socket.close();
      // A window that has stopped reading would keep the socket, and Pi, alive.
      setTimeout(() => socket.terminate(), 200).unref();
    },
  };
}
