import { readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, matchesGlob, resolve } from "node:path";
import { type FileState, isObserved } from "../../../core/file-state.ts";
import { namesIn } from "../../../core/locations.ts";
import { ancestorsOf, baseName, contains, isAtOrBelow, toStoredPath } from "../../../core/paths.ts";
import { MB } from "../../../core/settings.ts";
import type { NamedPath } from "../../../core/touched/named-paths.ts";
import type { Disk } from "../fs/disk.ts";
import { type Budget, noNotedPaths, type ScanContext } from "./scan-context.ts";
import type { Scanner } from "./scanner.ts";
import { Folder, IGNORED, NOT_DOWNLOADED, observedStates, walk } from "./tree.ts";
import { type FoundChange, TreeUpdate } from "./tree-update.ts";

/** The most that is copied, for one call, of the named paths that snapshots leave out. */
const NAMED_BUDGET = { files: 50_000, bytes: 500 * MB };
/** The same for what links lead to outside the workspace, which is checked around every open-ended call. */
const LINKED_BUDGET = { files: 1000, bytes: 20 * MB };

/** The paths that a shell pattern matches now. Undefined if its folder is too large to search. */
export function expandGlob(named: NamedPath): NamedPath[] | undefined {
  if (!named.isGlob) return [named];
  const [folder, pattern] = [dirname(named.path), basename(named.path)];
  const names = namesIn(folder);
  if (names.length > NAMED_BUDGET.files) return undefined;
  return names
    .filter((name) => matchesGlob(name, pattern))
    .map((name) => ({ path: join(folder, name), deep: named.deep }));
}

/** Some disks list a new name otherwise than it was given: in lower case, or decomposed as on HFS+. */
function possibleSpellings(disk: Disk, path: string): [given: string, lower: string, decomposed: string] {
  if (!disk.platform.foldsNames || dirname(path) === path || disk.stat(path) !== "absent") return [path, path, path];
  const [given, lower, decomposed] = possibleSpellings(disk, dirname(path));
  const name = basename(path);
  return [join(given, name), join(lower, name.toLowerCase()), join(decomposed, name.normalize("NFD"))];
}

/** The stored paths that a write to an absolute path may change: the name itself, and each link's target from there. */
export function resolveNamed(context: ScanContext, { path, deep }: NamedPath): NamedPath[] {
  const { disk, excluded } = context;
  const found: NamedPath[] = [];
  for (let next: string | undefined = path, hops = 0; next !== undefined && hops < 16; hops++) {
    const place: string = join(disk.realPath(dirname(next)), basename(next));
    try {
      next = resolve(dirname(place), readlinkSync(place));
    } catch {
      next = undefined;
    }
    // The real path has the spelling that is on disk.
    for (const spelling of new Set(next ? [place] : [place, ...possibleSpellings(disk, disk.realPath(place))])) {
      if (contains(spelling, disk.root) || /^\/(dev|proc|sys)(\/|$)/.test(spelling)) continue;
      found.push({ path: toStoredPath(disk.root, spelling), deep });
    }
  }
  return found.filter(({ path }) => !isAtOrBelow(path, excluded));
}

/**
 * Covers paths that the tree leaves out, because they are ignored, too many, or outside the scanned workspace: those
 * that a call names, until its prompt ends, and those that the workspace's links lead to.
 */
export class NamedPaths {
  readonly #context: ScanContext;
  readonly #scanner: Scanner | undefined;
  /** Each is a small tree of its own with no ignore rules, held as the only child of a folder. */
  readonly #roots = new Map<string, Folder>();
  readonly #linked = new Set<string>();
  readonly #linkedBudget = { ...LINKED_BUDGET };

  constructor(context: ScanContext, scanner: Scanner | undefined) {
    this.#context = context;
    this.#scanner = scanner;
  }

  get roots(): string[] {
    return [...this.#roots.keys()];
  }

  /** The states of all that is covered here. A root that is not there is listed as absent. */
  get states(): [path: string, state: FileState][] {
    return [...this.#roots].flatMap(([root, holder]) => {
      const entry = holder.children.get(baseName(root));
      return entry ? observedStates(root, entry) : [[root, "absent"]];
    });
  }

