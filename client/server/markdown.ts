import { clip, printable } from "../../core/words.ts";
import type { Target } from "../model/targets.ts";
import { fullTime } from "../shared/format.ts";
import type { Author } from "./authors.ts";
import { COMMANDS } from "./messages.ts";

/** How much of a prompt a hover shows. */
export const PROMPT_LENGTH = 240;

/** One paragraph that renders as exactly this text. */
const literal = (text: string) => printable(text.replace(/\s+/g, " ").trim()).replace(/[!-/:-@[-`{-~]/g, "\\$&");

function commandLink(label: string, tooltip: string, command: string, target: Target): string {
  // VS Code decodes the query twice, and marked ends a link at a bracket, so JSON's own escapes hide those.
  const hide = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = JSON.stringify([target]).replace(/[%()]/g, hide);
  return `[${label}](command:${command}?${encodeURIComponent(json)} "${tooltip}")`;
}

export const revertLink = (target: Target) =>
  commandLink("Revert Hunk", "Take this change out of the file as it is now", COMMANDS.revert, target);

export function describeLine({ prompt: { number, text, time }, target, canRevert }: Author): string {
  const links = [
    commandLink("Open Diff", "Show what this prompt did to the file", COMMANDS.diff, target),
    commandLink("Show in Chat", "Show this prompt in the transcript", COMMANDS.chat, target),
    ...(canRevert ? [revertLink(target)] : []),
  ];
  const prompt = literal(clip(text, PROMPT_LENGTH));
  const heading = `**Changed by Pi in prompt ${number}** · ${literal(fullTime(time))}`;
  return [heading, prompt, links.join(" · ")].filter(Boolean).join("\n\n");
}
