import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerFilesTouchedTracking } from "../core/touched/nested/tracking.ts";
import { followSessions } from "./pi/events.ts";
import { claimBridge } from "./pi/single-copy.ts";
import { registerReadTool } from "./read/index.ts";

export default function bridge(pi: ExtensionAPI): void {
  if (!claimBridge(pi)) return;
  followSessions(pi);
  registerFilesTouchedTracking(pi);
  registerReadTool(pi);
}
