// The Diff Viewer's scope "Pending": the review's files in the shape of a prompt's, and its buttons as the review's commands.
import { commands, Range } from "vscode";
import { itemsOf, type PendingItem, pick } from "../../core/review/pending.ts";
import { count, printable } from "../../core/words.ts";
import { fileOf } from "../diff/editors.ts";
import type { WindowReview } from "../review/index.ts";
import { changeOf, describePrompts, fileItemsOf, type ListedFile, lasting } from "../review/listed-file.ts";
import { describeSize, type ReviewTarget } from "../review/view.ts";
import { sentence } from "../shared/format.ts";
import type { FileRow, FromViewer, ViewerPrompt } from "./messages.ts";
import { fileBadges, matching, namesOf } from "./prompt-view.ts";

export const PENDING_VIEW = "pending";

const versionOf = (file: ListedFile) =>
  [PENDING_VIEW, file.reviewed.path, file.reviewed.state, file.current.state].join(" ");

/** Finds a file, unless it has changed since the page drew it. */
export function findPending({ files }: WindowReview, path: string, version: string): ListedFile | undefined {
  const file = files.get(path);
  return file && versionOf(file) === version ? file : undefined;
}

function fileRow({ files, decisions }: WindowReview, file: ListedFile): FileRow {
  const rejects = decisions.rejectsIn(file);
  const change = changeOf(file);
  const rowOf = (item: PendingItem, label?: string) => ({
    id: item.id,
    label: label && printable(label),
    prompts: describePrompts(item, files.session?.id),
    reject: rejects.get(item.id),
  });
  return {
    ...namesOf(change),
    version: versionOf(file),
    badges: fileBadges(change),
    reverted: "",
    isFolded: file.named === "ignored",
    canOpen: file.kind !== "deleted",
    canRevert: false,
    canRevertHunks: false,
    pending: [
      ...fileItemsOf(file).map(({ item, label }) => rowOf(item, label)),
      ...file.hunks.map((one) => rowOf(one)),
    ],
  };
}

/** What the page shows, with the first `limit` of the files whose paths contain `filter`. */
export function pendingView(review: WindowReview, number: number, filter: string, limit: number): ViewerPrompt {
  const { all, fault, session } = review.files;
  const found = matching(all, filter);
  const cause = fault ?? (session ? undefined : "the folder is not trusted, or has no snapshots");
  const blank = cause
    ? { icon: "question", detail: sentence(cause) }
    : { icon: "check-all", detail: "What Pi changes appears here until you keep or reject it." };
  const size = found === all ? describeSize(all) : `${found.length} of ${count(all.length, "file")}`;
  return {
    id: PENDING_VIEW,
    scope: "pending",
    number,
    text: "Pi's changes in this project that you have not yet kept, from every prompt and session",
    time: 0,
    badges: [],
    canRevert: false,
    snapshots: undefined,
    baseline: undefined,
    notes: [],
    summary:
      all.length > 0 ? `Pending: ${size}` : cause ? "The pending changes cannot be listed" : "Nothing is pending",
    blank: all.length > 0 ? undefined : blank,
    total: all.length,
    filter,
    files: found.slice(0, limit).map((file) => fileRow(review, file)),
    hasMoreFiles: found.length > limit,
  };
}

type PendingAction = Extract<FromViewer, { type: "fileAction" }>;

export function actOnPending(review: WindowReview, { action, path, item, lines }: PendingAction): unknown {
  const [file, { session }] = [review.files.get(path), review.files];
  const items = file ? itemsOf(file).filter(({ id }) => item === undefined || id === item) : [];
  if (!file || !session || items.length === 0) return undefined;
  const run = (command: string, ...args: unknown[]) => commands.executeCommand(`piTimeline.${command}`, ...args);
  const target: ReviewTarget = { picks: [lasting(file, pick(file, items))], line: lines?.start };
  switch (action) {
    case "openDiff":
      return run("openPendingDiff", target);
    case "openFile":
      return run(action, { path });
    case "comment": {
      const { start = 0, end = 0 } = lines ?? {};
      return run(action, fileOf(session, path), new Range(start, 0, end, 0));
    }
    case "showPromptsOfChange":
      return run(action, items[0]?.prompts, path);
    case "keep":
    case "reject":
    case "cancelRejects":
      return run(action, target);
    default:
      return undefined;
  }
}
