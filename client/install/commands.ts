// This folder installs the bridge in Pi's extensions folder, so that a Pi that the window did not start loads it too.
import { commands, Disposable, window } from "vscode";
import { agentDir } from "../connection/find-pi.ts";
import { EMBEDDED_BRIDGE } from "../connection/launch.ts";
import type { Model } from "../model/model.ts";
import { inform, registerCommand, showFailure } from "../shared/messages.ts";
import { Installation } from "./installation.ts";
import { noticeMissingBridge } from "./missing-bridge.ts";

/** Registers Install Bridge and Uninstall Bridge, and brings an installed bridge up to date at once. */
export function registerInstall(model: Model, version: string): Disposable {
  const installation = new Installation(agentDir(), EMBEDDED_BRIDGE, version);
  const checkInstalled = async () => {
    const isInstalled = await installation.isInstalled();
    await commands.executeCommand("setContext", "piTimeline.bridgeInstalled", isInstalled);
    return isInstalled;
  };
  const updated = checkInstalled()
    .then((isInstalled) => (isInstalled ? installation.install() : undefined))
    .catch((error) => void showFailure("The installed bridge could not be updated", error));
  const change = async (method: "install" | "uninstall", message: string) => {
    await updated;
    await installation[method]();
    await checkInstalled();
    inform(message);
  };
  return Disposable.from(
    registerCommand("installBridge", "The bridge was not installed", () =>
      change(
        "install",
        "The bridge is installed, so every Pi loads it. In a Pi that is already running, type /reload.",
      ),
    ),
    registerCommand("uninstallBridge", "The bridge was not removed", () =>
      change("uninstall", "The bridge is removed. Your history is kept, and Start Pi still works."),
    ),
    noticeMissingBridge(model, checkInstalled),
    // Another window may have installed or removed it.
    window.onDidChangeWindowState(({ focused }) => focused && checkInstalled()),
  );
}
