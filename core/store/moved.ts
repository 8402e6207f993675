// A project that was moved to another disk, or cloned again, is a new folder to the file system. This file finds the
// stores that are likely to be such a folder's. Only the user can tell a move from a copy, so they are offered.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { contentId, contentOf, isFolder, kindOf } from "../file-state.ts";
import { attempt } from "../locations.ts";
import { childPath } from "../paths.ts";
import {
  belongsTo,
  findRenamed,
  identify,
  isInPlace,
  type LikelyMove,
  type ListedStore,
  listStores,
} from "./location.ts";
import type { SnapshotId } from "./snapshots.ts";
import { Store } from "./store.ts";

/** This many of a snapshot's files are compared, the shallowest first. */
const SAMPLE_FILES = 20;
const SAMPLE_BYTES = 1_000_000;

function peek<T>({ folder }: Pick<ListedStore, "folder">, read: (store: Store) => T): T | undefined {
  const store = attempt(() => Store.read(folder));
  const result = store && attempt(() => read(store));
  store?.close();
  return result;
}

/** The move to ask about unprompted: that of the session's own store, or any while the workspace has no history. */
export function moveToOffer(agentDir: string, workspace: string, lastStore?: string): LikelyMove | undefined {
  const own = listStores(agentDir).filter((listed) => belongsTo(listed, workspace));
  if (own.some(({ id }) => id === lastStore)) return undefined;
  const hasHistory = own.some((listed) => peek(listed, (store) => store.prompts.after(0).length > 0));
  if (hasHistory && !lastStore) return undefined;
  const [best] = likelyMoves(agentDir, workspace, lastStore);
  if (!best || (hasHistory && basename(best.storeFolder) !== lastStore)) return undefined;
  const isNewcomer =
    best.from === workspace && peek({ folder: best.storeFolder }, (store) => lacksLatestWork(store, workspace));
  return isNewcomer ? undefined : best;
}

/** Whether the files that the latest prompt changed are all as they were before it, though nothing has undone it. */
function lacksLatestWork(store: Store, workspace: string): boolean {
  const latest = store.prompts.since().findLast(({ record }) => record.after && record.after !== record.before);
  const { before, after } = latest?.record ?? {};
  if (!latest || !before || !after || store.restores.since(latest.time).length > 0) return false;
  const changes = store.snapshots.diff(before, after).filter((change) => !isFolder(change.before));
  return changes.slice(0, SAMPLE_FILES).every(({ path, before }) => {
    const file = join(workspace, path);
    return before === "absent" ? !existsSync(file) : modifiedIfHolds(file, contentOf(before)) !== undefined;
  });
}

/** The stores that may be this workspace's, best first. `lastStore` is the one that the open session names. */
export function likelyMoves(agentDir: string, workspace: string, lastStore?: string): LikelyMove[] {
  return listStores(agentDir)
    .filter(({ location }) => !location || !isInPlace(location))
    .sort((a, b) => Number(b.id === lastStore) - Number(a.id === lastStore))
    .flatMap((listed) => peek(listed, (store) => judge(listed, store, workspace, listed.id === lastStore)) ?? []);
}

function judge(listed: ListedStore, store: Store, to: string, isNamed: boolean): LikelyMove | undefined {
  const from = listed.location?.path ?? store.getMeta<string>("workspace");
  if (!from || belongsTo(listed, to)) return undefined;
  if (!listed.location && identify(from) && belongsTo(listed, from)) return undefined;
  const prompts = store.prompts.since();
  const last = prompts.findLast(({ record }) => record.after);
  if (!last?.record.after) return undefined;
  const sample = sampleOf(store, last.record.after);
  const same = sample.flatMap(([path, content]) => modifiedIfHolds(join(to, path), content) ?? []);
  // A fresh checkout of the same repository under another name has the same contents, but newer files.
  const isRelated = isNamed || basename(from) === basename(to);
  const matches = same.filter((modified) => isRelated || modified <= last.time).length;
  const looksAlike = sample.length === 0 ? isRelated : matches * 2 >= sample.length;
  // If the folder itself is found under another name, this one is a copy.
  if (!looksAlike || (listed.location && findRenamed(listed.location))) return undefined;
  return { storeFolder: listed.folder, from, to, prompts: prompts.length };
}

/** Some files of a snapshot, each as its path and content. */
function sampleOf({ snapshots }: Store, snapshot: SnapshotId) {
  const files: [path: string, content: string | undefined][] = [];
  const folders: [path: string, listing: SnapshotId][] = [["", snapshot]];
  for (const [folder, id] of folders) {
    for (const [name, state, listing] of snapshots.listing(id)) {
      if (listing) folders.push([childPath(folder, name), listing]);
      else if (kindOf(state) === "file") files.push([childPath(folder, name), contentOf(state)]);
      if (files.length === SAMPLE_FILES) return files;
    }
  }
  return files;
}

/** When the file was last modified, if it has this content. A large file is taken to have it. */
function modifiedIfHolds(file: string, content: string | undefined): number | undefined {
  return attempt(() => {
    const stat = lstatSync(file);
    const holds = stat.isFile() && (stat.size > SAMPLE_BYTES || contentId(readFileSync(file)) === content);
    return holds ? Math.floor(stat.mtimeMs) : undefined;
  });
}
