import { isUtf8 } from "node:buffer";
import { afterLines, type Position, scan } from "./scan.ts";

export interface PageLimits {
  lines: number;
  bytes: number;
}

export interface Page {
  text: string;
  /** The page is the bytes from `start` up to, not including, `end`. */
  start: number;
  end: number;
  size: number;
  /** Not known deep inside a large file. */
  firstLine?: number;
  /** Not known for a large file. */
  totalLines?: number;
  /** How many lines end on this page. None, if the page is a part of one long line. */
  lines: number;
  /** The limit that ended the page, or null at the end of the file. */
  endedBy: "lines" | "bytes" | null;
}

/** The bounds of the UTF-8 character that `index` would split. Bytes that are not UTF-8 can be split anywhere. */
function splitCharacter(bytes: Buffer, index: number): [number, number] | undefined {
  for (let start = index - 1; start >= Math.max(0, index - 3); start--) {
    const lead = bytes[start] ?? 0;
    if (lead < 0xc0) continue;
    const end = start + (lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2);
    return end > index && isUtf8(bytes.subarray(start, end)) ? [start, end] : undefined;
  }
  return undefined;
}

/** Reads as many whole lines as fit, or else as many whole characters of one line, and at least one. */
export async function readPage(
  path: string,
  position: Position,
  limits: PageLimits,
  signal?: AbortSignal,
): Promise<Page> {
  const { size, totalLines, found } = await scan(path, position, limits.bytes, signal);
  if (!found) {
    const asked = "byte" in position ? `offsetBytes=${position.byte}` : `offset=${position.line}`;
    const lines = totalLines === undefined ? "" : `${totalLines} ${totalLines === 1 ? "line" : "lines"}, `;
    throw new Error(`${asked} is beyond the end of the file (${lines}${size} bytes).`);
  }
  const { byte: start, line: firstLine, window, index } = found;
  const split = splitCharacter(window, index);
  if (split) {
    const nearest = split.map((bound) => `offsetBytes=${start + bound - index}`).join(" and ");
    throw new Error(`offsetBytes=${start} is inside a UTF-8 character. The nearest valid offsets are ${nearest}.`);
  }

  const rest = window.subarray(index);
  let { end: length, lines } = afterLines(rest.subarray(0, limits.bytes), limits.lines);
  if (lines < limits.lines && rest.length <= limits.bytes) {
    if (length < rest.length) lines++;
    length = rest.length;
  } else if (lines === 0) {
    const [before, after] = splitCharacter(rest, limits.bytes) ?? [limits.bytes, limits.bytes];
    length = before || after;
  }
  const end = start + length;
  const endedBy = end >= size ? null : lines === limits.lines ? "lines" : "bytes";
  return { text: rest.toString("utf8", 0, length), start, end, size, firstLine, totalLines, lines, endedBy };
}

/** The page as the model gets it: when more remains, a blank line and a notice follow the text. */
export function withNotice({ text, start, end, size, firstLine, totalLines, lines, endedBy }: Page): string {
  if (!endedBy) return text;
  const total = totalLines ?? `a ${(size / 1024 / 1024).toFixed(1)} MB file`;
  const bytes = `bytes ${start}-${end - 1}`;
  const byBytes = `Use offsetBytes=${end} to continue.`;
  let notice: string;
  if (firstLine === undefined) notice = `Showing ${bytes} of ${total}. ${byBytes}`;
  else if (lines === 0) notice = `Showing part of line ${firstLine} of ${total} (${bytes}). ${byBytes}`;
  else {
    const next = firstLine + lines;
    notice = `Showing lines ${firstLine}-${next - 1} of ${total}. Use offset=${next} to continue or offsetBytes=${end} for byte paging.`;
  }
  return `${text}${lines === 0 ? "\n" : ""}\n[${notice}]`;
}
