// Shows the files that keep a merge from being made, each in an editor in which the user can settle it.
import { commands, window } from "vscode";
import type { FileState } from "../../core/file-state.ts";
import type { Action, ConflictingFile, Outcome } from "../../core/protocol.ts";
import { printable } from "../../core/words.ts";
import { openAgainstWorking, openState } from "../diff/editors.ts";
import type { Session } from "../model/session.ts";
import { asPlainText, showFailure } from "../shared/messages.ts";

const OTHER_FILE = "Open Another File…";
const OVERWRITE = "Overwrite Later Changes…";
const ASK_PI = "Ask Pi to take it out";

async function open(session: Session, action: Action, { path, line, reason, earlier }: ConflictingFile) {
  const { history } = session;
  const step = action.op === "revert" ? history.find(action.prompt) : history.stacks.undo.at(-1);
  const label = `before ${step?.kind === "prompt" ? `prompt ${step.number}` : "the revert"}`;
  try {
    if (reason === "gone") await openState(session, path, earlier as FileState, `as it was ${label}`);
    else await openAgainstWorking(session, path, earlier as FileState, `${label} ↔ now`, { line });
  } catch (error) {
    void showFailure(`Cannot open ${printable(path)}`, error);
  }
}

/** An action that puts these files back whole, instead of merging. A hunk has none, as that would take back more. */
function overwriting(action: Action, files: readonly ConflictingFile[]): Action | undefined {
  if (action.op === "undo") return { op: "undo" };
  const paths = files.filter(({ earlier }) => earlier !== undefined).map(({ path }) => path);
  return action.op === "revert" && !action.lines && paths.length === files.length
    ? { ...action, overwrite: paths }
    : undefined;
}

/** Opens the first file, and offers the others. Returns the action that the user wants to run instead, if any. */
export async function showConflict(
  session: Session,
  action: Action,
  { message, files }: Extract<Outcome, { kind: "conflict" }>,
  where: string | undefined,
): Promise<Action | undefined> {
  const instead = overwriting(action, files);
  const paths = files.map(({ path }) => path);
  const choices = files
    .filter(({ earlier }) => earlier !== undefined)
    .map((file) => ({ label: asPlainText(printable(file.path)), file }));
  const buttons = [
    ...(action.op === "revert" ? [ASK_PI] : []),
    ...(choices.length > 1 ? [OTHER_FILE] : []),
    instead ? OVERWRITE : "OK",
  ];
  for (let shown = choices[0]; ; ) {
    if (shown) await open(session, action, shown.file);
    const chosen = await window.showWarningMessage(asPlainText([message, where ?? ""].join(" ").trim()), ...buttons);
    if (chosen === ASK_PI) await commands.executeCommand("piTimeline.askToTakeOut", session.id, action, paths);
    if (chosen !== OTHER_FILE) return chosen === OVERWRITE ? instead : undefined;
    shown = await window.showQuickPick(choices, { placeHolder: "Open which file in conflict?" });
  }
}
