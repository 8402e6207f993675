// Runs a bisect's command in Pi's shell, so that nothing which it starts outlives the run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { createLocalBashOperations, getShellConfig } from "@earendil-works/pi-coding-agent";
import { attempt } from "../../core/locations.ts";
import { HEADLESS_VARIABLE } from "../../core/protocol.ts";
import type { Run } from "../engine/bisect/wording.ts";

/** Set for the command. A Pi that it starts must not wait for the bisect to end. */
export const BISECT_VARIABLE = "PI_TIMELINE_BISECT";

/** A cancelled command has this long to tidy up before it is killed. */
const GRACE_MS = 1000;
/** A process that has left the group may hold the output open for good. */
const OUTPUT_PATIENCE_MS = 200;
const KEPT_CHARACTERS = 4000;

/** Runs its arguments, and kills the process group once descriptor 3 closes, as it does when Pi is killed. */
const WATCHDOG = `( (trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-`;

export interface ShellSettings {
  shellPath?: string | undefined;
  shellCommandPrefix?: string | undefined;
}

interface Launch extends Pick<ShellSettings, "shellPath"> {
  script: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  onData(data: Buffer): void;
}

export async function runCommand(
  command: string,
  cwd: string,
  shell: ShellSettings,
  signal: AbortSignal,
): Promise<Run> {
  let printed = "";
  const ended = await (process.platform === "win32" ? runAsPiDoes : runInGroup)({
    script: [shell.shellCommandPrefix, command].filter(Boolean).join("\n"),
    shellPath: shell.shellPath,
    cwd,
    // Python would take two versions of a file for the same if they are as long and were written in the same second.
    env: { ...process.env, [HEADLESS_VARIABLE]: undefined, [BISECT_VARIABLE]: "1", PYTHONDONTWRITEBYTECODE: "1" },
    signal,
    onData: (data) => {
      printed = (printed + data.toString()).slice(-KEPT_CHARACTERS);
    },
  });
  return { ...ended, output: stripVTControlCharacters(printed).trim().split("\n").at(-1) ?? "" };
}

async function runInGroup({ script, shellPath, cwd, env, signal, onData }: Launch): Promise<Omit<Run, "output">> {
  const { shell, args } = getShellConfig(shellPath);
  const child = spawn("/bin/sh", ["-c", WATCHDOG, "sh", shell, ...args, script], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const signalGroup = (name: NodeJS.Signals) => attempt(() => child.pid && process.kill(-child.pid, name));
  let grace: NodeJS.Timeout | undefined;
  const cancel = () => {
    signalGroup("SIGTERM");
    grace = setTimeout(signalGroup, GRACE_MS, "SIGKILL");
  };
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", onData);
  signal.addEventListener("abort", cancel);
  try {
    const [code, endedBy] = await once(child, "exit");
    return { code, signal: endedBy ?? undefined };
  } finally {
    signal.removeEventListener("abort", cancel);
    clearTimeout(grace);
    signalGroup("SIGKILL");
    await Promise.race([closed, sleep(OUTPUT_PATIENCE_MS)]);
    for (const stream of child.stdio) stream?.destroy();
  }
}

/** Windows has no process groups. Pi ends the command's tree of processes when it is cancelled. */
async function runAsPiDoes({ script, shellPath, cwd, ...options }: Launch): Promise<Omit<Run, "output">> {
  try {
    const operations = createLocalBashOperations(shellPath ? { shellPath } : {});
    return { code: (await operations.exec(script, cwd, options)).exitCode };
  } catch (error) {
    if (options.signal.aborted) return { code: null };
    throw error;
  }
}
