import type { Uncovered } from "../../core/changes.ts";
import { contentOf, isFolder, kindOf, modeOf, octalMode } from "../../core/file-state.ts";
import { baseName, parentOf } from "../../core/paths.ts";
import { changedWhile, count, printable } from "../../core/words.ts";
import type { DiffTarget } from "../diff/changes.ts";
import type { MarkedFile } from "../model/status.ts";
import { joined, UNSURE_DETAIL } from "../shared/format.ts";
import { folderRows, inRuns, MOST_CHILDREN, type RowAppearance, shortFolders, type TreeRow } from "../shared/rows.ts";
import { type ChangeSummary, countKey } from "./summaries.ts";
import { linesOfFile } from "./wording.ts";

interface FileRowOptions {
  target: DiffTarget;
  /** Whether Pi's files can be reverted one by one. */
  canRevert: boolean;
  /** Another command for a click, or other words for the menus, than a file of this branch has. */
  look?: Pick<RowAppearance, "command" | "context">;
}

const AUTHORS = {
  pi: undefined,
  restore: undefined,
  other: ["not Pi's", "Someone else changed it. Undo leaves it alone."],
  mixed: ["partly Pi's", "Pi and someone else both changed it."],
};

const NAMED = { ignored: "ignored", outside: "outside the workspace", unscanned: undefined };

const GAPS: Record<Uncovered["why"], string> = {
  ignored: "it is ignored",
  "too large": "it is too large",
  unreadable: "it could not be read",
  special: "it is not a regular file",
  "in use": "another program had locked it",
  "not downloaded": "it is kept only in the cloud",
  live: "another program was writing it",
};

/** Lists the files flat, as Source Control does. A very long list is grouped by folder. */
export function fileRows({ files, counts }: ChangeSummary, owner: FileRowOptions): TreeRow[] {
  const isFlat = files.length <= MOST_CHILDREN;
  const folderOf = isFlat ? shortFolders(files.map(({ path }) => path)) : () => "";
  const rowOf = (file: MarkedFile) =>
    fileRow(file, linesOfFile(counts.get(countKey(file))), folderOf(file.path), owner);
  return isFlat ? files.map(rowOf) : folderRows(files, rowOf, false);
}

function fileRow(
  file: MarkedFile,
  lines: string | undefined,
  folder: string,
  owner: FileRowOptions,
): TreeRow & DiffTarget {
  const { target, canRevert } = owner;
  const reverted = file.reverted && (file.reverted.isWhole ? "reverted" : "partly reverted");
  const { path, from, kind, before, after, unsure } = file;
  const name = baseName(path);
  const byAuthor = target.scope === "between" ? undefined : AUTHORS[file.author];
  const [author, authorInFull] = unsure === undefined ? (byAuthor ?? []) : [changedWhile(unsure), UNSURE_DETAIL];
  const state = after === "absent" ? before : after;
  const hasModes = kindOf(before) === kindOf(after) && kindOf(after) !== "link";
  const facts = [
    reverted,
    lines,
    kindOf(state) === "link" && "link",
    isFolder(state) && "folder",
    hasModes && modeOf(before) !== modeOf(after) && `mode ${octalMode(before)} → ${octalMode(after)}`,
    file.named && NAMED[file.named],
  ];
  const origin = from && `from ${parentOf(from) === parentOf(path) ? baseName(from) : from}`;
  const description = printable(joined(" · ", author, ...facts, folder, origin));
  const fate = printable(joined(" · ", from ? `renamed from ${from}` : kind, unsure !== undefined && author, ...facts));
  return {
    ...target,
    path,
    change: file,
    id: path,
    look: {
      label: printable(name),
      description,
      tooltip: joined("\n", printable(path), fate, authorInFull),
      spoken: joined(", ", printable(name), kind, description),
      // Many icon themes have no icon for a folder.
      icon: isFolder(state) ? ["symbol-folder"] : kindOf(state) === "link" ? ["file-symlink-file"] : undefined,
      resource: {
        name,
        mark: reverted === "reverted" ? "dimmed" : kind,
        badge: kind.charAt(0).toUpperCase() + (unsure === undefined ? "" : "?"),
      },
      context: joined(
        " ",
        "file",
        contentOf(after) && "openable",
        canRevert && file.author !== "other" && reverted !== "reverted" && "revertable",
      ),
      command: "piTimeline.openDiff",
      ...owner.look,
    },
  };
}

export function uncoveredRows(uncovered: readonly Uncovered[], target: DiffTarget): TreeRow[] {
  const rowOf = ({ path, why }: Uncovered): TreeRow & DiffTarget => ({
    ...target,
    path,
    id: `/uncovered ${path}`,
    look: {
      label: printable(baseName(path)),
      description: printable(joined(" · ", `not covered: ${why}`, parentOf(path))),
      tooltip: `${printable(path)}\nNot covered, because ${GAPS[why]}. It has no diff, and Undo cannot put it back.`,
      icon: ["warning", "list.warningForeground"],
      context: "openable",
    },
  });
  const runs = inRuns(uncovered, rowOf, (run) => `${count(run.length, "file")} not covered`);
  return runs.map((row) => (row.children ? { ...row, id: `/uncovered${row.id}` } : row));
}
