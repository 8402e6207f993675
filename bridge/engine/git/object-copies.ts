import { closeSync, writeFileSync } from "node:fs";
import { type ContentId, LARGE_BYTES } from "../../../core/file-state.ts";
import { type GitChange, type GitEffect, parseHead } from "../../../core/git/effects.ts";
import { asLines, type Git } from "../../../core/git/run.ts";
import { openFileSource } from "../../../core/read-state.ts";
import { release } from "../../../core/store/blobs.ts";
import type { Store } from "../../../core/store/store.ts";
import { commitsIn, excluding } from "./commits.ts";
import { openUnnamedFile } from "./copier.ts";
import { blobsOf } from "./index-entries.ts";

// git prunes what nothing refers to: a blob that was only ever staged, a dropped stash, a deleted branch's commits.
// The store keeps a copy of those that a restore may need, and gives them back if git has lost them.

/** The size of each of these objects that git has. */
export async function sizesOf(git: Git, ids: readonly string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const lines = await git.lines(["cat-file", "--batch-check=%(objectname) %(objectsize)"], { input: asLines(ids) });
  const sizes = lines.map((line) => line.split(" ")).map(([id = "", size]) => [id, Number(size)] as const);
  return new Map(sizes.filter(([, size]) => !Number.isNaN(size)));
}

/** The objects that a value needs. */
export const objectsIn = (part: GitChange["part"], value: string) =>
  part === "index" ? blobsOf(value) : commitsIn(part, value);

/** The blobs of these entries that the commit beside them does not hold at the same path. */
async function uncommittedBlobs(git: Git, entries: [string, string][], head: string, index: string): Promise<string[]> {
  const { commit } = parseHead(head);
  const list = ["diff-index", "--cached", "--name-only", "-z", "--no-renames", commit, "--"];
  // If git has pruned the commit itself, no blob can be counted on.
  const staged = commit && entries.length > 0 ? await git.lines(list, { index }).catch(() => undefined) : undefined;
  const paths = staged && new Set(staged);
  return entries.flatMap(([path, value]) => (paths?.has(path) === false ? [] : blobsOf(value)));
}

/** How many bytes of small blobs are read from git at once. */
const BATCH_BYTES = 8 << 20;

/** Stores a command's output, of which only a part is in memory at a time. */
async function storeOutput(git: Git, store: Store, args: string[], input?: string): Promise<ContentId> {
  const fd = openUnnamedFile(store.folder);
  const onOutput = (part: Buffer) => {
    writeFileSync(fd, part);
    release(part);
  };
  try {
    await git.run(args, { input, onOutput });
    return store.contents.put(openFileSource(fd));
  } finally {
    closeSync(fd);
  }
}

/** A content of the store, a part at a time. Each is valid until the next is asked for. */
function* partsOf(store: Store, id: ContentId): Generator<Buffer> {
  for (const { read } of store.contents.pieces(id) ?? []) {
    const bytes = read();
    yield bytes;
    release(bytes);
  }
}

/** Copies what the changes need into the store. `indexes` are the files before and after. Passes over what is too large. */
export async function copyObjects(
  git: Git,
  { changes, head }: Pick<GitEffect, "changes" | "head">,
  { store, indexes, maxBytes }: { store: Store; indexes: { before: string; after: string }; maxBytes: number },
): Promise<Pick<GitEffect, "copies" | "packed">> {
  const sides = (["before", "after"] as const).map((side) => {
    const entries = changes.filter((change) => change.part === "index" && change[side]);
    return uncommittedBlobs(
      git,
      entries.map((change) => [change.name, change[side]]),
      head[side],
      indexes[side],
    );
  });
  const staged = Map.groupBy(new Set((await Promise.all(sides)).flat()), (id) => store.contents.has(id));
  const blobs = staged.get(true) ?? [];
  let bytesSoFar = 0;
  const lacking = [...(await sizesOf(git, staged.get(false) ?? []))].filter(([, size]) => size <= maxBytes);
  const small = lacking.filter(([, size]) => size <= LARGE_BYTES);
  const batches = Map.groupBy(small, ([, size]) => {
    bytesSoFar += size;
    return Math.floor(bytesSoFar / BATCH_BYTES);
  });
  for (const batch of batches.values()) {
    // With an empty format, each blob comes between two newlines.
    const output = await git.run(["cat-file", "--batch="], { input: asLines(batch.map(([id]) => id)) });
    let at = 1;
    store.db.transaction(() => {
      for (const [, size] of batch) {
        blobs.push(store.contents.put(output.subarray(at, at + size)));
        at += size + 2;
      }
    });
    release(output);
  }
  for (const [id, size] of lacking) {
    if (size > LARGE_BYTES) blobs.push(await storeOutput(git, store, ["cat-file", "blob", id]));
  }
  const commits = changes.flatMap(({ part, before, after }) => {
    const [from, to] = [new Set(commitsIn(part, before)), new Set(commitsIn(part, after))];
    return [...from.symmetricDifference(to)];
  });
  const loose = await objectsOfLooseCommits(git, commits, head.after, maxBytes);
  if (!loose) return { copies: { blobs, packs: [] } };
  const pack = await storeOutput(git, store, ["pack-objects", "-q", "--stdout"], asLines(loose.ids));
  return { copies: { blobs, packs: [pack] }, packed: loose.commits };
}

/** The objects of those of these commits that no branch, tag or remote now holds. */
async function objectsOfLooseCommits(git: Git, commits: readonly string[], head: string, maxBytes: number) {
  if (commits.length === 0) return undefined;
  const list = ["rev-list", "--objects", "--ignore-missing", "--stdin", "--not", "--branches", "--tags", "--remotes"];
  const objects = await git.lines(list, { input: asLines([...commits, ...excluding(commitsIn("head", head))]) });
  const sizes = await sizesOf(
    git,
    objects.map((line) => line.replace(/ .*/s, "")),
  );
  const total = sizes.values().reduce((sum, size) => sum + size, 0);
  if (sizes.size === 0 || total > maxBytes) return undefined;
  // The line of a tree or a blob goes on with its path.
  return { ids: [...sizes.keys()], commits: objects.filter((line) => !line.includes(" ")) };
}

/** The effect without the copies that the size limit has since taken from the store. */
export function withRemainingCopies(effect: GitEffect, { contents }: Store): GitEffect {
  const blobs = effect.copies.blobs.filter((id) => contents.has(id));
  const packs = effect.copies.packs.filter((id) => contents.has(id));
  return { ...effect, copies: { blobs, packs }, ...(packs.length === 0 && { packed: [] }) };
}

/** Gives git back the objects that the changes need, if it has pruned any. */
export async function returnObjects(
  git: Git,
  store: Store,
  changes: readonly GitChange[],
  copies: GitEffect["copies"],
) {
  const needed = new Set(changes.flatMap(({ part, after }) => objectsIn(part, after)));
  const isWhole = async () => (await sizesOf(git, [...needed])).size === needed.size;
  if (await isWhole()) return;
  for (const id of copies.packs) await git.run(["unpack-objects", "-q"], { input: partsOf(store, id) });
  for (const id of copies.blobs) {
    await git.run(["hash-object", "-w", "--no-filters", "--stdin"], { input: partsOf(store, id) });
  }
  if (!(await isWhole())) throw new Error("git has pruned a commit or a staged file that is needed");
}
