import { window } from "vscode";
import type { Item, Prompt } from "../bridge/core/history.ts";
import { firstLine } from "../bridge/core/words.ts";
import { inert, Remediable } from "./messages.ts";
import type { Session, Target } from "./model/types.ts";

// From a command's argument to what it acts on. Each throws an error whose message is a clause ready to show.

/** The target's session or, from the palette, the one that the views show. */
export async function sessionOf<S extends Session>(
  model: { ready: Promise<void>; current: S | undefined; open(id: string): Promise<S | undefined> },
  target?: Pick<Target, "session">,
): Promise<S> {
  await model.ready;
  const session = target?.session ? await model.open(target.session) : model.current;
  if (session) return session;
  if (target?.session) throw new Error("that session is no longer there");
  throw new Remediable("this folder has no Pi session yet", "Start Pi", "piTimeline.startPi");
}

export function itemOf(session: Session, { key }: Target): Item {
  const item = session.history.find(key);
  if (!item) throw new Error("that prompt is not on the session's current branch");
  return item;
}

/** Offers the prompts newest first. */
export async function pickPrompt(prompts: readonly Prompt[], placeHolder: string): Promise<Prompt | undefined> {
  if (prompts.length === 0) throw new Error("this session has no such prompt");
  const choices = prompts.toReversed().map((prompt) => ({
    label: inert(`${prompt.number}. ${firstLine(prompt.text, 80)}`),
    description: prompt.missing ? "snapshot missing" : prompt.isStep ? "" : "no change",
    prompt,
  }));
  return (await window.showQuickPick(choices, { placeHolder }))?.prompt;
}
