import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";
import { timelineRoot } from "../../core/locations.ts";
import { limitsFrom } from "./limits.ts";
import { createPagedReadTool } from "./tool.ts";

/** True once for each agent folder. */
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
  // This follows every extension's `session_start`, so a `read` that one of them registers there is seen.
  pi.on("resources_discover", (_event, ctx) => {
    const { readTool } = pi.getSettings() as { readTool?: unknown };
    if (readTool === false) return;
    // Another extension's `read` may lead to a sandbox or a remote machine.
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
