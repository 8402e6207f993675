import { isAbsolute } from "node:path";
import type { Change } from "../../../core/changes.ts";
import {
  contentOf,
  type FileState,
  fileState,
  folderState,
  gapOf,
  isFolder,
  isKnownByInode,
  isObserved,
  kindOf,
  modeOf,
} from "../../../core/file-state.ts";
import { ancestorsOf, baseName, childPath } from "../../../core/paths.ts";
import { count, printable } from "../../../core/words.ts";
import { type Disk, timeResolution } from "../fs/disk.ts";
import type { CurrentFiles } from "./current-files.ts";
import { withoutImpossibleRenames } from "./current-files.ts";
import type { Intent } from "./intent.ts";
import { type Contents, conflict, mergeChanges } from "./merging.ts";
import { refusal } from "./refusals.ts";

/** The most files that are saved to clear a folder that stands where a file must go. */
const MOST_CLEARED = 5000;
const NEW_FOLDER = folderState(0o755);
const NEW_FILE_MODE = 0o644;

export interface Plan {
  /** From what is on disk to what will be. */
  changes: Change[];
  /** For the recovered edits, newest first. Each list has one version of a path. */
  saved: Change[][];
  /** The files whose hand edits give way. */
  overwritten: string[];
  /** Files that cannot be replaced, and whose old versions go to the recovered edits instead. */
  withheld: string[];
  /** Files that stay because they may be the only copy. */
  movedIn: string[];
  /** Folders that stay because they hold other things. */
  occupied: string[];
}

export interface PlanInputs {
  disk: Disk;
  currentFiles: CurrentFiles;
  contents: Contents;
  /** The text of editors with unsaved changes, by stored path. */
  unsaved: ReadonlyMap<string, Buffer>;
}

/** Works out every write that an intent takes, or throws `NotRestored`. Writes nothing to the workspace. */
export function planRestore(intent: Intent, inputs: PlanInputs): Plan {
  return new Planner(intent, inputs).plan();
}

class Planner {
  readonly #intent: Intent;
  readonly #inputs: PlanInputs;
  readonly #targets = new Map<string, Change>();
  /** Paths where what gives way is not what the step left. */
  readonly #displaced = new Set<string>();
  /** Old versions that cannot go back, as what Pi put in their place cannot be saved. */
  readonly #withheld: Change[] = [];
  readonly #movedIn: string[] = [];
  readonly #occupied: string[] = [];
  readonly #expectedFolders: Set<string>;
  #cleared = 0;

  constructor(intent: Intent, inputs: PlanInputs) {
    this.#intent = intent;
    this.#inputs = inputs;
    this.#expectedFolders = new Set(intent.wanted.filter(({ before }) => isFolder(before)).map(({ path }) => path));
  }

