import { rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "../../../core/store/locks.ts";
import type { Site } from "../working-copy/workspace.ts";

/** One restore at a time per workspace. Undefined if another process holds the lock for longer than `patienceMs`. */
export async function exclusively<T>(site: Site, patienceMs: number, work: () => Promise<T>): Promise<T | undefined> {
  const deadline = Date.now() + patienceMs;
  const take = () => tryLock(site.store.folder, "restore");
  let lock = take();
  for (; !lock && Date.now() < deadline; lock = take()) await sleep(20);
  if (!lock) return undefined;
  try {
    writeFileSync(site.restoringFile, "");
    return await work();
  } finally {
    rmSync(site.restoringFile, { force: true });
    lock.release();
  }
}
