import type { Author, ComparedFile } from "../../core/history/compare.ts";
import type { Prompt } from "../../core/history/history.ts";
import type { Session } from "../model/session.ts";
import { isRunning } from "../model/status.ts";
import type { Badge } from "./messages.ts";

export const sentence = (clause: string) => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;

const AUTHORS: Record<Author, Badge[]> = {
  pi: [],
  other: [{ label: "Not Pi's", detail: "You or another program changed it. Undo leaves it alone." }],
  restore: [{ label: "Restored", detail: "An undo, a revert or another restore changed it." }],
  mixed: [{ label: "Partly Pi's", detail: "Pi and someone else both changed it." }],
};

export const INTERRUPTED = {
  label: "Interrupted",
  detail: "Pi ended before the prompt did. What its last tool call wrote may be missing here.",
};

const NAMED = {
  ignored: [{ label: "Ignored", detail: "It is ignored, and is shown only because Pi named it." }],
  outside: [{ label: "Outside the workspace", detail: "It is shown only because Pi named it." }],
  unscanned: [],
};

export const fileBadges = ({ author, named }: ComparedFile): Badge[] => [
  ...AUTHORS[author],
  ...(named ? NAMED[named] : []),
];

export function promptBadges(session: Session, prompt: Prompt): Badge[] {
  const { key } = prompt;
  if (isRunning(session, key)) return [{ label: "Running", detail: "Pi is still at work on this prompt." }];
  if (session.history.stacks.undone.has(key))
    return [{ label: "Undone", detail: "Pi's changes for this prompt were taken back." }];
  return session.wasInterrupted(prompt) ? [INTERRUPTED] : [];
}
