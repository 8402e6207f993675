import { existsSync, type FSWatcher } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { watchPath } from "../../core/files.ts";
import type { Commit } from "../../core/git/effects.ts";
import { Git } from "../../core/git/run.ts";
import type { Prompt } from "../../core/history/history.ts";
import { firstLine } from "../../core/words.ts";
import type { BackgroundWork } from "../shared/rows.ts";

export interface LoggedCommit extends Commit {
  /** When it was committed, to the second. */
  time: number;
  author: string;
}

const MOST_COMMITS = 1000;

/** One git command writes several files, and this lets it finish. */
const SETTLE_MS = 150;

/** The commits that HEAD has gained since a session began. It follows git, also while no Pi is running. */
export class CommitLog {
  readonly #work: BackgroundWork;
  #inputs = "";
  #commits: LoggedCommit[] = [];
  #watchers: FSWatcher[] = [];
  #timer: NodeJS.Timeout | undefined;
  #reads = 0;

  constructor(work: BackgroundWork) {
    this.#work = work;
  }

  /** What is known so far, newest first. The view is redrawn when there is more. */
  get(workspace: string, prompts: readonly Prompt[]): readonly LoggedCommit[] {
    const since = prompts[0]?.time;
    // A prompt may have created the repository, which shows in where it left HEAD.
    const inputs = [workspace, since, prompts.findLast((prompt) => prompt.head)?.head].join();
    if (since !== undefined && inputs !== this.#inputs) {
      this.#inputs = inputs;
      this.#work.refreshAfter(this.#work.drawn.then(() => this.#read(new Git(workspace, homedir()), since)));
    }
    return this.#commits;
  }

  /** A folder in which git cannot run has no commits to show. */
  async #read(git: Git, since: number): Promise<void> {
    const read = ++this.#reads;
    const range = ["--first-parent", `--max-age=${Math.floor(since / 1000)}`, `-${MOST_COMMITS}`, "--ignore-missing"];
    try {
      const [gitDir = ""] = await git.lines(["rev-parse", "--absolute-git-dir"]);
      if (read !== this.#reads) return;
      this.#watch(gitDir, () => this.#work.refreshAfter(this.#read(git, since)));
      const lines = await git.lines(["rev-list", ...range, "--format=%H%x00%ct%x00%an%x00%s", "HEAD", "--"]);
      if (read !== this.#reads) return;
      this.#commits = lines.flatMap((line) => {
        const [id = "", seconds, author = "", subject] = line.split("\0");
        const time = Number(seconds) * 1000;
        return subject === undefined ? [] : { id, time, author: firstLine(author), subject: firstLine(subject) };
      });
    } catch {
      if (read === this.#reads) this.#commits = [];
    }
  }

  /** git locks HEAD, or its list of tables, whenever HEAD or its branch moves. */
  #watch(gitDir: string, onMove: () => void): void {
    this.#stopWatching();
    for (const folder of [gitDir, join(gitDir, "reftable")].filter(existsSync)) {
      try {
        const watcher = watchPath(folder, (_, name) => {
          if (name && !/^(HEAD|tables\.list)/.test(name)) return;
          clearTimeout(this.#timer);
          this.#timer = setTimeout(onMove, SETTLE_MS);
        });
        this.#watchers.push(watcher.on("error", () => watcher.close()));
      } catch {
        // The system has no watch to spare, so new commits show after the next prompt.
      }
    }
  }

  #stopWatching(): void {
    clearTimeout(this.#timer);
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  /** Forgets the session that was shown. */
  clear(): void {
    this.#stopWatching();
    this.#reads++;
    this.#inputs = "";
    this.#commits = [];
  }
}
