import { readFileSync } from "node:fs";
import type { GitChange } from "../../../core/git/effects.ts";
import { asLines, type Git } from "../../../core/git/run.ts";
import { asBytes, decodePath } from "../../../core/paths.ts";
import { GitIndex } from "./index-file.ts";

/** The empty blob's id under SHA-1 and SHA-256. An entry that is only intended to be added has it. */
const EMPTY_BLOB =
  / (e69de29bb2d1d6434b8b29ae775ad8c2e48c5391|473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813) /;

/** The flags of `git ls-files -v`, with N for an entry that is only intended to be added. */
const OPTIONS_BY_FLAG: Record<string, string[]> = {
  h: ["--assume-unchanged"],
  S: ["--skip-worktree"],
  s: ["--assume-unchanged", "--skip-worktree"],
};

/** An index's entries without their stat data, so that one which git has only refreshed is the same. */
export class IndexEntries {
  /** By path, with one character for each byte. */
  readonly #values = new Map<string, string>();

  /** git does the listing, as it alone can join a split index and expand a sparse one. A missing file is empty. */
  static async read(git: Git, file: string): Promise<IndexEntries> {
    const listing = await git.run(["ls-files", "-z", "--stage", "-v"], { index: file });
    const entries = new IndexEntries();
    let parsed: GitIndex | undefined;
    for (const line of listing.toString("latin1").split("\0").slice(0, -1)) {
      const tab = line.indexOf("\t");
      const [path, fields] = [line.slice(tab + 1), line.slice(2, tab)];
      let flag = line.charAt(0);
      const emptyId = EMPTY_BLOB.exec(fields)?.[1];
      if (emptyId) {
        parsed ??= new GitIndex(readFileSync(file), 0, emptyId.length / 2);
        const entry = parsed.entryOf(fromBytes(path));
        if (entry !== undefined && parsed.isIntentToAdd(entry)) flag = "N";
      }
      const lowerStages = entries.#values.get(path);
      entries.#values.set(path, `${lowerStages ? `${lowerStages}\n` : ""}${fields} ${flag}`);
    }
    return entries;
  }

  entryAt(path: string): string {
    return this.#values.get(asBytes(path)) ?? "";
  }

  changesTo(later: IndexEntries): GitChange[] {
    const changes: GitChange[] = [];
    const compare = (path: string, before = "", after = "") => {
      if (before !== after) changes.push({ part: "index", name: fromBytes(path), before, after });
    };
    for (const [path, before] of this.#values) compare(path, before, later.#values.get(path));
    for (const [path, after] of later.#values) if (!this.#values.has(path)) compare(path, "", after);
    return changes;
  }
}

const fromBytes = (path: string) => decodePath(Buffer.from(path, "latin1"));

export function stagesOf(value: string) {
  return (value ? value.split("\n") : []).map((line) => {
    const [mode = "", id = "", stage = "", flag = ""] = line.split(" ");
    return { mode, id, stage, flag };
  });
}

const SUBMODULE_MODE = "160000";

/** The blobs that an entry needs. That of a submodule names a commit in another repository. */
export const blobsOf = (value: string) =>
  stagesOf(value).flatMap(({ mode, id, flag }) => (mode === SUBMODULE_MODE || flag === "N" ? [] : id));

/** The paths on which two commits differ, each with the entry that the second one has. "" is a commit with no files. */
export async function entriesBetween(git: Git, from: string, to: string): Promise<Map<string, string>> {
  if (from === to) return new Map();
  const [empty = ""] = from && to ? [] : await git.lines(["hash-object", "-t", "tree", "--stdin"]);
  const records = await git.lines(["diff-tree", "-r", "-z", "--no-renames", from || empty, to || empty]);
  const entries = new Map<string, string>();
  for (let at = 0; at < records.length; at += 2) {
    const [, mode, , id, status] = (records[at] as string).split(" ");
    entries.set(records[at + 1] as string, status === "D" ? "" : `${mode} ${id} 0 H`);
  }
  return entries;
}

/** Gives each entry its `after` value. The files must be in place, as `git add -N` and the refresh look at them. */
export async function writeEntries(git: Git, changes: readonly GitChange[]): Promise<void> {
  if (changes.length === 0) return;
  const removals = changes.flatMap(({ name, before }) => stagesOf(before).map(({ id }) => `0 ${id}\t${name}`));
  const entries = changes.flatMap(({ name, after }) => stagesOf(after).map((stage) => ({ ...stage, name })));
  const additions = entries
    .filter(({ flag }) => flag !== "N")
    .map(({ mode, id, stage, name }) => `${mode} ${id} ${stage}\t${name}`);
  await git.run(["update-index", "-z", "--index-info"], { input: asLines([...removals, ...additions], "\0") });
  for (const [flag, flagged] of Map.groupBy(entries, (entry) => entry.flag)) {
    const paths = flagged.map(({ name }) => name);
    const input = asLines(paths, "\0");
    for (const option of OPTIONS_BY_FLAG[flag] ?? [])
      await git.run(["update-index", option, "-z", "--stdin"], { input });
    // Such an entry holds no content, so nothing is lost if git refuses it because its file is gone.
    const intend = ["--literal-pathspecs", "add", "-N", "-f", "--pathspec-from-file=-", "--pathspec-file-nul"];
    if (flag === "N") await git.run(intend, { input }).catch(() => {});
  }
  // Until they are refreshed, the new entries look modified, and `git merge --abort` refuses. `git status` also does it.
  await git.run(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]).catch(() => {});
}
