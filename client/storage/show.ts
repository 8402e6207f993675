// This folder is Show Storage, which lists the size of each workspace's store and clears the one that the user picks,
// or one session in it.
import { basename } from "node:path";
import { type Disposable, ThemeIcon, window } from "vscode";
import { isInUse, refuseIfInUse } from "../../core/store/locks.ts";
import { clearSession } from "../../core/store/removal.ts";
import { deleteStore } from "../../core/store/store.ts";
import { count, printable } from "../../core/words.ts";
import type { Model } from "../model/model.ts";
import { formatBytes, fullTime } from "../shared/format.ts";
import { ask, asPlainText, inform, registerCommand, showFailure, withProgress } from "../shared/messages.ts";
import { bytesUsed, measure, type StoredSession, sessionsIn, type Usage } from "./usage.ts";

const ONE_SESSION = "Clear One Session…";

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
  const sessions = model.sessions.stores.peek(usage.id, sessionsIn) ?? [];
  const buttons = ["Clear History", ...(sessions.length > 0 ? [ONE_SESSION] : [])];
  const answer = await ask(`Clear the history of "${nameOf(usage)}"?`, paragraphs, ...buttons);
  if (answer === ONE_SESSION) return clearOneSession(model, usage, sessions);
  if (!answer) return;
  model.sessions.stores.close(usage.id);
  // `deleteStore` moves the store away before it returns, so the sessions no longer find it when they refresh.
  await withProgress("Clearing…", Promise.all([deleteStore(usage.folder), model.sessions.refresh()]));
  inform(`Cleared the history of "${nameOf(usage)}".`);
}

async function clearOneSession(model: Model, usage: Usage, sessions: StoredSession[]): Promise<void> {
  const listed = await withProgress(
    "Listing the sessions…",
    Array.fromAsync(model.sessions.catalog.list(usage.workspace ? [usage.workspace] : [])),
  );
  const choices = sessions.map((session) => {
    const name = listed.find(({ id }) => id === session.id)?.label ?? "A session whose file is gone";
    const description = `${count(session.prompts, "prompt")} · ${fullTime(session.time)}`;
    return { label: asPlainText(name), description, name, session };
  });
  const chosen = await window.showQuickPick(choices, { placeHolder: "Choose a session to clear its history" });
  if (!chosen) return;
  const { name, session } = chosen;
  const paragraphs = [
    `Its ${count(session.prompts, "prompt")} can then no longer be compared or undone. Your files, Pi's conversation, your overwritten edits and the prompts that a fork shares all stay.`,
  ];
  if (!(await ask(`Clear the history of the session "${name}"?`, paragraphs, "Clear Session"))) return;
  await withProgress("Clearing…", clearSession(usage.folder, session.id));
  await model.sessions.reread();
  const freed = Math.max(0, usage.bytes - (await bytesUsed(usage.folder)));
  inform(`Cleared the session, which freed ${formatBytes(freed)}.`);
}

export function registerStorage(model: Model): Disposable {
  return registerCommand("showStorage", "Cannot show the storage", () => showStorage(model));
}
