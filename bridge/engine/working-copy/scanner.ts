import { contentOf, type FileState, isFolder, isObserved } from "../../../core/file-state.ts";
import { ancestorsOf, baseName, childPath, isAtOrBelow, parentOf } from "../../../core/paths.ts";
import type { StatResult } from "../../../core/read-state.ts";
import { inSlices, type PausableWork } from "../../../core/scheduling.ts";
import type { SnapshotId } from "../../../core/store/snapshots.ts";
import type { Store } from "../../../core/store/store.ts";
import { readOptional, timeResolution } from "../fs/disk.ts";
import type { Baseline } from "./baseline.ts";
import { guard } from "./guard.ts";
import { IGNORE_FILE, IgnoreRules } from "./ignore-rules.ts";
import { type Budget, loadRules, type ScanContext } from "./scan-context.ts";
import { findStale } from "./sweep.ts";
import { type Entry, Folder, IGNORED, observedStates, walk } from "./tree.ts";
import { type FoundChange, type RuleUpdate, TreeUpdate } from "./tree-update.ts";

/** A sweep gives way this often, so that a tool call hardly waits for it. */
const SWEEP_SLICE_MS = 1;

/** The workspace as it was last seen, kept up to date path by path. */
export class Scanner {
  readonly #context: ScanContext;
  readonly #store: Store;
  readonly #root: Folder;
  readonly #limits: Budget;
  /** The folders whose ignore file has changed since the last prompt began. */
  readonly #foldersWithNewRules = new Set<string>();
  readonly #excludesFile: string;
  #excludes: string;
  /** The ignored paths that have appeared since the guard's budget was last spent. */
  readonly #newlyIgnored = new Set<string>();
  /** The inodes of the covered files and folders that have left their paths since then. */
  readonly #departed = new Set<number>();
  #isGuardDue = true;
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

  entryAt(path: string): Entry | undefined {
    const [found, entry] = this.nearest(path);
    return found === path ? entry : undefined;
  }

