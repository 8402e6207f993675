// A VS Code window's link and sessions without VS Code, and the things that they read: for tests of the model.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { WebSocket } from "ws";
import { HeadlessPis } from "../../client/connection/headless.ts";
import { ConnectionServer } from "../../client/connection/server.ts";
import { Sessions } from "../../client/model/sessions.ts";
import { windowsFolder } from "../../core/locations.ts";
import { PROTOCOL_HEADER, PROTOCOL_VERSION, SECRET_HEADER } from "../../core/protocol.ts";

/** Options: `folders`, the `choice` of an earlier window, and how to `launch` a headless Pi. */
export async function startWindow(project, { folders = [project.cwd], choice = { recent: [] }, launch } = {}) {
  const { agentDir } = project;
  const window = { choice, logged: [], mismatches: [], opened: [] };
  const log = (message) => window.logged.push(message);
  const sessions = new Sessions({
    agentDir,
    choice,
    folders: () => folders,
    remember: (next) => Object.assign(window, { choice: next }),
    changed: () => {},
    withBridge: (session, work) => headless.withBridge(session, work),
  });
  const server = new ConnectionServer({
    agentDir,
    log,
    listener: sessions,
    mismatch: (message) => window.mismatches.push(message),
    editors: { unsaved: () => [], discard: () => ({}), open: ({ path }) => window.opened.push(path) && {} },
  });
  const headless = new HeadlessPis({ server, launch, log });
  project.defer(async () => {
    await headless.endAll();
    server.dispose();
    sessions.dispose();
  });
  await server.publish(folders);
  await sessions.choose();
  return Object.assign(window, { sessions, server, headless });
}

/** Each window's file, with its `path`. */
export function windowFiles({ agentDir }) {
  const paths = readdirSync(windowsFolder(agentDir)).map((name) => join(windowsFolder(agentDir), name));
  return paths.map((path) => ({ path, ...JSON.parse(readFileSync(path, "utf8")) }));
}

/** A socket to the project's one window, with a bridge's headers unless `headers` replaces them. */
export function dial(project, headers = {}) {
  const [{ port, bridgeSecret }] = windowFiles(project);
  const all = { [SECRET_HEADER]: bridgeSecret, [PROTOCOL_HEADER]: String(PROTOCOL_VERSION), ...headers };
  const given = Object.entries(all).filter(([, value]) => value !== undefined);
  const socket = new WebSocket(`ws://127.0.0.1:${port}`, { headers: Object.fromEntries(given) });
  project.defer(() => socket.on("error", () => {}).terminate());
  return socket;
}

/** Speaks as a bridge would, starting with this state. */
export async function connectBridge(project, first) {
  const socket = dial(project);
  await once(socket, "open");
  const send = (method, params) => socket.send(JSON.stringify({ method, params }));
  const { cwd } = project;
  const state = { cwd, workspace: cwd, pid: 1, headless: false, leaf: null, busy: false, running: [] };
  const update = (change) => send("state", Object.assign(state, change));
  update(first);
  return { socket, send, update };
}
