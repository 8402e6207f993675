// Tells whether a read that the shell may have skipped took place. The snapshots cannot, as a read changes nothing.
import { readFileSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { PathAction } from "./common/evidence.ts";

const LARGEST_FILE = 1_000_000;

/** The lines that have a letter or a digit, without their indentation or the numbers that `nl` and `cat -n` add. */
const tellingLines = (text: string) =>
  text.split("\n").flatMap((line) => (/[\p{L}\p{N}]/u.test(line) ? line.replace(/^ *\d+\t/, "").trim() : []));

/** Undefined if there is no such file now, or it is too large to compare. */
function linesOfFile(path: string): string[] | undefined {
  try {
    const stat = statSync(path);
    return stat.isFile() && stat.size <= LARGEST_FILE ? tellingLines(readFileSync(path, "utf8")) : undefined;
  } catch {
    return undefined;
  }
}

/** Drops each such read if the command's output has no line of its file. A file that cannot be compared stays. */
export function withoutSkippedReads(actions: PathAction[], output: () => string): PathAction[] {
  let printed: Set<string> | undefined;
  return actions.filter((action) => {
    if (action.kind !== "touch" || action.operation !== "read" || action.shell !== "conditional") return true;
    const lines = isAbsolute(action.path) ? linesOfFile(action.path) : undefined;
    if (!lines?.length) return true;
    printed ??= new Set(tellingLines(output()));
    return !printed.isDisjointFrom(new Set(lines));
  });
}
