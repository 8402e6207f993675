import { isAbsolute } from "node:path";
import type { Change } from "../../../core/changes.ts";
import {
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
import { ancestorsOf, baseName, childPath, databaseSetOf } from "../../../core/paths.ts";
import { count, printable } from "../../../core/words.ts";
import type { Disk } from "../fs/disk.ts";
import { conflict, type FileConflict, fileConflict } from "./conflicts.ts";
import type { CurrentFiles } from "./current-files.ts";
import { respellings, withoutImpossibleRenames } from "./current-files.ts";
import type { Intent } from "./intent.ts";
import { filesToLeave, type ReasonToLeave } from "./left-files.ts";
import { type Contents, mergeChanges } from "./merging.ts";
import { refusal } from "./refusals.ts";
import { type SavedVersions, versionsToSave } from "./saved-versions.ts";

/** The most files that are saved to clear a folder that stands where a file must go. */
const MOST_CLEARED = 5000;
const NEW_FOLDER = folderState(0o755);
const NEW_FILE_MODE = 0o644;

export interface Plan extends SavedVersions {
  /** From what is on disk to what will be. */
  changes: Change[];
  /** The files that are left as they are, and why. Their old versions go to the recovered edits, if there are any. */
  left: ReadonlyMap<string, ReasonToLeave>;
  /** Folders that stay because they hold other things. */
  occupied: string[];
}

export interface PlanInputs {
  disk: Disk;
  currentFiles: CurrentFiles;
  contents: Contents;
  /** The text of editors with unsaved changes, by stored path. */
  unsaved: ReadonlyMap<string, Buffer>;
  /** The files that another program is writing. */
  live: ReadonlySet<string>;
  /** The files whose wanted version the size limit has taken. */
  dropped: ReadonlySet<string>;
  /** The paths that belong to a database which has side files beside it. */
  databases: ReadonlySet<string>;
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
  readonly #occupied: string[] = [];
  readonly #conflicts = new Map<string, FileConflict>();
  #left = new Map<string, ReasonToLeave>();
  readonly #expectedFolders: Set<string>;
  #cleared = 0;

  constructor(intent: Intent, inputs: PlanInputs) {
    this.#intent = intent;
    this.#inputs = inputs;
    this.#expectedFolders = new Set(intent.wanted.filter(({ before }) => isFolder(before)).map(({ path }) => path));
  }

  plan(): Plan {
    const wanted = withoutImpossibleRenames(this.#intent.wanted, this.#inputs.currentFiles);
    this.#left = filesToLeave(
      { ...this.#intent, wanted },
      this.#inputs.currentFiles,
      this.#inputs.live,
      this.#inputs.dropped,
    );
    for (const parts of Map.groupBy(wanted, ({ path }) => path).values()) this.#chooseTarget(parts);
    this.#refuseConflicts();
    for (const { path, before, after } of [...this.#targets.values()])
      if (before !== after) this.#completeDatabase(path);
    for (const { path, after } of [...this.#targets.values()]) if (after !== "absent") this.#makeRoomAbove(path);
    // What else is in a folder that only gets another spelling stays in it.
    const respelled = new Set(respellings([...this.#targets.values()], this.#inputs.disk).values());
    // Deepest first, so that each folder knows what will be left in it.
    for (const { path } of [...this.#targets.values()].sort((a, b) => (a.path < b.path ? 1 : -1)))
      if (!respelled.has(path)) this.#planEmptying(path);
    this.#refuseConflicts();
    const changes = [...this.#targets.values()].filter(({ before, after }) => before !== after);
    for (const { path, before, after } of changes) {
      const gap = isKnownByInode(before) && after !== "absent" ? "ignored" : gapOf(before);
      if (gap === "in use") {
        throw refusal(this.#intent.title, `another program is using ${printable(path)}; close it there and try again`);
      }
      if (gap) throw this.#cannotSave(path, gap === "special" ? "not a regular file" : gap);
    }
    const unsaved = changes.flatMap((change) => {
      const before = this.#unsavedState(change.path);
      return before && before !== change.before ? [{ ...change, before }] : [];
    });
    const facts = { changes, unsaved, displaced: this.#displaced, left: this.#left };
    const saved = versionsToSave({ ...this.#intent, wanted }, facts, this.#inputs.currentFiles);
    return { changes, ...saved, left: this.#left, occupied: this.#occupied };
  }

  #chooseTarget(parts: Change[]): void {
    const change = parts.at(-1) as Change;
    const { path, named, isGuarded, movedIn, hardLinks } = change;
    const { op, merge } = this.#intent;
    const current = this.#inputs.currentFiles.stateOf(path);
    if (this.#left.has(path) || this.#targets.has(path) || !isObserved(change.after)) return;
    const flags = { ...(named && { named }), ...(isGuarded && { isGuarded }), ...(hardLinks && { hardLinks }) };
    const target: Change = { path, before: current, after: change.after, ...flags };
    this.#targets.set(path, target);
    // A reject is made from the unsaved text, so its undo must bring that back.
    if (this.#intent.rejected && this.#unsavedState(path) === change.before) target.usersVersion = change.before;
    if (merge && !merge.overwritten?.has(path)) this.#merge(parts, target);
    else if (current !== change.before || op === "recover" || (movedIn && op !== "redo")) this.#displaced.add(path);
  }

  /** Fills in `target` with the merge. A file whose rename is taken back brings its later edits to its old name. */
  #merge(ownParts: Change[], target: Change): void {
    const { contents, currentFiles } = this.#inputs;
    const { path, before: onDisk } = target;
    const unsaved = this.#unsavedState(path);
    const origin = this.#intent.merge?.origins?.get(path);
    const movesBack =
      origin &&
      kindOf(onDisk) === "file" &&
      currentFiles.stateOf(origin.path) === "absent" &&
      !this.#left.has(origin.path);
    const parts = ownParts.map((part) =>
      movesBack && part.after === "absent" ? { ...part, after: origin.after } : part,
    );
    const merged = mergeChanges(this.#intent, parts, unsaved ?? onDisk, contents);
    if (typeof merged !== "string") {
      this.#conflicts.set(path, fileConflict(this.#intent, parts, merged, { onDisk, unsaved }, contents));
      return;
    }
    if (movesBack) this.#targets.set(origin.path, { ...origin, after: merged });
    else target.after = merged;
    if (!unsaved) return;
    target.usersVersion = unsaved;
    // The editor's text may lack what was saved to the file since it was opened.
    if (onDisk !== parts[0]?.before) this.#displaced.add(path);
  }

  #noteInTheWay(path: string): void {
    this.#conflicts.set(path, { path, reason: "replaced", line: 0 });
  }

  #refuseConflicts(): void {
    if (this.#conflicts.size > 0) throw conflict(this.#intent, [...this.#conflicts.values()]);
  }

  /** A database is replaced as a whole, with the side files that lie beside it now, and is saved as a whole. */
  #completeDatabase(path: string): void {
    const { currentFiles, databases } = this.#inputs;
    if (!databases.has(path)) return;
    const members = databaseSetOf(path).filter((member) => currentFiles.stateOf(member) !== "absent");
    for (const member of members) if (!this.#targets.has(member)) this.#displace(member, "absent");
    if (members.some((member) => this.#displaced.has(member)))
      for (const member of members) this.#displaced.add(member);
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
    if (this.#intent.merge && current !== "absent") this.#noteInTheWay(path);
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
      else if (planned && planned.after !== "absent") this.#noteInTheWay(above);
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
    if (this.#inputs.live.has(path)) throw this.#cannotSave(path, "being written by another program");
    this.#left.delete(path);
    if (this.#occupied.includes(path)) this.#occupied.splice(this.#occupied.indexOf(path), 1);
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
}
