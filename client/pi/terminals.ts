import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type Disposable, window } from "vscode";
import type { WindowModel } from "../model/model.ts";

/** Each process's parent. Empty where there is no `ps` to ask. */
async function readParents(): Promise<Map<number, number>> {
  if (process.platform === "win32") return new Map();
  const listing = await promisify(execFile)("ps", ["-A", "-o", "pid=", "-o", "ppid="]).catch(() => undefined);
  const rows = listing?.stdout.matchAll(/(\d+) +(\d+)/g) ?? [];
  return new Map(Array.from(rows, ([, pid, parent]) => [Number(pid), Number(parent)]));
}

function lineageOf(pid: number, parents: Map<number, number>): Set<number | undefined> {
  const lineage = new Set([pid]);
  for (const child of lineage) lineage.add(parents.get(child) ?? child);
  return lineage;
}

/** Of several Pis, the one whose terminal the user turns to becomes the active one. */
export function registerTerminals({ sessions }: WindowModel): Disposable {
  return window.onDidChangeActiveTerminal(async (terminal) => {
    if (!terminal || sessions.running.length < 2) return;
    const [shell, parents] = await Promise.all([terminal.processId, readParents()]);
    const session = sessions.running.findLast(({ live }) => live && lineageOf(live.state.pid, parents).has(shell));
    if (session?.live && terminal === window.activeTerminal) sessions.activate(session.live);
  });
}
