import { sep } from "node:path";
import { baseName, toStoredPath } from "../../core/paths.ts";
import { FileChecker, type TouchedFile } from "../../core/touched/recorded.ts";
import type { FileTouchOperation } from "../../core/touched/types.ts";
import { count, firstLine, listNames, printable } from "../../core/words.ts";
import { fullTime, joined } from "../shared/format.ts";
import { folderRows, inRuns, MOST_CHILDREN, type RowColor, shortFolders, type TreeRow } from "../shared/rows.ts";
import type { TouchedFeed } from "./feed.ts";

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

function colorOf({ operations }: TouchedFile, isGone: boolean): RowColor {
  if (isGone) return "deleted";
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
  const checker = new FileChecker(session.history, session.store, session.workspace);
  const folderOf = shortFolders(feed.files.map((file) => file.displayPath.replaceAll(sep, "/")));
  const rowOf = (file: TouchedFile): TreeRow & { session: string; path: string } => {
    const shown = file.displayPath.replaceAll(sep, "/");
    const name = baseName(shown);
    const { operations } = file;
    const { isGone, notes } = checker.statusOf(file);
    // The operations are spelled out, because M and R mean "modified" and "renamed" in the views beside this one.
    const names = operations.map((operation) => OPERATION_NAMES[operation].toLowerCase()).join(", ");
    const prompts = checker.promptsOf(file);
    const earlier = prompts.length - PROMPTS_IN_TOOLTIP;
    const latest = prompts.slice(-PROMPTS_IN_TOOLTIP).reverse();
    return {
      id: file.path,
      session: session.id,
      path: toStoredPath(session.workspace, file.path),
      look: {
        label: printable(name),
        description: joined(" · ", ...notes, names, !asTree && printable(folderOf(shown))),
        tooltip: joined(
          "\n",
          printable(shown),
          `${names} · ${fullTime(file.lastTimestamp)}`,
          ...notes,
          ...latest.map(({ number, text }) => `Prompt ${number}: ${firstLine(text, 60)}`),
          earlier > 0 && `and ${count(earlier, "earlier prompt")}`,
        ),
        spoken: joined(", ", printable(shown), names, ...notes),
        resource: { name, mark: colorOf(file, isGone) },
        context: operations.every((operation) => operation === "read") ? "touched" : "touched changed",
        command: "piTimeline.openTouched",
      },
    };
  };
  const files = feed.files.filter(
    (file) =>
      (filter.length === 0 || filter.some((kind) => file.operations.includes(kind))) && !checker.neverExisted(file),
  );
  const rows = asTree ? treeRows(files, rowOf) : listRows(files, rowOf);
  return feed.gaps.length > 0 ? [gapsRow(feed.gaps), ...rows] : rows;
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
  const tooltip = `The list may be incomplete: ${listNames(gaps)}.`;
  return { id: "gaps", look: { label: "The list may be incomplete", tooltip, spoken: tooltip, icon: ["info"] } };
}
