// This folder has a reader for each tool whose arguments say which files it touches. This file picks the reader.
import { messageOf } from "../../words.ts";
import { type Evidence, noEvidence, type TouchKind } from "../common/evidence.ts";
import { fieldsOf, firstText } from "../common/fields.ts";
import { decodeFileUrl, resolveToolPath } from "../common/paths.ts";
import { readScript } from "../shell/script.ts";
import { type CallReader, hasFailed, requiredText, type ToolCall } from "./call.ts";
import { readPatch } from "./patch.ts";
import { mcpToolOf, readMcp, readRepoPromptCli, readRp, readRpExec } from "./repoprompt.ts";

const NOT_BASH = /(?:^|[\\/])(?:pwsh|powershell|cmd)(?:\.exe)?$/i;

const withPlainSpaces = (path: string) => path.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ");

/** The spellings that Pi's `edit` tries until one names a file. They are how macOS writes names that a model retypes. */
function spellingsOf(path: string): string[] {
  return [path, withPlainSpaces(path)].flatMap((text) => {
    const forms = [text, text.normalize("NFD")];
    const withCurlyQuotes = forms.map((form) => form.replaceAll("'", "\u2019"));
    return [...forms, ...withCurlyQuotes, text.replace(/ ([AP]M\.)/gi, "\u202F$1")];
  });
}

const fileTool =
  (operation: TouchKind): CallReader =>
  (call, evidence) => {
    const input = fieldsOf(call.input);
    const path = requiredText(call, evidence, "path", input.path, input.file_path);
    if (!path) return;
    const { actions, forecast } = evidence;
    const resolve = (spelling: string) => resolveToolPath(spelling, call.cwd, forecast?.env.HOME);
    actions.push({ kind: "touch", path: resolve(path), operation });
    if (!forecast || operation === "read") return;
    const tried = operation === "edit" ? spellingsOf(decodeFileUrl(path, call.cwd)) : [];
    // Before Pi 1.11, the tools dropped a leading "@" and made all spaces plain.
    for (const spelling of [...tried, withPlainSpaces(path).replace(/^@(?=.)/, "")]) {
      forecast.named.push({ path: resolve(spelling), deep: false });
    }
  };

function readShellText(text: string, start: string | undefined, call: ToolCall, evidence: Evidence): void {
  readScript(text, start, evidence, (name, args, folder) => {
    if (name === "rp-cli" || name === "rpce-cli") readRepoPromptCli(args, folder, call, evidence);
  });
}

const readBash: CallReader = (call, evidence) => {
  const text = requiredText(call, evidence, "command", fieldsOf(call.input).command);
  if (text) readShellText(text, call.cwd, call, evidence);
};

const readExecCommand: CallReader = (call, evidence) => {
  const input = fieldsOf(call.input);
  const text = requiredText(call, evidence, "command", input.cmd, input.command);
  if (!text || NOT_BASH.test(firstText(input.shell) ?? "")) return;
  const given = input.workdir ?? input.cwd ?? input.working_directory;
  // A trace that lost some of its keys may have lost this one.
  const isLost = given === undefined && input.trace_truncated === true;
  const workdir = isLost ? undefined : requiredText(call, evidence, "workdir", given || ".");
  if (isLost) evidence.gaps.push("the arguments of exec_command are clipped");
  readShellText(text, workdir && resolveToolPath(workdir, call.cwd), call, evidence);
};

const readers = new Map<string, CallReader>([
  ["read", fileTool("read")],
  ["write", fileTool("write")],
  ["edit", fileTool("edit")],
  ["bash", readBash],
  ["exec_command", readExecCommand],
  ["apply_patch", readPatch],
  ["rp", readRp],
  ["rp_exec", readRpExec],
]);

const readerFor = (name: string) => readers.get(name) ?? (mcpToolOf(name) ? readMcp : undefined);

export const isTracked = (name: unknown): name is string => typeof name === "string" && readerFor(name) !== undefined;

/** What the text of one call shows that it did. Never throws. */
export function readCall(call: ToolCall, evidence: Evidence = noEvidence()): Evidence {
  const reader = readerFor(call.name);
  try {
    if (reader === readPatch || !hasFailed(call)) reader?.(call, evidence);
  } catch (error) {
    evidence.gaps.push(`${call.name} cannot be read: ${messageOf(error)}`);
  }
  return evidence;
}
