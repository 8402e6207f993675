import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { BridgeState, Outcome } from "../../core/protocol.ts";
import { HEADLESS_VARIABLE } from "../../core/protocol.ts";
import type { Store } from "../../core/store/store.ts";
import { firstLine } from "../../core/words.ts";
import type { Launch } from "./find-pi.ts";
import type { Bridge, ConnectionServer } from "./server.ts";

/** Long enough to serve a preview and its restore; short, because the session's lease is held meanwhile. */
const IDLE_MS = 3000;
const START_MS = 60_000;
/** A Pi that is reconnecting, or another window's headless one, is given this long. */
const LEASE_MS = IDLE_MS + 3000;
const EXIT_MS = 20_000;

const FLAGS = ["--mode", "rpc", "--offline", "--no-extensions", "--no-mcp", "--no-skills"];

interface Helper {
  session: string;
  bridge: Promise<Bridge>;
  /** Closes its stdin, at which Pi exits. */
  stop?(): Promise<unknown>;
  users: number;
  idle?: NodeJS.Timeout;
}

/** What must be known of a session to find or start a Pi for it. */
export interface RequestedSession {
  id: string;
  cwd: string;
  file: string | undefined;
  live: Bridge | undefined;
  store: Store | undefined;
  refresh(): Promise<void>;
}

export interface HeadlessNeeds {
  link: ConnectionServer;
  launch(args: string[]): Launch;
  log(message: string): void;
}

/** Gives each request a bridge: the session's own Pi, or one without a terminal that is started for the purpose. */
export class HeadlessPis {
  readonly #needs: HeadlessNeeds;
  /** By session. */
  readonly #helpers = new Map<string, Helper>();
  readonly #started = new Set<Helper>();

  constructor(needs: HeadlessNeeds) {
    this.#needs = needs;
  }

  async withBridge<T>(session: RequestedSession, work: (bridge: Bridge) => Promise<T>): Promise<T> {
    if (session.live) return work(session.live);
    const helper = this.#helpers.get(session.id) ?? this.#add(session);
    helper.users++;
    clearTimeout(helper.idle);
    try {
      const bridge = await helper.bridge;
      if (this.#needs.link.bridges.has(bridge)) return await work(bridge);
    } catch (error) {
      this.#forget(helper);
      throw error;
    } finally {
      if (--helper.users === 0) helper.idle = setTimeout(() => this.#end(helper), IDLE_MS).unref();
    }
    // That Pi has died, or moved on to a fork.
    this.#forget(helper);
    return this.withBridge(session, work);
  }

  /** Settles once those that no request is using have exited, and so given up their leases. */
  async endAll(): Promise<void> {
    const idle = [...this.#started].filter((helper) => helper.users === 0);
    await Promise.all(idle.map((helper) => this.#end(helper)));
  }

  #add(session: RequestedSession): Helper {
    const helper: Helper = {
      session: session.id,
      users: 0,
      bridge: this.#awaitLease(session).then(() => this.#start(session, helper)),
    };
    this.#helpers.set(session.id, helper);
    return helper;
  }

  #forget(helper: Helper): void {
    if (this.#helpers.get(helper.session) === helper) this.#helpers.delete(helper.session);
  }

  async #end(helper: Helper): Promise<void> {
    this.#forget(helper);
    await helper.stop?.();
    this.#started.delete(helper);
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

  async #start({ id, cwd, file, live }: RequestedSession, helper: Helper): Promise<Bridge> {
    if (live) return live;
    if (!file) throw new Error("this session was not saved, and its Pi has closed");
    // Pi would make an empty session in its place.
    if (!existsSync(file)) throw new Error(`the session file ${file} is gone`);
    if (!existsSync(cwd)) throw new Error(`the session's folder ${cwd} is gone`);
    const { program, args, env } = this.#needs.launch([...FLAGS, "--session", file]);
    const child = spawn(program, [args].flat(), {
      cwd,
      env: { ...process.env, ...env, [HEADLESS_VARIABLE]: "1" },
      stdio: ["pipe", "ignore", "pipe"],
      windowsHide: true,
      windowsVerbatimArguments: typeof args === "string",
    });
    const exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    helper.stop = () => {
      child.stdin.end();
      setTimeout(() => child.kill(), EXIT_MS).unref();
      return exited;
    };
    this.#started.add(helper);
    let complaint = "";
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (data: string) => {
      const text = stripVTControlCharacters(data);
      // Without its extensions Pi may warn of a missing model, which a restore does not need.
      if (!text.startsWith("Warning:")) complaint ||= firstLine(/^\w*Error\b.*/m.exec(text)?.[0] ?? text);
      this.#needs.log(`Headless Pi: ${text.trimEnd()}`);
    });
    const failed = new AbortController();
    const fail = (cause: string) => failed.abort(new Error(cause));
    child.on("error", (error) => fail(`Pi could not be started (${error.message})`));
    child.on("close", (code) => fail(`Pi ended before it connected (${complaint || `exit code ${code}`})`));
    const timer = setTimeout(fail, START_MS, "Pi started but did not connect to this window");
    return this.#needs.link
      .nextBridge((state) => state.headless && state.session === id, failed.signal)
      .finally(() => clearTimeout(timer));
  }
}

const CONNECT_MS = 60_000;

/**
 * Forks after a prompt, then has the fork's bridge sync the files if asked to. It is one piece of work, so that a
 * headless Pi lives to the end of it. `fork` is absent if none was made.
 */
export function forkSession(
  { link, headless }: { link: ConnectionServer; headless: HeadlessPis },
  session: RequestedSession,
  { prompt, sync }: { prompt: string; sync: boolean },
): Promise<{ outcome: Outcome; fork?: BridgeState }> {
  return headless.withBridge(session, async ({ peer, state: { pid } }) => {
    const arrival = link
      .nextBridge((state) => state.pid === pid && state.session !== session.id, AbortSignal.timeout(CONNECT_MS))
      .catch(() => undefined);
    const forked = await peer.request("fork", { prompt });
    if (forked.kind !== "done") return { outcome: forked };
    const bridge = await arrival;
    if (!bridge) throw new Error("Pi did not connect again with the new session, so no file was put back");
    const synced = sync ? await bridge.peer.request("restore", { action: { op: "sync" } }) : undefined;
    const isNews = synced && synced.kind !== "nothing";
    const outcome = isNews ? { ...synced, message: `${forked.message} ${synced.message}` } : forked;
    return { outcome, fork: bridge.state };
  });
}
