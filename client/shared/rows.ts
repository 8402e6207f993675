// A view describes its rows as plain data, which row-tree.ts shows. This file also groups long lists of rows.
import { baseName, parentOf } from "../../core/paths.ts";
import { count, printable } from "../../core/words.ts";

/** The letters and colours that a file's row can carry. */
export type RowColor = "added" | "modified" | "deleted" | "renamed" | "dimmed" | "plain";

/** All that VS Code is told about a row. It is plain data, and each string is shown as text. */
export interface RowAppearance {
  label: string;
  description?: string;
  tooltip?: string;
  /** What a screen reader says, where the label and description leave something out. */
  spoken?: string;
  /** A codicon and a theme colour. */
  icon?: [id: string, color?: string];
  /** The row gets the icon of the file or folder of this name. */
  resource?: { name: string; isFolder?: boolean; mark?: RowColor; badge?: string };
  /** Words that the menus in package.json look for. */
  context?: string;
  /** The command that a click runs, with the row as its argument. */
  command?: string;
  /** Whether it is open, until the user opens or closes it. */
  startsOpen?: boolean;
}

/** A row of a view. One that stands for a prompt or a file is also what the commands on it take. */
export interface TreeRow {
  /** The id is unique among the row's siblings. VS Code keeps selection and expansion by it. */
  id: string;
  look: RowAppearance;
  children?: (() => TreeRow[]) | undefined;
}

/** How code that makes rows tells its view about work that it has begun in the background. */
export interface BackgroundWork {
  /** Settles once the view's first rows are on screen. A thread that started sooner would slow their drawing. */
  readonly drawn: Promise<void>;
  /** Redraws the rows when this work ends. */
  refreshAfter(work: Promise<unknown>): void;
}

/** VS Code copies every child of an open row on each redraw, so no row gets many more than this. */
export const MOST_CHILDREN = 200;

interface FolderGroup<T> {
  name: string;
  files: T[];
}

/**
 * Files as a tree, one level at a time: folders first, then files, each by name. A folder that holds only a folder
 * shares its row. `depth` is the length of the start that all the paths have in common.
 */
export function folderRows<T extends { path: string }>(
  files: readonly T[],
  rowOf: (file: T) => TreeRow,
  startsOpen: boolean,
  depth = 0,
): TreeRow[] {
  const byFolder = Map.groupBy(files, ({ path }) => path.slice(depth, path.indexOf("/", depth + 1) + 1 || depth));
  const here = (byFolder.get("") ?? []).map((file) => ({ name: file.path.slice(depth), file }));
  byFolder.delete("");
  const folders = [...byFolder.values()].map((inside) => ({ name: sharedFolder(inside, depth), files: inside }));
  const folderRow = ({ name, files: inside }: FolderGroup<T>): TreeRow => ({
    id: `${name}/`,
    look: {
      label: printable(name),
      description: count(inside.length, "file"),
      resource: { name, isFolder: true },
      startsOpen,
    },
    children: () => folderRows(inside, rowOf, startsOpen, depth + name.length + 1),
  });
  return inRuns(
    [...folders.sort(byName), ...here.sort(byName)],
    (entry) => ("file" in entry ? rowOf(entry.file) : folderRow(entry)),
    (run) => printable(`${run[0]?.name} … ${run.at(-1)?.name}`),
  );
}

/** Makes a row for each item or, if there are too many, a row for each run of them. */
export function inRuns<T>(items: readonly T[], rowOf: (item: T) => TreeRow, labelOf: (run: T[]) => string): TreeRow[] {
  if (items.length <= MOST_CHILDREN) return items.map(rowOf);
  return Array.from({ length: Math.ceil(items.length / MOST_CHILDREN) }, (_, index) => {
    const run = items.slice(index * MOST_CHILDREN, (index + 1) * MOST_CHILDREN);
    return {
      id: `/run ${index}`,
      look: { label: labelOf(run), description: count(run.length, "item"), icon: ["ellipsis"] },
      children: () => run.map(rowOf),
    };
  });
}

const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);

function sharedFolder(files: readonly { path: string }[], depth: number): string {
  const first = files[0]?.path ?? "";
  let end = first.lastIndexOf("/");
  for (const { path } of files) {
    while (!path.startsWith(first.slice(0, end + 1))) end = first.lastIndexOf("/", end - 1);
  }
  return first.slice(depth, end);
}

/** A longer folder would be cut off at the side bar's edge. */
const SHORT_FOLDER = 20;

/**
 * Gives the folder to show for each of some paths. A long one keeps its last name, and the names that tell it from the
 * folders of other files of the same name.
 */
export function shortFolders(paths: readonly string[]): (path: string) => string {
  const namesakes = Map.groupBy(
    paths.map((path) => path.split("/")),
    (names) => names.at(-1),
  );
  return (path) => {
    const folder = parentOf(path);
    if (folder.length <= SHORT_FOLDER) return folder;
    const names = folder.split("/");
    const kept = new Set(
      namesakes.get(baseName(path))?.map((other) => names.findIndex((name, at) => name !== other[at])),
    ).add(names.length - 1);
    return names.flatMap((name, at) => (kept.has(at) ? [name] : at === 0 || kept.has(at - 1) ? ["…"] : [])).join("/");
  };
}
