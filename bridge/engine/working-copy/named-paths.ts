import { readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, matchesGlob, resolve } from "node:path";
import { contentOf, type FileState, isObserved } from "../../../core/file-state.ts";
import { namesIn, realPath } from "../../../core/locations.ts";
import { ancestorsOf, baseName, contains, isAtOrBelow, toStoredPath } from "../../../core/paths.ts";
import { MB } from "../../../core/settings.ts";
import type { Budget, ScanContext } from "./scan-context.ts";
import type { Scanner } from "./scanner.ts";
import { Folder, walk } from "./tree.ts";
import { type ObservedChange, TreeUpdate } from "./tree-update.ts";

/** A path that a call says it will change. If it is a folder, only a `deep` call reaches inside it. */
export interface Named {
  path: string;
  deep: boolean;
  /** Its last name is a shell pattern. */
  isGlob?: boolean;
}

/** What is copied, for one call, of the named paths that snapshots leave out. */
const NAMED_FILES = 5000;
const NAMED_BYTES = 200 * MB;

export function expandGlob(named: Named): Named[] {
  if (!named.isGlob) return [named];
  const [folder, pattern] = [dirname(named.path), basename(named.path)];
  const names = namesIn(folder);
  const matches = names.length > NAMED_FILES ? [] : names.filter((name) => matchesGlob(name, pattern));
  return matches.map((name) => ({ path: join(folder, name), deep: named.deep }));
}

/** The stored paths that a write to an absolute path may change: the name itself, and each link's target from there. */
export function resolveNamed(context: ScanContext, { path, deep }: Named): Named[] {
  const { disk, excluded } = context;
  const found: Named[] = [];
  for (let next: string | undefined = path, hops = 0; next !== undefined && hops < 16; hops++) {
    const place: string = join(realPath(dirname(next)), basename(next));
    try {
      next = resolve(dirname(place), readlinkSync(place));
    } catch {
      next = undefined;
    }
    // The real path has the spelling that is on disk.
    for (const spelling of new Set(next ? [place] : [place, realPath(place)])) {
      if (contains(spelling, disk.root) || /^\/(dev|proc|sys)(\/|$)/.test(spelling)) continue;
      found.push({ path: toStoredPath(disk.root, spelling), deep: deep && hops === 0 });
    }
  }
  return found.filter(({ path }) => !isAtOrBelow(path, excluded));
}

/** Covers, until the prompt ends, the named paths that are ignored or outside the scanned workspace. */
export class NamedPaths {
  readonly #context: ScanContext;
  readonly #scanner: Scanner | undefined;
  /** Each is a small tree of its own with no ignore rules, held as the only child of a folder. */
  readonly #roots = new Map<string, Folder>();

  constructor(context: ScanContext, scanner: Scanner | undefined) {
    this.#context = { ...context, watcher: undefined };
    this.#scanner = scanner;
  }

  get isEmpty(): boolean {
    return this.#roots.size === 0;
  }

  /** What clean-up must keep, as no snapshot holds it. */
  get held(): FileState[] {
    const entries = [...this.#roots.values()].flatMap((holder) => [...walk("", holder)]);
    return entries.map(([, entry]) => entry.state).filter(contentOf);
  }

  /** Saves what a call is about to change. The scanner must be up to date for these paths. */
  cover(named: readonly Named[]): void {
    const update = new TreeUpdate(this.#context, this.#budget());
    for (const root of named.flatMap((one) => this.#rootsFor(one))) {
      if (this.#isCovered(root)) continue;
      const holder = newHolder();
      update.observe(holder, baseName(root), root);
      // A folder that is too large must not take the place of the paths inside it that are covered already.
      if (holder.children.get(baseName(root)) instanceof Folder) {
        for (const inner of this.#roots.keys()) if (inner.startsWith(`${root}/`)) this.#roots.delete(inner);
      }
      this.#roots.set(root, holder);
    }
  }

  #rootsFor({ path, deep }: Named): string[] {
    const { disk } = this.#context;
    if (this.#scanner && !isAbsolute(path)) {
      const [found, entry] = this.#scanner.nearest(path);
      if (found === path && entry instanceof Folder) {
        const below = deep ? [...walk(path, entry)] : [];
        return below.filter(([, { state }]) => state === "unobserved:ignored").map(([inner]) => inner);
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

  /** Adds the changes to covered paths to what the scanner saw, in place of its word that they are not covered. */
  refresh(scanned: ObservedChange[], isNamed: (path: string) => boolean): ObservedChange[] {
    for (const { path, before, after } of scanned) {
      const isNewlyIgnored = before === "absent" && after === "unobserved:ignored";
      if (isNewlyIgnored && isNamed(path) && !this.#isCovered(path)) this.#roots.set(path, newHolder());
    }
    if (this.isEmpty) return scanned;
    const update = new TreeUpdate(this.#context, this.#budget());
    for (const [root, holder] of this.#roots) update.observe(holder, baseName(root), root);
    const inScope = (path: string) => (isAbsolute(path) ? "outside" : this.#scanner ? "ignored" : "unscanned");
    return [
      ...scanned.filter(({ path }) => !this.#isCovered(path)),
      ...update.observed.map((change): ObservedChange => ({ ...change, named: inScope(change.path) })),
    ];
  }

  #budget(): Budget {
    return { files: NAMED_FILES, bytes: Math.max(NAMED_BYTES, this.#context.disk.maxFileBytes) };
  }

  clear(): void {
    this.#roots.clear();
  }
}

const newHolder = () => new Folder("absent", undefined, Number.NaN);
