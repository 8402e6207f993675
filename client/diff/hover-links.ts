// The Markdown of hovers. The language server uses this file too, so it must not import VS Code.
import { printable } from "../../core/words.ts";
import type { Target } from "../model/targets.ts";

/** The only commands that a hover may link to. */
export const COMMANDS = {
  diff: "piTimeline.openDiff",
  chat: "piTimeline.showInChat",
  revert: "piTimeline.revertHunk",
};

/** Escapes text so that it renders as one paragraph of exactly these characters. */
export const plainMarkdown = (text: string) =>
  printable(text.replace(/\s+/g, " ").trim()).replace(/[!-/:-@[-`{-~]/g, "\\$&");

function commandLink(label: string, tooltip: string, command: string, target: Target): string {
  // VS Code decodes the query twice, and its Markdown parser ends a link at a bracket, so those characters are written
  // as JSON escapes.
  const hide = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = JSON.stringify([target]).replace(/[%()]/g, hide);
  return `[${label}](command:${command}?${encodeURIComponent(json)} "${tooltip}")`;
}

export const revertLink = (target: Target) =>
  commandLink("Revert Hunk", "Take this change out of the file as it is now", COMMANDS.revert, target);

export const diffLink = (target: Target) =>
  commandLink("Open Diff", "Show what this prompt did to the file", COMMANDS.diff, target);

export const chatLink = (target: Target) =>
  commandLink("Show in Chat", "Show this prompt in the transcript", COMMANDS.chat, target);
