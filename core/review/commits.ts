// Reads from git what the review needs to know of commits. Commits never change, so each answer is remembered.
import { homedir } from "node:os";
import type { ContentId, FileState } from "../file-state.ts";
import { asLines, Git } from "../git/run.ts";
import type { Happening, HeadAt } from "./events.ts";
import { TEXT_LIMIT } from "./lines.ts";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const STATE_BY_MODE: Record<string, string> = { "100644": "file:644:", "100755": "file:755:", "120000": "link:" };

/** Where git cannot run, or has lost a commit, there is nothing for a commit to keep. */
export class Commits {
  readonly #git: Git;
  readonly #differences = new Map<string, Map<string, FileState>>();
  readonly #blobs = new Map<ContentId, Buffer | undefined>();

  constructor(workspace: string) {
    this.#git = new Git(workspace, homedir());
  }

  async head(): Promise<string> {
    const [commit = ""] = await this.#git.lines(["rev-parse", "--verify", "--quiet", "HEAD"]).catch(() => []);
    return commit;
  }

  /** What each move of HEAD changed. `heads` are oldest first. */
  async movesOf(heads: readonly HeadAt[]): Promise<Happening[]> {
    const moves: Happening[] = [];
    // After a HEAD that could not be read, the next commit counts as the first.
    const known = heads.map((head) => (/^[0-9a-f]{40}$/.test(head.commit) ? head : { ...head, commit: "" }));
    for (const [at, { commit, time, by }] of known.entries()) {
      const from = known[at - 1]?.commit ?? commit;
      if (from === commit || commit === "") continue;
      const id = `${from}..${commit}`;
      const files = this.#differences.get(id) ?? (await this.#difference(from || EMPTY_TREE, commit));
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

  /** Makes these blobs, and no others, available to `blob`. */
  async load(ids: ReadonlySet<ContentId>): Promise<void> {
    for (const id of this.#blobs.keys()) if (!ids.has(id)) this.#blobs.delete(id);
    const wanted = [...ids].filter((id) => !this.#blobs.has(id));
    if (wanted.length === 0) return;
    const listed = await this.#git.lines(["cat-file", "--batch-check"], { input: asLines(wanted) }).catch(() => []);
    const small = listed.filter((line) => Number(line.split(" ")[2]) <= TEXT_LIMIT);
    const input = asLines(small.map((line) => line.replace(/ .*/, "")));
    const output = await this.#git.run(["cat-file", "--batch"], { input }).catch(() => undefined);
    for (const id of wanted) this.#blobs.set(id, undefined);
    let end = 0;
    for (const line of output ? small : []) {
      const [id = "", , size] = line.split(" ");
      const start = end + line.length + 1;
      this.#blobs.set(id, output?.subarray(start, start + Number(size)));
      end = start + Number(size) + 1;
    }
  }

  blob(id: ContentId): Buffer | undefined {
    return this.#blobs.get(id);
  }
}
