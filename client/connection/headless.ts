import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { type BridgeState, type Choice, HEADLESS_VARIABLE, type Outcome } from "../../core/protocol.ts";
import type { Store } from "../../core/store/store.ts";
import { firstLine } from "../../core/words.ts";
import type { Launch } from "./find-pi.ts";
import type { Bridge, ConnectionServer } from "./server.ts";
import { prepareToOpen } from "./session-folder.ts";

/**
 * An idle headless Pi lives long enough to serve a preview and then its restore. It must not live much longer, because
 * it holds the session's lease.
 */
const IDLE_MS = 3000;
const START_MS = 60_000;
/** How long to wait for a Pi that is reconnecting, or for another window's headless Pi to give up the lease. */
const LEASE_MS = IDLE_MS + 3000;
const EXIT_MS = 20_000;

/** MCP is one of Pi's extensions, so no server starts. Even a Pi that is too old for the bridge knows each flag. */
const FLAGS = ["--mode", "rpc", "--offline", "--no-extensions", "--no-skills"];

interface HeadlessPi {
  session: string;
  bridge: Promise<Bridge>;
  /** Closes Pi's standard input, which makes it exit. */
  stop?(): Promise<unknown>;
  users: number;
  idle?: NodeJS.Timeout;
}

/** What must be known of a session to find or start a Pi for it. */
interface RequestedSession {
  id: string;
  cwd: string;
  file: string | undefined;
  live: Bridge | undefined;
  store: Store | undefined;
  recordedBy: readonly string[] | undefined;
  refresh(): Promise<void>;
}

interface HeadlessOptions {
  server: ConnectionServer;
  launch(args: string[], recordedBy: readonly string[] | undefined): Launch;
  log(message: string): void;
}

/** Gives each request a bridge: the session's own Pi, or one without a terminal that is started for the purpose. */
export class HeadlessPis {
  readonly #options: HeadlessOptions;
  readonly #bySession = new Map<string, HeadlessPi>();
  readonly #started = new Set<HeadlessPi>();

  constructor(options: HeadlessOptions) {
    this.#options = options;
  }

  async withBridge<T>(session: RequestedSession, work: (bridge: Bridge) => Promise<T>): Promise<T> {
    if (session.live) return work(session.live);
    const pi = this.#bySession.get(session.id) ?? this.#add(session);
    pi.users++;
    clearTimeout(pi.idle);
    try {
      const bridge = await pi.bridge;
      if (this.#options.server.bridges.has(bridge)) return await work(bridge);
    } catch (error) {
      this.#forget(pi);
      throw error;
    } finally {
      if (--pi.users === 0) pi.idle = setTimeout(() => this.#end(pi), IDLE_MS).unref();
    }
    // That Pi has died, or moved on to a fork.
    this.#forget(pi);
    return this.withBridge(session, work);
  }

  /**
   * Runs `work`, and lets the session's headless Pi then stay idle for longer than usual, as more such work is likely to
   * follow. `endAll` must end it as soon as the user may want the session in another Pi.
   */
  async lingerAfter(session: string, ms: number, work: () => Promise<void>): Promise<void> {
    await work();
    const pi = this.#bySession.get(session);
    if (pi?.users !== 0) return;
    clearTimeout(pi.idle);
    pi.idle = setTimeout(() => this.#end(pi), ms).unref();
  }

  /**
   * Forks after a prompt, and then has the fork's bridge sync the files if asked to. Both are one request, so that a
   * headless Pi lives until the end. `fork` is absent if no fork was made.
   */
  fork(
    session: RequestedSession,
    prompt: string,
    sync?: { token?: string; choice: Choice },
  ): Promise<{ outcome: Outcome; fork?: BridgeState }> {
    return this.withBridge(session, async ({ peer, state: { pid } }) => {
      const arrival = this.#options.server
        .nextBridge((state) => state.pid === pid && state.session !== session.id, AbortSignal.timeout(START_MS))
        .catch(() => undefined);
      const forked = await peer.request("fork", { prompt, ...(sync?.token && { token: sync.token }) });
      if (forked.kind !== "done") return { outcome: forked };
      const bridge = await arrival;
      if (!bridge) throw new Error("Pi did not connect again with the new session, so no file was put back");
      const synced = sync
        ? await bridge.peer.request("restore", { action: { op: "sync" }, choice: sync.choice })
        : undefined;
      const hasSynced = synced && synced.kind !== "nothing";
      const outcome = hasSynced ? { ...synced, message: `${forked.message} ${synced.message}` } : forked;
      return { outcome, fork: bridge.state };
    });
  }

  /** Ends the headless Pis that no request is using. Settles once they have exited and given up their leases. */
  async endAll(): Promise<void> {
    const idle = [...this.#started].filter((pi) => pi.users === 0);
    await Promise.all(idle.map((pi) => this.#end(pi)));
  }

  #add(session: RequestedSession): HeadlessPi {
    const pi: HeadlessPi = {
      session: session.id,
      users: 0,
      bridge: this.#awaitLease(session).then(() => this.#start(session, pi)),
    };
    this.#bySession.set(session.id, pi);
    return pi;
  }

  #forget(pi: HeadlessPi): void {
    if (this.#bySession.get(pi.session) === pi) this.#bySession.delete(pi.session);
  }

  async #end(pi: HeadlessPi): Promise<void> {
    this.#forget(pi);
    await pi.stop?.();
    this.#started.delete(pi);
  }

  async #awaitLease(session: RequestedSession): Promise<void> {
    await session.refresh();
    for (const deadline = Date.now() + LEASE_MS; !session.live && session.store?.isRunning(session.id); ) {
      if (Date.now() > deadline) {
        throw new Error(
          "a Pi that is not connected to this window has the session open. Do it there, or close that Pi",
        );
      }
      await sleep(100);
    }
  }

  async #start({ id, cwd, file, live, recordedBy }: RequestedSession, pi: HeadlessPi): Promise<Bridge> {
    if (live) return live;
    if (!file) throw new Error("this session was not saved, and its Pi has closed");
    prepareToOpen(file, cwd);
    const { program, args, env } = this.#options.launch([...FLAGS, "--session", file], recordedBy);
    const child = spawn(program, [args].flat(), {
      cwd,
      env: { ...process.env, ...env, [HEADLESS_VARIABLE]: "1" },
      stdio: ["pipe", "ignore", "pipe"],
      windowsHide: true,
      windowsVerbatimArguments: typeof args === "string",
    });
    const exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    pi.stop = () => {
      child.stdin.end();
      setTimeout(() => child.kill(), EXIT_MS).unref();
      return exited;
    };
    this.#started.add(pi);
    let errorText = "";
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (data: string) => {
      const text = stripVTControlCharacters(data);
      // Without its extensions Pi may warn of a missing model, which a restore does not need.
      if (!text.startsWith("Warning:")) errorText ||= firstLine(/^\w*Error\b.*/m.exec(text)?.[0] ?? text);
      this.#options.log(`Headless Pi: ${text.trimEnd()}`);
    });
    const failed = new AbortController();
    const fail = (cause: string) => failed.abort(new Error(cause));
    child.on("error", (error) => fail(`Pi could not be started (${error.message})`));
    child.on("close", (code) => fail(`Pi ended before it connected (${errorText || `exit code ${code}`})`));
    const timer = setTimeout(fail, START_MS, "Pi started but did not connect to this window");
    return this.#options.server
      .nextBridge((state) => state.headless && state.session === id, failed.signal)
      .finally(() => clearTimeout(timer));
  }
}