  /** Undefined if no root holds the path. */
  stateOf(path: string): FileState | undefined {
    const root = [path, ...ancestorsOf(path)].find((above) => this.#roots.has(above));
    if (root === undefined) return undefined;
    const inHolder = baseName(root) + path.slice(root.length);
    const [found, entry] = (this.#roots.get(root) as Folder).nearest(inHolder);
    return found === inHolder ? entry.state : "absent";
  }

  /** Saves what a call is about to change, and returns whether there was anything new. The scanner must be up to date. */
  cover(named: readonly NamedPath[]): boolean {
    return this.#addRoots(named, this.#budget()).length > 0;
  }

  /** The same for the targets of these links, where they lie outside the workspace. */
  coverTargets(links: readonly string[]): boolean {
    const { root } = this.#context.disk;
    const targets = links.flatMap((link) => resolveNamed(this.#context, { path: join(root, link), deep: true }));
    const added = this.#addRoots(
      targets.filter(({ path }) => isAbsolute(path)),
      this.#linkedBudget,
    );
    for (const path of added) this.#linked.add(path);
    return added.length > 0;
  }

  #addRoots(named: readonly NamedPath[], budget: Budget): string[] {
    const roots = named.flatMap((one) => this.#rootsFor(one)).filter((root) => !this.#isCovered(root));
    if (roots.length === 0) return [];
    const update = this.#newUpdate(budget, budget !== this.#linkedBudget);
    this.#context.temporary.transaction(() => {
      for (const root of roots) {
        if (this.#isCovered(root)) continue;
        const holder = newHolder();
        update.observe(holder, baseName(root), root);
        // A folder that is too large must not take the place of the paths inside it that are covered already.
        if (holder.children.get(baseName(root)) instanceof Folder) {
          for (const inner of this.#roots.keys()) if (inner.startsWith(`${root}/`)) this.#roots.delete(inner);
        }
        this.#roots.set(root, holder);
      }
    });
    return roots;
  }

  #rootsFor({ path, deep }: NamedPath): string[] {
    const { disk } = this.#context;
    if (this.#scanner && !isAbsolute(path)) {
      const [found, entry] = this.#scanner.nearest(path);
      if (found === path && entry instanceof Folder) {
        const below = deep ? [...walk(path, entry)] : [];
        return below
          .filter(([, { state }]) => state === IGNORED || state === NOT_DOWNLOADED || state === "unobserved:too large")
          .map(([inner]) => inner);
      }
      if (isObserved(entry.state)) return [];
    }
    const stat = disk.stat(path);
    if (typeof stat !== "string" && stat.isDirectory() && !deep) return [];
    // The call will make the missing folders above it, so the first of them is the root.
    return [[...ancestorsOf(path)].findLast((above) => disk.stat(above) === "absent") ?? path];
  }

  /** Whether a root holds the path, or has seen that it is absent. */
  #isCovered(path: string): boolean {
    if (this.#roots.has(path)) return true;
    return ancestorsOf(path).some((above) => {
      const holder = this.#roots.get(above);
      return holder !== undefined && isObserved(holder.children.get(baseName(above))?.state ?? "absent");
    });
  }

  /**
   * Looks at the roots that hold or lie in any of `paths`, or at all. Their changes take the place of what the scanner
   * found there, which is only that something not covered has changed.
   */
  refresh(scanned: FoundChange[], paths: readonly string[] | "all", isNamed: (path: string) => boolean): FoundChange[] {
    const added = scanned
      .filter(
        ({ path, before, after }) =>
          before === "absent" && after === IGNORED && isNamed(path) && !this.#isCovered(path),
      )
      .map(({ path }) => path);
    for (const path of added) this.#roots.set(path, newHolder());
    if (this.#roots.size === 0) return scanned;
    const wanted = new Set(paths === "all" ? this.roots : [...paths, ...added]);
    const above = new Set(wanted.values().flatMap(ancestorsOf));
    const update = this.#newUpdate(this.#budget(), false);
    this.#context.temporary.transaction(() => {
      for (const [root, holder] of this.#roots) {
        if (above.has(root) || isAtOrBelow(root, wanted)) update.observe(holder, baseName(root), root);
      }
    });
    const scopeOf = (path: string) => (isAbsolute(path) ? "outside" : this.#scanner ? "ignored" : "unscanned");
    return [
      ...scanned.filter(({ path }) => !this.#isCovered(path)),
      ...update.observed.map((change): FoundChange => ({ ...change, named: scopeOf(change.path) })),
    ];
  }

  /** What a call is about to change is worth downloading, but what a link merely leads to is not. */
  #newUpdate(budget: Budget, downloads: boolean): TreeUpdate {
    const { contents } = this.#context.temporary;
    return new TreeUpdate({ ...this.#context, contents, downloads, watcher: undefined, noted: noNotedPaths() }, budget);
  }

  #budget(): Budget {
    return { ...NAMED_BUDGET, bytes: Math.max(NAMED_BUDGET.bytes, this.#context.disk.maxFileBytes) };
  }

  /** Lets go of the paths that calls named. Returns whether there were any. */
  forgetNamed(): boolean {
    const named = this.roots.filter((root) => !this.#linked.has(root));
    for (const root of named) this.#roots.delete(root);
    return named.length > 0;
  }
}

const newHolder = () => new Folder("absent", undefined, Number.NaN);
