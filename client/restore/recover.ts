import { window } from "vscode";
import { type Change, invert } from "../../core/changes.ts";
import { toAbsolutePath } from "../../core/paths.ts";
import { count, listNames } from "../../core/words.ts";
import { inert, inform } from "../commands/messages.ts";
import { openManyStates, openStates, storeOf } from "../diff/editors.ts";
import { quickWorker } from "../diff/worker-client.ts";
import { unsavedAt } from "../link/unsaved.ts";
import type { WindowModel } from "../model/model.ts";
import type { Session } from "../model/types.ts";
import { fullTime } from "../views/time.ts";
import { restore } from "./flow.ts";

const LABEL = "your overwritten edits";

/** Shows edits that a restore overwrote, and puts them back if the user says so. */
export async function recover(model: WindowModel, session: Session): Promise<void> {
  const choices = storeOf(session)
    .recoverable()
    .map(({ key, time, record }) => {
      const names = listNames(record.changes.map((change) => change.path));
      const detail = inert(`Overwritten by: ${record.title}`);
      return { label: inert(names), description: fullTime(time), detail, names, key, changes: record.changes };
    });
  if (choices.length === 0) return inform("There are no overwritten edits to recover.");
  const placeHolder = "Choose edits to look at. Nothing is written yet.";
  const chosen = choices.length === 1 ? choices[0] : await window.showQuickPick(choices, { placeHolder });
  if (!chosen) return;
  const changes = invert(chosen.changes);
  if (changes[0] && changes.length === 1) await openStates(session, changes[0], LABEL);
  else await openManyStates(session, changes, `Your overwritten edits to ${count(changes.length, "file")}`);
  // A dialog would keep the user from reading the diff, and a notification would fade meanwhile.
  const question = { placeHolder: `Put back your version of ${chosen.names}?`, ignoreFocusOut: true };
  if (await window.showQuickPick([{ label: "Recover", description: "or press Escape to leave it" }], question)) {
    await restore(model, session, { op: "recover", key: chosen.key }, await stillAsShown(session, changes));
  }
}

/** The paths that are still as the diff's left side shows them, on disk and in the editor. */
async function stillAsShown(session: Session, changes: readonly Change[]): Promise<Set<string>> {
  const paths = await quickWorker.run(storeOf(session), "stillAsBefore", session.workspace, changes);
  const fileOf = (path: string) => toAbsolutePath(session.workspace, path);
  const unsaved = new Set(unsavedAt(paths.map(fileOf)).map(({ path }) => path));
  return new Set(paths.filter((path) => !unsaved.has(fileOf(path))));
}
