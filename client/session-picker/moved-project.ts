import { commands, type Disposable, window } from "vscode";
import { describeMove, type LikelyMove, linkStore } from "../../core/store/location.ts";
import { likelyMoves, moveToOffer } from "../../core/store/moved.ts";
import { count, printable } from "../../core/words.ts";
import { agentDir } from "../connection/find-pi.ts";
import { rootsOf } from "../model/catalog.ts";
import { type Model, windowFolders } from "../model/model.ts";
import { ask, asPlainText, registerCommand, showFailure } from "../shared/messages.ts";

const FAILURE = "Cannot use the history of a moved project";
const USE = "Use Its History";

const workspaces = () => rootsOf(windowFolders());
const showWelcome = (isShown: boolean) => commands.executeCommand("setContext", "piTimeline.mayHaveMoved", isShown);

async function accept(model: Model, { storeFolder, from, to }: LikelyMove): Promise<void> {
  linkStore(storeFolder, to, from);
  await model.sessions.choose();
  await showWelcome(false);
}

/** Offers a likely history unasked, as long as the folder has none of its own. */
async function offer(model: Model): Promise<void> {
  await model.ready;
  const [move] = workspaces().flatMap((root) => moveToOffer(agentDir(), root) ?? []);
  if (!move) return;
  await showWelcome(true);
  const { question, detail } = describeMove(move);
  const answer = await window.showInformationMessage(asPlainText(`${question} ${detail}`), USE, "Not Now");
  if (answer === USE) await accept(model, move);
}

async function chooseMove(model: Model): Promise<void> {
  const choices = workspaces()
    .flatMap((root) => likelyMoves(agentDir(), root))
    .map((move) => ({
      label: asPlainText(printable(move.from)),
      description: count(move.prompts, "prompt"),
      move,
    }));
  if (choices.length === 0) throw new Error("no project that has left its folder looks like this one");
  const placeHolder = "Where was this project before?";
  const chosen = choices.length === 1 ? choices[0] : await window.showQuickPick(choices, { placeHolder });
  if (!chosen) return;
  const { question, detail } = describeMove(chosen.move);
  if (await ask(question, [detail], USE)) await accept(model, chosen.move);
}

/** A project that was renamed on its disk needs none of this: its store is found without a question. */
export function registerMovedProject(model: Model): Disposable {
  offer(model).catch((error) => showFailure(FAILURE, error));
  return registerCommand("useMovedHistory", FAILURE, () => chooseMove(model));
}
