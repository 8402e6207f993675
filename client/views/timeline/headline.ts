import { clip } from "../../../core/words.ts";
import { joined, type Look } from "../row.ts";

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

export interface Headline {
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
export function fitHeadline(headline: Headline, length?: number): Pick<Look, "label" | "description"> {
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
