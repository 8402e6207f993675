// This folder is Show Storage, which lists the size of each workspace's store and clears the one that the user picks.
import { basename } from "node:path";
import { type Disposable, ThemeIcon, window } from "vscode";
import { isInUse, refuseIfInUse } from "../../core/store/locks.ts";
import { deleteStore } from "../../core/store/store.ts";
import { count, printable } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import { formatBytes } from "../shared/format.ts";
import { ask, asPlainText, inform, registerCommand, showFailure, withProgress } from "../shared/messages.ts";
import { measure, type Usage } from "./usage.ts";

const nameOf = ({ workspace }: Usage) => (workspace ? printable(basename(workspace) || workspace) : "Unknown folder");

async function showStorage(model: Model): Promise<void> {
  const usages = await withProgress("Measuring the storage…", measure(model));
  if (usages.length === 0) return inform("Pi Timeline has stored nothing yet.");
  const total = usages.reduce((sum, { bytes }) => sum + bytes, 0);
  const choices = usages.map((usage) => ({
    label: asPlainText(nameOf(usage)),
    description: formatBytes(usage.bytes) + (isInUse(usage.folder) ? " · Pi is running" : ""),
    detail: asPlainText(printable(usage.workspace ?? usage.folder)),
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
  // `deleteStore` moves the store away before it returns, so the sessions no longer find it when they refresh.
  await withProgress("Clearing…", Promise.all([deleteStore(usage.folder), model.sessions.refresh()]));
  inform(`Cleared the history of "${nameOf(usage)}".`);
}

export function registerStorage(model: Model): Disposable {
  return registerCommand("showStorage", "Cannot show the storage", () => showStorage(model));
}
