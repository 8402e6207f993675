import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, resolve, win32 } from "node:path";

/** The facts about the machine that the look-up depends on. Tests pass those of other platforms. */
export interface Machine {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  home: string;
  isProgram(path: string): boolean;
}

const thisMachine: Machine = {
  platform: process.platform,
  env: process.env,
  home: homedir(),
  isProgram(path) {
    try {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile();
    } catch {
      return false;
    }
  },
};

const pathsOf = (machine: Machine) => (machine.platform === "win32" ? win32 : posix);

/** The absolute folders on the PATH. A relative one could find a `pi` that came with a project. */
function searchPath(machine: Machine): string[] {
  const { delimiter, isAbsolute } = pathsOf(machine);
  const entries = (machine.env.PATH ?? "").split(delimiter);
  return entries.map((entry) => entry.replaceAll('"', "")).filter((entry) => isAbsolute(entry));
}

/** Where Pi is commonly installed. An editor that was started from the desktop may lack the shell's PATH. */
function usualFolders(machine: Machine): string[] {
  const { join } = pathsOf(machine);
  const inHome = [".pi/agent/bin", ".local/bin", ".bun/bin", ".npm-global/bin", ".volta/bin", ".nix-profile/bin"];
  const npm = join(machine.env.APPDATA ?? join(machine.home, "AppData/Roaming"), "npm");
  const system = machine.platform === "win32" ? [npm] : ["/opt/homebrew/bin", "/usr/local/bin"];
  return [...inHome.map((folder) => join(machine.home, folder)), ...system];
}

/** The absolute path of Pi's program. `setting` is a path, a name to look for, or empty. */
export function findPi(setting: string, machine = thisMachine): string | undefined {
  const { isAbsolute, basename, join } = pathsOf(machine);
  const wanted = expandHome(setting.trim().replace(/^"(.*)"$/, "$1"), machine.home) || "pi";
  const folders = basename(wanted) === wanted ? [...searchPath(machine), ...usualFolders(machine)] : [];
  const places = isAbsolute(wanted) ? [wanted] : folders.map((folder) => join(folder, wanted));
  // Beside pi.cmd, npm leaves a shell script named pi, which Windows cannot run.
  const endings = machine.platform !== "win32" || /\.(exe|cmd|bat)$/i.test(wanted) ? [""] : [".exe", ".cmd", ".bat"];
  return places.flatMap((place) => endings.map((ending) => place + ending)).find((path) => machine.isProgram(path));
}

export interface Launch {
  program: string;
  /** A string is a Windows command line, to be passed on as it is. */
  args: string[] | string;
  /** The variables to add to the environment. */
  env: Record<string, string>;
}

/** How to run Pi with exactly these arguments. */
export function launchOf(pi: string, args: string[], machine = thisMachine): Launch {
  const { dirname, delimiter } = pathsOf(machine);
  if (machine.platform !== "win32") {
    // Pi is a script that needs the `node` in its own folder, so that folder must be on the PATH.
    const isOnPath = searchPath(machine).includes(dirname(pi));
    const PATH = [dirname(pi), ...searchPath(machine)].join(delimiter);
    return { program: pi, args, env: isOnPath ? {} : { PATH } };
  }
  if (/\.exe$/i.test(pi)) return { program: pi, args, env: {} };
  return throughCmd([pi, ...args], machine);
}

/** Only cmd.exe runs a batch file. It expands a variable once, so a % or & in a path stays text. */
function throughCmd(command: string[], machine: Machine): Launch & { args: string } {
  const env = Object.fromEntries(command.map((word, index) => [`PI_TIMELINE_WORD_${index}`, word]));
  const words = Object.keys(env).map((name) => `"%${name}%"`);
  return { program: machine.env.ComSpec ?? "cmd.exe", args: `/d /v:off /s /c "${words.join(" ")}"`, env };
}

/**
 * A terminal closes with its process, and would take Pi's error with it. This launch prints the lines of `advice` after
 * a failure, and waits for a key. They must hold nothing that cmd.exe treats specially.
 */
export function keptOpenOnFailure({ program, args, env }: Launch, advice: string[], machine = thisMachine): Launch {
  if (machine.platform === "win32") {
    const cmd = typeof args === "string" ? { program, args, env } : throughCmd([program, ...args], machine);
    const onFailure = [...advice.map((line) => `echo ${line}`), "pause"].join("& ");
    return { ...cmd, args: `${cmd.args.slice(0, -1)} || (${onFailure})"`, env: { ...env, ...cmd.env } };
  }
  const script = `advice=$1; shift; "$@" || { stty sane; printf '\\n%s\\n' "$advice"; read -r line; }`;
  const text = [...advice, "Press Enter to close this terminal."].join("\n");
  return { program: "/bin/sh", args: ["-c", script, "sh", text, program, ...args], env };
}

export const expandHome = (path: string, home = homedir()) => path.replace(/^~(?=$|[/\\])/, () => home);

/** Where Pi keeps its sessions and extensions. */
export function agentDir(): string {
  const chosen = process.env.PI_CODING_AGENT_DIR;
  return chosen ? resolve(expandHome(chosen)) : join(homedir(), ".pi", "agent");
}
