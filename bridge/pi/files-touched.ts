import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join, parse } from "node:path";
import { promisify } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { removeTree } from "../../core/files.ts";
import type { Remote } from "../../core/rpc.ts";
import { createBranchCollector } from "../../core/touched/collector.ts";
import { toTouchedFile } from "../../core/touched/recorded.ts";
import { letterOf } from "../../core/touched/types.ts";
import { clip, count, messageOf, printable } from "../../core/words.ts";
import type { Engine } from "../engine/engine.ts";
import { createPicker, type PickerRow } from "./files-touched-picker.ts";

interface FilesTouchedSources {
  engine: Remote<Engine>;
  /** False when no VS Code window is connected. */
  openInEditor(path: string): Promise<boolean>;
}

/** The loaded sessions that have had their one warning. */
const warned = new WeakSet<object>();

/** Returns the rows, and clauses that say why some may be missing. Without the store, the calls' text alone is listed. */
async function collect(ctx: ExtensionContext, engine: Remote<Engine>): Promise<{ rows: PickerRow[]; gaps: string[] }> {
  const { reports, gaps } = await engine.reportTurns().catch((error) => ({
    reports: [],
    gaps: [`the snapshots could not be read (${messageOf(error)})`],
  }));
  const collector = createBranchCollector(ctx.cwd);
  for (const [turn, report] of reports) collector.setReport(turn, report);
  for (const entry of ctx.sessionManager.getBranch()) collector.add(entry);
  const diagnostics = collector.diagnostics();
  const latest = diagnostics.at(-1)?.reasons[0];
  if (latest) gaps.push(`${count(diagnostics.length, "tool call")} could not be read in full (latest: ${latest})`);
  const files = collector.rows().map(toTouchedFile);
  const unchecked = () => files.map((file) => ({ ...file, isGone: file.deleted, notes: [] }));
  return { rows: await engine.checkTouched(files).catch(unchecked), gaps };
}

/** A private folder for the last contents of deleted files, which is removed when Pi exits. */
let copies: string | undefined;

/** Writes a read-only copy of a deleted file's last content, and returns its path. */
async function copyLastContent(engine: Remote<Engine>, path: string): Promise<string> {
  const bytes = await engine.lastContent(path);
  if (!bytes) throw new Error("it no longer exists, and no step recorded its content");
  if (copies === undefined || !existsSync(copies)) {
    const folder = mkdtempSync(join(tmpdir(), "pi-timeline-"));
    process.once("exit", () => removeTree(folder));
    copies = folder;
  }
  const { name, ext } = parse(path.toWellFormed());
  const copy = join(mkdtempSync(join(copies, "copy-")), `${clip(name, 60)} (last content)${ext}`);
  writeFileSync(copy, bytes, { mode: 0o400 });
  return copy;
}

async function open(ctx: ExtensionContext, { engine, openInEditor }: FilesTouchedSources, row: PickerRow) {
  const { ui } = ctx;
  try {
    if (!isAbsolute(row.path)) throw new Error("its folder is not known");
    const path = existsSync(row.path) ? row.path : await copyLastContent(engine, row.path);
    if (!(await openInEditor(path))) await openWithCode(path);
  } catch (error) {
    ui.notify(printable(`Cannot open ${row.displayPath}: ${messageOf(error)}`), "error");
  }
}

function labelOf({ operations, displayPath, notes }: PickerRow): string {
  return printable(
    `${operations.map(letterOf).join("")} ${displayPath}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`,
  );
}

/** The `/files-touched` command. */
export async function showFilesTouched(ctx: ExtensionContext, sources: FilesTouchedSources): Promise<void> {
  if (!ctx.hasUI) {
    // Without a UI, notices go nowhere and there is no screen to spoil.
    console.error("/files-touched needs Pi's terminal UI or RPC mode.");
    return;
  }
  const { rows, gaps } = await collect(ctx, sources.engine);
  const isIncomplete = gaps.length > 0;
  if (isIncomplete && (rows.length === 0 || !warned.has(ctx.sessionManager))) {
    warned.add(ctx.sessionManager);
    ctx.ui.notify(printable(`The list of files may be incomplete: ${gaps.join("; ")}.`), "warning");
  }
  if (rows.length === 0) {
    ctx.ui.notify(
      isIncomplete ? "No touched file is known on this branch." : "No files touched on this branch yet.",
      "info",
    );
  } else if (ctx.mode === "tui") {
    const onOpen = (row: PickerRow) => void open(ctx, sources, row);
    await ctx.ui.custom<void>((_tui, theme, keybindings, done) =>
      createPicker({ rows, isIncomplete, theme, keybindings, onOpen, onClose: () => done() }),
    );
  } else {
    const labels = rows.map(labelOf);
    const choice = await ctx.ui.select(`Files touched${isIncomplete ? " (may be incomplete)" : ""}`, labels);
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

async function openWithCode(path: string): Promise<void> {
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
