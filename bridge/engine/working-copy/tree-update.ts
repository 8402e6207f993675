import type { Stats } from "node:fs";
import type { Change } from "../../../core/changes.ts";
import { type FileState, folderState, isObserved } from "../../../core/file-state.ts";
import { childPath, parentOf } from "../../../core/paths.ts";
import type { StatResult } from "../../../core/read-state.ts";
import { finish } from "../../../core/scheduling.ts";
import { FirstScan } from "./first-scan.ts";
import {
  type Budget,
  isHidden,
  loadRules,
  openFolder,
  readEntry,
  type ScanContext,
  unobserved,
  watchFolder,
} from "./scan-context.ts";
import { type Entry, Folder, walk } from "./tree.ts";

/** A change as it was found, with the clues to who made it. Either side may be unobserved. */
export interface ObservedChange extends Change {
  /** When it happened, by the file system's clock. For a deletion this is only the latest that it can have been. */
  at: number;
  oldInode: number;
  newInode: number;
}

/** Which way changed ignore rules are applied to what is known already: only to cover more, or fully. */
export type RuleUpdate = false | "widen" | "fully";

/** One pass that brings entries up to date with the disk, and notes each difference. */
export class TreeUpdate {
  readonly observed: ObservedChange[] = [];
  /** Whether the tree differs from before. It can without a change, when the rules have changed. */
  hasChanged = false;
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
      const anew = ruleUpdate && openFolder(parent.rules, name, path, stat);
      const underRules = anew && (anew instanceof Folder || ruleUpdate === "fully") ? anew : old;
      const changed = underRules instanceof Folder ? this.#revisit(old, underRules, path, stat, ruleUpdate) : undefined;
      if (changed !== undefined) return changed;
      const state = underRules instanceof Folder ? "unobserved:unreadable" : underRules.state;
      return this.#replace(parent, name, path, unobserved(state, stat), stat, state === "unobserved:ignored");
    }
    const entry = this.#look(parent, name, path, stat, ruleUpdate);
    if (entry === old) return false;
    const isUntouched = typeof stat !== "string" && old !== undefined && this.#isSame(old, stat);
    const onlyRules =
      isUntouched || (ruleUpdate === "fully" && old !== undefined && entry?.state === "unobserved:ignored");
    return this.#replace(parent, name, path, entry, stat, onlyRules);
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

  #revisit(folder: Folder, underRules: Folder, path: string, stat: Stats, ruleUpdate: RuleUpdate): boolean | undefined {
    folder.inherited = underRules.inherited;
    const changed = this.observeInside(folder, path, stat, ruleUpdate);
    const [before, after] = [folder.state, folderState(stat.mode)];
    if (changed === undefined || before === after) return changed;
    folder.state = after;
    this.#note(path, before, after, stat.ctimeMs, stat.ino, stat.ino);
    this.hasChanged = true;
    return true;
  }

  /** What goes on inside an unobserved folder is not our business. */
  #isSame(entry: Entry, stat: Stats): boolean {
    return stat.isDirectory() ? !isObserved(entry.state) && entry.inode === stat.ino : entry.matches(stat);
  }

  /** The entry for what is at a path where no known folder is; the old one if nothing has changed. */
  #look(parent: Folder, name: string, path: string, stat: StatResult, ruleUpdate: RuleUpdate): Entry | undefined {
    const old = parent.children.get(name);
    if (stat === "absent") return undefined;
    const keepOrMark = (state: FileState) =>
      old?.state === state && (stat === "unreadable" || this.#isSame(old, stat)) ? old : unobserved(state, stat);
    if (stat === "unreadable") return keepOrMark("unobserved:unreadable");
    if (stat.isDirectory()) {
      const folder = openFolder(parent.rules, name, path, stat);
      if (!(folder instanceof Folder)) return keepOrMark(folder.state);
      if (old?.state === "unobserved:too large" && this.#isSame(old, stat)) return old;
      const result = this.#scan(folder, path, stat);
      return result === "done" ? folder : keepOrMark(`unobserved:${result}`);
    }
    const staysCovered = ruleUpdate !== "fully" && old !== undefined && isObserved(old.state);
    if (!staysCovered && parent.rules?.ignoresFile(path)) return keepOrMark("unobserved:ignored");
    if (old?.matches(stat) && old.state !== "unobserved:ignored") return old;
    if (stat.size > Math.min(this.#budget.bytes, this.#context.disk.maxFileBytes))
      return keepOrMark("unobserved:too large");
    this.#budget.bytes -= stat.size;
    return readEntry(this.#context.disk, path, stat, this.#context.keep);
  }

  #scan(folder: Folder, path: string, stat: Stats): "done" | "too large" | "unreadable" {
    const scan = new FirstScan(this.#context, this.#budget.files);
    let result = finish(scan.list(folder, path, stat));
    if (result === "done" && scan.unreadBytes > this.#budget.bytes) result = "too large";
    if (result !== "done") {
      this.#unwatch(path, folder);
      return result;
    }
    this.#budget.files -= scan.files;
    this.#budget.bytes -= scan.unreadBytes;
    finish(scan.read());
    return result;
  }

  #replace(
    parent: Folder,
    name: string,
    path: string,
    entry: Entry | undefined,
    stat: StatResult,
    onlyRules: boolean,
  ): boolean {
    const old = parent.children.get(name);
    if (entry) parent.children.set(name, entry);
    else parent.children.delete(name);
    if (old) this.#unwatch(path, old);
    const [before, after] = [old?.state ?? "absent", entry?.state ?? "absent"];
    if (!onlyRules && (before !== after || !isObserved(before))) {
      const at = typeof stat === "string" ? this.#lastChangeAbove(path) : stat.ctimeMs;
      this.#note(path, before, after, at, old?.inode ?? 0, entry?.inode ?? 0);
      // What was in a folder is gone only if the folder was seen to be; what is in one is new only if the folder is.
      const isStillThere = stat === "unreadable" || (stat !== "absent" && stat.isDirectory());
      for (const [inner, gone] of old && !isStillThere ? walk(path, old) : []) {
        if (gone !== old) this.#note(inner, gone.state, "absent", at, gone.inode, 0);
      }
      for (const [inner, added] of entry && isObserved(before) ? walk(path, entry) : []) {
        if (added !== entry) this.#note(inner, "absent", added.state, at, 0, added.inode);
      }
    }
    if (before === after) return false;
    parent.listing = undefined;
    this.hasChanged = true;
    return true;
  }

  #note(path: string, before: FileState, after: FileState, at: number, oldInode: number, newInode: number): void {
    this.observed.push({ path, before, after, at, oldInode, newInode });
  }

  #lastChangeAbove(path: string): number {
    const stat = this.#context.disk.stat(parentOf(path));
    return typeof stat === "string" ? Date.now() : stat.ctimeMs;
  }

  #unwatch(path: string, entry: Entry): void {
    if (!(entry instanceof Folder) || !this.#context.watcher) return;
    for (const [inner, below] of walk(path, entry)) if (below instanceof Folder) this.#context.watcher.remove(inner);
  }
}
