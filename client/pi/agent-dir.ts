import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const expandHome = (path: string, home = homedir()) => path.replace(/^~(?=$|[/\\])/, () => home);

/** Where Pi keeps its sessions and extensions. */
export function agentDir(): string {
  const chosen = process.env.PI_CODING_AGENT_DIR;
  return chosen ? resolve(expandHome(chosen)) : join(homedir(), ".pi", "agent");
}
