import { commands, type Disposable, window } from "vscode";
import { messageOf } from "../bridge/core/words.ts";

/** Notifications make a link of `[a](command:b)`, and pickers an icon of `$(c)`. An invisible space stops both. */
export const inert = (text: string) => text.replace(/([\]$])\(/g, "$1\u200b(");

export const inform = (message: string) => void window.showInformationMessage(inert(message));

/** Registers `piTimeline.<name>`. What it throws, a clause, is shown after `failure` and a colon. */
export function registerCommand<Args extends unknown[]>(
  name: string,
  failure: string,
  run: (...args: Args) => unknown,
): Disposable {
  return commands.registerCommand(`piTimeline.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      void window.showWarningMessage(inert(`${failure}: ${messageOf(error)}.`));
    }
  });
}
