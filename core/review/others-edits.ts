// What becomes of the marked lines when anyone but Pi changes the file, and which of the marks a commit holds.
import { type Range, touch, within } from "../text/hunks.ts";
import { hasWords } from "../text/text.ts";
import { commonLineEnd, HEADER_LINES, isText, isTextFile, withoutLineEnd } from "./lines.ts";
import {
  currentLines,
  hunksBetween,
  hunksOf,
  isMarked,
  isPending,
  type Mark,
  type MarkedHunk,
  type MarkedLine,
  type MarkedLines,
  marksOf,
  reviewedLines,
  textsOf,
  unmarked,
} from "./marked-lines.ts";

/** An edited line is looked for among this many of the lines that took its place. */
const MOST_CANDIDATES = 30;

const padded = (text: string) => `\n${text.trim()}\n`;

/** What Pi wrote on a line: its pairs of characters that the line which it replaced lacks, or else all of them. */
function pairsWritten(written: string, replaced: string): string[] {
  const [text, old] = [padded(written), padded(replaced)];
  const all = [...new Set(Array.from({ length: text.length - 1 }, (_, at) => text.slice(at, at + 2)))];
  const fresh = all.filter((pair) => !old.includes(pair));
  return fresh.length > 0 ? fresh : all;
}

/** Finds the line that has the most of these pairs, if that is at least half of them. Returns -1 if none has. */
function mostAlike(pairs: readonly string[], candidates: readonly string[]): number {
  let [best, most] = [-1, pairs.length / 2 - 0.1];
  for (const [at, candidate] of candidates.entries()) {
    const text = isText(candidate) ? padded(candidate) : "";
    const count = pairs.filter((pair) => text.includes(pair)).length;
    if (count > most) [best, most] = [at, count];
    if (count === pairs.length) break;
  }
  return best;
}

/**
 * Finds where each marked line is in another version, whatever its line ends. A line that is not in the current text
 * is found if it has come back to its place. A line that Pi added is also found in an edited form.
 */
function follow(lines: MarkedLines, texts: readonly string[]): Map<MarkedLine, number> {
  const found = new Map<MarkedLine, number>();
  const wanted = texts.map(withoutLineEnd);
  /** Pairs equal lines, and passes on what is left between the pairs. */
  const pairEqual = (
    old: MarkedLines,
    range: Range,
    among: MarkedLines,
    rest: (old: MarkedLines, at: Range) => void,
  ) => {
    const positions = new Map(among === old ? [] : old.map((line, at) => [line, at]));
    const positionOf = (at: number) =>
      among === old ? at : (positions.get(among[at] as MarkedLine) ?? (at < 0 ? -1 : old.length));
    let [x, y] = [0, range.start];
    const pairUpTo = (end: number) => {
      while (x < end) found.set(among[x++] as MarkedLine, y++);
    };
    for (const { before, after } of hunksBetween(textsOf(among).map(withoutLineEnd), within(wanted, range))) {
      pairUpTo(before.start);
      [x, y] = [before.end, range.start + after.end];
      rest(old.slice(positionOf(before.start - 1) + 1, positionOf(before.end)), {
        start: range.start + after.start,
        end: y,
      });
    }
    pairUpTo(among.length);
  };
  const pairEdited = (old: MarkedLines, { start, end }: Range) => {
    const replaced = old.filter((line) => line.removed && !line.added);
    for (const [at, line] of old.filter((one) => one.added && !one.removed).entries()) {
      if (!isText(line.text)) continue;
      const candidates = wanted.slice(start, Math.min(end, start + MOST_CANDIDATES));
      const best = mostAlike(pairsWritten(line.text, replaced[at]?.text ?? ""), candidates);
      if (best < 0) continue;
      start += best;
      found.set(line, start++);
    }
  };
  pairEqual(lines, { start: 0, end: texts.length }, currentLines(lines), (old, range) => {
    if (old.some(isMarked)) pairEqual(old, range, old, pairEdited);
  });
  return found;
}

/** The lines that vanished and those that appeared, up to a line that stays. */
interface Gap {
  vanished: MarkedLine[];
  appeared: string[];
  /** The line that follows, as it is now. The last gap of a region has none. */
  next?: MarkedLine;
}

/** Someone else changes the current text to `texts`. The reviewed text gets the edits that are not inside a hunk. */
export function changedByOthers(lines: MarkedLines, texts: readonly string[]): MarkedLines {
  if (!lines.some(isMarked)) return unmarked(texts);
  const [reviewed, current] = [textsOf(reviewedLines(lines)), textsOf(currentLines(lines))];
  const isAsReviewed = reviewed.length === texts.length && reviewed.every((text, at) => text === texts[at]);
  if (isAsReviewed || current.length === 0 || texts.length === 0) return unmarked(texts);
  const found = follow(lines, texts);
  if (![reviewed, current, texts].every(isTextFile)) {
    // A file that is reviewed whole stays pending only while some of the content that Pi gave it is left.
    const content = currentLines(lines).slice(HEADER_LINES);
    if (content.length > 0 && !content.some((line) => found.has(line) && hasWords(line.text))) return unmarked(texts);
  }
  const regions: MarkedLines[] = [];
  let gaps: Gap[] = [];
  let vanished: MarkedLine[] = [];
  let position = 0;
  for (const line of lines) {
    const at = found.get(line);
    if (at === undefined) {
      vanished.push(line);
      continue;
    }
    const text = texts[at] as string;
    const gap = { vanished, appeared: texts.slice(position, at) };
    [vanished, position] = [[], at + 1];
    if (line.added) {
      const edit = line.edit ?? (withoutLineEnd(text) === withoutLineEnd(line.text) ? undefined : "changed");
      gaps.push({ ...gap, next: { text, added: line.added, edit } });
    } else {
      regions.push(editedRegion([...gaps, gap], reviewed.length === 0), [{ text }]);
      gaps = [];
    }
  }
  regions.push(editedRegion([...gaps, { vanished, appeared: texts.slice(position) }], reviewed.length === 0));
  return withLineEndsConverted(regions.flat(), current, texts);
}

