import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";

const UNSAFE_FOR_CMD = /[&|<>^%"\r\n]/;

/** The program and arguments that open an absolute path in VS Code. On Windows, `code` is a script that needs cmd. */
export function codeCommand(path: string, platform: NodeJS.Platform): [string, string[]] {
  if (platform !== "win32") return ["code", ["-g", path]];
  if (UNSAFE_FOR_CMD.test(path)) throw new Error('cmd cannot be given a path with & | < > ^ % " or a line break');
  return ["cmd", ["/d", "/s", "/c", `"code -g "${path}""`]];
}

export async function openWithCode(path: string): Promise<void> {
  const [program, args] = codeCommand(path, process.platform);
  try {
    // Windows looks for a program in the current folder first, and that must not be the project's.
    await promisify(execFile)(program, args, { cwd: homedir(), windowsVerbatimArguments: true, windowsHide: true });
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    throw new Error(
      code === "ENOENT" ? "the `code` command is not on the PATH" : stderr?.trim() || `code failed (${code})`,
    );
  }
}
