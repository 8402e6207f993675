import { setTimeout as sleep } from "node:timers/promises";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { BridgeState } from "../../core/protocol.ts";
import { clip } from "../../core/words.ts";
import { type ConnectionsOptions, WindowConnections } from "../link/connections.ts";
import type { WindowPeer } from "../link/socket.ts";

/** A window that does not answer in this time keeps its unsaved text, and we go on without it. */
const PATIENCE_MS = 3000;
const STRING_LIMIT = 20_000;
const BATCH_CHARACTERS = 1_000_000;

export interface EditorsOptions extends Omit<ConnectionsOptions, "greet"> {
  state(): BridgeState;
  /** All entries, if the windows cannot read them from a file. */
  unfiledEntries(): SessionEntry[];
}

/** What the bridge tells, and asks of, the connected VS Code windows. With none, each method costs nothing. */
export class Editors {
  readonly #connections: WindowConnections;
  readonly #state: () => BridgeState;
  #lastState = "";
  #unsaved: { peer: WindowPeer; path: string; version: number }[] = [];

  constructor({ state, unfiledEntries, ...options }: EditorsOptions) {
    this.#state = state;
    this.#connections = new WindowConnections({
      ...options,
      greet: (peer) => {
        peer.notify("state", state());
        sendEntries([peer], unfiledEntries());
        this.#lastState = "";
      },
    });
  }

  lookForWindows(): void {
    this.#connections.lookForWindows();
  }

  sendState(): void {
    if (this.#connections.peers.size === 0) return;
    const state = this.#state();
    const text = JSON.stringify(state);
    if (text === this.#lastState) return;
    this.#lastState = text;
    for (const peer of this.#connections.peers) peer.notify("state", state);
  }

  sendEntries(entries: SessionEntry[]): void {
    if (this.#connections.peers.size > 0) sendEntries([...this.#connections.peers], entries);
  }

  sendChange(keys: string[] | undefined, files: string[]): void {
    for (const peer of this.#connections.peers) peer.notify("changed", { ...(keys && { keys }), files });
  }

  async unsaved(paths: string[]): Promise<{ path: string; bytes: Uint8Array }[]> {
    const answers = await Promise.all(
      [...this.#connections.peers].map(async (peer) => {
        const files = (await patiently(peer.request("unsaved", { paths }))) ?? [];
        return files.map((file) => ({ ...file, peer }));
      }),
    );
    // Only one text of a file is saved, so only the window that gave it may drop it.
    const files = [...new Map(answers.flat().map((file) => [file.path, file])).values()];
    this.#unsaved = files.map(({ peer, path, version }) => ({ peer, path, version }));
    return files.map(({ path, bytes }) => ({ path, bytes: Buffer.from(bytes, "base64") }));
  }

  /** Has each window drop the text that it gave for these paths. */
  async discard(paths: string[]): Promise<void> {
    const chosen = this.#unsaved.filter(({ path }) => paths.includes(path));
    const asked = [...Map.groupBy(chosen, ({ peer }) => peer)].map(([peer, files]) =>
      patiently(peer.request("discard", { files: files.map(({ path, version }) => ({ path, version })) })),
    );
    await Promise.all(asked);
  }

  /** False if no window is connected. */
  async open(path: string): Promise<boolean> {
    const peer = [...this.#connections.peers].at(-1);
    await peer?.request("open", { path });
    return peer !== undefined;
  }

  close(): void {
    this.#connections.close();
  }
}

const patiently = <T>(answer: Promise<T>) =>
  Promise.race([answer.catch(() => undefined), sleep(PATIENCE_MS, undefined, { ref: false })]);

function sendEntries(peers: WindowPeer[], entries: SessionEntry[]): void {
  let [batch, size] = [[] as unknown[], 0];
  for (const [at, entry] of entries.entries()) {
    const text = JSON.stringify(entry, (_key, value) => {
      if (value?.type === "image") return { ...value, data: "" };
      return typeof value === "string" ? clip(value, STRING_LIMIT) : value;
    });
    batch.push(JSON.parse(text));
    size += text.length;
    if (size < BATCH_CHARACTERS && at < entries.length - 1) continue;
    for (const peer of peers) peer.notify("entries", { entries: batch });
    [batch, size] = [[], 0];
  }
}