  plan(): Plan {
    const wanted = withoutImpossibleRenames(this.#intent.wanted, this.#inputs.currentFiles);
    for (const parts of Map.groupBy(wanted, ({ path }) => path).values()) this.#chooseTarget(parts);
    for (const { path, after } of [...this.#targets.values()]) if (after !== "absent") this.#makeRoomAbove(path);
    // Deepest first, so that each folder knows what will be left in it.
    for (const { path } of [...this.#targets.values()].sort((a, b) => (a.path < b.path ? 1 : -1)))
      this.#planEmptying(path);
    const changes = [...this.#targets.values()].filter(({ before, after }) => before !== after);
    for (const { path, before, after } of changes) {
      const gap = isKnownByInode(before) && after !== "absent" ? "ignored" : gapOf(before);
      if (gap) throw this.#cannotSave(path, gap === "special" ? "not a regular file" : gap);
    }
    const { saved, overwritten } = this.#versionsToSave(changes);
    if (this.#withheld.length > 0) saved.push(this.#withheld);
    const withheld = this.#withheld.map(({ path }) => path);
    return { changes, saved, overwritten, withheld, movedIn: this.#movedIn, occupied: this.#occupied };
  }

  #chooseTarget(parts: Change[]): void {
    const change = parts.at(-1) as Change;
    const { path, named, movedIn, hardLinks } = change;
    const { op, merge } = this.#intent;
    const current = this.#inputs.currentFiles.stateOf(path);
    if (movedIn && change.after === "absent" && current !== "absent") {
      this.#movedIn.push(path);
      return;
    }
    if (!isObserved(change.after)) return;
    if (!isObserved(change.before) && !isObserved(current) && !merge && op !== "recover") {
      this.#withheld.push({ path, before: change.after, after: current });
      return;
    }
    let target = change.after;
    if (merge) target = mergeChanges(this.#intent, parts, this.#unsavedState(path) ?? current, this.#inputs.contents);
    else if (current !== change.before || op === "recover" || (movedIn && op !== "redo")) this.#displaced.add(path);
    this.#targets.set(path, {
      path,
      before: current,
      after: target,
      ...(named && { named }),
      ...(hardLinks && { hardLinks }),
    });
  }

  #unsavedState(path: string): FileState | undefined {
    const bytes = this.#inputs.unsaved.get(path);
    const current = this.#inputs.currentFiles.stateOf(path);
    return (
      bytes && fileState(kindOf(current) === "file" ? modeOf(current) : NEW_FILE_MODE, this.#inputs.contents.put(bytes))
    );
  }

  #displace(path: string, target: FileState): void {
    const current = this.#inputs.currentFiles.stateOf(path);
    if (this.#intent.merge && current !== "absent") throw conflict(this.#intent, path);
    this.#targets.set(path, { path, before: current, after: target });
    this.#displaced.add(path);
  }

  /** A folder that is gone comes back; a file or link in its place gives way, as nothing is written through one. */
  #makeRoomAbove(path: string): void {
    for (const above of [...ancestorsOf(path), ...(isAbsolute(path) ? [] : [""])]) {
      const current = this.#inputs.currentFiles.stateOf(above);
      const planned = this.#targets.get(above);
      if (isFolder(planned?.after ?? current)) return;
      if (planned && isFolder(current) && planned.after === "absent") this.#leave(above);
      else if (planned && planned.after !== "absent") throw conflict(this.#intent, above);
      else if (current !== "absent" && (isAbsolute(above) || above === "")) {
        throw refusal(this.#intent.title, `${printable(above || this.#inputs.disk.root)} is no longer a folder`);
      } else this.#displace(above, NEW_FOLDER);
    }
  }

  /** Deals with what else is inside a folder that must go. */
  #planEmptying(path: string): void {
    const change = this.#targets.get(path);
    if (!change || !isFolder(change.before) || isFolder(change.after)) return;
    const others = this.#childrenOf(path).filter((inner) => this.#targets.get(inner)?.after !== "absent");
    if (others.length === 0) return;
    if (change.after === "absent" && this.#expectedFolders.has(path)) this.#leave(path);
    else for (const inner of others) this.#clear(inner);
  }

  #leave(folder: string): void {
    this.#targets.delete(folder);
    this.#occupied.push(folder);
  }

  #clear(path: string): void {
    if (this.#targets.get(path)?.after === "absent") return;
    if (baseName(path) === ".git") throw this.#cannotSave(path, "a git repository");
    if (++this.#cleared > MOST_CLEARED) throw this.#cannotSave(path, `one of over ${count(MOST_CLEARED, "file")}`);
    this.#displace(path, "absent");
    for (const list of [this.#movedIn, this.#occupied]) if (list.includes(path)) list.splice(list.indexOf(path), 1);
    if (isFolder(this.#inputs.currentFiles.stateOf(path)))
      for (const inner of this.#childrenOf(path)) this.#clear(inner);
  }

  #childrenOf(folder: string): string[] {
    const names = this.#inputs.disk.list(folder);
    if (!names) throw this.#cannotSave(folder, "unreadable");
    return names.map((name) => childPath(folder, name));
  }

  #cannotSave(path: string, what: string) {
    const why = `${printable(path)} is in the way and cannot be saved first, as it is ${what}; move it and try again`;
    return refusal(this.#intent.title, why);
  }

  /** A file that a step added may have come from a place that is not covered, by a copy or across file systems. */
  #onlyCopyTest(changes: Change[]): (change: Change) => boolean {
    const { op, steps } = this.#intent;
    const hasLostSome = steps.some((step) => step.kind === "prompt" && step.uncovered.some((gap) => gap.isGone));
    const written = new Set(changes.map(({ after }) => contentOf(after)));
    return ({ path, before, after }) => {
      if (op !== "undo" || after !== "absent" || kindOf(before) !== "file" || written.has(contentOf(before)))
        return false;
      const stat = this.#inputs.currentFiles.statOf(path);
      return (
        hasLostSome || (typeof stat !== "string" && stat.mtimeMs < (steps[0]?.time ?? 0) - timeResolution(stat.mtimeMs))
      );
    };
  }

  #versionsToSave(changes: Change[]): Pick<Plan, "saved" | "overwritten"> {
    const mayBeOnlyCopy = this.#onlyCopyTest(changes);
    const onDisk = changes.filter((change) => this.#displaced.has(change.path) || mayBeOnlyCopy(change));
    const inEditors = changes.flatMap((change) => {
      const before = this.#unsavedState(change.path);
      return before && before !== change.before ? [{ ...change, before }] : [];
    });
    const newestFirst = [...inEditors, ...onDisk, ...this.#intent.replacedVersions.toReversed()];
    const saved: Change[][] = [];
    for (const versions of Map.groupBy(newestFirst, (change) => change.path).values()) {
      const distinct = versions.filter((version, at) => versions.findIndex((v) => v.before === version.before) === at);
      for (const [age, version] of distinct.entries()) {
        saved[age] ??= [];
        saved[age].push(version);
      }
    }
    // A recovered file gets its folder back as it was.
    const folders = new Map(changes.filter((c) => isFolder(c.before) && !isFolder(c.after)).map((c) => [c.path, c]));
    for (const batch of saved) {
      const paths = new Set(batch.map(({ path }) => path));
      const above = new Set(batch.flatMap(({ path, before }) => (before === "absent" ? [] : [...ancestorsOf(path)])));
      for (const path of above) {
        const folder = paths.has(path) ? undefined : folders.get(path);
        if (folder) batch.push(folder);
      }
    }
    const isFile = ({ before, after }: Change) => !isFolder(before) && !(before === "absent" && isFolder(after));
    // A merge has kept the unsaved text.
    const lost = this.#intent.merge ? [] : newestFirst.filter(isFile);
    return { saved, overwritten: [...new Set(lost.map(({ path }) => path))].sort() };
  }
}
