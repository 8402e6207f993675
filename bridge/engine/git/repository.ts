// This folder knows the project's git repository. It borrows the blobs of files that git already holds, so that they
// need not be copied. It also records what tool calls do to git's state (tracker.ts), plans how to put that back
// (restore-plan.ts), and carries the plan out (apply.ts).
import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { runGit, runGitNow } from "../../../core/git/run.ts";
import { readOptional, stampOf } from "../fs/disk.ts";
import { countEntries, GitIndex } from "./index-file.ts";

const NO_INDEX = new GitIndex(Buffer.alloc(0), 0);

/** A git repository, read straight from its files and never written. */
export class Repository {
  readonly workTree: string;
  /** Holds what linked work trees share: objects, refs, config. */
  readonly commonDir: string;
  /** Holds what is this work tree's own: HEAD, the index, a merge in progress. */
  readonly gitDir: string;
  #current: GitIndex | undefined;
  #parsed: { stamp: number; index: WeakRef<GitIndex> } | undefined;

  static at(workTree: string): Repository | undefined {
    const dotGit = join(workTree, ".git");
    const pointer = readOptional(dotGit)?.match(/^gitdir: (.+?)\s*$/)?.[1];
    const gitDir = pointer ? resolve(workTree, pointer) : dotGit;
    return existsSync(join(gitDir, "HEAD")) ? new Repository(workTree, gitDir) : undefined;
  }

  private constructor(workTree: string, gitDir: string) {
    this.workTree = workTree;
    this.gitDir = gitDir;
    this.commonDir = resolve(gitDir, readOptional(join(gitDir, "commondir"))?.trim() ?? "");
  }

  get usesSha1(): boolean {
    return !/objectformat\s*=\s*sha256/i.test(readOptional(join(this.commonDir, "config")) ?? "");
  }

  get excludes(): string {
    return readOptional(join(this.commonDir, "info", "exclude")) ?? "";
  }

  /** Reads only the index's header. */
  countTracked(): number {
    try {
      const header = Buffer.alloc(12);
      const fd = openSync(join(this.gitDir, "index"), "r");
      readSync(fd, header);
      closeSync(fd);
      return countEntries(header);
    } catch {
      return 0;
    }
  }

  /** A number that changes when the index does. */
  get indexStamp(): number | undefined {
    const stat = statSync(join(this.gitDir, "index"), { throwIfNoEntry: false });
    return stat && stampOf(stat);
  }

  /** The index as of this turn of the event loop. One that cannot be read is empty. It is large, so it is kept weakly. */
  index(): GitIndex {
    if (this.#current) return this.#current;
    queueMicrotask(() => {
      this.#current = undefined;
    });
    try {
      const file = join(this.gitDir, "index");
      const stat = statSync(file);
      const known = this.#parsed?.stamp === stampOf(stat) ? this.#parsed.index.deref() : undefined;
      this.#current = known ?? this.#parseIndex(readFileSync(file), stat.mtimeMs);
      this.#parsed = { stamp: stampOf(stat), index: new WeakRef(this.#current) };
    } catch {
      this.#current = NO_INDEX;
    }
    return this.#current;
  }

  /** git itself lists an index that we cannot read in full, such as a split one. */
  #parseIndex(bytes: Buffer, written: number): GitIndex {
    const idBytes = this.usesSha1 ? 20 : 32;
    try {
      return new GitIndex(bytes, written, idBytes);
    } catch {
      return GitIndex.fromListing(runGitNow(["-C", this.workTree, "ls-files", "--stage", "-z"]), idBytes);
    }
  }

  /** Frees the index that was last read. Whoever holds it must be done with it. */
  releaseIndex(): void {
    this.#parsed?.index.deref()?.release();
    this.#parsed = this.#current = undefined;
  }

  /** Text that changes when HEAD moves. */
  head(): string {
    const head = readOptional(join(this.gitDir, "HEAD"))?.trim() ?? "";
    if (!head.startsWith("ref: ")) return head;
    const ref = head.slice("ref: ".length);
    const packed = () =>
      readOptional(join(this.commonDir, "packed-refs"))
        ?.split("\n")
        .find((line) => line.endsWith(` ${ref}`))
        ?.split(" ")[0];
    const reftable = () => readOptional(join(this.gitDir, "reftable", "tables.list"));
    return (readOptional(join(this.commonDir, ref)) ?? packed() ?? reftable() ?? "").trim();
  }
}

export interface GitSettings {
  /** The user's own ignore file. */
  excludesFile: string;
  /** A filter is set up that may leave a file as long as its blob, so that git's index cannot show that they differ. */
  hasFilter: boolean;
}

/** Outside a repository, git is run only if the user's settings may name an ignore file. */
export async function readGitSettings(storeFolder: string, workTree: string): Promise<GitSettings> {
  const usersFolder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const files = [process.env.GIT_CONFIG_GLOBAL ?? join(homedir(), ".gitconfig"), join(usersFolder, "config")];
  const isWorthAsking =
    Repository.at(workTree) || files.some((file) => /excludesfile|\[include/i.test(readOptional(file) ?? ""));
  const query = ["config", "-z", "--path", "--get-regexp", "^(core\\.excludesfile|filter\\..*\\.clean)$"];
  const output = isWorthAsking ? await runGit(storeFolder, ["-C", workTree, ...query]) : undefined;
  const values = new Map(
    (output?.toString().split("\0") ?? []).map((setting) => setting.split("\n", 2) as [string, string]),
  );
  return {
    excludesFile: values.get("core.excludesfile") || join(usersFolder, "ignore"),
    hasFilter: values.keys().some((name) => name.startsWith("filter.") && name !== "filter.lfs.clean"),
  };
}
