// This folder starts and resumes Pi in the editor's terminal, and follows the user from one Pi's terminal to another.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Disposable, type Terminal, ThemeIcon, window, workspace } from "vscode";
import { piWithBridge } from "../connection/launch.ts";
import { prepareToOpen } from "../connection/session-folder.ts";
import type { Model } from "../model/model.ts";
import { sessionOf } from "../model/targets.ts";
import { ErrorWithButton, registerCommand, showFailure } from "../shared/messages.ts";

const FAILURE = "Cannot start Pi";

/** Gives "Pi", or if a terminal has that name "Pi 2", and so on. */
function freeName(): string {
  const taken = new Set(window.terminals.map(({ name }) => name));
  let name = "Pi";
  for (let number = 2; taken.has(name); number++) name = `Pi ${number}`;
  return name;
}

/** Pi is the terminal's own process, so no shell's quoting or PATH can affect it. */
function openPiTerminal(cwd: string, piArgs: string[] = []): void {
  const { program, args, env } = piWithBridge(piArgs);
  const iconPath = new ThemeIcon("history");
  window.createTerminal({ name: freeName(), shellPath: program, shellArgs: args, cwd, env, iconPath }).show();
}

/** Opens a past session in a terminal, and lets the views follow it. */
export async function resumeInPi(model: Model, { cwd, file }: { cwd: string; file: string }): Promise<void> {
  try {
    await model.headless.endAll();
    prepareToOpen(file, cwd);
    openPiTerminal(cwd, ["--session", file]);
    await model.sessions.pin(undefined);
  } catch (error) {
    void showFailure(FAILURE, error);
  }
}

async function startPi(): Promise<void> {
  const folders = workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    throw new ErrorWithButton("no folder is open", "Open Folder", "workbench.action.files.openFolder");
  }
  const folder =
    folders.length === 1 ? folders[0] : await window.showWorkspaceFolderPick({ placeHolder: "Where should Pi start?" });
  if (folder) openPiTerminal(folder.uri.fsPath);
}

async function resumeShown(model: Model): Promise<void> {
  const { cwd, file } = await sessionOf(model);
  if (!file) throw new ErrorWithButton("this session was not saved", "Start a New One", "piTimeline.startPi");
  await resumeInPi(model, { cwd, file });
}

/** Maps each process to its parent. The map is empty where there is no `ps` to ask. */
async function readParents(): Promise<Map<number, number>> {
  if (process.platform === "win32") return new Map();
  const listing = await promisify(execFile)("ps", ["-A", "-o", "pid=", "-o", "ppid="]).catch(() => undefined);
  const rows = listing?.stdout.matchAll(/(\d+) +(\d+)/g) ?? [];
  return new Map(Array.from(rows, ([, pid, parent]) => [Number(pid), Number(parent)]));
}

function ancestorsOf(pid: number, parents: Map<number, number>): Set<number | undefined> {
  const ancestors = new Set([pid]);
  for (const child of ancestors) ancestors.add(parents.get(child) ?? child);
  return ancestors;
}

/** When several Pis run, the one in the terminal that the user turns to becomes the active one. */
async function followTerminal({ sessions }: Model, terminal: Terminal | undefined): Promise<void> {
  if (!terminal || sessions.running.length < 2) return;
  const [shell, parents] = await Promise.all([terminal.processId, readParents()]);
  const session = sessions.running.findLast(({ live }) => live && ancestorsOf(live.state.pid, parents).has(shell));
  if (session?.live && terminal === window.activeTerminal) sessions.activate(session.live);
}

export function registerTerminals(model: Model): Disposable {
  return Disposable.from(
    registerCommand("startPi", FAILURE, startPi),
    registerCommand("resumePi", FAILURE, () => resumeShown(model)),
    window.onDidChangeActiveTerminal((terminal) => followTerminal(model, terminal)),
  );
}
