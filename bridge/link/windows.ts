import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Check } from "bundled-typebox/value";
import { namesIn } from "../../core/locations.ts";
import { contains } from "../../core/paths.ts";
import { WindowFile } from "../../core/protocol.ts";

/** The VS Code windows that are open on Pi's folder, on one above it, or on a part of its workspace. */
export function findWindows(folder: string, realCwd: string, workspace: string): WindowFile[] {
  const holdsUs = (open: string) => contains(open, realCwd) || contains(workspace, open);
  return namesIn(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => {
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
