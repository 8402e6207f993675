// Makes one prompt of the comments of a review.
import type { ReviewComment } from "../protocol.ts";
import { count, printable } from "../words.ts";

/** Pi can read the rest of a longer selection from the file. */
const MOST_CODE_LINES = 200;

/** Pi draws a prompt in the terminal, so no line of it may hold a control character other than a tab. */
const safeLines = (text: string) =>
  text.split(/\r\n|[\n\r\u2028\u2029]/).map((line) => line.split("\t").map(printable).join("\t"));

/** A run of backticks that is longer than any in the text, so that nothing in the text can close it. */
function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(shortest, longest + 1));
}

function placeOf({ path, lines, version }: ReviewComment): string {
  const name = safeLines(path).join("\ufffd");
  const fence = fenceFor(name, 1);
  const parts = [fence.length > 1 ? `${fence} ${name} ${fence}` : fence + name + fence];
  if (lines)
    parts.push(lines.end - lines.start > 1 ? `lines ${lines.start + 1}-${lines.end}` : `line ${lines.start + 1}`);
  return parts.join(", ") + (version ? ` (${safeLines(version).join(" ")})` : "");
}

function quotedCode({ code, isDiff }: ReviewComment): string[] {
  if (code === "") return [];
  const lines = safeLines(code.replace(/\r?\n$/, ""));
  const fence = fenceFor(code, 3);
  const rest = lines.length - MOST_CODE_LINES;
  const block = [fence + (isDiff ? "diff" : ""), ...lines.slice(0, MOST_CODE_LINES), fence].join("\n");
  return rest > 0 ? [block, `(${count(rest, "more line")} not quoted.)`] : [block];
}

/**
 * The prompt starts with a sentence of ours. So it is no slash or `!` command, even if Pi puts it back in its editor and
 * the user submits it again. Code is fenced, and each line of a comment is quoted, so neither can pass for the other.
 */
export function promptOf(comments: readonly ReviewComment[]): string {
  const isSingle = comments.length === 1;
  const sections = comments.flatMap((comment, at) => [
    `${isSingle ? "In" : `Comment ${at + 1}, in`} ${placeOf(comment)}:`,
    ...quotedCode(comment),
    safeLines(comment.text.trim())
      .map((line) => `> ${line}`.trimEnd())
      .join("\n"),
  ]);
  const lead = isSingle
    ? "Please address this review comment."
    : `Please address these ${comments.length} review comments.`;
  return [lead, ...sections].join("\n\n");
}
