import type { ComparedFile } from "../../core/history/compare.ts";
import type { Missing } from "../../core/store/records.ts";
import { count } from "../../core/words.ts";
import type { Counted } from "../diff/contents.ts";
import { joined, plusMinus } from "../shared/format.ts";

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
