// Says, before a tool call runs, which paths it will change and whether it may change others too.
import { type Environment, type Forecast, type NamedPath, noEvidence, type PathAction } from "./common/evidence.ts";
import { fieldsOf, firstText } from "./common/fields.ts";
import { isAbsolute, isDevice, resolveCwd } from "./common/paths.ts";
import { createRoots } from "./roots.ts";
import { namedByPowerShell } from "./shell/powershell.ts";
import { readCall } from "./tools/readers.ts";

export type { NamedPath };

export interface CallEffects {
  /** The absolute paths that the call says it will write, move (both ends) or delete, the path as written first. */
  named: NamedPath[];
  /** The call may change more than the named paths, the contents of the deep ones, and new folders above them. */
  isOpenEnded: boolean;
}

/** Pi's own tools, whose behaviour is known. Codex's `exec_command` is not one, as its command can outlive the call. */
const PREDICTABLE_TOOLS = new Set(["write", "edit", "bash"]);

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
 * What a call may change. Every branch of shell text counts, as does every place where a copy may land, and any doubt
 * makes the call open-ended. This touches no disk and never throws.
 */
export function effectsOf(toolName: string, input: unknown, cwd: string, env: Environment = process.env): CallEffects {
  const forecast: Forecast = { named: [], isOpenEnded: !PREDICTABLE_TOOLS.has(toolName), env };
  const call = { name: toolName, input, cwd: resolveCwd(cwd), result: {} };
  const { actions, gaps } = readCall(call, { ...noEvidence(), forecast });
  const script = toolName === "powershell" ? firstText(fieldsOf(input).command) : undefined;
  if (script) forecast.named = namedByPowerShell(script, call.cwd, env);
  const roots = createRoots(call.cwd, () => {});
  const named = new Map<string, NamedPath>();
  for (const one of actions.flatMap(changedBy).concat(forecast.named)) {
    const path = roots.resolve(one.path);
    const key = `${one.isGlob === true} ${path}`;
    if (!isAbsolute(path) || isDevice(path) || path.includes("\0")) forecast.isOpenEnded = true;
    else named.set(key, { ...one, path, deep: one.deep || named.get(key)?.deep === true });
  }
  return { named: [...named.values()], isOpenEnded: forecast.isOpenEnded || gaps.length > 0 };
}
