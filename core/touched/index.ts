// This folder works out which files Pi's tool calls touch, from the calls' arguments and results. This file is the
// public module "pi-timeline/touched" (docs/touched-api.md). Pi Timeline's own lists add what the store knows, from
// recorded.ts, and named-paths.ts serves the recorder before a call runs.
// Imports run from here through nested/, tools/ and shell/ down to common/.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Collector, createBranchCollector } from "./collector.ts";
import type { FilesTouchedEntry } from "./types.ts";

export { registerFilesTouchedTracking } from "./nested/tracking.ts";
export type { Diagnostic, FilesTouchedEntry, FileTouchOperation, SeenChange, TouchedRow } from "./types.ts";
export type { Collector };

/** Makes a collector for a list that stays up to date. Paths stay as the calls spell them, links included. */
export const createCollector = (cwd?: string | null): Collector => createBranchCollector(cwd, { usesDisk: false });

/** Every file that the tool calls in `entries` read, wrote, edited, moved or deleted, newest first. */
export function collectFilesTouched(entries: readonly SessionEntry[], cwd?: string | null): FilesTouchedEntry[] {
  const collector = createCollector(cwd);
  for (const entry of entries) collector.add(entry);
  return collector
    .rows()
    .map(({ path, displayPath, operations, lastTimestamp }) => ({ path, displayPath, operations, lastTimestamp }));
}
