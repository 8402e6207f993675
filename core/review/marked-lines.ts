// The state of one file's review is a single list that holds the lines of the reviewed text and of the current text,
// in order. A line that Pi added is not in the reviewed text, and one that Pi removed is not in the current text. A
// line with both marks is in neither, and is remembered because an undo or a commit may bring it up again.
import { diffLines } from "../text/diff.ts";
import { type Hunk, type Range, sizeOf, within } from "../text/hunks.ts";

/** A prompt behind a change. It may be of another session than the one that is shown. */
export interface PromptName {
  key: string;
  /** Such as `prompt 3 "Add a test"`. */
  title: string;
  session: string | undefined;
  time: number;
}

/** Pi's addition or removal of one line. A keep is of marks, so it holds in every version that has them. */
export interface Mark {
  prompt: PromptName;
  unsure: string | undefined;
  mayHoldEdits: boolean;
}

export interface MarkedLine {
  text: string;
  added?: Mark | undefined;
  removed?: Mark | undefined;
  /** Someone else changed this added line, or inserted it among added lines. */
  edit?: "changed" | "inserted" | undefined;
}

export type MarkedLines = readonly MarkedLine[];

export const isMarked = ({ added, removed }: MarkedLine) => added !== undefined || removed !== undefined;
export const isPending = ({ added, removed }: MarkedLine) => !added !== !removed;
export const marksOf = (lines: MarkedLines) =>
  lines.flatMap(({ added, removed }) => [added, removed].filter((mark) => mark !== undefined));

export const unmarked = (texts: readonly string[]): MarkedLine[] => texts.map((text) => ({ text }));
export const textsOf = (lines: MarkedLines) => lines.map(({ text }) => text);
export const reviewedLines = (lines: MarkedLines) => lines.filter(({ added }) => !added);
export const currentLines = (lines: MarkedLines) => lines.filter(({ removed }) => !removed);

/** Lines that take too long to compare are one hunk. */
export const hunksBetween = (before: readonly string[], after: readonly string[]): Hunk[] =>
  diffLines(before, after) ?? [{ before: { start: 0, end: before.length }, after: { start: 0, end: after.length } }];

/** A hunk from the reviewed lines to the current ones, with its marked lines. */
export interface MarkedHunk extends Hunk {
  lines: MarkedLine[];
}

export function hunksOf(lines: MarkedLines): MarkedHunk[] {
  const hunks: MarkedHunk[] = [];
  let [reviewed, current] = [0, 0];
  let open: MarkedHunk | undefined;
  for (const line of lines) {
    if (!isMarked(line)) open = undefined;
    else if (!open) {
      open = { before: { start: reviewed, end: reviewed }, after: { start: current, end: current }, lines: [] };
      hunks.push(open);
    }
    if (!line.added) reviewed++;
    if (!line.removed) current++;
    if (!open) continue;
    open.lines.push(line);
    [open.before.end, open.after.end] = [reviewed, current];
  }
  return hunks.filter((hunk) => hunk.lines.some(isPending));
}

/** Pi changes the current text to `texts`. The reviewed text stays. */
export function changedByPi(lines: MarkedLines, texts: readonly string[], mark: Mark): MarkedLines {
  const result: MarkedLine[] = [];
  let [next, current] = [0, 0];
  const copyUpTo = (end: number, isRemoved: boolean) => {
    for (let line = lines[next]; line && (line.removed || current < end); line = lines[++next]) {
      result.push(isRemoved && !line.removed ? { ...line, removed: { ...mark } } : line);
      if (!line.removed) current++;
    }
  };
  for (const { before, after } of hunksBetween(textsOf(currentLines(lines)), texts)) {
    copyUpTo(before.start, false);
    copyUpTo(before.end, true);
    for (const text of within(texts, after)) result.push({ text, added: { ...mark } });
  }
  copyUpTo(Infinity, false);
  return lines.some(isPending) ? realigned(result) : interleaved(result);
}

/**
 * Moves the marks to where a diff of the two texts has its hunks, and leaves both texts as they are. Changes that
 * cancel out, such as a line that was removed and later added again, are then no longer pending.
 */
