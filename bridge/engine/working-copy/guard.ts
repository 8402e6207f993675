// An ignored file, such as `.env` or a local database, is often the only copy. Guarding one puts it in the tree like
// any other file, so that a change to it can be undone, while snapshots still leave it out.
import type { Stats } from "node:fs";
import { folderState, isObserved } from "../../../core/file-state.ts";
import { baseName, childPath, parentOf } from "../../../core/paths.ts";
import { MB } from "../../../core/settings.ts";
import { isGenerated } from "./ignore-rules.ts";
import { isHidden, readEntry, type ScanContext, unobserved, unwatch, watchFolder } from "./scan-context.ts";
import { Entry, Folder, IGNORED } from "./tree.ts";

/** The most files and bytes that are copied, and the most names that are listed to find them. */
const GUARD_BUDGET = { files: 10_000, bytes: 200 * MB, names: 20_000 };

/** A folder that holds one of these is a virtual environment or a cache, whatever its own name is. */
const GENERATED_MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG"];

/** The size given to an entry that will never be guarded, so that it is not examined again. */
const NEVER = Number.POSITIVE_INFINITY;

interface Candidate {
  parent: Folder;
  path: string;
  entry: Entry;
}

/**
 * Spends the budget on these ignored paths and all below them, the shallowest and smallest first. A file that was
 * guarded and no longer fits is let go. Call it inside a transaction of the temporary copies.
 */
export function guard(context: ScanContext, root: Folder, paths: Iterable<string>): void {
  const left = { ...GUARD_BUDGET };
  const byDepth: Candidate[][] = [];
  const add = (parent: Folder, path: string) => {
    const [entry, depth] = [parent.children.get(baseName(path)), path.split("/").length];
    byDepth[depth] ??= [];
    if (entry?.isIgnored) byDepth[depth].push({ parent, path, entry });
  };
  for (const path of paths) {
    const [found, parent] = root.nearest(parentOf(path));
    if (found === parentOf(path) && parent instanceof Folder) add(parent, path);
  }
  for (const candidates of byDepth) {
    for (const { parent, path, entry: old } of candidates?.sort((a, b) => a.entry.size - b.entry.size) ?? []) {
      const entry = isObserved(old.state) ? keepIfItFits(old, left) : startGuarding(context, path, old, left);
      if (entry !== old) unwatch(context, path, old);
      entry.isIgnored = true;
      parent.children.set(baseName(path), entry);
      for (const name of entry instanceof Folder ? entry.children.keys() : [])
        add(entry as Folder, childPath(path, name));
    }
  }
}

type Left = typeof GUARD_BUDGET;

/** Takes a file from the budget. Returns false if it does not fit. */
function spend(left: Left, size: number): boolean {
  if (left.files === 0 || size > left.bytes) return false;
  left.files--;
  left.bytes -= size;
  return true;
}

function keepIfItFits(entry: Entry, left: Left): Entry {
  if (entry instanceof Folder) left.names -= entry.children.size;
  else if (!spend(left, entry.size)) return new Entry(IGNORED, { size: entry.size, ino: entry.inode }, entry.stamp);
  return entry;
}

function startGuarding(context: ScanContext, path: string, old: Entry, left: Left): Entry {
  const { disk, temporary } = context;
  const stat = old.size === NEVER || left.files === 0 ? "absent" : disk.stat(path);
  if (typeof stat === "string" || isGenerated(baseName(path), stat.isDirectory())) return old;
  if (stat.isDirectory()) return listFolder(context, path, stat, left) ?? Object.assign(old, { size: NEVER });
  if (stat.size > disk.maxFileBytes || disk.isPlaceholder(stat) || !spend(left, stat.size)) return old;
  const entry = readEntry(disk, path, stat, temporary.contents);
  return entry && isObserved(entry.state) ? entry : old;
}

/** A folder whose entries are all unobserved as yet. Undefined if it has too many, or is not worth guarding. */
function listFolder(context: ScanContext, path: string, stat: Stats, left: Left): Folder | undefined {
  const folder = new Folder(folderState(stat.mode), stat, Number.NaN);
  watchFolder(context, folder, path, stat);
  const names = context.disk.list(path);
  if (!names || names.length > left.names || GENERATED_MARKERS.some((marker) => names.includes(marker))) {
    unwatch(context, path, folder);
    return undefined;
  }
  left.names -= names.length;
  for (const name of names) {
    const inner = childPath(path, name);
    const found = isHidden(context, inner) ? "absent" : context.disk.stat(inner);
    if (found !== "absent") folder.children.set(name, unobserved(IGNORED, found));
  }
  return folder;
}
