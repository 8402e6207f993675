import { commands, type ExtensionContext, window } from "vscode";
import { registerContextKeys } from "./commands/context-keys.ts";
import { registerDiffCommands } from "./diff/commands.ts";
import { registerFileSystem } from "./diff/file-system.ts";
import { linesWorker, quickWorker } from "./diff/worker-client.ts";
import { WindowModel } from "./model/model.ts";
import { registerInstall } from "./pi/install.ts";
import { registerStart } from "./pi/start.ts";
import { registerTerminals } from "./pi/terminals.ts";
import { registerRestores } from "./restore/commands.ts";
import { registerDiffHunks } from "./server/diff-hunks.ts";
import { registerLineAuthors } from "./server/line-authors.ts";
import { registerStorage } from "./storage/show.ts";
import { registerViewer } from "./viewer/index.ts";
import { registerExplorerDecorations } from "./views/explorer.ts";
import { registerRowDecorations } from "./views/row-decorations.ts";
import { registerSessionPicker } from "./views/session-picker.ts";
import { registerStatusBar } from "./views/status-bar.ts";
import { registerTimeline } from "./views/timeline/view.ts";
import { registerTouchedCommands } from "./views/touched/commands.ts";
import { registerTouched } from "./views/touched/view.ts";

/** Joins each surface to the one model. */
export function register(context: ExtensionContext): void {
  const log = window.createOutputChannel("Pi Timeline", { log: true });
  const model = new WindowModel(context.workspaceState, log);
  context.subscriptions.push(
    log,
    model,
    quickWorker,
    linesWorker,

    // The views come first, as VS Code takes some time to ask for their rows.
    registerTimeline(model),
    registerTouched(model, context.workspaceState),
    registerTouchedCommands(model),
    registerRowDecorations(),
    registerExplorerDecorations(model),
    registerContextKeys(model),
    registerStatusBar(model),
    registerSessionPicker(model),

    registerFileSystem(model),
    registerDiffCommands(model),
    registerDiffHunks(model),
    registerViewer(model, log),
    registerLineAuthors(model, context.workspaceState, log),
    registerRestores(model),

    registerStart(model),
    registerInstall(context.extension.packageJSON.version),
    registerTerminals(model),
    registerStorage(model),
    commands.registerCommand("piTimeline.showLog", () => log.show()),
  );
}
