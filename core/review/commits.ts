// Reads from git what the review needs to know of commits. Commits never change, so each answer is remembered.
import { hash } from "node:crypto";
import { homedir } from "node:os";
import { type ContentId, contentHash, contentId, type FileState } from "../file-state.ts";
import { asLines, Git } from "../git/run.ts";
import type { Happening, HeadAt, Translate } from "./events.ts";
import { TEXT_LIMIT } from "./lines.ts";

const COMMIT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const SHA_256_ID = /[0-9a-f]{64}$/;
const emptyTreeLike = (commit: string) => hash(SHA_256_ID.test(commit) ? "sha256" : "sha1", "tree 0\0");
const STATE_BY_MODE: Record<string, string> = { "100644": "file:644:", "100755": "file:755:", "120000": "link:" };

/** Where git cannot run, or has lost a commit, there is nothing for a commit to keep. */
export class Commits {
  readonly #git: Git;
  readonly #differences = new Map<string, Map<string, FileState>>();
  readonly #blobs = new Map<ContentId, Buffer | undefined>();
  /** The store's id of each SHA-256 blob that has been hashed, and the reverse. */
  readonly #contentIds = new Map<string, ContentId>();
  readonly #gitIds = new Map<ContentId, string>();
  readonly #headMark: (() => string | undefined) | undefined;
  #head: { mark: string | undefined; commit: string } | undefined;

  constructor(workspace: string, headMark?: () => string | undefined) {
    this.#headMark = headMark;
    this.#git = new Git(workspace, homedir());
  }

  async head(): Promise<string> {
    const mark = this.#headMark?.();
    if (this.#headMark && this.#head && this.#head.mark === mark) return this.#head.commit;
    const [commit = ""] = await this.#git.lines(["rev-parse", "--verify", "--quiet", "HEAD"]).catch(() => []);
    this.#head = { mark, commit };
    return commit;
  }

  /** What each move of HEAD changed. `heads` are oldest first. */
  async movesOf(heads: readonly HeadAt[]): Promise<Happening[]> {
    const moves: Happening[] = [];
    // After a HEAD that could not be read, the next commit counts as the first.
    const known = heads.map((head) => (COMMIT_ID.test(head.commit) ? head : { ...head, commit: "" }));
    for (const [at, { commit, time, by }] of known.entries()) {
      const from = known[at - 1]?.commit ?? commit;
      if (from === commit || commit === "") continue;
      const id = `${from}..${commit}`;
      const files = this.#differences.get(id) ?? (await this.#difference(from || emptyTreeLike(commit), commit));
      this.#differences.set(id, files);
      moves.push({ kind: "commit", id: `${id} ${by}`, time, files, by });
    }
    return moves;
  }

  async #difference(from: string, to: string): Promise<Map<string, FileState>> {
    const args = ["diff-tree", "-r", "-z", "--no-renames", "--relative", from, to, "--"];
    const fields = await this.#git.lines(args).catch(() => []);
    const files = new Map<string, FileState>();
    for (let at = 0; at < fields.length; at += 2) {
      const [, mode = "", , blob] = (fields[at] as string).split(" ");
      files.set(fields[at + 1] as string, STATE_BY_MODE[mode] ? ((STATE_BY_MODE[mode] + blob) as FileState) : "absent");
    }
    return files;
  }

  /**
   * Calls `make` with a function that puts the store's id in place of the git id that ends a text. The two differ only
   * in a SHA-256 repository, where the blobs that `make` asks about are hashed, and it is then called again.
   */
  async withContentIds<T>(make: (translate: Translate) => T): Promise<T> {
    const unknown = new Set<string>();
    const made = make(
      <Text extends string>(text: Text) =>
        text.replace(SHA_256_ID, (gitId) => {
          if (!this.#contentIds.has(gitId)) unknown.add(gitId);
          return this.#contentIds.get(gitId) ?? gitId;
        }) as Text,
    );
    if (unknown.size === 0) return made;
    const small = await this.#readSmall([...unknown]);
    for (const gitId of unknown) {
      const bytes = small.get(gitId);
      const id = bytes ? contentId(bytes) : await this.#hashLarge(gitId).catch(() => contentId(Buffer.from(gitId)));
      this.#contentIds.set(gitId, id);
      this.#gitIds.set(id, gitId);
    }
    return this.withContentIds(make);
  }

  async #hashLarge(gitId: string): Promise<ContentId> {
    const hash = contentHash(Number(await this.#git.run(["cat-file", "-s", gitId])));
    await this.#git.run(["cat-file", "blob", gitId], { onOutput: (part) => hash.update(part) });
    return hash.digest("hex");
  }

  /** Makes these blobs, and no others, available to `blob`. */
  async load(ids: ReadonlySet<ContentId>): Promise<void> {
    for (const id of this.#blobs.keys()) if (!ids.has(id)) this.#blobs.delete(id);
    const wanted = new Map([...ids].flatMap((id) => (this.#blobs.has(id) ? [] : [[id, this.#gitIds.get(id) ?? id]])));
    if (wanted.size === 0) return;
    const small = await this.#readSmall([...wanted.values()]);
    for (const [id, gitId] of wanted) this.#blobs.set(id, small.get(gitId));
  }

  /** Reads those of the blobs that are small enough to compare. */
  async #readSmall(gitIds: readonly string[]): Promise<Map<string, Buffer>> {
    const listed = await this.#git.lines(["cat-file", "--batch-check"], { input: asLines(gitIds) }).catch(() => []);
    const small = listed.filter((line) => Number(line.split(" ")[2]) <= TEXT_LIMIT);
    const input = asLines(small.map((line) => line.replace(/ .*/, "")));
    const output = await this.#git.run(["cat-file", "--batch"], { input }).catch(() => undefined);
    const blobs = new Map<string, Buffer>();
    if (!output) return blobs;
    let end = 0;
    for (const line of small) {
      const [id = "", , size] = line.split(" ");
      const start = end + line.length + 1;
      blobs.set(id, output.subarray(start, start + Number(size)));
      end = start + Number(size) + 1;
    }
    return blobs;
  }

  blob(id: ContentId): Buffer | undefined {
    return this.#blobs.get(id);
  }
}
