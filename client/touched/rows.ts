import { sep } from "node:path";
import { baseName, parentOf, toStoredPath } from "../../core/paths.ts";
import { type FileTouchOperation, letterOf } from "../../core/touched/types.ts";
import { count, firstLine, listNames, printable } from "../../core/words.ts";
import { fullTime, joined } from "../shared/format.ts";
import { folderRows, inRuns, MOST_CHILDREN, type RowColor, type TreeRow } from "../shared/rows.ts";
import type { TouchedFeed } from "./feed.ts";
import type { TouchedFile } from "./worker.ts";

export interface TouchedLayout {
  asTree: boolean;
  /** Only files with one of these operations are listed. If the filter is empty, all files are. */
  filter: readonly FileTouchOperation[];
}

export const OPERATION_NAMES: Record<FileTouchOperation, string> = {
  read: "Read",
  write: "Written",
  edit: "Edited",
  move: "Moved",
  delete: "Deleted",
};

const PROMPTS_IN_TOOLTIP = 8;

/** VS Code shows at most this many characters of a badge. */
const BADGE_LENGTH = 2;

function colorOf({ operations, deleted }: TouchedFile): RowColor {
  if (deleted) return "deleted";
  if (operations.includes("write")) return "added";
  return operations.includes("edit") ? "modified" : operations.includes("move") ? "renamed" : "plain";
}

export function touchedRows(feed: TouchedFeed, { asTree, filter }: TouchedLayout): TreeRow[] {
  const { session } = feed;
  if (feed.fault) {
    const description = printable(feed.fault);
    return [{ id: "fault", look: { label: "The files cannot be listed", description, icon: ["warning"] } }];
  }
  if (!feed.files) return [{ id: "reading", look: { label: "Reading the session…", icon: ["loading~spin"] } }];
  const byEntry = new Map(session.history.prompts.map((prompt) => [prompt.entry, prompt]));
  const rowOf = (file: TouchedFile): TreeRow & { session: string; path: string } => {
    const shown = file.displayPath.replaceAll(sep, "/");
    const name = baseName(shown);
    const { operations } = file;
    const letters = operations.map(letterOf).join("");
    const names = operations.map((operation) => OPERATION_NAMES[operation].toLowerCase()).join(", ");
    const prompts = feed.promptsOf(file, byEntry);
    const earlier = prompts.length - PROMPTS_IN_TOOLTIP;
    const latest = prompts.slice(-PROMPTS_IN_TOOLTIP).reverse();
    return {
      id: file.path,
      session: session.id,
      path: toStoredPath(session.workspace, file.path),
      look: {
        label: printable(name),
        description: joined(" · ", letters.length > BADGE_LENGTH && letters, !asTree && printable(parentOf(shown))),
        tooltip: joined(
          "\n",
          printable(shown),
          `${names} · ${fullTime(file.lastTimestamp)}`,
          ...latest.map(({ number, text }) => `Prompt ${number}: ${firstLine(text, 60)}`),
          earlier > 0 && `and ${count(earlier, "earlier prompt")}`,
        ),
        spoken: `${printable(shown)}, ${names}`,
        resource: { name, mark: colorOf(file), badge: letters.slice(-BADGE_LENGTH) },
        context: letters === "R" ? "touched" : "touched changed",
        command: "piTimeline.openTouched",
      },
    };
  };
  const files = feed.files.filter(
    (file) => filter.length === 0 || filter.some((kind) => file.operations.includes(kind)),
  );
  const rows = asTree ? treeRows(files, rowOf) : listRows(files, rowOf);
  return feed.gaps.length > 0 && rows.length > 0 ? [...rows, gapsRow(feed.gaps)] : rows;
}

function treeRows(files: readonly TouchedFile[], rowOf: (file: TouchedFile) => TreeRow): TreeRow[] {
  const placed = files.map((file) => ({ path: file.displayPath.replaceAll(sep, "/"), file }));
  return folderRows(placed, ({ file }) => rowOf(file), files.length <= MOST_CHILDREN);
}

function listRows(files: readonly TouchedFile[], rowOf: (file: TouchedFile) => TreeRow): TreeRow[] {
  const rows = files.slice(0, MOST_CHILDREN).map(rowOf);
  const older = files.slice(MOST_CHILDREN);
  if (older.length === 0) return rows;
  const rangeOf = (run: TouchedFile[]) => printable(`${run[0]?.displayPath} … ${run.at(-1)?.displayPath}`);
  return rows.concat({
    id: "older",
    look: { label: "Older", description: count(older.length, "file"), icon: ["layers"] },
    children: () => inRuns(older, rowOf, rangeOf),
  });
}

function gapsRow(gaps: readonly string[]): TreeRow {
  const tooltip = `Some tool calls may have touched files that are not listed: ${listNames(gaps)}.`;
  return { id: "gaps", look: { label: "The list may be incomplete", tooltip, icon: ["info"] } };
}
