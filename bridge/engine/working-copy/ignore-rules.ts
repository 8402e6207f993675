import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { ancestorsOf, asBytes } from "../../../core/paths.ts";
import { readOptional } from "../fs/disk.ts";
import type { Repository } from "../git/repository.ts";

/** Installed or generated, and huge: passed over even where no rule says so. A `.gitignore` can take one back. */
const BUILT_IN =
  `node_modules/ bower_components/ .pnpm-store/ .venv/ venv/ __pycache__/ .tox/ .mypy_cache/ .pytest_cache/
  .ruff_cache/ .gradle/ .next/ .nuxt/ .turbo/ .parcel-cache/ .terraform/ .hg/ .svn/ .jj/ .DS_Store`.split(/\s+/);

const GENERATED_FOLDERS = new Set([
  ...BUILT_IN.map((pattern) => pattern.replace("/", "")),
  ...`.git dist build _build out target obj coverage htmlcov .nyc_output cache .cache log logs vendor deps Pods
    DerivedData .svelte-kit .angular .astro .vite .output .expo .dart_tool .stack-work .zig-cache zig-out .eggs
    site-packages .ipynb_checkpoints .direnv .yarn test-results playwright-report storybook-static`.split(/\s+/),
]);
const GENERATED_FILE =
  /\.(log(\.\d+)?(\.gz)?|o|a|so|ko|lo|dylib|dll|exe|pdb|pyc|pyo|class|o\.cmd|o\.d|tsbuildinfo|\w+cache|pid|sw[op]|DS_Store|coverage)$/;

/** Whether the name is that of dependencies, build output, a cache or a log. If ignored, these are not guarded. */
export function isGenerated(name: string, isFolder: boolean): boolean {
  return isFolder ? GENERATED_FOLDERS.has(name) || /\.egg-info$|^cmake-build-/.test(name) : GENERATED_FILE.test(name);
}

export const IGNORE_FILE = ".gitignore";

interface NearestRepository {
  prefix: string;
  repository: Repository;
}

interface Patterns {
  /** The deepest first, as the first that has an opinion decides. */
  levels: IgnoreFile[];
  /** Inside a folder that a rule matches and that is entered only for its tracked files. */
  trackedOnly: boolean;
  ignorecase: boolean;
}

/** Which names in one folder are left out of snapshots. Immutable. Most are never asked, so each is compiled on first use. */
export class IgnoreRules {
  /** The nearest repository, whose tracked files are covered whatever the rules say. */
  readonly #nearest: NearestRepository | undefined;
  #source: Patterns | (() => Patterns);

  static base(excludes: string, ignorecase: boolean): IgnoreRules {
    const empty = new IgnoreRules(undefined, () => ({ levels: [], trackedOnly: false, ignorecase }));
    return empty.withPatterns("", `${BUILT_IN.join("\n")}\n${excludes}`);
  }

  private constructor(nearest: NearestRepository | undefined, compile: () => Patterns) {
    this.#nearest = nearest;
    this.#source = compile;
  }

  get #patterns(): Patterns {
    if (typeof this.#source === "function") this.#source = this.#source();
    return this.#source;
  }

  withPatterns(folder: string, text: string, nearest = this.#nearest): IgnoreRules {
    return new IgnoreRules(nearest, () => {
      const level = new IgnoreFile(folder && `${folder}/`, text.replace(/^\ufeff/, ""), this.#patterns.ignorecase);
      return { ...this.#patterns, levels: [level, ...this.#patterns.levels] };
    });
  }

  withRepository(folder: string, repository: Repository): IgnoreRules {
    return this.withPatterns(folder, repository.excludes, { prefix: folder && `${folder}/`, repository });
  }

  ignoresFile(path: string): boolean {
    return this.#verdict(path) === "ignored" && !this.#isTracked(path);
  }

  /** The rules that a subfolder inherits, or undefined if it is ignored. A submodule is tracked as one entry. */
  enter(path: string): IgnoreRules | undefined {
    const hasTracked = this.#nearest?.repository.index().tracksBelow(path.slice(this.#nearest.prefix.length));
    if (!hasTracked && this.#verdict(`${path}/`) === "ignored" && !this.#isTracked(path)) return undefined;
    return new IgnoreRules(this.#nearest, () => {
      const verdict = this.#verdict(`${path}/`);
      if (verdict === undefined) return this.#patterns;
      if (verdict === "ignored" && hasTracked) return { ...this.#patterns, trackedOnly: true };
      const levels = this.#patterns.levels.map((level) => level.takingBack(path));
      return { ...this.#patterns, levels, trackedOnly: false };
    });
  }

  #verdict(path: string): Verdict {
    if (this.#patterns.trackedOnly) return "ignored";
    for (const level of this.#patterns.levels) {
      const verdict = level.verdict(path);
      if (verdict) return verdict;
    }
    return undefined;
  }

  #isTracked(path: string): boolean {
    return this.#nearest?.repository.index().entryOf(path.slice(this.#nearest.prefix.length)) !== undefined;
  }
}

export type Verdict = "ignored" | "taken back" | undefined;

/** The patterns of one `.gitignore`, or of a file like it. */
export class IgnoreFile {
  /** Its folder's path with a final slash, or "" for the workspace. */
  readonly #prefix: string;
  readonly #text: string;
  readonly #ignorecase: boolean;
  /** Compiling patterns is slow, and is put off until a path has a word that one of them needs. */
  readonly #neededWords: string[];
  #matcher: Ignore | undefined;

  constructor(prefix: string, text: string, ignorecase: boolean) {
    this.#prefix = prefix;
    this.#text = text;
    this.#ignorecase = ignorecase;
    this.#neededWords = text.toLowerCase().split("\n").filter(isPattern).map(neededWord);
  }

  verdict(path: string): Verdict {
    const inner = path.slice(this.#prefix.length);
    const lower = inner.toLowerCase();
    if (!this.#neededWords.some((word) => lower.includes(word))) return undefined;
    this.#matcher ??= ignore({ ignorecase: this.#ignorecase, allowRelativePaths: true }).add(asBytes(this.#text));
    const { ignored, unignored } = this.#matcher.test(asBytes(inner));
    return ignored ? "ignored" : unignored ? "taken back" : undefined;
  }

  /** The matcher holds that all below a matched folder is ignored, so it must learn of one that is entered. */
  takingBack(folder: string): IgnoreFile {
    const pattern = `!/${folder.slice(this.#prefix.length).replace(/[\\*?[\] ]/g, "\\$&")}/`;
    return new IgnoreFile(this.#prefix, `${this.#text}\n${pattern}`, this.#ignorecase);
  }
}

const isPattern = (line: string) => /^[^#]/.test(line) && line !== "\r";

/** Text that is in every path that the pattern matches: its first word before any bracket or escape. It may be empty. */
const neededWord = (pattern: string) => /^[^\w.[\\]*([\w.-]*)/.exec(pattern)?.[1] ?? "";

/** Whether the repository ignores this folder of its work tree. */
export function ignoresFolder(repository: Repository, folder: string): boolean {
  const patternsIn = (path: string) => readOptional(join(repository.workTree, path, IGNORE_FILE)) ?? "";
  let rules: IgnoreRules | undefined = IgnoreRules.base("", false)
    .withRepository("", repository)
    .withPatterns("", patternsIn(""));
  for (const path of [folder, ...ancestorsOf(folder)].reverse())
    rules = rules?.enter(path)?.withPatterns(path, patternsIn(path));
  return rules === undefined;
}
