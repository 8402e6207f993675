import { commands, Disposable, type TerminalShellExecution, window } from "vscode";
import { realPath } from "../../core/locations.ts";
import { contains } from "../../core/paths.ts";
import { type Model, windowFolders } from "../model/model.ts";

/** A Pi with the bridge connects well within this time. */
const CONNECT_MS = 4000;

/** A command line that starts Pi for a conversation, and not one such as `pi install`. */
const STARTS_PI =
  /^(\w+=\S*\s+)*(\S*[\\/])?pi(\.cmd|\.exe)?(?=\s|$)(?!\s+(install|remove|uninstall|update|list|config|auth|mcp)\b)/;

const MESSAGE = "The Pi in your terminal has not connected. Without the bridge, what it changes cannot be undone.";

/** Offers to install the bridge, once, when a Pi that the user started in one of the window's terminals lacks it. */
export function noticeMissingBridge(model: Model, isInstalled: () => Promise<boolean>): Disposable {
  const running = new Set<TerminalShellExecution>();
  let hasOffered = false;

  async function follow(execution: TerminalShellExecution): Promise<void> {
    const { commandLine, cwd } = execution;
    const isHere = !cwd || windowFolders().some((folder) => contains(folder, realPath(cwd.fsPath)));
    if (!isHere || !STARTS_PI.test(commandLine.value.trim())) return;
    running.add(execution);
    const connecting = model.server.nextBridge((state) => !state.headless, AbortSignal.timeout(CONNECT_MS));
    const isMissing = !(await connecting.catch(() => undefined)) && !(await isInstalled());
    if (!running.delete(execution) || !isMissing || hasOffered) return;
    hasOffered = true;
    if (await window.showWarningMessage(MESSAGE, "Install Bridge"))
      await commands.executeCommand("piTimeline.installBridge");
  }

  return Disposable.from(
    window.onDidStartTerminalShellExecution(({ execution }) => follow(execution)),
    window.onDidEndTerminalShellExecution(({ execution }) => running.delete(execution)),
  );
}
