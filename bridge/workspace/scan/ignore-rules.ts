import { homedir } from "node:os";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { readOptional } from "../disk.ts";
import type { Repository } from "../git/repository.ts";
import { runGit } from "../git/run.ts";

/** Installed or generated, and huge: passed over even where no rule says so. A `.gitignore` can take one back. */
const BUILT_IN =
  `node_modules/ bower_components/ .pnpm-store/ .venv/ venv/ __pycache__/ .tox/ .mypy_cache/ .pytest_cache/
  .ruff_cache/ .gradle/ .next/ .nuxt/ .turbo/ .parcel-cache/ .terraform/ .hg/ .svn/ .jj/ .DS_Store`.split(/\s+/);

/** The rules of one file. `prefix` is its folder's path with a final slash, or "" for the workspace. */
interface Level {
  prefix: string;
  matcher: Ignore;
}

interface Context {
  /** The deepest first, as the first that has an opinion decides. */
  levels: Level[];
  /** The nearest repository, whose tracked files are covered whatever the rules say. */
  tracker: { prefix: string; repository: Repository } | undefined;
  /** Inside a folder that a rule matches and that is entered only for its tracked files. */
  trackedOnly: boolean;
  ignorecase: boolean;
}

/** The user's own ignore file. */
export async function globalExcludes(storeFolder: string, workspace: string): Promise<string> {
  const configured = await runGit(storeFolder, ["-C", workspace, "config", "--path", "--get", "core.excludesFile"]);
  const standard = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  return readOptional(configured?.toString().trim() || standard) ?? "";
}

/** Which names in one folder are left out of snapshots. Immutable. */
export class IgnoreRules {
  readonly #context: Context;

  static base(excludes: string, ignorecase: boolean): IgnoreRules {
    const empty = new IgnoreRules({ levels: [], tracker: undefined, trackedOnly: false, ignorecase });
    return empty.withPatterns("", `${BUILT_IN.join("\n")}\n${excludes}`);
  }

  private constructor(context: Context) {
    this.#context = context;
  }

  withPatterns(folder: string, text: string): IgnoreRules {
    if (text.trim() === "") return this;
    const level = { prefix: folder && `${folder}/`, matcher: this.#matcher().add(text.replace(/^\ufeff/, "")) };
    return new IgnoreRules({ ...this.#context, levels: [level, ...this.#context.levels] });
  }

  withRepository(folder: string, repository: Repository): IgnoreRules {
    const tracker = { prefix: folder && `${folder}/`, repository };
    return new IgnoreRules({ ...this.#context, tracker }).withPatterns(folder, repository.excludes);
  }

  ignoresFile(path: string): boolean {
    return (this.#context.trackedOnly || this.#verdict(path) === "ignored") && !this.#isTracked(path);
  }

  /** The rules that a subfolder inherits, or undefined if it is ignored. */
  enter(path: string): IgnoreRules | undefined {
    const verdict = this.#context.trackedOnly ? "ignored" : this.#verdict(`${path}/`);
    if (verdict === "ignored") {
      if (!this.#isTracked(path)) return undefined;
      // A submodule is tracked as one entry, and has rules of its own.
      if (this.#tracksBelow(path)) return new IgnoreRules({ ...this.#context, trackedOnly: true });
    }
    if (verdict === undefined) return this;
    // The matcher holds that all below a matched folder is ignored, so it must learn that this one was taken back.
    const levels = this.#context.levels.map(({ prefix, matcher }) => {
      const pattern = `!/${path.slice(prefix.length).replace(/[\\*?[\] ]/g, "\\$&")}/`;
      return { prefix, matcher: this.#matcher().add(matcher).add(pattern) };
    });
    return new IgnoreRules({ ...this.#context, levels, trackedOnly: false });
  }

  #matcher(): Ignore {
    return ignore({ ignorecase: this.#context.ignorecase, allowRelativePaths: true });
  }

  #verdict(path: string): "ignored" | "taken back" | undefined {
    for (const { prefix, matcher } of this.#context.levels) {
      const { ignored, unignored } = matcher.test(path.slice(prefix.length));
      if (ignored || unignored) return ignored ? "ignored" : "taken back";
    }
    return undefined;
  }

  #tracksBelow(path: string): boolean {
    const { tracker } = this.#context;
    return tracker?.repository.index().folders.has(path.slice(tracker.prefix.length)) ?? false;
  }

  #isTracked(path: string): boolean {
    const { tracker } = this.#context;
    if (!tracker) return false;
    const { folders } = tracker.repository.index();
    const inner = path.slice(tracker.prefix.length);
    const slash = inner.lastIndexOf("/");
    return (
      folders.has(inner) || (folders.get(inner.slice(0, Math.max(slash, 0)))?.has(inner.slice(slash + 1)) ?? false)
    );
  }
}
