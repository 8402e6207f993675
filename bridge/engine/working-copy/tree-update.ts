import type { Stats } from "node:fs";
import type { Change } from "../../../core/changes.ts";
import { type FileState, folderState, isObserved } from "../../../core/file-state.ts";
import { baseName, childPath, parentOf } from "../../../core/paths.ts";
import type { StatResult } from "../../../core/read-state.ts";
import { finish } from "../../../core/scheduling.ts";
import { FirstScan } from "./first-scan.ts";
import {
  type Budget,
  isHidden,
  loadRules,
  notePath,
  openFolder,
  readEntry,
  type ScanContext,
  unobserved,
  unwatch,
  watchFolder,
} from "./scan-context.ts";
import { Entry, Folder, IGNORED, IN_USE, NOT_DOWNLOADED, walk } from "./tree.ts";

/** A difference between the tree and the disk. Either side may be unobserved. */
export interface FoundChange extends Change {
  /** The change time that the file system gives. For a deletion it is the folder's, and so only an upper bound. */
  stamp: number;
  oldInode: number;
  newInode: number;
  /**
   * The path has just stopped being ignored. It was not read before, so it may not have changed at all. This says when
   * it was made, and when the outermost ignored folder was. Both are 0 where the file system does not know.
   */
  newlyCovered?: { born: number; topBorn: number };
  /** Only its birth time says that the path was absent before. */
  mayHaveExisted?: true;
}

/** Which way changed ignore rules are applied to what is known already: only to cover more, or fully. */
export type RuleUpdate = false | "widen" | "fully";

/** One pass that brings entries up to date with the disk, and notes each difference. */
export class TreeUpdate {
  readonly observed: FoundChange[] = [];
  readonly #context: ScanContext;
  readonly #budget: Budget;

  /** What is new and does not fit in `budget` is left unobserved. The budget is used up. */
  constructor(context: ScanContext, budget: Budget) {
    this.#context = context;
    this.#budget = budget;
  }

