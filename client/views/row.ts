import type { DiffTarget } from "../diff/changes.ts";

/** The letters and colours that a file's row can carry. */
export type RowMark = "added" | "modified" | "deleted" | "renamed" | "dimmed" | "plain";

/** All that VS Code is told about a row. It is plain data, and each string is shown as text. */
export interface Look {
  label: string;
  description?: string;
  tooltip?: string;
  /** What a screen reader says, where the label and description leave something out. */
  spoken?: string;
  /** A codicon and a theme colour. */
  icon?: [id: string, color?: string];
  /** Gives the row the icon of the file or folder of this name. */
  resource?: { name: string; isFolder?: boolean; mark?: RowMark; badge?: string };
  /** Words that the menus in package.json look for. */
  context?: string;
  /** Runs on a click, with the row as its argument. */
  command?: string;
  /** Whether it is open, until the user opens or closes it. */
  startsOpen?: boolean;
}

/** A row of a view. One that stands for a prompt or a file is also what the commands on it take. */
export interface Row extends Partial<DiffTarget> {
  /** Unique among its siblings. VS Code keeps selection and expansion by it. */
  id: string;
  look: Look;
  children?: (() => Row[]) | undefined;
}

/** What the makers of rows need of their view, for work that they begin. */
export interface Background {
  /** Settles once the view's first rows are on screen. Threads that start sooner take the cores that draw them. */
  readonly drawn: Promise<void>;
  /** Says that the rows being made will change when this work ends. */
  awaits(work: Promise<unknown>): void;
}

/** Leaves out the parts that do not apply. */
export const joined = (separator: string, ...parts: (string | false | undefined)[]) =>
  parts.filter(Boolean).join(separator);
