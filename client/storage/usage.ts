import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { storesFolder } from "../../core/locations.ts";
import type { Store } from "../../core/store/store.ts";
import { agentDir } from "../connection/find-pi.ts";
import type { Model } from "../model/model.ts";

const AT_ONCE = 200;

/** The bytes that deleting a folder would free. A file that git also links to stays on the disk, and is not counted. */
export async function bytesUsed(folder: string): Promise<number> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  let total = 0;
  for (const entry of entries) if (entry.isDirectory()) total += await bytesUsed(join(folder, entry.name));
  const files = entries.filter((entry) => entry.isFile());
  for (let start = 0; start < files.length; start += AT_ONCE) {
    const batch = files.slice(start, start + AT_ONCE);
    const stats = await Promise.all(batch.map(({ name }) => lstat(join(folder, name)).catch(() => undefined)));
    for (const stat of stats) if (stat?.nlink === 1) total += stat.size;
  }
  return total;
}

export interface StoredSession {
  id: string;
  time: number;
  /** How many prompts clearing it would take, which leaves out those that it shares with a fork. */
  prompts: number;
}

/** The sessions that have history of their own, starting with the one that was used last. */
export function sessionsIn(store: Store): StoredSession[] {
  const hasHistory = (key: string) => {
    const prompt = store.prompts.get(key);
    return prompt !== undefined && prompt.missing?.reason !== "cleaned";
  };
  return store.sessions
    .since()
    .map(({ key, time }) => ({ id: key, time, prompts: store.usedOnlyBy(key).filter(hasHistory).length }))
    .filter(({ prompts }) => prompts > 0)
    .reverse();
}

export interface Usage {
  id: string;
  folder: string;
  bytes: number;
  /** The workspace is unknown if the store cannot be read. */
  workspace: string | undefined;
  recovered: number;
}

/** Measures every store on this machine, and returns the largest first. */
export async function measure(model: Model): Promise<Usage[]> {
  const root = storesFolder(agentDir());
  const usages: Usage[] = [];
  for (const entry of await readdir(root, { withFileTypes: true }).catch(() => [])) {
    if (!entry.isDirectory()) continue;
    const id = entry.name;
    const facts = model.sessions.stores.peek(id, (store) => ({
      workspace: store.getMeta<string>("workspace"),
      recovered: store.recoverable().length,
    }));
    const workspace = id === model.current?.storeId ? model.current.workspace : facts?.workspace;
    const folder = join(root, id);
    usages.push({ id, folder, bytes: await bytesUsed(folder), workspace, recovered: facts?.recovered ?? 0 });
  }
  return usages.sort((a, b) => b.bytes - a.bytes);
}
