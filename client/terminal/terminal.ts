// This folder starts and resumes Pi in the editor's terminal, and follows the user from one Pi's terminal to another.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Disposable, type Terminal, ThemeIcon, window, workspace } from "vscode";
import { findPi, keptOpenOnFailure, type Launch } from "../connection/find-pi.ts";
import { piWithBridge } from "../connection/launch.ts";
import { prepareToOpen } from "../connection/session-folder.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { sessionOf } from "../model/targets.ts";
import { ErrorWithButton, registerCommand, showFailure } from "../shared/messages.ts";

const FAILURE = "Cannot start Pi";
const CONNECT_MS = 10_000;
const ADVICE = [
  "Pi ended with an error, which is shown above.",
  "If it did not start at all, check that node --version gives 22.19 or later, which Pi needs.",
  "To use another installation of Pi, set piTimeline.piPath to its program.",
];

/** Gives "Pi", or if a terminal has that name "Pi 2", and so on. */
function freeName(): string {
  const taken = new Set(window.terminals.map(({ name }) => name));
  let name = "Pi";
  for (let number = 2; taken.has(name); number++) name = `Pi ${number}`;
  return name;
}

/** Opens a terminal that runs nothing but Pi, so that no shell profile can change its PATH, and lets the views follow it. */
function openPiTerminal({ sessions }: Model, cwd: string, launch: Launch): Terminal {
  const { program, args, env } = keptOpenOnFailure(launch, ADVICE);
  const iconPath = new ThemeIcon("history");
  const options = { name: freeName(), shellPath: program, shellArgs: args, cwd, env, iconPath };
  // The Python extension types a command into each terminal that does not start hidden. Pi would take it for a prompt.
  const terminal = window.createTerminal({ ...options, hideFromUser: true });
  terminal.show();
  void sessions.pin(undefined);
  return terminal;
}

/** The sessions that are being resumed, each until its Pi has connected or has had the time to. */
const resuming = new Set<string>();

/** Opens a past session in a terminal, or else the one on show. A second request for it starts no second Pi. */
export async function resumeInPi(model: Model, id?: string): Promise<void> {
  try {
    const session = await sessionOf(model, id === undefined ? undefined : { session: id });
    if (resuming.has(session.id)) return;
    resuming.add(session.id);
    await resume(model, session).finally(() => resuming.delete(session.id));
  } catch (error) {
    void showFailure(FAILURE, error);
  }
}

async function resume(model: Model, session: Session): Promise<void> {
  const { id, cwd, file, recordedBy } = session;
  if (!file) throw new ErrorWithButton("this session was not saved", "Start a New One", "piTimeline.startPi");
  await model.headless.endAll();
  if (session.live || session.store?.isRunning(id)) throw new Error("this session is already open in a Pi");
  // The `pi` on the PATH comes first here, as it may be a script that sets up the user's keys.
  const launch = piWithBridge(["--session", file], findPi("") ? undefined : recordedBy);
  prepareToOpen(file, cwd);
  const terminal = openPiTerminal(model, cwd, launch);

  const closed = new AbortController();
  const subscription = window.onDidCloseTerminal((other) => other === terminal && closed.abort());
  const patience = AbortSignal.any([closed.signal, AbortSignal.timeout(CONNECT_MS)]);
  await model.server.nextBridge((state) => state.session === id, patience).catch(() => {});
  subscription.dispose();
}

async function startPi(model: Model): Promise<void> {
  const folders = workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    throw new ErrorWithButton("no folder is open", "Open Folder", "workbench.action.files.openFolder");
  }
  const folder =
    folders.length === 1 ? folders[0] : await window.showWorkspaceFolderPick({ placeHolder: "Where should Pi start?" });
  if (folder) openPiTerminal(model, folder.uri.fsPath, piWithBridge([]));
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
    registerCommand("startPi", FAILURE, () => startPi(model)),
    registerCommand("resumePi", FAILURE, () => resumeInPi(model)),
    window.onDidChangeActiveTerminal((terminal) => followTerminal(model, terminal)),
  );
}