  /** Notes a change to the ignore files that lie outside the tree, which no watch reports. */
  checkExcludes(): void {
    const texts = this.#readExcludes();
    if (texts.join("\0") === this.#excludes) return;
    this.#excludes = texts.join("\0");
    this.#root.inherited = IgnoreRules.base(texts[0], this.#context.disk.platform.foldsNames);
    this.#foldersWithNewRules.add("");
  }

  #readExcludes(): [ofUser: string, ofRepository: string] {
    return [readOptional(this.#excludesFile) ?? "", this.#context.repository?.excludes ?? ""];
  }

  /**
   * Looks at these paths, and at all below those that are folders. Call it inside a transaction. A new ignore rule
   * uncovers nothing until `isBetweenPrompts`, so a prompt that ignores a file and then deletes it can be undone.
   * The disk was as the tree has it at the time `since`.
   */
  refresh(paths: Iterable<string>, isBetweenPrompts: boolean, since: number): FoundChange[] {
    const budget = { files: this.#limits.files - this.#files, bytes: this.#limits.bytes };
    const update = new TreeUpdate(this.#context, budget);
    const tops = outermost(new Set(paths));
    for (const path of tops) if (baseName(path) === IGNORE_FILE) this.#reloadRules(parentOf(path));
    for (const path of tops) this.#observe(update, path, false);
    const ruled = update.observed.filter(({ path }) => baseName(path) === IGNORE_FILE);
    const folders = new Set(ruled.map(({ path }) => parentOf(path)));
    for (const folder of folders) this.#foldersWithNewRules.add(folder);
    for (const folder of outermost(isBetweenPrompts ? this.#foldersWithNewRules : folders)) {
      this.#observe(update, folder, isBetweenPrompts ? "fully" : "widen");
    }
    this.#isGuardDue ||= folders.size > 0 || (isBetweenPrompts && this.#foldersWithNewRules.size > 0);
    if (isBetweenPrompts) this.#foldersWithNewRules.clear();
    for (const { path, before, after, oldInode, isGuarded } of update.observed) {
      this.#files += Number(before === "absent") - Number(after === "absent");
      this.#isGuardDue ||= isGuarded === true || after === IGNORED;
      if (before === "absent" && after === IGNORED) this.#newlyIgnored.add(path);
      if (after === "absent" && isObserved(before)) this.#departed.add(oldInode);
    }
    for (const change of [...update.observed]) if (change.after === IGNORED) this.#followRename(update, change, since);
    return update.observed.flatMap((change) => (change.newlyCovered ? this.#asFarAsKnown(change, since) : change));
  }

  /** A covered file that is renamed to an ignored name stays covered, so that undo can rename it back. */
  #followRename(update: TreeUpdate, change: FoundChange, since: number): void {
    const { path, before, newInode, stamp } = change;
    const stat = before === "absent" && this.#departed.has(newInode) ? this.#context.disk.stat(path) : "absent";
    // A new file may be given the inode of one that was just deleted.
    if (typeof stat === "string" || (stat.birthtimeMs || stat.mtimeMs) >= since - timeResolution(stamp)) return;
    this.#context.temporary.transaction(() => guard(this.#context, this.#root, [path]));
    update.observed.splice(update.observed.lastIndexOf(change), 1);
    for (const [inner, entry] of walk(path, this.nearest(path)[1])) update.note(inner, undefined, entry, stamp);
  }

  /** A path that has stopped being ignored was added if we saw it appear. Otherwise only its times tell. */
  #asFarAsKnown(change: FoundChange, since: number): FoundChange[] {
    if (this.#newlyIgnored.has(change.path)) return [change];
    if (isAtOrBelow(change.path, this.#newlyIgnored)) return [{ ...change, before: "absent", oldInode: 0 }];
    const { born = 0, topBorn = 0 } = change.newlyCovered ?? {};
    // A new file in an old folder may have replaced one that we never saw, so undo asks before deleting it.
    if (topBorn < since && born >= since) return [{ ...change, before: "absent", oldInode: 0, mayHaveExisted: true }];
    return change.stamp >= since && !isFolder(change.after) ? [change] : [];
  }

  /** Guards the ignored files as they are now. Returns whether that may have changed which are guarded. */
  updateGuard(): boolean {
    const { noted, temporary } = this.#context;
    this.#newlyIgnored.clear();
    this.#departed.clear();
    if (!this.#isGuardDue) return false;
    this.#isGuardDue = false;
    for (const path of noted.ignored) if (!this.entryAt(path)?.isIgnored) noted.ignored.delete(path);
    if (noted.ignored.size > 0) temporary.transaction(() => guard(this.#context, this.#root, noted.ignored));
    return true;
  }

  /** The states of the guarded files and folders. */
  get guarded(): [path: string, state: FileState][] {
    return [...this.#context.noted.ignored].flatMap((top) => {
      const entry = this.entryAt(top);
      return entry?.isIgnored ? observedStates(top, entry) : [];
    });
  }

  #reloadRules(path: string): void {
    const folder = this.entryAt(path);
    if (folder instanceof Folder) loadRules(this.#context, folder, path, [".git", IGNORE_FILE]);
  }

  #observe(update: TreeUpdate, path: string, ruleUpdate: RuleUpdate): void {
    if (path === "") {
      const stat = this.#context.disk.stat("");
      if (stat === "absent") for (const name of [...this.#root.children.keys()]) this.#observe(update, name, false);
      else if (stat !== "unreadable") {
        update.observeInside(this.#root, "", stat, ruleUpdate);
        update.observeMode(this.#root, ".", stat);
      }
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
    for (const [path, entry] of walk("", this.#root)) if (entry.isIgnored && isTracked(path)) paths.push(path);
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
  knownState(path: string, stat: StatResult): FileState | undefined {
    const entry = this.entryAt(path);
    const content = typeof stat !== "string" && entry?.matches(stat) ? contentOf(entry.state) : undefined;
    return content && this.#store.contents.has(content) ? entry?.state : undefined;
  }

  /** Copies into the store each file that only the project's `.git` holds. */
  *copyFromGit(): PausableWork {
    const { disk, contents } = this.#context;
    for (const [path, { state, isIgnored }] of walk("", this.#root)) {
      const content = isIgnored ? undefined : contentOf(state);
      if (content && !this.#store.contents.has(content)) disk.read(path, disk.stat(path), contents);
      yield;
    }
  }
}

/** The paths that have no ancestor in the set. */
export function outermost(paths: Set<string>): string[] {
  if (paths.has("")) return [""];
  return [...paths].filter((path) => !ancestorsOf(path).some((above) => paths.has(above)));
}
