// Explains why a merge cannot be made: for each file, what is wrong with it and whose later change is in the way.
import type { Change } from "../../../core/changes.ts";
import type { FileState } from "../../../core/file-state.ts";
import type { ConflictingFile } from "../../../core/protocol.ts";
import { count, listNames } from "../../../core/words.ts";
import { type Intent, nameOf } from "./intent.ts";
import { type Contents, type MergeFailure, mergeChanges } from "./merging.ts";
import { lowerFirst, NotRestored } from "./refusals.ts";

export interface FileConflict extends ConflictingFile {
  /** Who made the change that is in the way, as it follows "by". */
  author?: string;
}

interface Version {
  state: FileState;
  author: string;
}

const SOMEONE_ELSE = "an edit that is not Pi's";
/** Each version that is searched costs a merge. */
const MOST_VERSIONS = 20;
const MOST_EXPLAINED = 5;

/** Describes a merge of `parts` that failed on the file as it is now, on disk or in an editor. */
export function fileConflict(
  intent: Intent,
  parts: readonly Change[],
  failure: MergeFailure,
  now: { onDisk: FileState; unsaved: FileState | undefined },
  contents: Contents,
): FileConflict {
  const { path, before: expected } = parts[0] as Change;
  const versions: Version[] = [];
  const add = (state: FileState, author: string) => {
    if (state !== (versions.at(-1)?.state ?? expected)) versions.push({ state, author });
  };
  for (const step of intent.merge?.laterSteps ?? []) {
    const change = step.changes.find((one) => one.path === path);
    if (!change) continue;
    // A file that a later step renamed begins its history here with its arrival.
    if (versions.length > 0 || change.before !== "absent") add(change.before, SOMEONE_ELSE);
    add(change.after, nameOf(step));
  }
  add(now.onDisk, SOMEONE_ELSE);
  if (now.unsaved) add(now.unsaved, "your unsaved text");
  const earlier = versions.slice(-MOST_VERSIONS, -1);
  const lastGood = earlier.findLastIndex(
    ({ state }) => typeof mergeChanges(intent, parts, state, contents) === "string",
  );
  const author = (failure.reason === "gone" ? versions.at(-1) : (earlier[lastGood + 1] ?? versions.at(-1)))?.author;
  return { path, ...failure, earlier: (parts.at(-1) as Change).after, ...(author && { author }) };
}

function sentenceOn({ path, reason, line, author }: FileConflict): string {
  const [name, by] = [listNames([path]), author ? ` by ${author}` : ""];
  return {
    lines: `${name} was changed at line ${line + 1}${by}.`,
    gone: `${name} is gone, removed${by}.`,
    binary: `${name} is binary, and was changed${by}.`,
    "too complex": `${name} was changed${by}, and merging it would take too long.`,
    "to be removed": `${name} would be removed, but was changed${by}.`,
    replaced: `Something else was put at ${name}${by}.`,
  }[reason];
}

export function conflict({ title }: Intent, conflicts: readonly FileConflict[]): NotRestored {
  const rest = conflicts.slice(MOST_EXPLAINED).map(({ path }) => path);
  const message = [
    `Cannot ${lowerFirst(title)}: later changes to ${count(conflicts.length, "file")} conflict with it.`,
    ...conflicts.slice(0, MOST_EXPLAINED).map(sentenceOn),
    ...(rest.length > 0 ? [`Also in conflict: ${listNames(rest, 20)}.`] : []),
    "No file was changed.",
  ].join(" ");
  return new NotRestored({ kind: "conflict", message, files: conflicts.map(({ author, ...file }) => file) });
}
