// The ways to reach RepoPrompt's file tools: `rp`, `rp_exec`, its MCP server and its command-line programs.
import {
  type Evidence,
  isTouch,
  mapPaths,
  noEvidence,
  type PathAction,
  pathsOf,
  type TouchKind,
} from "../common/evidence.ts";
import { type Fields, fieldsOf, firstText, parseFields } from "../common/fields.ts";
import { expandHome, isAbsolute, resolvePath, UNKNOWN_CWD } from "../common/paths.ts";
import { type Arg, literal, parseOptions } from "../shell/arguments.ts";
import { programs } from "../shell/programs.ts";
import { type CallReader, isClipped, outputOf, requiredText, type ToolCall } from "./call.ts";

const SUCCESS_TEXT = /^\s*(?:## (?:File Read|File Actions|Apply Edits) ✅|✅ Applied|⚠\uFE0F? No changes applied)/;

/** Makes a reader that leaves out clipped paths and edits that changed nothing. */
const repoPromptReader =
  (read: CallReader): CallReader =>
  (call, evidence) => {
    const found: Evidence = { ...noEvidence(), gaps: evidence.gaps };
    read(call, found);
    const changedNothing = () => fieldsOf(call.result.details).editNoop === true || NO_OP_EDIT.test(outputOf(call));
    for (const action of found.actions) {
      if (pathsOf(action).some((path) => isClipped(call, path))) {
        evidence.gaps.push(`a path of ${call.name} is clipped`);
      } else if (!(isTouch(action, "edit") && changedNothing())) {
        const expanded = mapPaths(action, (path) => expandHome(path));
        evidence.actions.push(mapPaths(expanded, (path) => (isAbsolute(path) ? resolvePath(path, call.cwd) : path)));
      }
    }
  };

/** A saved trace can lose its error flag, so the result itself must show that the call succeeded. */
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

const REPOPROMPT_TOOLS = new Set(["read_file", "apply_edits", "file_actions"]);
const NO_OP_EDIT = /applied:\s*0\b|no changes applied|nothing to (?:do|change)/i;

const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'[^']*'`;
const COMMAND = new RegExp(`(?:${QUOTED}|(?<!&)&(?!&)|[^;&])+`, "gs");
const WORD = new RegExp(String.raw`(?:${QUOTED}|\S)+`, "gs");
const QUOTES = new RegExp(QUOTED, "gs");

const unquote = (word: string) =>
  word.replace(QUOTES, (text) => (text[0] === "'" ? text.slice(1, -1) : text.slice(1, -1).replace(/\\(["\\])/g, "$1")));

/** Adds a call of one of RepoPrompt's tools. Paths stay as they were spelled. */
function readTool(tool: string, args: Fields | undefined, { actions, gaps }: Evidence): void {
  if (!REPOPROMPT_TOOLS.has(tool)) return;
  const path = firstText(args?.path);
  const to = firstText(args?.new_path);
  const action = args?.action;
  const touch = (operation: TouchKind, path: string) => actions.push({ kind: "touch", path, operation });
  if (path && tool === "read_file") touch("read", path.replace(/(?<=.):\d+(?:-\d+)?$/, ""));
  else if (path && tool === "apply_edits") touch("edit", path);
  else if (path && (action === "create" || action === "delete")) touch(action, path);
  else if (path && to && action === "move") actions.push({ kind: "move", from: path, to });
  else gaps.push(`the arguments of ${tool} cannot be read`);
}

/** Reads `key=value`, `--key=value` and `--key value`. */
function namedArguments(words: string[]): Fields {
  const pairs: [string, string | undefined][] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string;
    const [, key, value] = /^(?:--)?([\w-]+)=(.*)$/s.exec(word) ?? /^--([\w-]+)$/.exec(word) ?? [];
    const isFlag = value === undefined && words[index + 1]?.startsWith("--");
    if (key && !isFlag) pairs.push([key.replaceAll("-", "_"), value ?? words[++index]]);
  }
  return Object.fromEntries(pairs);
}

/** Adds a chain of commands in the language of `rp_exec`. */
function readCommands(chain: string, evidence: Evidence): void {
  for (const command of chain.match(COMMAND) ?? []) {
    const [name = "", ...words] = (command.match(WORD) ?? []).map(unquote);
    const [first = "", ...rest] = words;
    if (name === "read" || name === "cat") {
      readTool("read_file", { path: first, ...namedArguments(words) }, evidence);
    } else if (name === "file" && (first === "create" || first === "delete" || first === "move")) {
      const operands = rest.filter((word) => !word.startsWith("--"));
      for (const path of first === "delete" ? operands : operands.slice(0, 1)) {
        readTool("file_actions", { action: first, path, new_path: operands[1] }, evidence);
      }
    } else if (name === "call") {
      const json = command.slice(command.indexOf("{"), command.lastIndexOf("}") + 1);
      readTool(first, parseFields(json) ?? parseFields(rest.join(" ")), evidence);
    } else if (name === "git") {
      readGit(first, rest, evidence.actions);
    } else {
      readTool(name, namedArguments(words), evidence);
    }
  }
}

function readGit(command: string, words: string[], actions: PathAction[]): void {
  programs.get(`git ${command}`)?.(words.map(literal), {
    touch(operation, paths) {
      for (const { text } of paths) if (text) actions.push({ kind: "touch", path: text, operation });
    },
    move: (from, to) => actions.push({ kind: "move", from: from.text, to: to.text }),
    name() {},
    markOpenEnded() {},
  });
}

/** Adds a run of `rp-cli`. Its relative paths start at a window's roots, which the shell text does not show. */
export function readRepoPromptCli(args: Arg[], folder: string | undefined, call: ToolCall, evidence: Evidence) {
  const options = parseOptions(args, { valued: "c j e w t call json exec window tab" });
  const found = noEvidence();
  const [tool] = options.values("c call");
  const [json] = options.values("j json");
  const chains = options.values("e exec");
  if (tool) readTool(tool.text, json?.kind === "literal" ? parseFields(json.text) : undefined, found);
  for (const chain of chains) if (chain.kind === "literal") readCommands(chain.text, found);
  let unresolved = found.gaps.length > 0 || [tool, ...chains].some((arg) => arg && arg.kind !== "literal");
  for (const action of found.actions) {
    if (!pathsOf(action).every(isAbsolute)) unresolved = true;
    else if (!(isTouch(action, "edit") && NO_OP_EDIT.test(outputOf(call)))) {
      evidence.actions.push(mapPaths(action, (path) => resolvePath(path, folder ?? UNKNOWN_CWD)));
    }
  }
  if (unresolved) evidence.gaps.push("a RepoPrompt command names no literal absolute path");
}
