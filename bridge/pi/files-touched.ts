import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { promisify } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { createCollector } from "../../core/touched/index.ts";
import type { Diagnostic, FilesTouchedEntry, SeenChange } from "../../core/touched/types.ts";
import { letterOf } from "../../core/touched/types.ts";
import { count, messageOf, printable } from "../../core/words.ts";
import { createPicker } from "./files-touched-picker.ts";

export interface FilesTouchedSources {
  /** What the snapshots saw each outermost tool call of the branch do. `turn` is the assistant entry's id. */
  recordedChanges(): Promise<{ turn: string; call: string; changes: SeenChange[] }[]>;
  /** False when no VS Code window is connected. */
  openInEditor(path: string): Promise<boolean>;
}

/** The loaded sessions that have had their one warning. */
const warned = new WeakSet<object>();

function describeGaps(diagnostics: Diagnostic[]): string[] {
  const latest = diagnostics.at(-1);
  if (!latest) return [];
  return [`${count(diagnostics.length, "tool call")} could not be read in full (latest: ${latest.reasons[0]})`];
}

async function collect(ctx: ExtensionContext, { recordedChanges }: FilesTouchedSources): Promise<FilesTouchedEntry[]> {
  const collector = createCollector(ctx.cwd);
  const problems: string[] = [];
  try {
    for (const { turn, call, changes } of await recordedChanges()) collector.addSeen(turn, call, changes);
  } catch (error) {
    problems.push(`the snapshots could not be read (${messageOf(error)})`);
  }
  for (const entry of ctx.sessionManager.getBranch()) collector.add(entry);
  problems.push(...describeGaps(collector.diagnostics()));
  if (problems.length > 0 && !warned.has(ctx.sessionManager)) {
    warned.add(ctx.sessionManager);
    ctx.ui.notify(printable(`The list of files may be incomplete: ${problems.join("; ")}.`), "warning");
  }
  return collector.rows();
}

async function open(ctx: ExtensionContext, { openInEditor }: FilesTouchedSources, row: FilesTouchedEntry) {
  const { ui } = ctx;
  try {
    if (!isAbsolute(row.path)) throw new Error("its folder is not known");
    if (await openInEditor(row.path)) return;
    if (!existsSync(row.path)) throw new Error("it no longer exists");
    await openWithCode(row.path);
  } catch (error) {
    ui.notify(printable(`Cannot open ${row.displayPath}: ${messageOf(error)}`), "error");
  }
}

/** The `/files-touched` command. */
export async function showFilesTouched(ctx: ExtensionContext, sources: FilesTouchedSources): Promise<void> {
  if (!ctx.hasUI) {
    // Without a UI, notices go nowhere and there is no screen to spoil.
    console.error("/files-touched needs Pi's terminal UI or RPC mode.");
    return;
  }
  const rows = await collect(ctx, sources);
  if (rows.length === 0) {
    ctx.ui.notify("No files touched on this branch yet.", "info");
  } else if (ctx.mode === "tui") {
    await ctx.ui.custom<void>((_tui, theme, keybindings, done) =>
      createPicker({ rows, theme, keybindings, onOpen: (row) => void open(ctx, sources, row), onClose: () => done() }),
    );
  } else {
    const labels = rows.map((row) => `${[...row.operations].map(letterOf).join("")} ${printable(row.displayPath)}`);
    const choice = await ctx.ui.select("Files touched", labels);
    const row = rows[labels.indexOf(choice ?? "")];
    if (row) await open(ctx, sources, row);
  }
}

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
