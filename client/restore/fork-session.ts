import type { BridgeState, Outcome } from "../../core/protocol.ts";
import type { LinkServer } from "../link/server.ts";
import type { TrackedSession } from "../model/session.ts";
import type { HeadlessPis } from "../pi/headless.ts";

const CONNECT_MS = 60_000;

/**
 * Forks after a prompt, then has the fork's bridge sync the files if asked to. It is one piece of work, so that a
 * headless Pi lives to the end of it. `fork` is absent if none was made.
 */
export function forkSession(
  { link, headless }: { link: LinkServer; headless: HeadlessPis },
  session: TrackedSession,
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
