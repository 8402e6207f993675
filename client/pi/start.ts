import { Disposable, ThemeIcon, window, workspace } from "vscode";
import { Remediable, registerCommand, showFailure } from "../commands/messages.ts";
import { sessionOf } from "../commands/targets.ts";
import type { WindowModel } from "../model/model.ts";
import { piWithBridge } from "./launch.ts";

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
export async function resumeInPi(model: WindowModel, { cwd, file }: { cwd: string; file: string }): Promise<void> {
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

async function resumeShown(model: WindowModel): Promise<void> {
  const { cwd, file } = await sessionOf(model);
  if (!file) throw new Remediable("this session was not saved", "Start a New One", "piTimeline.startPi");
  await resumeInPi(model, { cwd, file });
}

export function registerStart(model: WindowModel): Disposable {
  return Disposable.from(
    registerCommand("startPi", FAILURE, startPi),
    registerCommand("resumePi", FAILURE, () => resumeShown(model)),
  );
}
