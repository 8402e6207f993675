import { type NamedPath, noEvidence, type PathAction } from "./common/evidence.ts";
import { isAbsolute, isDevice, resolveCwd } from "./common/paths.ts";
import { createRoots } from "./roots.ts";
import { readCall } from "./tools/readers.ts";

export type { NamedPath };

function changedBy(action: PathAction): NamedPath[] {
  if (action.kind === "move") {
    return [
      { path: action.from, deep: action.from !== action.to },
      { path: action.to, deep: false },
    ];
  }
  return action.operation === "read" ? [] : [{ path: action.path, deep: action.operation === "delete" }];
}

/**
 * The absolute paths that a call, before it runs, says it will write, move (both ends) or delete. It errs on the side
 * of naming: every branch counts, as does every place where a copy may land. Touches no disk and never throws.
 */
export function namedPaths(toolName: string, input: unknown, cwd: string): NamedPath[] {
  const alsoNamed: NamedPath[] = [];
  const call = { name: toolName, input, cwd: resolveCwd(cwd), result: {} };
  const { actions } = readCall(call, { ...noEvidence(), alsoNamed });
  const roots = createRoots(call.cwd, () => {});
  const named = new Map<string, NamedPath>();
  for (const one of actions.flatMap(changedBy).concat(alsoNamed)) {
    const path = roots.resolve(one.path);
    const deep = one.deep || named.get(path)?.deep === true;
    if (isAbsolute(path) && !isDevice(path) && !path.includes("\0")) named.set(path, { ...one, path, deep });
  }
  return [...named.values()];
}