/** If someone has converted the whole file's line ends, the lines that a reject would bring back are converted too. */
function withLineEndsConverted(lines: MarkedLines, before: readonly string[], after: readonly string[]): MarkedLines {
  const [from, to] = [commonLineEnd(before), commonLineEnd(after)];
  if (!from || !to || from === to) return lines;
  return lines.map((line) => {
    const text = withoutLineEnd(line.text);
    return line.removed && line.text === text + from ? { ...line, text: text + to } : line;
  });
}

/** Decides on the lines between two that are in both texts. In a file that Pi added, every edit is inside the hunk. */
function editedRegion(gaps: readonly Gap[], isAddedFile: boolean): MarkedLines {
  const left = gaps.flatMap(({ next }) => next ?? []);
  const vanished = gaps.flatMap((gap) => gap.vanished);
  if (left.length === 0 && !vanished.some(isMarked)) return unmarked(gaps[0]?.appeared ?? []);
  const wasAdded = (line: MarkedLine) => line.added !== undefined && !line.removed;
  const isReplaced = gaps.some(({ appeared }) => appeared.length > 0);
  const lostLines = vanished.some(wasAdded);
  const isPisLeft = left.some(({ text, edit }) => edit !== "inserted" && (!isReplaced || !lostLines || hasWords(text)));
  const isSurrounded = [vanished[0], vanished.at(-1)].every((line) => line && !isMarked(line));
  if (!isPisLeft && (left.length > 0 || isSurrounded || (isReplaced && lostLines)))
    return unmarked(gaps.flatMap(({ appeared, next }) => (next ? [...appeared, next.text] : appeared)));
  const mark = left[0]?.added;
  return gaps.flatMap((gap, at) => {
    const isBetween = at > 0 && gap.next !== undefined;
    const replacesOnlyPis = gap.vanished.some(wasAdded) && gap.vanished.every(isMarked);
    const appeared =
      mark && (isAddedFile || isBetween || replacesOnlyPis)
        ? gap.appeared.map((text): MarkedLine => ({ text, added: { ...mark }, edit: "inserted" }))
        : unmarked(gap.appeared);
    const removed = gap.vanished.filter((line) => line.removed);
    const isAbove = at === 0 && (gap.next !== undefined || !isMarked(gap.vanished[0] as MarkedLine));
    return [...(isAbove ? [...appeared, ...removed] : [...removed, ...appeared]), ...(gap.next ? [gap.next] : [])];
  });
}

/** The additions that another version of the file has, and the removals that it has too, hunk by hunk. */
export function marksHeldBy(lines: MarkedLines, texts: readonly string[]): Mark[][] {
  const found = follow(lines, texts);
  const isHeld = (line: MarkedLine) => found.has(line) === (line.added !== undefined);
  return hunksOf(lines).map((hunk) => {
    if (hunk.lines.filter(isPending).every(isHeld)) return marksOf(hunk.lines);
    return hunk.lines.filter(isHeld).flatMap((line) => line.added ?? line.removed ?? []);
  });
}

/**
 * Marks again the hunks of `setAside` that someone's edit has repeated exactly, as `git stash pop` does.
 * `before` and `after` are the marked lines on each side of that edit.
 */
export function withReturned(setAside: MarkedLines, before: MarkedLines, after: MarkedLines): MarkedLines {
  const [earlier = [], texts = []] = [before, after].map((lines) => textsOf(currentLines(lines)));
  if (![textsOf(reviewedLines(setAside)), earlier, texts].every(isTextFile)) return after;
  const edits = new Map(hunksBetween(earlier, texts).map((edit) => [edit.after.start, edit]));
  const sidesOf = (lines: MarkedLines) => JSON.stringify([reviewedLines(lines), currentLines(lines)].map(textsOf));
  const original = new Set(hunksOf(setAside).map(({ lines }) => sidesOf(lines)));
  const isRepeated = (hunk: MarkedHunk) => {
    const edit = edits.get(hunk.after.start);
    const sides = edit && JSON.stringify([within(earlier, edit.before), within(texts, edit.after)]);
    return sides === sidesOf(hunk.lines) && original.has(sides);
  };
  const pending = hunksOf(after);
  const returned = hunksOf(changedByOthers(setAside, texts)).filter(
    (hunk) => isRepeated(hunk) && !pending.some((other) => touch(other.after, hunk.after)),
  );
  const starts = new Map(returned.map((hunk) => [hunk.after.start, hunk]));
  let [position, end] = [0, 0];
  const lines = after.flatMap((line) => {
    if (line.removed) return [line];
    const hunk = starts.get(position);
    end = hunk?.after.end ?? end;
    return [...(hunk?.lines ?? []), ...(position++ < end ? [] : [line])];
  });
  return lines.concat(starts.get(position)?.lines ?? []);
}
