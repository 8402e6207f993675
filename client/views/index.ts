import { Disposable, type Memento } from "vscode";
import { registerDiffCommands } from "../diff/commands.ts";
import { registerFileSystem } from "../diff/file-system.ts";
import { linesWorker, quickWorker } from "../diff/worker-client.ts";
import type { Model } from "../model/types.ts";
import { registerExplorerDecorations } from "./explorer.ts";
import { registerRowDecorations } from "./row-decorations.ts";
import { registerTimeline } from "./timeline/view.ts";
import { registerTouchedCommands } from "./touched/commands.ts";
import { registerTouched } from "./touched/view.ts";

/** The side bar's views, and the diffs that they open. */
export function registerViews(model: Model, state: Memento): Disposable {
  return Disposable.from(
    registerTimeline(model),
    registerTouched(model, state),
    quickWorker,
    linesWorker,
    registerFileSystem(model),
    registerDiffCommands(model),
    registerRowDecorations(),
    registerTouchedCommands(model),
    registerExplorerDecorations(model),
  );
}
