import { window } from "vscode";
import { count, listNames } from "../../bridge/core/words.ts";
import { openManyStates, openStates, storeOf } from "../diff/editors.ts";
import { inert } from "../messages.ts";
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
  if (choices.length === 0) return void window.showInformationMessage("No restore has overwritten any of your edits.");
  const placeHolder = "Choose edits to look at. Nothing is written yet.";
  const chosen = choices.length === 1 ? choices[0] : await window.showQuickPick(choices, { placeHolder });
  if (!chosen) return;
  const changes = chosen.changes.map((change) => ({ ...change, before: change.after, after: change.before }));
  if (changes[0] && changes.length === 1) await openStates(session, changes[0], LABEL);
  else await openManyStates(session, changes, `Your overwritten edits to ${count(changes.length, "file")}`);
  // Not a dialog, which would keep the user from reading the diff.
  const question = inert(`Put back your version of ${chosen.names}?`);
  if (await window.showInformationMessage(question, "Recover")) {
    await restore(model, session, { op: "recover", key: chosen.key });
  }
}
