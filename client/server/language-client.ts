import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { LogOutputChannel } from "vscode";
import type * as Library from "vscode-languageclient/node";
import type { Item } from "../../core/history/history.ts";
import type { Move } from "../../core/text/lineage.ts";
import { clip, messageOf } from "../../core/words.ts";
import type { Session } from "../model/session.ts";
import { batches } from "../shared/pacing.ts";
import { PROMPT_LENGTH } from "./markdown.ts";
import { BRANCH, type BranchMessage, COMMANDS, WORKS, type WorkMessage } from "./messages.ts";

// A bundle of its own, since the library is slow to load. The host is let go between reading, running and starting it.
const PAUSE_MS = 5;

/** Roughly how many changes go in one message, so that none holds up the extension host. */
const BATCH = 5000;

function workOf(item: Item): WorkMessage {
  const { kind, key, time, sequence } = item;
  const [number, text] = item.kind === "prompt" ? [item.number, clip(item.text.trim(), PROMPT_LENGTH)] : [0, ""];
  return { kind, key, time, sequence, number, text };
}

/** Runs the language server, and keeps it up with one session. */
export class Server {
  #client: Library.LanguageClient | undefined;
  readonly #log: LogOutputChannel;
  #wanted: { session: Session | undefined; moves: readonly Move[] } = { session: undefined, moves: [] };
  #told: { store: Session["store"]; id: string; items: Item[]; running: string; moves: readonly Move[] } | undefined;
  #telling = Promise.resolve();

  constructor(log: LogOutputChannel) {
    this.#log = log;
    this.#enqueue(() => this.#start());
  }

  follow(session: Session | undefined, moves: readonly Move[]): void {
    this.#wanted = { session, moves };
    this.#enqueue(() => this.#tell());
  }

  dispose(): void {
    this.#enqueue(async () => this.#client?.dispose());
  }

  #enqueue(work: () => Promise<void>): void {
    this.#telling = this.#telling.then(work).catch((error) => this.#log.warn(`Line hovers: ${messageOf(error)}`));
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
    // A server that was restarted knows nothing.
    this.#client.onDidChangeState(({ newState }) => {
      if (newState !== State.Running) this.#told = undefined;
      else this.#enqueue(() => this.#tell());
    });
    await this.#client.start();
  }

  async #tell(): Promise<void> {
    const client = this.#client;
    if (!client?.isRunning()) return;
    const { session, moves } = this.#wanted;
    const send = (branch: BranchMessage | null) => client.sendNotification(BRANCH, { branch });
    const store = session?.store;
    if (this.#told && (this.#told.store !== store || this.#told.id !== session?.id)) {
      this.#told = undefined;
      await send(null);
    }
    if (!session || !store) return;
    const items = session.history.items.filter((item) => item.sequence.length > 0);
    const known = new Set(this.#told?.items);
    const fresh = items.filter((item) => !known.has(item));
    const running = session.bridge?.running ?? [];
    const isRestSame = moves === this.#told?.moves && running.join() === this.#told.running;
    if (fresh.length === 0 && items.length === known.size && isRestSame) return;
    this.#told = { store, id: session.id, items, running: running.join(), moves };
    for (const batch of batches(fresh, BATCH, (item) => item.changes.length + 1)) {
      await client.sendNotification(WORKS, { works: batch.map(workOf) });
    }
    const keys = items.map((item) => item.key);
    await send({ session: session.id, workspace: session.workspace, storeFolder: store.folder, keys, running, moves });
  }
}
