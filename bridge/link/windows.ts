import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Check } from "bundled-typebox/value";
import { contains } from "../core/paths.ts";
import { WindowFile } from "../core/protocol.ts";

/** The VS Code windows that are open on Pi's folder, on one above it, or on a part of its workspace. */
export function findWindows(folder: string, realCwd: string, workspace: string): WindowFile[] {
  const holdsUs = (open: string) => contains(open, realCwd) || contains(workspace, open);
  return namesIn(folder).flatMap((name) => {
    try {
      const window: unknown = JSON.parse(readFileSync(join(folder, name), "utf8"));
      if (!Check(WindowFile, window) || !window.folders.some(holdsUs)) return [];
      // Throws if the window is gone. Its port may be anyone's by now.
      process.kill(window.pid, 0);
      return [window];
    } catch {
      return [];
    }
  });
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => name.endsWith(".json"));
  } catch {
    return [];
  }
}
