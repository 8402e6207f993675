// Starts the language server and sends it the history. This file is a bundle of its own, as its library is slow to load.

import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { LogOutputChannel } from "vscode";
import type * as Library from "vscode-languageclient/node";
import type { UserRename } from "../../core/history/file-history.ts";
import type { Item } from "../../core/history/history.ts";
import { batches } from "../../core/pacing.ts";
import { clip, messageOf } from "../../core/words.ts";
import { COMMANDS } from "../diff/hover-links.ts";
import type { Session } from "../model/session.ts";
import { canRevert } from "../model/status.ts";
import type { BranchMessage } from "./authors.ts";
import type { BlameItem } from "./line-history.ts";
import { OtherSessions, PROMPT_LENGTH } from "./other-sessions.ts";

/** What the window tells the language server, beyond the Language Server Protocol. */
export interface Notifications {
  /** Prompts and restores that are new or have changed. They take effect with the next branch. */
  "piTimeline/items": { items: BlameItem[] };
  /** The branch to answer from. Null means none, and also closes the store. */
  "piTimeline/branch": { branch: BranchMessage | null };
}

// The pause lets the extension host do other work between reading, evaluating and starting the library.
const PAUSE_MS = 5;

/** Roughly how many changes go in one message, so that none holds up the extension host. */
const BATCH = 5000;

function blameItemOf(item: Item): BlameItem {
  const { kind, key, time, sequence } = item;
  const [number, text] = item.kind === "prompt" ? [item.number, clip(item.text.trim(), PROMPT_LENGTH)] : [0, ""];
  return { kind, key, time, sequence, number, text };
}

/** Runs the language server, and keeps it up to date with one session. */
export class BlameClient {
  #client: Library.LanguageClient | undefined;
  readonly #log: LogOutputChannel;
  #wanted: { session: Session | undefined; moves: readonly UserRename[] } = { session: undefined, moves: [] };
  #sent:
    | { store: Session["store"]; id: string; items: Item[]; unrevertable: string; moves: readonly UserRename[] }
    | undefined;
  #queue = Promise.resolve();

  constructor(log: LogOutputChannel) {
    this.#log = log;
    this.#enqueue(() => this.#start());
  }

  follow(session: Session | undefined, moves: readonly UserRename[]): void {
    this.#wanted = { session, moves };
    this.#enqueue(() => this.#sendChanges());
  }

  dispose(): void {
    this.#enqueue(async () => this.#client?.dispose());
  }

  #enqueue(task: () => Promise<void>): void {
    this.#queue = this.#queue.then(task).catch((error) => this.#log.warn(`Line hovers: ${messageOf(error)}`));
  }

  async #start(): Promise<void> {
    await delay(PAUSE_MS);
    const { LanguageClient, RevealOutputChannelOn, State, TransportKind } = await import("vscode-languageclient/node");
    await delay(PAUSE_MS);
    this.#client = new LanguageClient(
      "piTimeline.server",
      "Pi Timeline's language server",
      {
        module: join(import.meta.dirname, "server.cjs"),
        transport: TransportKind.ipc,
        // Node's note that SQLite is experimental would be logged as an error.
        options: { execArgv: ["--disable-warning=ExperimentalWarning"] },
      },
      {
        documentSelector: [{ scheme: "file" }],
        markdown: { isTrusted: { enabledCommands: Object.values(COMMANDS) } },
        outputChannel: this.#log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    const others = new OtherSessions();
    this.#client.onRequest("piTimeline/fileItems", ({ path, known }: { path: string; known?: number }) => {
      const { session, moves } = this.#wanted;
      return session ? others.itemsOf(session, moves, path, known) : { version: 0, items: [] };
    });
    // A server that was restarted knows nothing.
    this.#client.onDidChangeState(({ newState }) => {
      if (newState !== State.Running) this.#sent = undefined;
      else this.#enqueue(() => this.#sendChanges());
    });
    await this.#client.start();
  }

  async #sendChanges(): Promise<void> {
    const client = this.#client;
    if (!client?.isRunning()) return;
    const { session, moves } = this.#wanted;
    const send = <K extends keyof Notifications>(method: K, params: Notifications[K]) =>
      client.sendNotification(method, params);
    const store = session?.store;
    if (this.#sent && (this.#sent.store !== store || this.#sent.id !== session?.id)) {
      this.#sent = undefined;
      await send("piTimeline/branch", { branch: null });
    }
    if (!session || !store) return;
    const items = session.history.items.filter((item) => item.sequence.length > 0);
    const known = new Set(this.#sent?.items);
    const fresh = items.filter((item) => !known.has(item));
    const unrevertable = items.filter((item) => !canRevert(session, item)).map((item) => item.key);
    const isRestSame = moves === this.#sent?.moves && unrevertable.join() === this.#sent.unrevertable;
    if (fresh.length === 0 && items.length === known.size && isRestSame) return;
    this.#sent = { store, id: session.id, items, unrevertable: unrevertable.join(), moves };
    for (const batch of batches(fresh, BATCH, (item) => item.changes.length + 1)) {
      await send("piTimeline/items", { items: batch.map(blameItemOf) });
    }
    const keys = items.map((item) => item.key);
    const { id, workspace } = session;
    await send("piTimeline/branch", {
      branch: { session: id, workspace, storeFolder: store.folder, keys, unrevertable, moves },
    });
  }
}
