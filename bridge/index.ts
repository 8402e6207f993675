// The bridge is the Pi extension. Pi calls this file's default export each time that it loads extensions.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerFilesTouchedTracking } from "../core/touched/nested/tracking.ts";
import { followSessions } from "./pi/events.ts";
import { registerReadTool } from "./read/index.ts";

export default function bridge(pi: ExtensionAPI): void {
  if (!claimBridge(pi)) return;
  followSessions(pi);
  registerFilesTouchedTracking(pi);
  registerReadTool(pi);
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