export function realigned(lines: MarkedLines): MarkedLines {
  const [reviewed, current] = [reviewedLines(lines), currentLines(lines)];
  const hunks = hunksBetween(textsOf(reviewed), textsOf(current));
  const changed = hunks.flatMap(({ before, after }) => [...within(reviewed, before), ...within(current, after)]);
  const pending = lines.filter(isPending);
  if (changed.length === pending.length && changed.every(isPending)) return interleaved(lines);

  const stillPending = new Set(changed);
  const freed = Map.groupBy(
    pending.filter((line) => !stillPending.has(line)),
    ({ text }) => text,
  );
  const markFor = ({ text }: MarkedLine) => {
    const twin = freed.get(text)?.shift();
    return twin ? (twin.added ?? twin.removed) : { ...(marksOf(pending.slice(0, 1))[0] as Mark) };
  };
  const inNeither = new Map<number, MarkedLine[]>();
  let position = 0;
  for (const line of lines) {
    if (!line.removed) position++;
    else if (line.added) inNeither.get(position)?.push(line) ?? inNeither.set(position, [line]);
  }
  const result: MarkedLine[] = [];
  let next = 0;
  const copyUpTo = (end: number, copy: (line: MarkedLine) => MarkedLine) => {
    for (; ; result.push(copy(current[next++] as MarkedLine))) {
      for (const line of inNeither.get(next) ?? []) result.push(line);
      inNeither.delete(next);
      if (next >= end) return;
    }
  };
  const asUnmarked = (line: MarkedLine) => (line.added ? { text: line.text } : line);
  for (const { before, after } of hunks) {
    copyUpTo(after.start, asUnmarked);
    for (const line of within(reviewed, before)) result.push(line.removed ? line : { ...line, removed: markFor(line) });
    copyUpTo(after.end, (line) => (line.added ? line : { ...line, added: markFor(line) }));
  }
  copyUpTo(current.length, asUnmarked);
  return interleaved(result);
}

/** Puts each removed line just above the added line in its place, so that a part of a hunk can be kept or rejected. */
function interleaved(lines: MarkedLines): MarkedLines {
  const result: MarkedLine[] = [];
  let run: MarkedLine[] = [];
  const endRun = () => {
    const [removed, last] = [reviewedLines(run), run.findLast((line) => !line.removed)];
    let next = 0;
    const removedUpTo = (end: number) => {
      while (next < Math.min(end, removed.length)) result.push(removed[next++] as MarkedLine);
    };
    let count = 0;
    for (const line of run.filter(({ added }) => added)) {
      removedUpTo(line === last || !last ? Infinity : count + 1);
      if (!line.removed) count++;
      result.push(line);
    }
    removedUpTo(Infinity);
    run = [];
  };
  for (const line of lines) {
    if (isMarked(line)) run.push(line);
    else {
      if (run.length > 0) endRun();
      result.push(line);
    }
  }
  endRun();
  return result;
}

/** The reviewed text takes these additions and removals. */
export function withKept(lines: MarkedLines, kept: ReadonlySet<Mark>): MarkedLines {
  return lines
    .filter(({ removed }) => !removed || !kept.has(removed))
    .map((line) => (line.added && kept.has(line.added) ? { text: line.text, removed: line.removed } : line));
}

/** The current text loses those of these lines that were added, and gets back those that were removed. */
export function withRejected(lines: MarkedLines, rejected: ReadonlySet<MarkedLine>): MarkedLines {
  return lines
    .filter((line) => !line.added || !rejected.has(line))
    .map((line) => (rejected.has(line) ? { text: line.text } : line));
}

/**
 * The marked lines at some ranges of the current text, or all of them. An empty range picks a hunk that only removes.
 * Of a hunk that is picked in part, each added line goes with the removed line in its place, and the last with the rest.
 */
export function linesAt(lines: MarkedLines, ranges: readonly Range[] | undefined): MarkedLine[] {
  if (!ranges) return lines.filter(isMarked);
  const isPicked = (line: number) => ranges.some(({ start, end }) => start <= line && line < end);
  return hunksOf(lines).flatMap(({ after, lines: own }) => {
    if (sizeOf(after) === 0)
      return ranges.some((range) => range.start === after.start && sizeOf(range) === 0) ? own : [];
    const added = currentLines(own).filter((_, at) => isPicked(after.start + at));
    if (added.length === sizeOf(after)) return own;
    return [...reviewedLines(own).filter((_, at) => isPicked(Math.min(after.start + at, after.end - 1))), ...added];
  });
}
