// This folder is the VS Code extension. register.ts joins its features, one to a folder, to the model in model/. Below
// the model lie connection/, which reaches the bridges, and shared/.
import type { ExtensionContext } from "vscode";

/**
 * VS Code loads all the extensions that start together before it activates any of them, so the bulk of ours is loaded
 * only here. VS Code holds back our commands, views and files until this promise has settled.
 */
export async function activate(context: ExtensionContext): Promise<void> {
  const { register } = await import("./register.ts");
  register(context);
}
