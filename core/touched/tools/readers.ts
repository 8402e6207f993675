import { messageOf } from "../../words.ts";
import { type Evidence, noEvidence, type Touch } from "../evidence.ts";
import { fieldsOf, firstText } from "../loose.ts";
import { resolveToolPath } from "../paths.ts";
import { readScript } from "../shell/script.ts";
import { hasFailed, outputOf, type Reader, requiredText, type ToolCall } from "./call.ts";
import { readPatch } from "./patch.ts";
import { mcpToolOf, readMcp, readRp, readRpExec } from "./repoprompt.ts";

const NOT_BASH = /(?:^|[\\/])(?:pwsh|powershell|cmd)(?:\.exe)?$/i;

const fileTool =
  (operation: Touch): Reader =>
  (call, evidence) => {
    const input = fieldsOf(call.input);
    const path = requiredText(call, evidence, "path", input.path, input.file_path);
    if (path) evidence.actions.push({ kind: "touch", path: resolveToolPath(path, call.cwd), operation });
  };

const readBash: Reader = (call, evidence) => {
  const text = requiredText(call, evidence, "command", fieldsOf(call.input).command);
  if (text) readScript(text, call.cwd, evidence, () => outputOf(call));
};

const readExecCommand: Reader = (call, evidence) => {
  const input = fieldsOf(call.input);
  const text = requiredText(call, evidence, "command", input.cmd, input.command);
  if (!text || NOT_BASH.test(firstText(input.shell) ?? "")) return;
  const given = input.workdir ?? input.cwd ?? input.working_directory;
  // A trace that lost some of its keys may have lost this one.
  const isLost = given === undefined && input.trace_truncated === true;
  const workdir = isLost ? undefined : requiredText(call, evidence, "workdir", given || ".");
  if (isLost) evidence.gaps.push("the arguments of exec_command are clipped");
  readScript(text, workdir && resolveToolPath(workdir, call.cwd), evidence, () => outputOf(call));
};

const readers = new Map<string, Reader>([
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
