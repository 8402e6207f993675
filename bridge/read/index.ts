// This folder replaces Pi's `read` tool with one that returns text in small pages (see docs/read-tool.md).
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";
import { timelineRoot } from "../../core/locations.ts";
import { limitsFrom } from "./limits.ts";
import { createPagedReadTool } from "./tool.ts";

/** Returns true the first time that it is called for an agent folder. */
function claimFirstStart(): boolean {
  const folder = timelineRoot(getAgentDir());
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, "read-notice-shown"), "", { flag: "wx", mode: 0o600 });
    return true;
  } catch {
    return false;
  }
}

/** Replaces Pi's built-in `read` with the paged one, unless the `readTool` setting is false. */
export function registerReadTool(pi: ExtensionAPI): void {
  // This event comes after every extension's `session_start`, so a `read` tool that one of them adds there is found.
  pi.on("resources_discover", (_event, ctx) => {
    const { readTool } = pi.getSettings() as { readTool?: unknown };
    if (readTool === false) return;
    // Another extension's `read` may go to a sandbox or a remote machine, so only Pi's own is replaced.
    if (pi.getAllTools().find(({ name }) => name === "read")?.sourceInfo.source !== "builtin") return;
    const { limits, warnings } = limitsFrom(readTool);
    pi.registerTool(createPagedReadTool(ctx.cwd, limits, () => pi.getSettings().images?.autoResize));
    for (const warning of warnings) ctx.ui.notify(`Pi Timeline: ${warning}`, "warning");
    if (ctx.hasUI && claimFirstStart()) {
      ctx.ui.notify(
        `Pi Timeline: reads are now paged, ${limits.maxLines} lines or ${limits.maxBytes} bytes at a time. ` +
          `To turn that off, set "readTool": false in Pi's settings.json.`,
        "info",
      );
    }
  });
}
