import { type ExtensionContext, window } from "vscode";
import { registerContextKeys } from "./context-keys.ts";
import { WindowModel } from "./model/model.ts";
import { registerViews } from "./views/index.ts";

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("Pi Timeline", { log: true });
  const model = new WindowModel(context.workspaceState, log);
  context.subscriptions.push(log, model, registerContextKeys(model), registerViews(model, context.workspaceState));
}
