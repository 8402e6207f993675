import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";

/** Pi may itself run under git, in a hook, whose variables would point us at another repository. */
function environment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/.test(name));
  return { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0" };
}

/** Runs in `home`, a folder of ours: Windows looks for a program in the working folder first. */
export function startGit(home: string, args: string[]) {
  const child = spawn("git", ["-c", "core.fsmonitor=false", ...args], {
    cwd: home,
    env: environment(),
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
  });
  child.stdin.on("error", () => {});
  return child;
}

/** git's output, or undefined if it is not installed, fails or hangs. */
export async function runGit(home: string, args: string[], input?: Buffer): Promise<Buffer | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    const child = startGit(home, args);
    timer = setTimeout(() => child.kill(), 30_000);
    child.stdin.end(input);
    const [output, [status]] = await Promise.all([buffer(child.stdout), once(child, "close")]);
    return status === 0 ? output : undefined;
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
