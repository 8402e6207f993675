import type { Author, ComparedFile } from "../../core/history/compare.ts";
import { REVERTED } from "../diff/file-diff.ts";
import type { PromptStatus } from "../model/status.ts";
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

const STATUS_BADGES: Partial<Record<PromptStatus, Badge[]>> = {
  running: [{ label: "Running", detail: "Pi is still at work on this prompt." }],
  undone: [{ label: "Undone", detail: "Pi's changes for this prompt were taken back." }],
  reverted: [REVERTED.all],
  interrupted: [INTERRUPTED],
};

export const statusBadges = (status: PromptStatus): Badge[] => STATUS_BADGES[status] ?? [];
