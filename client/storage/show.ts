import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Disposable, ThemeIcon, window } from "vscode";
import { storesFolder } from "../../core/locations.ts";
import { isInUse, refuseIfInUse } from "../../core/store/locks.ts";
import { deleteStore } from "../../core/store/store.ts";
import { count, printable } from "../../core/words.ts";
import { agentDir } from "../connection/find-pi.ts";
import type { Model } from "../model/model.ts";
import { ask, inert, inform, registerCommand, showFailure, withProgress } from "../shared/messages.ts";
import { bytesUsed, formatBytes } from "./usage.ts";

interface Usage {
  id: string;
  folder: string;
  bytes: number;
  /** Unknown for a store that cannot be read. */
  workspace: string | undefined;
  recovered: number;
}

async function measure(model: Model): Promise<Usage[]> {
  const root = storesFolder(agentDir());
  const usages: Usage[] = [];
  for (const entry of await readdir(root, { withFileTypes: true }).catch(() => [])) {
    if (!entry.isDirectory()) continue;
    const id = entry.name;
    const facts = model.sessions.stores.peek(id, (store) => ({
      workspace: store.getMeta<string>("workspace"),
      recovered: store.recoverable().length,
    }));
    const workspace = id === model.current?.storeId ? model.current.workspace : facts?.workspace;
    const folder = join(root, id);
    usages.push({ id, folder, bytes: await bytesUsed(folder), workspace, recovered: facts?.recovered ?? 0 });
  }
  return usages.sort((a, b) => b.bytes - a.bytes);
}

const nameOf = ({ workspace }: Usage) => (workspace ? printable(basename(workspace) || workspace) : "Unknown folder");

async function showStorage(model: Model): Promise<void> {
  const usages = await withProgress("Measuring the storage…", measure(model));
  if (usages.length === 0) return inform("Pi Timeline has stored nothing yet.");
  const total = usages.reduce((sum, { bytes }) => sum + bytes, 0);
  const choices = usages.map((usage) => ({
    label: inert(nameOf(usage)),
    description: formatBytes(usage.bytes) + (isInUse(usage.folder) ? " · Pi is running" : ""),
    detail: inert(printable(usage.workspace ?? usage.folder)),
    iconPath: new ThemeIcon("database"),
    usage,
  }));
  const chosen = await window.showQuickPick(choices, {
    title: `Pi Timeline uses ${formatBytes(total)} for ${count(usages.length, "folder")}`,
    placeHolder: "Choose a folder to clear its history",
    matchOnDetail: true,
  });
  if (chosen) await clear(model, chosen.usage).catch((error) => void showFailure("Nothing was cleared", error));
}

async function clear(model: Model, usage: Usage): Promise<void> {
  await model.headless.endAll();
  refuseIfInUse(usage.folder);
  const paragraphs = [
    `This frees ${formatBytes(usage.bytes)}. Its prompts can then no longer be compared or undone. Your files and Pi's conversations stay.`,
    usage.recovered > 0 ? `${count(usage.recovered, "set")} of overwritten edits will be lost for good.` : undefined,
  ];
  if (!(await ask(`Clear the history of "${nameOf(usage)}"?`, paragraphs, "Clear History"))) return;
  model.sessions.stores.close(usage.id);
  // The store has left its place by the time that the sessions look for it again.
  await withProgress("Clearing…", Promise.all([deleteStore(usage.folder), model.sessions.refresh()]));
  inform(`Cleared the history of "${nameOf(usage)}".`);
}

export function registerStorage(model: Model): Disposable {
  return registerCommand("showStorage", "Cannot show the storage", () => showStorage(model));
}
