import { type Hunk, lineBefore } from "../../core/text/hunks.ts";
import { bomOf, decodeText, encodingOf, type Lines, splitLines } from "../../core/text/text.ts";
import { count } from "../../core/words.ts";

/** One version of a text file: its lines, and its encoding in words. An empty file has no encoding. */
interface TextVersion extends Lines {
  encoding: string | undefined;
}

const NOT_UNICODE = "an encoding other than UTF-8";
const BOM_NAMES = { "utf-8": "UTF-8 with a byte order mark", "utf-16le": "UTF-16 LE", "utf-16be": "UTF-16 BE" };
const END_NAMES = { "\n": "LF", "\r\n": "CRLF", "\r": "CR" };

/** Returns undefined for more than a million lines. */
export function readVersion(bytes: Buffer): TextVersion | undefined {
  const [lines, bom] = [splitLines(decodeText(bytes)), bomOf(bytes)];
  const encoding = encodingOf(bytes) === "unknown" ? NOT_UNICODE : bom ? BOM_NAMES[bom.encoding] : "UTF-8";
  return lines && { ...lines, encoding: bytes.length > 0 ? encoding : undefined };
}

function endsOf({ ends }: Lines): string {
  const names = Object.entries(END_NAMES).flatMap(([end, name]) => (ends.includes(end) ? [name] : []));
  return names.length > 1 ? `a mix of ${names.join(" and ")}` : (names[0] ?? "");
}

/** Sentences on the differences that the lines do not show. An absent file is an empty one. */
export function describeHidden(before: TextVersion, after: TextVersion, hunks: readonly Hunk[]): string[] {
  const notes: string[] = [];
  if (before.encoding && after.encoding && before.encoding !== after.encoding) {
    notes.push(`The encoding changed from ${before.encoding} to ${after.encoding}.`);
  }
  if ([before, after].some(({ encoding }) => encoding === NOT_UNICODE)) {
    notes.push("Bytes that are not UTF-8 are shown as \ufffd.");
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
