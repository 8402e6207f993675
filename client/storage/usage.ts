import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";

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

export function formatBytes(bytes: number): string {
  if (bytes < 999_500) return `${Math.ceil(bytes / 1e3)} KB`;
  return bytes < 999_950_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
