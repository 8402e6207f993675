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

/** Two listings are compared this many bytes at a time while they agree. */
const STRIDE = 4096;

/** An index's entries without their stat data, so that one which git has only refreshed is the same. */
export class IndexEntries {
  readonly #file: string;
  /** Records of `<flag> <mode> <id> <stage>\t<path>\0`, sorted by path. There can be very many, so they stay bytes. */
  readonly #listing: Buffer;
  #parsed: GitIndex | undefined;

  /** git does the listing, as it alone can join a split index and expand a sparse one. A missing file is empty. */
  static async read(git: Git, file: string): Promise<IndexEntries> {
    return new IndexEntries(file, await git.run(["ls-files", "-z", "--stage", "-v"], { index: file }));
  }

  private constructor(file: string, listing: Buffer) {
    this.#file = file;
    this.#listing = listing;
  }

  /** The record that starts at an offset, with one character for each byte. */
  #recordAt(start: number) {
    if (start >= this.#listing.length) return undefined;
    const end = this.#listing.indexOf(0, start);
    const text = this.#listing.toString("latin1", start, end);
    const tab = text.indexOf("\t");
    return { text, flag: text.charAt(0), fields: text.slice(2, tab), path: text.slice(tab + 1), next: end + 1 };
  }

  /** Where the record that holds an offset starts. */
  #startOf(offset: number): number {
    return offset === 0 ? 0 : this.#listing.lastIndexOf(0, offset - 1) + 1;
  }

  /** The value for a path, as in a `GitChange`. */
  entryAt(path: string): string {
    const sought = asBytes(path);
    let low = 0;
    for (let high = this.#listing.length; low < high; ) {
      const middle = this.#startOf((low + high) >>> 1);
      const record = this.#recordAt(middle);
      if (record && record.path < sought) low = record.next;
      else high = middle;
    }
    const stages: string[] = [];
    for (let record = this.#recordAt(low); record?.path === sought; record = this.#recordAt(record.next)) {
      stages.push(`${record.fields} ${this.#isIntentToAdd(path, record.fields) ? "N" : record.flag}`);
    }
    return stages.join("\n");
  }

  #isIntentToAdd(path: string, fields: string): boolean {
    const emptyId = EMPTY_BLOB.exec(fields)?.[1];
    if (!emptyId) return false;
    this.#parsed ??= new GitIndex(readFileSync(this.#file), 0, emptyId.length / 2);
    const entry = this.#parsed.entryOf(path);
    return entry !== undefined && this.#parsed.isIntentToAdd(entry);
  }

  changesTo(later: IndexEntries): GitChange[] {
    const paths = new Set<string>();
    for (let [at, laterAt] = [0, 0]; ; ) {
      const stride = this.#listing.subarray(at, at + STRIDE);
      if (stride.equals(later.#listing.subarray(laterAt, laterAt + STRIDE))) {
        const wholeRecords = stride.lastIndexOf(0) + 1;
        [at, laterAt] = [at + wholeRecords, laterAt + wholeRecords];
      }
      const [from, to] = [this.#recordAt(at), later.#recordAt(laterAt)];
      const first = from && (!to || from.path <= to.path) ? from : to;
      if (!first) break;
      if (from?.text !== to?.text) paths.add(first.path);
      if (from?.path === first.path) at = from.next;
      if (to?.path === first.path) laterAt = to.next;
    }
    return Array.from(paths, (bytes) => {
      const name = decodePath(Buffer.from(bytes, "latin1"));
      return { part: "index", name, before: this.entryAt(name), after: later.entryAt(name) };
    });
  }
}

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