  /**
   * Looks at one name, and at all below it. Returns whether the parent's listing has changed.
   * What is covered stays so unless it is rejudged fully.
   */
  observe(
    parent: Folder,
    name: string,
    path: string,
    ruleUpdate: RuleUpdate = false,
    stat = this.#context.disk.find(path),
  ): boolean {
    if (isHidden(this.#context, path)) return false;
    const old = parent.children.get(name);
    if (old instanceof Folder && typeof stat !== "string" && stat.isDirectory()) {
      const underRules = ruleUpdate || old.isIgnored ? openFolder(parent, name, path, stat) : old;
      const isLetGo = underRules.isIgnored && !old.isIgnored && ruleUpdate === "fully";
      const changed = isLetGo ? undefined : this.#revisit(old, underRules, path, stat, ruleUpdate);
      if (changed !== undefined) return changed;
      const entry = isLetGo ? underRules : unobserved("unobserved:unreadable", stat);
      return this.#replace(parent, path, entry, stat, isLetGo);
    }
    const entry = this.#look(parent, name, path, stat, ruleUpdate);
    if (entry === old) return false;
    const isLetGo = ruleUpdate === "fully" && old?.isIgnored === false && entry?.state === IGNORED;
    return this.#replace(parent, path, entry, stat, isLetGo);
  }

  /** Looks at all that a known folder holds. Undefined if it can no longer be listed. */
  observeInside(folder: Folder, path: string, stat: Stats, ruleUpdate: RuleUpdate): boolean | undefined {
    watchFolder(this.#context, folder, path, stat);
    const names = this.#context.disk.list(path);
    if (!names) return undefined;
    loadRules(this.#context, folder, path, names);
    const present = new Set(names);
    let changed = false;
    for (const name of new Set([...folder.children.keys(), ...names])) {
      const inner = childPath(path, name);
      const found = present.has(name) ? this.#context.disk.stat(inner) : "absent";
      if (this.observe(folder, name, inner, ruleUpdate, found)) changed = true;
    }
    if (changed) folder.listing = undefined;
    return changed;
  }

  #revisit(folder: Folder, underRules: Entry, path: string, stat: Stats, ruleUpdate: RuleUpdate): boolean | undefined {
    const stopsBeingIgnored = folder.isIgnored && !underRules.isIgnored;
    if (underRules instanceof Folder) folder.inherited = underRules.inherited;
    if (stopsBeingIgnored) folder.isIgnored = false;
    const changed = this.observeInside(folder, path, stat, stopsBeingIgnored ? "widen" : ruleUpdate);
    return changed === undefined ? undefined : this.observeMode(folder, path, stat) || changed || stopsBeingIgnored;
  }

  /** Returns whether the folder's mode has changed. */
  observeMode(folder: Folder, path: string, stat: Stats): boolean {
    const old = Object.assign(new Entry(folder.state, stat, 0), { isIgnored: folder.isIgnored });
    folder.state = folderState(stat.mode);
    if (old.state !== folder.state) this.note(path, old, folder, stat.ctimeMs);
    return old.state !== folder.state;
  }

  /** An unobserved folder is the same for as long as its inode is, whatever happens inside it. */
  #isSame(entry: Entry, stat: Stats): boolean {
    return stat.isDirectory() ? !isObserved(entry.state) && entry.inode === stat.ino : entry.matches(stat);
  }

  /** The entry for what is at a path where no known folder is; the old one if nothing has changed. */
  #look(parent: Folder, name: string, path: string, stat: StatResult, ruleUpdate: RuleUpdate): Entry | undefined {
    const old = parent.children.get(name);
    if (stat === "absent") return undefined;
    const markAs = (state: FileState) =>
      old?.state === state && (stat === "unreadable" || this.#isSame(old, stat)) ? old : unobserved(state, stat);
    if (stat === "unreadable") return markAs("unobserved:unreadable");
    if (stat.isDirectory()) {
      const folder = openFolder(parent, name, path, stat);
      if (!(folder instanceof Folder)) return markAs(folder.state);
      if (old?.state === "unobserved:too large" && this.#isSame(old, stat)) return old;
      const result = this.#scan(folder, path, stat);
      return result === "done" ? folder : markAs(`unobserved:${result}`);
    }
    const wasCovered = old !== undefined && isObserved(old.state) && !(old instanceof Folder);
    const staysInSnapshots = ruleUpdate !== "fully" && old?.isIgnored === false && isObserved(old.state);
    const isIgnored = parent.isIgnored || (!staysInSnapshots && parent.rules?.ignoresFile(path) === true);
    if (isIgnored && !(wasCovered && old.isIgnored)) return markAs(IGNORED);
    if (old?.matches(stat) && old.isIgnored === isIgnored && !this.#mayNowBeRead(old)) return old;
    const { disk, contents, temporary, downloads } = this.#context;
    if (!downloads && disk.isPlaceholder(stat)) return markAs(isIgnored ? IGNORED : NOT_DOWNLOADED);
    const fits = stat.size <= Math.min(this.#budget.bytes, disk.maxFileBytes);
    if (fits) this.#budget.bytes -= stat.size;
    const entry = fits
      ? readEntry(disk, path, stat, isIgnored ? temporary.contents : contents)
      : markAs("unobserved:too large");
    return entry && Object.assign(entry.state === IN_USE ? markAs(IN_USE) : entry, { isIgnored });
  }

  /** A file can be unlocked or downloaded with no change to its times. */
  #mayNowBeRead({ state }: Entry): boolean {
    return state === IN_USE || state === NOT_DOWNLOADED;
  }

  #scan(folder: Folder, path: string, stat: Stats): "done" | "too large" | "unreadable" {
    const scan = new FirstScan(this.#context, this.#budget.files, "give up");
    let result = finish(scan.list(folder, path, stat));
    if (result === "done" && scan.unreadBytes > this.#budget.bytes) result = "too large";
    if (result !== "done") {
      unwatch(this.#context, path, folder);
      return result;
    }
    this.#budget.files -= scan.files;
    this.#budget.bytes -= scan.unreadBytes;
    finish(scan.read());
    return result;
  }

  /** `isLetGo` says that a new rule has uncovered the path, which is no change to the files. */
  #replace(parent: Folder, path: string, entry: Entry | undefined, stat: StatResult, isLetGo: boolean): boolean {
    const old = parent.children.get(baseName(path));
    if (entry) parent.children.set(baseName(path), entry);
    else parent.children.delete(baseName(path));
    if (old) unwatch(this.#context, path, old);
    const wasHardLinked = this.#context.noted.hardLinked.has(path);
    if (entry && typeof stat !== "string") notePath(this.#context, parent, path, entry, stat);
    const [before, after] = [old?.state ?? "absent", entry?.state ?? "absent"];
    if (before === IGNORED && entry && !entry.isIgnored) this.#noteNewlyCovered(path, entry);
    else if (!isLetGo && (before !== after || !isObserved(before))) {
      const stamp = typeof stat === "string" ? this.#lastChangeAbove(path) : stat.ctimeMs;
      const change = this.note(path, old, entry, stamp);
      if (typeof stat !== "string" && stat.isFile() && stat.nlink > 1 && old?.inode === stat.ino) {
        change.hardLinks = { inode: stat.ino, count: stat.nlink };
        // No watcher reports a write through a link that we did not know of, so one may be hidden in this change.
        if (!wasHardLinked) change.mayHoldEdits = true;
      }
      // What was in a folder is gone only if the folder was seen to be; what is in one is new only if the folder is.
      const isStillThere = stat === "unreadable" || (stat !== "absent" && stat.isDirectory());
      for (const [inner, gone] of old && !isStillThere ? walk(path, old) : []) {
        if (gone !== old) this.note(inner, gone, undefined, stamp);
      }
      for (const [inner, added] of entry && isObserved(before) ? walk(path, entry) : []) {
        if (added !== entry) this.note(inner, undefined, added, stamp);
      }
    }
    if (before === after && old?.isIgnored === entry?.isIgnored) return false;
    parent.listing = undefined;
    return true;
  }

  #noteNewlyCovered(path: string, entry: Entry): void {
    let topBorn: number | undefined;
    for (const [inner, covered] of walk(path, entry)) {
      const stat = this.#context.disk.stat(inner);
      if (typeof stat === "string") continue;
      topBorn ??= stat.birthtimeMs;
      const change = this.note(inner, new Entry(IGNORED, stat, 0), covered, stat.ctimeMs);
      change.newlyCovered = { born: stat.birthtimeMs, topBorn };
    }
  }

  /** Notes that one entry, or none, gave way to another. */
  note(path: string, old: Entry | undefined, entry: Entry | undefined, stamp: number): FoundChange {
    const [before, after] = [old?.state ?? "absent", entry?.state ?? "absent"];
    const change: FoundChange = { path, before, after, stamp, oldInode: old?.inode ?? 0, newInode: entry?.inode ?? 0 };
    if (isGuarded(old) || isGuarded(entry)) Object.assign(change, { named: "ignored", isGuarded: true });
    this.observed.push(change);
    return change;
  }

  #lastChangeAbove(path: string): number {
    const stat = this.#context.disk.stat(parentOf(path));
    return typeof stat === "string" ? Date.now() : stat.ctimeMs;
  }
}

const isGuarded = (entry: Entry | undefined) => entry?.isIgnored === true && isObserved(entry.state);
