import { commands, type ExtensionContext, window } from "vscode";
import { registerBisect } from "./bisect/command.ts";
import { registerBlame } from "./blame/index.ts";
import { registerComments } from "./comments/index.ts";
import { registerDiffCommands } from "./diff/commands.ts";
import { registerFileSystem } from "./diff/file-system.ts";
import { registerDiffHunks } from "./diff/revert-hunk.ts";
import { linesWorker, quickWorker } from "./diff/worker-client.ts";
import { registerExplorerDecorations } from "./explorer/decorations.ts";
import { registerFind } from "./find/index.ts";
import { registerInstall } from "./install/commands.ts";
import { Model, registerContextKeys } from "./model/model.ts";
import { registerRestores } from "./restore/commands.ts";
import { registerReview } from "./review/index.ts";
import { registerMovedProject } from "./session-picker/moved-project.ts";
import { registerSessionPicker } from "./session-picker/picker.ts";
import { registerStatusBar } from "./session-picker/status-bar.ts";
import { registerRowDecorations } from "./shared/row-tree.ts";
import { registerStorage } from "./storage/show.ts";
import { registerTerminals } from "./terminal/terminal.ts";
import { registerTimeline } from "./timeline/view.ts";
import { registerTouched } from "./touched/view.ts";
import { registerViewer } from "./viewer/index.ts";

/** Creates the model, and registers each feature with it. */
export function register(context: ExtensionContext): void {
  const log = window.createOutputChannel("Pi Timeline", { log: true });
  const model = new Model(context.workspaceState, log);
  const review = registerReview(model, context.workspaceState, log);
  // The views come first, as VS Code takes some time to ask for their rows.
  const timeline = registerTimeline(model, () => review.files.settled);
  context.subscriptions.push(
    log,
    model,
    quickWorker,
    linesWorker,
    review,

    timeline,
    registerTouched(model, context.workspaceState, timeline.tree),
    registerRowDecorations(),
    registerExplorerDecorations(model),
    registerContextKeys(model),
    registerStatusBar(model),
    registerSessionPicker(model),
    registerMovedProject(model),

    registerFileSystem(model),
    registerDiffCommands(model),
    registerDiffHunks(model),
    registerViewer(model, review, log),
    registerBlame(model, context.workspaceState, log),
    registerRestores(model),
    registerBisect(model, context.workspaceState),
    registerFind(model, context.workspaceState),

    registerComments(model, context.workspaceState),
    registerInstall(model, context.extension.packageJSON.version),
    registerTerminals(model),
    registerStorage(model),
    commands.registerCommand("piTimeline.showLog", () => log.show()),
  );
}
