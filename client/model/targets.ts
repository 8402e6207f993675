import { window } from "vscode";
import { branchWith } from "../../core/history/attempts.ts";
import type { Item, Prompt } from "../../core/history/history.ts";
import { firstLine } from "../../core/words.ts";
import { asPlainText, ErrorWithButton } from "../shared/messages.ts";
import type { Model } from "./model.ts";
import type { Session } from "./session.ts";
import { statusOf } from "./status.ts";

// These functions find what a command acts on from its argument. Their errors' messages are clauses that can be shown.

/** The target's session or, from the palette, the one that the views show. */
export async function sessionOf(model: Model, target?: Pick<Target, "session">): Promise<Session> {
  await model.ready;
  const session = target?.session ? await model.open(target.session) : model.current;
  if (session) return session;
  if (target?.session) throw new Error("that session is no longer there");
  throw new ErrorWithButton("this folder has no Pi session yet", "Start Pi", "piTimeline.startPi");
}

/** Looks on the session's current branch, and then in its other attempts. */
export function itemOf(session: Session, { key }: Target): Item {
  const item = branchWith(session.history, key)?.find(key);
  if (!item) throw new Error("that prompt is no longer in the session");
  return item;
}

/** VS Code passes nothing for a row that it is just redrawing. */
export function clicked<T>(row: T | undefined): T {
  if (!row) throw new Error("the list changed just as you clicked. Try again");
  return row;
}

/** Lets the user pick one of the prompts, which are listed newest first. */
export async function pickPrompt(
  session: Session,
  prompts: readonly Prompt[],
  placeHolder: string,
): Promise<Prompt | undefined> {
  if (prompts.length === 0) throw new Error("this session has no such prompt");
  const choices = prompts.toReversed().map((prompt) => ({
    label: asPlainText(`${prompt.number}. ${firstLine(prompt.text, 80)}`),
    description: statusOf(session, prompt).replace(/^changed$/, ""),
    prompt,
  }));
  return (await window.showQuickPick(choices, { placeHolder }))?.prompt;
}

/** What every command on a prompt or a file takes: tree rows, the Diff Viewer and hover links all supply it. */
export interface Target {
  session: string;
  /** The key of a prompt or a restore. */
  key: string;
  /** A stored path. */
  path?: string;
  /** Lines of the file as the prompt left it (from 0, end excluded): where a diff opens, or the hunk to revert. */
  lines?: { start: number; end: number };
  /** The stored path that the file has now, if it was renamed after the prompt: where a hunk is reverted, or a version restored. */
  into?: string;
}
