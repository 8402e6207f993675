import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { commands, Disposable, window } from "vscode";
import type { WindowModel } from "../model/model.ts";

/** Each process's parent. Undefined where there is no `ps` to ask. */
async function readParents(): Promise<Map<number, number> | undefined> {
  if (process.platform === "win32") return undefined;
  const listing = await promisify(execFile)("ps", ["-A", "-o", "pid=", "-o", "ppid="]).catch(() => undefined);
  const rows = listing?.stdout.matchAll(/(\d+) +(\d+)/g);
  return rows && new Map(Array.from(rows, ([, pid, parent]) => [Number(pid), Number(parent)]));
}

function lineageOf(pid: number, parents: Map<number, number> | undefined): Set<number | undefined> {
  const lineage = new Set([pid]);
  for (const child of lineage) lineage.add(parents?.get(child) ?? child);
  return lineage;
}

/**
 * Knows which terminal a connected Pi runs in. Choosing that terminal makes its Pi the active one, and there F8 goes
 * to Pi instead of to VS Code's own binding.
 */
export function registerTerminals(model: WindowModel): Disposable {
  let parents: ReturnType<typeof readParents> = Promise.resolve(undefined);
  let known = "";
  const running = () => model.sessions.running.flatMap(({ live }) => live ?? []);

  async function findActive() {
    const terminal = window.activeTerminal;
    const [shell, tree] = await Promise.all([terminal?.processId, parents]);
    if (terminal !== window.activeTerminal) return undefined;
    const bridge = running().findLast(({ state }) => lineageOf(state.pid, tree).has(shell));
    // Without a process tree, any terminal may be Pi's.
    const isPi = bridge !== undefined || (!tree && running().length > 0);
    await commands.executeCommand("setContext", "piTimeline.terminalRunsPi", isPi);
    return bridge;
  }

  return Disposable.from(
    model.onDidChange(() => {
      const pids = running().map(({ state }) => state.pid);
      if (known === pids.sort().join()) return;
      known = pids.join();
      if (known) parents = readParents();
      void findActive();
    }),
    window.onDidChangeActiveTerminal(async () => {
      const bridge = await findActive();
      if (bridge) model.sessions.activate(bridge);
    }),
  );
}
