// The one place that decides whether a file that appeared is a file that vanished, under a new name. It measures
// likeness as `git diff -M` does: the share of the larger file's bytes that lie in lines which both files have.
import { type ContentId, contentOf, EMPTY_CONTENT, type FileState, kindOf } from "./file-state.ts";
import { baseName } from "./paths.ts";

/** Gives stored bytes by their id. A store's `contents` is one. */
export interface ContentReader {
  size(id: ContentId): number | undefined;
  get(id: ContentId): Buffer | undefined;
}

interface PathChange {
  path: string;
  before: FileState;
  after: FileState;
}

const LEAST_SIMILARITY = 0.5;
/** A longer line is compared in pieces of this many bytes. */
const PIECE_BYTES = 64;
/** The most that is read of the deleted files, and again of the added ones. The smallest files come first. */
const READ_BUDGET = 16 * 1024 * 1024;
/** A line that more deleted files have, such as one of a licence, does not suggest any of them. */
const COMMON_LINE_FILES = 32;
/** How many deleted files an added one is compared with for their lines, and how many for their name. */
const CANDIDATES = 8;

/**
 * Maps each change that is the arrival of a renamed file to the deletion that it came from. Only `contents` can show a
 * rename with edits. A file that already existed is an arrival only if it now has the very bytes of a deleted one.
 */
export function findRenames<T extends PathChange>(changes: readonly T[], contents?: ContentReader): Map<T, T> {
  const hasBytes = (state: FileState) => (contentOf(state) ?? EMPTY_CONTENT) !== EMPTY_CONTENT;
  const deleted = new Set(changes.filter(({ before, after }) => after === "absent" && hasBytes(before)));
  const renames = new Map<T, T>();
  if (deleted.size === 0) return renames;
  const pair = (arrival: T, source: T) => {
    if (!renames.has(arrival) && arrival.path !== source.path && deleted.delete(source)) renames.set(arrival, source);
  };
  const arrivals = changes.filter(({ before, after }) => hasBytes(after) && contentOf(before) !== contentOf(after));
  const added = arrivals.filter(({ before }) => before === "absent");
  const pairEqual = (candidates: T[], nameOf: (path: string) => string) => {
    const sources = Map.groupBy([...deleted].reverse(), ({ path, before }) => contentOf(before) + nameOf(path));
    for (const arrival of candidates.filter((one) => !renames.has(one))) {
      const equal = sources.get(contentOf(arrival.after) + nameOf(arrival.path)) ?? [];
      const at = equal.findLastIndex(({ path }) => path !== arrival.path);
      if (at >= 0) pair(arrival, equal.splice(at, 1)[0] as T);
    }
  };
  pairEqual(added, baseName);
  pairEqual(added, () => "");
  const unpaired = added.filter((one) => !renames.has(one));
  if (contents && deleted.size > 0 && unpaired.length > 0)
    for (const { arrival, source } of similarPairs(unpaired, [...deleted], contents)) pair(arrival, source);
  pairEqual(arrivals, () => "");
  return renames;
}

interface Fingerprint<T> {
  change: T;
  name: string;
  size: number;
  /** For the hash of each line, how many of the file's bytes are in such lines. */
  lines: Map<number, number>;
}

/** The pairs that are alike enough, the most alike first. An index of lines spares comparing every file with every other. */
function similarPairs<T extends PathChange>(added: T[], deleted: T[], contents: ContentReader) {
  const sources = [...fingerprints(deleted, "before", contents)];
  const byName = Map.groupBy(sources, ({ name }) => name);
  const byLine = new Map<number, Fingerprint<T>[]>();
  for (const source of sources) {
    for (const line of source.lines.keys()) {
      const holders = byLine.get(line);
      if (holders) holders.push(source);
      else byLine.set(line, [source]);
    }
  }
  const pairs: { arrival: T; source: T; similarity: number; hasSameName: boolean }[] = [];
  for (const target of fingerprints(added, "after", contents)) {
    const shared = new Map<Fingerprint<T>, number>();
    for (const [line, bytes] of target.lines) {
      const holders = byLine.get(line) ?? [];
      if (holders.length > COMMON_LINE_FILES) continue;
      for (const source of holders) shared.set(source, (shared.get(source) ?? 0) + bytes);
    }
    const likeliest = [...shared].sort((a, b) => b[1] - a[1]).map(([source]) => source);
    const candidates = [likeliest, byName.get(target.name) ?? []].flatMap((list) => list.slice(0, CANDIDATES));
    for (const source of new Set(candidates)) {
      const similarity = similarityOf(source, target);
      if (similarity < LEAST_SIMILARITY) continue;
      const hasSameName = source.name === target.name;
      pairs.push({ arrival: target.change, source: source.change, similarity, hasSameName });
    }
  }
  return pairs.sort((a, b) => b.similarity - a.similarity || Number(b.hasSameName) - Number(a.hasSameName));
}

function similarityOf<T>(a: Fingerprint<T>, b: Fingerprint<T>): number {
  let shared = 0;
  for (const [line, bytes] of a.lines) shared += Math.min(bytes, b.lines.get(line) ?? 0);
  return shared / Math.max(a.size, b.size);
}

function* fingerprints<T extends PathChange>(changes: T[], side: "before" | "after", contents: ContentReader) {
  const files = changes.flatMap((change) => {
    const id = kindOf(change[side]) === "file" ? contentOf(change[side]) : undefined;
    const size = id && contents.size(id);
    return id && size ? [{ change, id, size }] : [];
  });
  let budget = READ_BUDGET;
  for (const { change, id, size } of files.sort((a, b) => a.size - b.size)) {
    budget -= size;
    const bytes = budget >= 0 && contents.get(id);
    if (bytes) yield { change, name: baseName(change.path), size, lines: hashLines(bytes) } satisfies Fingerprint<T>;
  }
}

const [CR, LF] = [13, 10];

/** Line ends do not tell two lines apart. */
function hashLines(bytes: Buffer): Map<number, number> {
  const lines = new Map<number, number>();
  let [hash, start] = [0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte !== CR && byte !== LF) hash = Math.imul(hash ^ byte, 0x01000193) + 1;
    const length = at + 1 - start;
    if (byte !== LF && length < PIECE_BYTES && at + 1 < bytes.length) continue;
    // A key of 30 bits is stored without being boxed.
    const key = hash >> 2;
    lines.set(key, (lines.get(key) ?? 0) + length);
    hash = 0;
    start = at + 1;
  }
  return lines;
}
