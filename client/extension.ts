import type { ExtensionContext } from "vscode";

/**
 * VS Code loads the extensions that start together before it calls any of them, so ours is loaded only here. It holds
 * back each command, view and file that needs the extension until this has settled.
 */
export async function activate(context: ExtensionContext): Promise<void> {
  const { register } = await import("./register.ts");
  register(context);
}
