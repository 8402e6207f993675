// This folder holds the VS Code plumbing that several features share, and knows nothing of sessions. This file
// registers commands, and shows notifications, dialogs and progress.
import { commands, type Disposable, ProgressLocation, window } from "vscode";
import { messageOf } from "../../core/words.ts";

/** Notifications make a link of `[a](command:b)`, and pickers an icon of `$(c)`. An invisible space stops both. */
export const asPlainText = (text: string) => text.replace(/([\]$])\(/g, "$1\u200b(");

/** A notification without a button is cut to one line, which holds about this much. */
const ONE_LINE = 55;
const buttonsFor = (message: string) => (message.length > ONE_LINE ? ["OK"] : []);

export const inform = (message: string) =>
  void window.showInformationMessage(asPlainText(message), ...buttonsFor(message));
export const warn = (message: string) => void window.showWarningMessage(asPlainText(message), ...buttonsFor(message));

/** A failure that is shown with a button, which runs a command. */
export class ErrorWithButton extends Error {
  readonly button: string;
  readonly command: [id: string, ...args: unknown[]];

  constructor(cause: string, button: string, ...command: ErrorWithButton["command"]) {
    super(cause);
    this.button = button;
    this.command = command;
  }
}

/** Shows `failure`, a colon and the error's message, which must be a clause. */
export async function showFailure(failure: string, error: unknown): Promise<void> {
  const message = `${failure}: ${messageOf(error).replace(/\.$/, "")}.`;
  if (!(error instanceof ErrorWithButton)) warn(message);
  else if (await window.showWarningMessage(asPlainText(message), error.button))
    await commands.executeCommand(...error.command);
}

/** Registers the command `piTimeline.<name>`. An error that it throws is shown by `showFailure`. */
export function registerCommand<Args extends unknown[]>(
  name: string,
  failure: string,
  run: (...args: Args) => unknown,
): Disposable {
  return commands.registerCommand(`piTimeline.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      void showFailure(failure, error);
    }
  });
}

/** Asks in a modal dialog, and returns the chosen button. Dialogs show their text without interpreting it. */
export function ask<T extends string>(question: string, paragraphs: (string | undefined)[], ...buttons: T[]) {
  return window.showWarningMessage(
    question,
    { modal: true, detail: paragraphs.filter(Boolean).join("\n\n") },
    ...buttons,
  );
}

/** Work that takes longer than this gets a notification; quicker work would only make one flash. */
const SLOW_MS = 600;

export async function withProgress<T>(title: string, work: Promise<T>): Promise<T> {
  const settled = work.catch(() => {});
  const options = { location: ProgressLocation.Notification, title };
  const timer = setTimeout(() => window.withProgress(options, () => settled), SLOW_MS);
  return work.finally(() => clearTimeout(timer));
}
