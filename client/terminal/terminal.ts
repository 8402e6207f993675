import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Disposable, ThemeIcon, window, workspace } from "vscode";
import { piWithBridge } from "../connection/launch.ts";
import type { Model } from "../model/model.ts";
import { sessionOf } from "../model/targets.ts";
import { Remediable, registerCommand, showFailure } from "../shared/messages.ts";

const FAILURE = "Cannot start Pi";

/** "Pi", or if that is taken "Pi 2", and so on. */
function freeName(): string {
  const taken = new Set(window.terminals.map(({ name }) => name));
  let name = "Pi";
  for (let number = 2; taken.has(name); number++) name = `Pi ${number}`;
  return name;
}

/** Pi is the terminal's own process, so no shell's quoting or PATH comes between. */
function openPiTerminal(cwd: string, piArgs: string[] = []): void {
  const { program, args, env } = piWithBridge(piArgs);
  const iconPath = new ThemeIcon("history");
  window.createTerminal({ name: freeName(), shellPath: program, shellArgs: args, cwd, env, iconPath }).show();
}

/** Opens a past session in a terminal, and lets the views follow it. */
export async function resumeInPi(model: Model, { cwd, file }: { cwd: string; file: string }): Promise<void> {
  try {
    await model.headless.endAll();
    openPiTerminal(cwd, ["--session", file]);
    await model.sessions.pin(undefined);
  } catch (error) {
    void showFailure(FAILURE, error);
  }
}

async function startPi(): Promise<void> {
  const folders = workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    throw new Remediable("no folder is open", "Open Folder", "workbench.action.files.openFolder");
  }
  const folder =
    folders.length === 1 ? folders[0] : await window.showWorkspaceFolderPick({ placeHolder: "Where should Pi start?" });
  if (folder) openPiTerminal(folder.uri.fsPath);
}

async function resumeShown(model: Model): Promise<void> {
  const { cwd, file } = await sessionOf(model);
  if (!file) throw new Remediable("this session was not saved", "Start a New One", "piTimeline.startPi");
  await resumeInPi(model, { cwd, file });
}

export function registerStart(model: Model): Disposable {
  return Disposable.from(
    registerCommand("startPi", FAILURE, startPi),
    registerCommand("resumePi", FAILURE, () => resumeShown(model)),
  );
}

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
export function registerTerminals({ sessions }: Model): Disposable {
  return window.onDidChangeActiveTerminal(async (terminal) => {
    if (!terminal || sessions.running.length < 2) return;
    const [shell, parents] = await Promise.all([terminal.processId, readParents()]);
    const session = sessions.running.findLast(({ live }) => live && lineageOf(live.state.pid, parents).has(shell));
    if (session?.live && terminal === window.activeTerminal) sessions.activate(session.live);
  });
}
