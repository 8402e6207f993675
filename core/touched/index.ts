// The public module "pi-timeline/touched". See docs/touched-api.md.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { createCollector } from "./collector.ts";
import type { FilesTouchedEntry } from "./types.ts";

export { type Collector, createCollector } from "./collector.ts";
export { registerFilesTouchedTracking } from "./tracking.ts";
export type { Diagnostic, FilesTouchedEntry, FileTouchOperation, SeenChange, TouchedRow } from "./types.ts";

/** Every file that the tool calls in `entries` read, wrote, edited, moved or deleted, newest first. */
export function collectFilesTouched(entries: readonly SessionEntry[], cwd?: string | null): FilesTouchedEntry[] {
  const collector = createCollector(cwd);
  for (const entry of entries) collector.add(entry);
  return collector
    .rows()
    .map(({ path, displayPath, operations, lastTimestamp }) => ({ path, displayPath, operations, lastTimestamp }));
}
