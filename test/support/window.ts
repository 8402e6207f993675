// Stands where a VS Code window would, to test the bridge's end of the link. The editor tests use the real one.
//
//   const window = await openWindow(project);
//   const peer = await window.connected();
//   await peer.request("restore", { action: { op: "undo" } });
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { WebSocketServer } from "ws";
import { windowsFolder } from "../../core/locations.ts";
import { Peer } from "../../core/peer.ts";
import { PROTOCOL_VERSION, SECRET_HEADER, TO_BRIDGE, TO_WINDOW } from "../../core/protocol.ts";
import { until } from "./wait.ts";

/** `handlers` override the answers; `file` overrides fields of the window's file; `answerSecret` is the one it shows. */
export async function openWindow(project, { handlers = {}, file = {}, answerSecret } = {}) {
  const [bridgeSecret, windowSecret] = [1, 2].map(() => randomBytes(16).toString("hex"));
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const path = join(windowsFolder(project.agentDir), `${windowSecret}.json`);
  const window = {
    /** Every message received, as `{ method, params, bytes }`. */
    received: [],
    sockets: [],
    peers: [],
    last: (method) => window.received.findLast((message) => message.method === method)?.params,
    /** The peer of the nth connection, once it has sent its state. */
    connected: (nth = 1) => until(() => window.sockets[nth - 1]?.hasSpoken && window.peers[nth - 1]),
    close() {
      rmSync(path, { force: true });
      for (const socket of window.sockets) socket.terminate();
      server.close();
    },
  };
  server.on("headers", (headers) => headers.push(`${SECRET_HEADER}: ${answerSecret ?? windowSecret}`));
  server.on("connection", (socket) => {
    const ignore = () => ({});
    const answers = {
      state: ignore,
      entries: ignore,
      changed: ignore,
      unsaved: () => [],
      discard: ignore,
      open: ignore,
      ...handlers,
    };
    window.sockets.push(socket);
    window.peers.push(new Peer(socket, { incoming: TO_WINDOW, outgoing: TO_BRIDGE, handlers: answers, log: ignore }));
    socket.on("message", (data) => {
      socket.hasSpoken = true;
      window.received.push({ ...JSON.parse(data), bytes: data.length });
    });
  });
  const fields = { protocol: PROTOCOL_VERSION, pid: process.pid, port: server.address().port, folders: [project.cwd] };
  mkdirSync(windowsFolder(project.agentDir), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, JSON.stringify({ ...fields, bridgeSecret, windowSecret, ...file }));
  renameSync(`${path}.new`, path);
  project.defer(window.close);
  return window;
}
