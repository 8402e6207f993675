// A Pi that the window starts, in a terminal or without one, loads the bridge that ships with the extension.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { workspace } from "vscode";
import { ErrorWithButton } from "../shared/messages.ts";
import { agentDir, findPi, type Launch, launchOf } from "./find-pi.ts";

export const EMBEDDED_BRIDGE = join(import.meta.dirname, "..", "bridge");

const SETTING = "piTimeline.piPath";
const INSTALL = "npm install -g @earendil-works/pi-coding-agent";

/** Throws unless the folder is trusted. `what` begins the clause that says so. */
export function requireTrust(what: string): void {
  if (workspace.isTrusted) return;
  throw new ErrorWithButton(
    `${what} only in a folder that you trust`,
    "Manage Workspace Trust",
    "workbench.trust.manage",
  );
}

/**
 * How to run Pi with the embedded bridge. Throws, with what to do about it, if Pi cannot or may not run. The setting
 * comes first, then `recorded`, the command that last ran the session, and then the PATH.
 */
export function piWithBridge(args: string[], recorded: readonly string[] = []): Launch {
  requireTrust("Pi runs");
  const setting = workspace.getConfiguration().get<unknown>(SETTING);
  const chosen = typeof setting === "string" ? setting : "";
  const isRecordedUsable = !chosen && recorded.length > 0 && recorded.every((path) => existsSync(path));
  const [program, ...script] = isRecordedUsable ? recorded : [];
  const pi = program ?? findPi(chosen);
  if (!pi) {
    const cause = chosen
      ? `the setting ${SETTING} is "${chosen}", which is not a program`
      : `Pi was not found. Install it with "${INSTALL}", or set ${SETTING} to where it is`;
    throw new ErrorWithButton(cause, "Open Setting", "workbench.action.openSettings", SETTING);
  }
  const launch = launchOf(pi, [...script, ...args, "-e", join(EMBEDDED_BRIDGE, "index.js")]);
  // Pi would resolve a relative folder against its own cwd.
  if (process.env.PI_CODING_AGENT_DIR) launch.env.PI_CODING_AGENT_DIR = agentDir();
  return launch;
}
