// The Pi tools that reach RepoPrompt: `rp`, `rp_exec` and its MCP server.
import { type Evidence, isTouch, mapPaths, noEvidence, pathsOf } from "../evidence.ts";
import { fieldsOf, parseFields } from "../loose.ts";
import { expandHome, isAbsolute, resolvePath } from "../paths.ts";
import { isClipped, outputOf, type Reader, requiredText, type ToolCall } from "./call.ts";
import { NO_OP_EDIT, REPOPROMPT_TOOLS, readCommands, readTool } from "./repoprompt-commands.ts";

const SUCCESS_TEXT = /^\s*(?:## (?:File Read|File Actions|Apply Edits) ✅|✅ Applied|⚠\uFE0F? No changes applied)/;

/** Makes a reader that leaves out clipped paths and edits that changed nothing. */
const repoPromptReader =
  (read: Reader): Reader =>
  (call, evidence) => {
    const found: Evidence = { ...noEvidence(), gaps: evidence.gaps };
    read(call, found);
    const changedNothing = () => fieldsOf(call.result.details).editNoop === true || NO_OP_EDIT.test(outputOf(call));
    for (const action of found.actions) {
      if (pathsOf(action).some((path) => isClipped(call, path))) {
        evidence.gaps.push(`a path of ${call.name} is clipped`);
      } else if (!(isTouch(action, "edit") && changedNothing())) {
        const expanded = mapPaths(action, expandHome);
        evidence.actions.push(mapPaths(expanded, (path) => (isAbsolute(path) ? resolvePath(path, call.cwd) : path)));
      }
    }
  };

/** A saved trace can lose its error flag. */
function provesSuccess(call: ToolCall): boolean {
  const { diff, editNoop } = fieldsOf(call.result.details);
  return Boolean(diff || editNoop) || SUCCESS_TEXT.test(outputOf(call));
}

export const readRp = repoPromptReader((call, evidence) => {
  const { call: tool, args, trace_truncated } = fieldsOf(call.input);
  if (isClipped(call, call.input) || isClipped(call, tool) || (trace_truncated && !tool)) {
    evidence.gaps.push("the arguments of rp are clipped");
  } else if (typeof tool === "string" && REPOPROMPT_TOOLS.has(tool)) {
    if (call.traced && !provesSuccess(call)) evidence.gaps.push("the outcome of rp is not known");
    else readTool(tool, typeof args === "string" ? parseFields(args) : fieldsOf(args), evidence);
  }
});

export const readRpExec = repoPromptReader((call, evidence) => {
  const chain = requiredText(call, evidence, "command", fieldsOf(call.input).cmd);
  if (chain) readCommands(chain, evidence);
});

/** The RepoPrompt file tool behind an MCP tool's name, if it is one. */
export function mcpToolOf(name: string): string | undefined {
  const [, server = "", tool = ""] = /^mcp__(.+)__(\w+)$/.exec(name) ?? [];
  return /repoprompt/i.test(server) && REPOPROMPT_TOOLS.has(tool) ? tool : undefined;
}

export const readMcp = repoPromptReader((call, evidence) =>
  readTool(mcpToolOf(call.name) ?? "", fieldsOf(call.input), evidence),
);
