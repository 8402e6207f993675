// This folder finds the files that shell text touches, without running it. This file walks the text in the order in
// which the shell would run it. It takes every branch, and goes through every loop once.
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import type { Evidence } from "../common/evidence.ts";
import { type Arg, expandWord, parseOptions } from "./arguments.ts";
import { programs } from "./programs.ts";
import { addAlternatives, changeFolder, enter, filesIn, possibleFolders, type ShellState } from "./state.ts";
import { type Invocation, unwrap } from "./wrappers.ts";

const MAX_CHARACTERS = 1_000_000;
const MAX_COMMANDS = 10_000;
const SHELLS = new Set(["bash", "sh", "zsh", "dash", "ksh"]);

/** Reads a run of a program that programs.ts does not know. */
type OtherProgramReader = (name: string, args: Arg[], folder: string | undefined) => void;

interface ScriptState extends ShellState {
  functions: Map<string, SyntaxNode>;
  /** All subshells share this limit, so that functions that call each other cannot keep the analysis going for long. */
  budget: { commands: number };
  readOtherProgram: OtherProgramReader;
}

/** Adds what `text` does to the evidence, starting in `folder` if that is known. Throws past the command limit. */
export function readScript(
  text: string,
  folder: string | undefined,
  evidence: Evidence,
  readOtherProgram: OtherProgramReader,
): void {
  run(text, {
    evidence,
    folder,
    alternatives: [],
    stack: [],
    madeFolders: new Set(),
    functions: new Map(),
    budget: { commands: MAX_COMMANDS },
    readOtherProgram,
  });
}

function run(text: string, shell: ScriptState): void {
  const tooLong = text.length > MAX_CHARACTERS;
  const script = parse(tooLong ? text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS) + 1) : text);
  if (tooLong) shell.evidence.gaps.push(`the command is longer than ${MAX_CHARACTERS} characters`);
  else if (script.errors?.length) shell.evidence.gaps.push("the command does not parse as Bash");
  visit(script, shell);
}

function visit(node: SyntaxNode, shell: ScriptState): void {
  switch (node.type) {
    case "Statement": {
      const before = possibleFolders(shell);
      visit(node.command, node.background ? { ...shell } : shell);
      if (shell.folder !== before[0]) addAlternatives(shell, before);
      break;
    }
    case "AndOr": {
      const passed = new Set<string>();
      node.commands.forEach((command, index) => {
        if (node.operators[index - 1] === "||") addAlternatives(shell, [...passed]);
        for (const folder of possibleFolders(shell)) passed.add(folder);
        visit(command, shell);
      });
      break;
    }
    case "Pipeline":
      for (const command of node.commands) visit(command, node.commands.length > 1 ? { ...shell } : shell);
      break;
    case "Subshell":
    case "Coproc":
      visit(node.body, { ...shell });
      break;
    case "CommandExpansion":
    case "ArithmeticCommandExpansion":
    case "ProcessSubstitution":
      if (node.script) visit(node.script, { ...shell, namesOnly: true });
      break;
    case "Function":
      shell.functions.set(node.name.value, node.body);
      break;
    case "Redirected":
      redirect(node.redirects, shell);
      visit(node.command, shell);
      break;
    case "Command":
      runCommand(node, shell);
      break;
    default:
      visitChildren(node, shell);
  }
}

const visitChildren = (node: SyntaxNode, shell: ScriptState) => forEachChild(node, (child) => void visit(child, shell));

/** Marks the files written, and returns the one that feeds standard input. */
function redirect(redirects: readonly Redirection[], shell: ScriptState): Arg | undefined {
  let stdin: Arg | undefined;
  for (const redirection of redirects) {
    if (redirection.type !== "Redirect" || !redirection.target) continue;
    const { operator, descriptor, target } = redirection;
    const paths = expandWord(target);
    if (operator === "<") {
      if (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 0)) stdin = paths[0];
    } else if (operator === "<>") {
      filesIn(shell).name(paths);
    } else if (operator !== "<&" && !(operator === ">&" && /^\d*-?$/.test(target.value))) {
      filesIn(shell).touch("write", paths);
    }
  }
  return stdin;
}

function runCommand(command: Command, shell: ScriptState): void {
  if (--shell.budget.commands < 0) throw new Error(`it runs more than ${MAX_COMMANDS} commands`);
  // The children of a command can only run substitutions, and those matter only for named paths.
  if (shell.evidence.alsoNamed) visitChildren(command, shell);
  const stdin = redirect(command.redirects, shell);
  if (!command.name) return;
  const words = expandWord(command.name);
  for (const word of command.args) words.push(...expandWord(word));
  const invocation = unwrap(words);
  if (!invocation) return;
  const body = shell.functions.get(command.name.value);
  if (body) callFunction(command.name.value, body, shell);
  else invoke(invocation, stdin, shell);
}

function callFunction(name: string, body: SyntaxNode, shell: ScriptState): void {
  const { namesOnly } = shell;
  shell.functions.delete(name);
  shell.namesOnly = true;
  visit(body, shell);
  shell.namesOnly = namesOnly;
  shell.functions.set(name, body);
}

function invoke({ name, args, folders }: Invocation, stdin: Arg | undefined, outer: ScriptState): void {
  const shell = folders.length > 0 ? { ...outer } : outer;
  for (const folder of folders) enter(shell, folder);
  if (name === "cd" || name === "pushd" || name === "popd") {
    changeFolder(shell, name, args);
  } else if (SHELLS.has(name)) {
    const options = parseOptions(args, { valued: "o O rcfile", ordered: true });
    const [text] = options.operands;
    if (options.has("c") && !options.has("n") && text?.kind === "literal") run(text.text, { ...shell, stack: [] });
  } else if (name === "eval") {
    const isLiteral = args.every(({ kind }) => kind === "literal");
    if (isLiteral) run(args.map(({ text }) => text).join(" "), shell);
  } else if (programs.has(name)) {
    programs.get(name)?.(args, filesIn(shell, stdin));
  } else if (!shell.namesOnly) {
    shell.readOtherProgram(name, args, shell.folder);
  }
}
