import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Resolves links in as much of the path as exists. */
export function realPathOr(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOr(dirname(path)), basename(path));
  }
}
