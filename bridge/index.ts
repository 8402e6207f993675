// The bridge is the Pi extension. Pi calls this file's default export each time that it loads extensions.
import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { HEADLESS_VARIABLE } from "../core/protocol.ts";
import { registerFilesTouchedTracking } from "../core/touched/nested/tracking.ts";
import { tell } from "./pi/display.ts";
import { followSessions } from "./pi/events.ts";
import { registerReadTool } from "./read/index.ts";

/** Earlier ones lack `getSettings`. test/platforms/pi-versions.test.ts runs this one. */
export const OLDEST_PI = "0.99.1";

export default function bridge(pi: ExtensionAPI): void {
  if (!claimBridge(pi)) return;
  if (VERSION.localeCompare(OLDEST_PI, "en", { numeric: true }) < 0) {
    askForNewerPi(pi);
    return;
  }
  followSessions(pi);
  registerFilesTouchedTracking(pi);
  registerReadTool(pi);
}

function askForNewerPi(pi: ExtensionAPI): void {
  const need = `Pi Timeline needs Pi ${OLDEST_PI} or later, and this is Pi ${VERSION}`;
  pi.on("session_start", ({ reason }, ctx) => {
    if (process.env[HEADLESS_VARIABLE]) process.stderr.write(`${need}\n`, () => process.exit(1));
    else if (reason === "startup" || reason === "reload")
      tell(ctx, `${need}. Until you run "pi update", nothing is recorded and nothing can be undone.`, "warning");
  });
}

const CHANNEL = "pi-timeline/bridge";

/** False if another copy of the bridge was loaded first, such as an installed one beside one given by `-e`. */
export function claimBridge(pi: ExtensionAPI): boolean {
  const claim = { isTaken: false };
  pi.events.emit(CHANNEL, claim);
  if (claim.isTaken) return false;
  const release = pi.events.on(CHANNEL, (later) => Object.assign(later as object, { isTaken: true }));
  pi.on("session_shutdown", release);
  return true;
}
