import { statSync } from "node:fs";
import { commands, Disposable } from "vscode";
import { compose, describeChanges } from "../../../core/changes.ts";
import { contentOf } from "../../../core/file-state.ts";
import { printable } from "../../../core/words.ts";
import { inform, registerCommand } from "../../commands/messages.ts";
import { clicked } from "../../commands/targets.ts";
import { fileOf, openState, openStates } from "../../diff/editors.ts";
import type { Model, Session } from "../../model/types.ts";

/** The file itself or, if it is gone, the last content that the branch saw there. */
async function openTouched(session: Session, path: string): Promise<void> {
  const file = fileOf(session, path);
  const stat = statSync(file.fsPath, { throwIfNoEntry: false });
  if (stat?.isDirectory()) return commands.executeCommand("revealInExplorer", file);
  if (stat) return commands.executeCommand("vscode.open", file, { preserveFocus: true });
  const last = session.history.items
    .flatMap((item) => item.sequence.flatMap((changes) => changes.filter((change) => change.path === path)))
    .flatMap(({ before, after }) => [before, after])
    .findLast(contentOf);
  if (!last) throw new Error(`${printable(path)} does not exist now, and no step recorded its content`);
  await openState(session, path, last, "last content");
}

/** From before the first step that changed the file to after the last. Steps that are undone do not count. */
async function openBranchChange(session: Session, path: string): Promise<void> {
  const steps = session.history.stacks.undo;
  const sequence = steps.flatMap((step) => step.sequence);
  const lost = steps.find((step) => step.missing);
  const file = describeChanges(compose(sequence), sequence).find((row) => row.path === path || row.from === path);
  if (file) return openStates(session, file, lost ? "recorded change on this branch" : "whole change on this branch");
  const missing = (lost ?? session.history.prompts.find((prompt) => prompt.missing))?.missing;
  if (missing) throw new Error(`a prompt has no snapshot, because ${missing.detail}`);
  inform(`The steps in effect on this branch leave ${printable(path)} as it was.`);
}

export function registerTouchedCommands(model: Model): Disposable {
  const onRow = (run: typeof openTouched) => (row?: { path: string }) =>
    model.current && run(model.current, clicked(row).path);
  return Disposable.from(
    registerCommand("openTouched", "The file cannot be opened", onRow(openTouched)),
    registerCommand("openBranchChange", "The change cannot be shown", onRow(openBranchChange)),
  );
}
