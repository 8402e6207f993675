import { isTouch, noEvidence, pathsOf } from "./evidence.ts";
import { isAbsolute, isDevice, resolveCwd } from "./paths.ts";
import { createRoots } from "./roots.ts";
import { readCall } from "./tools/readers.ts";

/**
 * The absolute paths that a call, before it runs, says it will write, move (both ends) or delete. It errs on the side
 * of naming: every branch counts, as does every place where a copy may land. Touches no disk and never throws.
 */
export function namedPaths(toolName: string, input: unknown, cwd: string): string[] {
  const alsoNamed: string[] = [];
  const call = { name: toolName, input, cwd: resolveCwd(cwd), result: {} };
  const { actions } = readCall(call, { ...noEvidence(), alsoNamed });
  const { resolve } = createRoots(call.cwd, () => {});
  const marked = actions.flatMap((action) => (isTouch(action, "read") ? [] : pathsOf(action).map(resolve)));
  return [...new Set([...marked, ...alsoNamed])].filter(
    (path) => isAbsolute(path) && !isDevice(path) && !path.includes("\0"),
  );
}
