import { contentOf, type FileState, isObserved } from "../../../core/file-state.ts";
import { ancestorsOf, baseName, childPath, parentOf } from "../../../core/paths.ts";
import { inSlices, type PausableWork } from "../../../core/scheduling.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import type { Store } from "../../../core/store/store.ts";
import { readOptional } from "../fs/disk.ts";
import type { Baseline } from "./baseline.ts";
import { IgnoreRules } from "./ignore-rules.ts";
import { type Budget, IGNORE_FILE, loadRules, type ScanContext } from "./scan-context.ts";
import { findStale } from "./sweep.ts";
import { type Entry, Folder, walk } from "./tree.ts";
import { type ObservedChange, type RuleUpdate, TreeUpdate } from "./tree-update.ts";

/** A sweep gives way this often, so that a tool call hardly waits for it. */
const SWEEP_SLICE_MS = 1;

/** The workspace as it was last seen, kept up to date path by path. */
export class Scanner {
  readonly #context: ScanContext;
  readonly #store: Store;
  readonly #root: Folder;
  readonly #limits: Budget;
  /** The folders whose ignore file has changed since the last prompt began. */
  readonly #ruled = new Set<string>();
  readonly #excludesFile: string;
  #excludes: string;
  #files: number;
  #indexStamp: number | undefined;

  /** `limits.files` is for the whole tree, `limits.bytes` for what one refresh copies. */
  constructor(context: ScanContext, store: Store, { root, files, excludesFile }: Baseline, limits: Budget) {
    this.#context = context;
    this.#store = store;
    this.#root = root;
    this.#files = files;
    this.#limits = limits;
    this.#excludesFile = excludesFile;
    this.#excludes = this.#readExcludes().join("\0");
    this.#indexStamp = context.repository?.indexStamp;
  }

  /** Call it inside a transaction. */
  snapshot(): SnapshotId {
    return this.#root.save(this.#store.snapshots);
  }

  nearest(path: string): [path: string, entry: Entry] {
    return this.#root.nearest(path);
  }

  isFolder(path: string): boolean {
    const [found, entry] = this.nearest(path);
    return found === path && entry instanceof Folder;
  }

  /** Notes a change to the ignore files that lie outside the tree, which no watch reports. */
  checkExcludes(): void {
    const texts = this.#readExcludes();
    if (texts.join("\0") === this.#excludes) return;
    this.#excludes = texts.join("\0");
    this.#root.inherited = IgnoreRules.base(texts[0], this.#context.disk.platform.foldsNames);
    this.#ruled.add("");
  }

  #readExcludes(): [ofUser: string, ofRepository: string] {
    return [readOptional(this.#excludesFile) ?? "", this.#context.repository?.excludes ?? ""];
  }

  get hasUnappliedRules(): boolean {
    return this.#ruled.size > 0;
  }

  /**
   * Looks at these paths, and at all below those that are folders. Call it inside a transaction. A new ignore rule
   * uncovers nothing until `isBetweenPrompts`, so a prompt that ignores a file and then deletes it can be undone.
   */
  refresh(paths: Iterable<string>, isBetweenPrompts: boolean): ObservedChange[] {
    const budget = { files: this.#limits.files - this.#files, bytes: this.#limits.bytes };
    const update = new TreeUpdate(this.#context, budget);
    const tops = outermost(new Set(paths));
    for (const path of tops) if (baseName(path) === IGNORE_FILE) this.#reloadRules(parentOf(path));
    for (const path of tops) this.#observe(update, path, false);
    const ruled = update.observed.filter(({ path }) => baseName(path) === IGNORE_FILE);
    const folders = new Set(ruled.map(({ path }) => parentOf(path)));
    for (const folder of folders) this.#ruled.add(folder);
    for (const folder of outermost(isBetweenPrompts ? this.#ruled : folders)) {
      this.#observe(update, folder, isBetweenPrompts ? "fully" : "widen");
    }
    if (isBetweenPrompts) this.#ruled.clear();
    for (const { before, after } of update.observed) {
      this.#files += Number(before === "absent") - Number(after === "absent");
    }
    return update.observed;
  }

  #reloadRules(path: string): void {
    const [found, folder] = this.nearest(path);
    if (found === path && folder instanceof Folder) loadRules(this.#context, folder, path, [".git", IGNORE_FILE]);
  }

  #observe(update: TreeUpdate, path: string, ruleUpdate: RuleUpdate): void {
    if (path === "") {
      const stat = this.#context.disk.stat("");
      if (stat === "absent") for (const name of [...this.#root.children.keys()]) this.#observe(update, name, false);
      else if (stat !== "unreadable") update.observeInside(this.#root, "", stat, ruleUpdate);
      return;
    }
    const above = [this.#root];
    let [parent, inner] = [this.#root, ""];
    for (const name of path.split("/")) {
      inner = childPath(inner, name);
      const child = parent.children.get(name);
      if (inner === path || !(child instanceof Folder)) {
        if (update.observe(parent, name, inner, ruleUpdate)) for (const folder of above) folder.listing = undefined;
        return;
      }
      parent = child;
      above.push(child);
    }
  }

  /** The ignored paths, if git may have come to track one since the last time. */
  newlyTracked(): string[] {
    const { repository } = this.#context;
    const stamp = repository?.indexStamp;
    if (stamp === this.#indexStamp) return [];
    this.#indexStamp = stamp;
    const index = repository?.index();
    const isTracked = (path: string) => index?.tracksBelow(path) || index?.entryOf(path) !== undefined;
    const paths: string[] = [];
    for (const [path, entry] of walk("", this.#root)) if (!isObserved(entry.state) && isTracked(path)) paths.push(path);
    return paths;
  }

  /** Whether the workspace's folder is another than the one being watched. */
  get isReplaced(): boolean {
    const stat = this.#context.disk.stat("");
    return typeof stat === "string" || stat.ino !== this.#root.inode;
  }

  findStale(): Promise<string[]> {
    return inSlices(findStale(this.#context, this.#root), SWEEP_SLICE_MS);
  }

  /** A file's state if it has not changed since it was read, and its bytes are in the store. */
  knownState(path: string, stat: Parameters<Entry["matches"]>[0]): FileState | undefined {
    const [found, entry] = this.nearest(path);
    const content = found === path && entry.matches(stat) ? contentOf(entry.state) : undefined;
    return content && this.#store.contents.has(content) ? entry.state : undefined;
  }

  /** Copies into the store each file that only the project's `.git` holds. */
  *copyFromGit(isCancelled: () => boolean): PausableWork {
    const { disk, keep } = this.#context;
    for (const [path, { state }] of walk("", this.#root)) {
      if (isCancelled()) return;
      const content = contentOf(state);
      if (content && !this.#store.contents.has(content)) disk.read(path, disk.stat(path), keep);
      yield;
    }
  }
}

/** The paths that have no ancestor in the set. */
export function outermost(paths: Set<string>): string[] {
  if (paths.has("")) return [""];
  return [...paths].filter((path) => !ancestorsOf(path).some((above) => paths.has(above)));
}
