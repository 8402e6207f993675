import { isUtf8 } from "node:buffer";
import { linesOf } from "../../core/text/contents.ts";
import { type Hunk, lineBefore } from "../../core/text/hunks.ts";
import { bomOf, isUtf16, type Lines, markedAs, splitLines } from "../../core/text/text.ts";
import { count } from "../../core/words.ts";

/** One version of a text file: its lines, and all else that its bytes hold. */
export interface TextVersion extends Lines {
  encoding: string;
  isEmpty: boolean;
}

const NOT_UNICODE = "an encoding other than UTF-8";
const MARKED = { "utf-8": "UTF-8 with a byte order mark", "utf-16le": "UTF-16 LE", "utf-16be": "UTF-16 BE" };
const END_NAMES = { "\n": "LF", "\r\n": "CRLF", "\r": "CR" };

/**
 * Undefined past a million lines. A code page cannot be known, and U+FFFD would make different lines look equal,
 * so each high byte of a line that is not UTF-8 becomes a lone surrogate, which the page draws as that byte.
 */
export function readVersion(bytes: Buffer): TextVersion | undefined {
  const mark = markedAs(bytes);
  const isEmpty = bytes.length === 0;
  if (isUtf16(mark) || isUtf8(bytes)) {
    const lines = linesOf(bytes);
    return lines && { ...lines, isEmpty, encoding: mark ? MARKED[mark] : "UTF-8" };
  }
  const lines = splitLines(bytes.toString("latin1", bomOf(mark).length));
  const encoding = mark ? `${NOT_UNICODE}, with a byte order mark` : NOT_UNICODE;
  return lines && { texts: lines.texts.map(keepBytes), ends: lines.ends, isEmpty, encoding };
}

function keepBytes(line: string): string {
  const bytes = Buffer.from(line, "latin1");
  if (isUtf8(bytes)) return bytes.toString();
  return line.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
}

function endsOf({ ends }: Lines): string {
  const names = Object.entries(END_NAMES).flatMap(([end, name]) => (ends.includes(end) ? [name] : []));
  return names.length > 1 ? `a mix of ${names.join(" and ")}` : (names[0] ?? "");
}

/** Sentences on the differences that the lines do not show. An absent file is an empty one. */
export function describeHidden(before: TextVersion, after: TextVersion, hunks: readonly Hunk[]): string[] {
  const notes: string[] = [];
  if (before.encoding !== after.encoding && !before.isEmpty && !after.isEmpty) {
    notes.push(`The encoding changed from ${before.encoding} to ${after.encoding}.`);
  }
  if ([before, after].some(({ encoding }) => encoding.startsWith(NOT_UNICODE))) {
    notes.push("Bytes that are not UTF-8 are shown by their values.");
  }
  const [oldEnds, newEnds] = [endsOf(before), endsOf(after)];
  if (oldEnds && newEnds && oldEnds !== newEnds) notes.push(`Line ends changed from ${oldEnds} to ${newEnds}.`);
  else if (oldEnds.startsWith("a mix")) {
    const changed = after.ends.flatMap((end, line) => {
      const old = before.ends[lineBefore(hunks, line) ?? -1];
      return old && end && old !== end ? [line + 1] : [];
    });
    if (changed.length > 0)
      notes.push(`Line ends changed on ${count(changed.length, "line")}, from line ${changed[0]}.`);
  }
  const [hadNewline, hasNewline] = [before, after].map(({ ends }) => ends.at(-1) !== "");
  if (before.texts.length > 0 && after.texts.length > 0 && hadNewline !== hasNewline) {
    notes.push(`The newline at the end of the file was ${hasNewline ? "added" : "removed"}.`);
  }
  return notes;
}
