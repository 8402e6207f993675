// Words for a prompt's row, which the list draws and which /timeline gives as plain text outside the terminal UI.
import { changedWhile, count, firstLine, listNames, printable } from "../../../core/words.ts";
import type { FileRow } from "../../engine/browsing/listings.ts";
import type { PromptRow, PromptRows } from "../../engine/browsing/prompt-rows.ts";

export function describeFileCount({ files, git }: PromptRow): string {
  if (git.length > 0) return files > 0 ? `${count(files, "file")} and git` : "git only";
  return files > 0 ? count(files, "file") : "no change";
}

function describePrompt(prompt: PromptRow): string {
  const { number, text, elsewhere, status, unsure, found } = prompt;
  const parts = [
    `${number}. ${firstLine(text, 60)}`,
    elsewhere,
    status,
    status !== "snapshot missing" && describeFileCount(prompt),
    unsure !== undefined && changedWhile(unsure),
    found && printable(found),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function describeTimeline(query: string, { prompts, attempts, total }: PromptRows, pending: FileRow[]): string {
  const where = query ? `found for "${firstLine(query, 40)}"` : "on this branch";
  const others = attempts.length > 0 ? `, beside ${count(attempts.length, "other attempt")}` : "";
  const names = listNames(pending.map(({ path }) => path));
  return [
    pending.length > 0 ? `${count(pending.length, "file")} pending: ${names}.` : "Nothing is pending.",
    `${count(total, "prompt")} ${where}${others}${prompts.length < total ? `; the newest ${prompts.length}:` : "."}`,
    ...prompts.map(describePrompt),
    "The browser needs Pi's terminal UI. Here, use /diff [number] for a diff, and /keep, /reject, /revert or /rewind.",
  ].join("\n");
}
