import type { ComparedFile } from "../../core/history/compare.ts";
import type { Missing } from "../../core/store/records.ts";
import { clip, count } from "../../core/words.ts";
import type { Counted } from "../diff/contents.ts";
import { joined } from "../shared/format.ts";
import type { RowAppearance } from "../shared/rows.ts";

export const MISSING_IN_SHORT: Record<Missing["reason"], string> = {
  unrecorded: "no record",
  failed: "capture failed",
  cleaned: "cleaned up",
  elsewhere: "in another folder",
};

const UNCOUNTED = {
  binary: "binary",
  "too complex": "too big to count",
  missing: "content missing",
  "no lines": undefined,
};

const plusMinus = (added: number, removed: number) =>
  joined(" ", added > 0 && `+${added.toLocaleString("en")}`, removed > 0 && `−${removed.toLocaleString("en")}`);

export function linesOfFile(counted: Counted | undefined): string | undefined {
  return counted?.kind === "text" ? plusMinus(counted.added, counted.removed) : counted && UNCOUNTED[counted.kind];
}

/** VS Code shows two characters of a badge. */
const MOST_IN_BADGE = 99;

/** How much a row changed. */
export interface ChangeSize {
  /** The number of files, such as "2 files". */
  files: string;
  /** The files and the lines, such as "2 files +10 −3". */
  inFull: string;
  /** The number of files, if a badge holds it. Unlike a description, a badge is never cut off. */
  badge: string | undefined;
  /** All that the badge does not say. */
  brief: string;
}

/** Sums up the files' line counts. While some files are still being counted, the sum ends in "…". */
export function sizeOf(
  files: readonly ComparedFile[],
  countOf: (file: ComparedFile) => Counted | undefined,
): ChangeSize {
  let [added, removed, waiting, uncounted] = [0, 0, 0, 0];
  for (const counted of files.map(countOf)) {
    if (!counted) waiting++;
    else if (counted.kind === "too complex" || counted.kind === "missing") uncounted++;
    else if (counted.kind === "text") [added, removed] = [added + counted.added, removed + counted.removed];
  }
  const lines = joined(" ", plusMinus(added, removed), waiting > 0 && "…");
  const gap = uncounted > 0 && `${uncounted.toLocaleString("en")} not counted`;
  const counted = count(files.length, "file");
  const inFull = joined(", ", joined(" ", counted, lines), gap);
  if (files.length > MOST_IN_BADGE) return { files: counted, inFull, badge: undefined, brief: inFull };
  return { files: counted, inFull, badge: String(files.length), brief: joined(", ", lines, gap) };
}

// VS Code cuts a row at the side bar's edge, and does not say where that is. So a row is fitted to the default width,
// by the pixels of a wide font.
const ROOM = 230;
const BADGE = 24;
const DESCRIPTION_SCALE = 0.9;
const SHORTEST_TEXT = 10;

const WIDTHS: [characters: RegExp, pixels: number][] = [
  [/[ fijlrtI.,:;'!|/()·-]/, 4.4],
  [/[mwMW%@+−…<=>\u2e80-\u{10ffff}]/u, 12.4],
  [/[A-Z]/, 9],
];

function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += WIDTHS.find(([kind]) => kind.test(character))?.[1] ?? 7.9;
  return width;
}

interface Headline {
  /** A prompt's number, which is never cut. */
  number: string;
  text: string;
  facts: string;
  time: string;
  /** Whether the text gives way to the time. Otherwise the time may lie past the edge. */
  needsTime: boolean;
  hasBadge: boolean;
}

/** The label and description of a prompt's row. With a `length`, the text has that many characters at any width. */
export function fitHeadline(headline: Headline, length?: number): Pick<RowAppearance, "label" | "description"> {
  const { number, text, facts, time, needsTime, hasBadge } = headline;
  const labelOf = (characters: number) => joined("  ", number, clip(text, characters).replace(" …", "…"));
  const description = joined("  ", facts, time);
  if (length) return { label: labelOf(length), description };

  const inSight = needsTime ? description : `${facts}…`;
  const room = ROOM - (hasBadge ? BADGE : 0) - widthOf(inSight) * DESCRIPTION_SCALE;
  let characters = Math.min(text.length, Math.floor(ROOM / 6));
  while (characters > SHORTEST_TEXT && widthOf(labelOf(characters)) > room) characters--;
  return { label: labelOf(characters), description };
}
