import { type CreatedCommit, type GitChange, type GitEffect, parseHead } from "../../../core/git/effects.ts";
import { asLines, type Git } from "../../../core/git/run.ts";
import { firstLine } from "../../../core/words.ts";
import { entriesBetween, stagesOf } from "./index-entries.ts";
import { type GitState, HEAD_REFLOG, headOf } from "./state.ts";

/** No call is expected to move HEAD more often than this. */
const MOST_REFLOG_LINES = 5000;

/** A reflog message that shows HEAD going to a commit that was there already. */
const MOVE =
  /^(checkout|reset|clone|initial pull|branch|Branch)\b|^[^:]*\((start|finish|abort|reset)\)|^[^:]*: fast-forward/i;

/** The commits that a value names. */
export function commitsIn(part: GitChange["part"], value: string): string[] {
  if (part === "head") return [parseHead(value).commit].filter(Boolean);
  return (part === "ref" || part === "stash") && value ? value.split("\n").map((line) => line.replace(/ .*/s, "")) : [];
}

function tipsOf({ values }: GitState): string[] {
  return [...commitsIn("head", values.head.HEAD ?? ""), ...Object.values(values.ref)];
}

export const excluding = (ids: readonly string[]) => ids.map((id) => `^${id}`);

/** Tells the commits that a call made from those that it only brought in. `started` is when the call began. */
export async function commitsOfCall(
  git: Git,
  [earlier, later]: [GitState, GitState],
  { changes, started, mergeHeads }: { changes: readonly GitChange[]; started: number; mergeHeads: string[] },
): Promise<Pick<GitEffect, "created" | "sources" | "imported">> {
  const [from, to] = [parseHead(headOf(earlier)).commit, parseHead(headOf(later)).commit];
  const hasMoved = changes.some(({ part }) => part === "head" || part === "ref");
  const made = hasMoved ? await createdBetween(git, earlier, later, started) : [];
  const ids = new Set(made.map(({ id }) => id));
  const picked = changes.flatMap(({ name, after }) => (name === "CHERRY_PICK_HEAD" ? after : []));
  const candidates = new Set([to, ...made.flatMap(({ parents }) => parents), ...mergeHeads, ...picked]);
  const sources = [...candidates].filter((id) => id && id !== from && !ids.has(id));
  const changed = new Set(changes.flatMap(({ part, name }) => (part === "index" ? name : [])));
  const imported: GitEffect["imported"] = [];
  for (const source of changed.size > 0 ? sources : []) {
    for (const [path, entry] of await entriesBetween(git, from, source)) {
      if (changed.has(path)) imported.push([path, stagesOf(entry)[0]?.id ?? ""]);
    }
  }
  return { created: made.map(({ parents: _, ...commit }) => commit), sources, imported };
}

/**
 * The reflog says which of the new commits were made here. Their dates cannot, as a pulled commit may be from the same
 * second, so they decide only in a repository that keeps no reflog.
 */
async function createdBetween(git: Git, earlier: GitState, later: GitState, started: number) {
  const reflog = await git.lines([...HEAD_REFLOG, `-${MOST_REFLOG_LINES}`, "HEAD", "--"]);
  const end = reflog.indexOf(earlier.lastReflogLine);
  const makers = new Map<string, string>();
  for (const line of end < 0 ? reflog : reflog.slice(0, end)) {
    const [, id = "", message = ""] = /^(\S+) \S+ (.*)/s.exec(line) ?? [];
    if (!MOVE.test(message)) makers.set(id, message.match(/^[\w-]+/)?.[0] ?? "commit");
  }
  if (reflog.length > 0 && makers.size === 0) return [];
  const since = reflog.length > 0 ? [] : [`--max-age=${Math.floor(started / 1000)}`];
  const list = ["rev-list", "--ignore-missing", "--topo-order", "--reverse", "--format=%H%x00%P%x00%s", ...since];
  const lines = await git.lines([...list, "--stdin"], {
    input: asLines([...tipsOf(later), ...excluding(tipsOf(earlier))]),
  });
  return lines.flatMap((line): (CreatedCommit & { parents: string[] })[] => {
    const [id = "", parents = "", subject] = line.split("\0");
    const by = reflog.length > 0 ? makers.get(id) : "commit";
    return subject !== undefined && by ? [{ id, subject: firstLine(subject), by, parents: parents.split(" ") }] : [];
  });
}

/** Those of these commits that a remote-tracking branch holds. */
export async function pushedAmong(git: Git, commits: readonly CreatedCommit[]): Promise<CreatedCommit[]> {
  if (commits.length === 0) return [];
  const input = asLines(commits.map(({ id }) => id));
  const local = new Set(await git.lines(["rev-list", "--stdin", "--not", "--remotes"], { input }));
  return commits.filter(({ id }) => !local.has(id));
}
