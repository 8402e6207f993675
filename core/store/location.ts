// Which folder a store belongs to. A store keeps its id for good, and a small file in it says where its workspace was
// last seen and how to recognise that folder again. Nothing here opens a database, so Pi's own thread may use it.
import { randomUUID } from "node:crypto";
import { readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as Type from "bundled-typebox";
import { Check } from "bundled-typebox/value";
import { attempt, namesIn, realPath, shortHash, storesFolder } from "../locations.ts";
import { count, printable } from "../words.ts";

/** What stays the same when a folder is renamed, and differs in a copy. An inode alone may be reused after a deletion. */
const FolderIdentity = Type.Object({
  device: Type.String(),
  inode: Type.String(),
  /** When the folder was made, in milliseconds, or 0 if the file system does not say. */
  birth: Type.Number(),
});
export type FolderIdentity = Type.Static<typeof FolderIdentity>;

const StoreLocation = Type.Object({
  path: Type.String(),
  identity: FolderIdentity,
  /** The paths that the workspace had before. Sessions that began there still name them. */
  earlierPaths: Type.Array(Type.String()),
  /** When the store came to this path. */
  linkedAt: Type.Number(),
});
export type StoreLocation = Type.Static<typeof StoreLocation>;

export interface ListedStore {
  id: string;
  folder: string;
  /** A store that only 0.2.0 or earlier has used has none. Its id is the hash of its workspace's path. */
  location: StoreLocation | undefined;
}

export const isStoreId = (text: string) => /^[0-9a-f]{16}$/.test(text);

const locationFile = (storeFolder: string) => join(storeFolder, "location.json");

function readLocation(storeFolder: string): StoreLocation | undefined {
  const value: unknown = attempt(() => JSON.parse(readFileSync(locationFile(storeFolder), "utf8")));
  return Check(StoreLocation, value) ? value : undefined;
}

/** Every store, starting with the one that was linked last. */
export function listStores(agentDir: string): ListedStore[] {
  const root = storesFolder(agentDir);
  return namesIn(root)
    .filter(isStoreId)
    .map((id) => ({ id, folder: join(root, id), location: readLocation(join(root, id)) }))
    .sort((a, b) => (b.location?.linkedAt ?? 0) - (a.location?.linkedAt ?? 0));
}

const statOf = (path: string) => attempt(() => statSync(path, { bigint: true }));
const withAncestors = (path: string): string[] =>
  dirname(path) === path ? [path] : [path, ...withAncestors(dirname(path))];

/** Undefined if there is no folder at the path. */
export function identify(path: string): FolderIdentity | undefined {
  const stat = statOf(path);
  if (!stat?.isDirectory()) return undefined;
  // Where Node cannot ask for birth times, it gives every folder's change time in their place.
  const hasBirthTimes = withAncestors(path).some((folder) => {
    const times = folder === path ? stat : statOf(folder);
    return times?.birthtimeNs !== times?.ctimeNs;
  });
  return { device: `${stat.dev}`, inode: `${stat.ino}`, birth: hasBirthTimes ? Number(stat.birthtimeMs) : 0 };
}

export const hasSameInode = (a: FolderIdentity, b: FolderIdentity | undefined) =>
  a.device === b?.device && a.inode === b.inode;

function isSurelyAt(identity: FolderIdentity, path: string): boolean {
  const found = identify(path);
  if (!found || found.birth === 0 || !hasSameInode(identity, found)) return false;
  // On macOS a folder's birth time moves back when `tar` or `rsync -a` gives it an old modification time.
  return process.platform === "darwin" ? found.birth <= identity.birth : found.birth === identity.birth;
}

/** Looks for a folder that has left its path, beside that path and around this process's working folder. */
export function findRenamed({ path, identity }: Pick<StoreLocation, "path" | "identity">): string | undefined {
  const beside = namesIn(dirname(path)).map((name) => join(dirname(path), name));
  const around = attempt(() => withAncestors(realpathSync.native("."))) ?? [];
  const found = [...beside, ...around].find((candidate) => isSurelyAt(identity, candidate));
  return found && realPath(found);
}

/**
 * Whether the folder at the location's path is still the same one. Some disks number their inodes anew at each mount,
 * so the birth time is enough, unless the folder itself turns up elsewhere.
 */
export function isInPlace(location: StoreLocation): boolean {
  const found = identify(location.path);
  // A link that was left at the old path leads to the folder's new place.
  if (realPath(location.path) !== location.path) return false;
  if (found?.birth !== location.identity.birth) return isSurelyAt(location.identity, location.path);
  return hasSameInode(location.identity, found) || findRenamed(location) === undefined;
}

/** Whether the folder at this real path is surely the store's workspace, under its old name or a new one. */
export function belongsTo({ id, folder, location }: ListedStore, workspace: string): boolean {
  if (location?.path === workspace) return isInPlace(location);
  // A folder that is mounted at two paths has a store for each.
  if (location) return isSurelyAt(location.identity, workspace) && !isInPlace(location);
  if (id !== shortHash(workspace)) return false;
  // A folder that was made after the store was last written cannot be the one that it recorded.
  return (identify(workspace)?.birth ?? 0) <= (statOf(join(folder, "store.db"))?.ctimeMs ?? Infinity);
}

/**
 * The ids of a workspace's stores, best first, or else the id of the store that Pi will make for it. A workspace has
 * several if one was linked to it after it had begun another.
 */
export function storeIdsOf(agentDir: string, workspace: string): [string, ...string[]] {
  const stores = listStores(agentDir);
  const [best, ...others] = stores.filter((store) => belongsTo(store, workspace)).map(({ id }) => id);
  if (best) return [best, ...others];
  // The id follows from the path, so that two Pis that start at once make the same store.
  for (let serial = 0; ; serial++) {
    const id = shortHash(serial === 0 ? workspace : `${workspace}\n${serial}`);
    if (!stores.some((store) => store.id === id && (store.location || serial === 0))) return [id];
  }
}

/** Makes the folder at `path` the store's workspace. `from` is its earlier path, for a store that has no location. */
export function linkStore(storeFolder: string, path: string, from?: string): StoreLocation {
  const identity = identify(path);
  if (!identity) throw new Error(`the folder ${path} is gone`);
  const old = readLocation(storeFolder);
  if (old?.path === path && old.identity.birth === identity.birth && hasSameInode(old.identity, identity)) return old;
  const paths = new Set([...(old?.earlierPaths ?? []), old?.path ?? from ?? path]);
  paths.delete(path);
  const location = { path, identity, earlierPaths: [...paths], linkedAt: Date.now() };
  const draft = `${locationFile(storeFolder)}.${randomUUID()}.draft`;
  writeFileSync(draft, JSON.stringify(location), { mode: 0o600, flush: true });
  renameSync(draft, locationFile(storeFolder));
  return location;
}

/** A store whose workspace has gone, and may have become the folder at `to`. */
export interface LikelyMove {
  storeFolder: string;
  from: string;
  to: string;
  prompts: number;
}

/** The question that Pi and VS Code both put to the user. */
export function describeMove({ from, to, prompts }: LikelyMove): { question: string; detail: string } {
  const history = `the history of ${count(prompts, "prompt")}`;
  return {
    question: from === to ? "Was this folder made anew?" : `Was this folder moved from ${printable(from)}?`,
    detail: `It looks like the folder that was there. If it is the same project, ${history} can be used here. No file is changed.`,
  };
}
