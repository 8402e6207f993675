import { commands, type ExtensionContext, window } from "vscode";
import { registerContextKeys } from "./commands/context-keys.ts";
import { WindowModel } from "./model/model.ts";
import { registerInstall } from "./pi/install.ts";
import { registerStart } from "./pi/start.ts";
import { registerTerminals } from "./pi/terminals.ts";
import { registerRestores } from "./restore/commands.ts";
import { registerDiffHunks } from "./server/diff-hunks.ts";
import { registerLineAuthors } from "./server/line-authors.ts";
import { registerStorage } from "./storage/show.ts";
import { registerViewer } from "./viewer/index.ts";
import { registerViews } from "./views/index.ts";
import { registerSessionPicker } from "./views/session-picker.ts";
import { registerStatusBar } from "./views/status-bar.ts";

/** Joins each surface to the one model. */
export function register(context: ExtensionContext): void {
  const log = window.createOutputChannel("Pi Timeline", { log: true });
  const model = new WindowModel(context.workspaceState, log);
  context.subscriptions.push(
    log,
    model,
    // The views come first, as VS Code takes some time to ask for their rows.
    registerViews(model, context.workspaceState),
    registerContextKeys(model),
    registerViewer(model, log),
    registerStatusBar(model),
    registerStart(model),
    registerInstall(context.extension.packageJSON.version),
    registerTerminals(model),
    registerRestores(model),
    registerSessionPicker(model),
    registerStorage(model),
    commands.registerCommand("piTimeline.showLog", () => log.show()),
    registerLineAuthors(model, context.workspaceState, log),
    registerDiffHunks(model),
  );
}
