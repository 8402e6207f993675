// Walks shell text in the order that the shell would run it. Every branch is taken, and every loop once.
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import type { Evidence } from "../evidence.ts";
import { readRepoPromptCli } from "../tools/repoprompt-commands.ts";
import { parseOptions } from "./options.ts";
import { programs } from "./programs.ts";
import { addAlternatives, changeFolder, enter, filesIn, possibleFolders, type Scope } from "./scope.ts";
import { type Arg, expandWord } from "./words.ts";
import { type Invocation, unwrap } from "./wrappers.ts";

const MAX_CHARACTERS = 1_000_000;
const MAX_COMMANDS = 10_000;
const SHELLS = new Set(["bash", "sh", "zsh", "dash", "ksh"]);

interface Walk extends Scope {
  functions: Map<string, SyntaxNode>;
  /** Shared by all scopes, so that functions that call each other cannot run away. */
  budget: { commands: number };
  /** What the call printed. */
  output: () => string;
}

/** Adds what `text` does to the evidence, starting in `folder` if that is known. Throws past the command limit. */
export function readScript(text: string, folder: string | undefined, evidence: Evidence, output: () => string): void {
  const budget = { commands: MAX_COMMANDS };
  run(text, {
    evidence,
    folder,
    alternatives: [],
    stack: [],
    madeFolders: new Set(),
    functions: new Map(),
    budget,
    output,
  });
}

function run(text: string, walk: Walk): void {
  const tooLong = text.length > MAX_CHARACTERS;
  const script = parse(tooLong ? text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS) + 1) : text);
  if (tooLong) walk.evidence.gaps.push(`the command is longer than ${MAX_CHARACTERS} characters`);
  else if (script.errors?.length) walk.evidence.gaps.push("the command does not parse as Bash");
  visit(script, walk);
}

function visit(node: SyntaxNode, walk: Walk): void {
  switch (node.type) {
    case "Statement": {
      const before = possibleFolders(walk);
      visit(node.command, node.background ? { ...walk } : walk);
      if (walk.folder !== before[0]) addAlternatives(walk, before);
      break;
    }
    case "AndOr": {
      const passed = new Set<string>();
      node.commands.forEach((command, index) => {
        if (node.operators[index - 1] === "||") addAlternatives(walk, [...passed]);
        for (const folder of possibleFolders(walk)) passed.add(folder);
        visit(command, walk);
      });
      break;
    }
    case "Pipeline":
      for (const command of node.commands) visit(command, node.commands.length > 1 ? { ...walk } : walk);
      break;
    case "Subshell":
    case "Coproc":
      visit(node.body, { ...walk });
      break;
    case "CommandExpansion":
    case "ArithmeticCommandExpansion":
    case "ProcessSubstitution":
      if (node.script) visit(node.script, { ...walk, unmarked: true });
      break;
    case "Function":
      walk.functions.set(node.name.value, node.body);
      break;
    case "Redirected":
      redirect(node.redirects, walk);
      visit(node.command, walk);
      break;
    case "Command":
      runCommand(node, walk);
      break;
    default:
      visitChildren(node, walk);
  }
}

const visitChildren = (node: SyntaxNode, walk: Walk) => forEachChild(node, (child) => void visit(child, walk));

/** Marks the files written, and returns the one that feeds standard input. */
function redirect(redirects: readonly Redirection[], walk: Walk): Arg | undefined {
  let stdin: Arg | undefined;
  for (const redirection of redirects) {
    if (redirection.type !== "Redirect" || !redirection.target) continue;
    const { operator, descriptor, target } = redirection;
    const paths = expandWord(target);
    if (operator === "<") {
      if (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 0)) stdin = paths[0];
    } else if (operator === "<>") {
      filesIn(walk).name(paths);
    } else if (operator !== "<&" && !(operator === ">&" && /^\d*-?$/.test(target.value))) {
      filesIn(walk).touch("write", paths);
    }
  }
  return stdin;
}

function runCommand(command: Command, walk: Walk): void {
  if (--walk.budget.commands < 0) throw new Error(`it runs more than ${MAX_COMMANDS} commands`);
  // Only substitutions are found down there, and they earn no marks.
  if (walk.evidence.alsoNamed) visitChildren(command, walk);
  const stdin = redirect(command.redirects, walk);
  if (!command.name) return;
  const words = expandWord(command.name);
  for (const word of command.args) words.push(...expandWord(word));
  const invocation = unwrap(words);
  if (!invocation) return;
  const body = walk.functions.get(command.name.value);
  if (body) callFunction(command.name.value, body, walk);
  else invoke(invocation, stdin, walk);
}

function callFunction(name: string, body: SyntaxNode, walk: Walk): void {
  const { unmarked } = walk;
  walk.functions.delete(name);
  walk.unmarked = true;
  visit(body, walk);
  walk.unmarked = unmarked;
  walk.functions.set(name, body);
}

function invoke({ name, args, folders }: Invocation, stdin: Arg | undefined, outer: Walk): void {
  const walk = folders.length > 0 ? { ...outer } : outer;
  for (const folder of folders) enter(walk, folder);
  if (name === "cd" || name === "pushd" || name === "popd") {
    changeFolder(walk, name, args);
  } else if (SHELLS.has(name)) {
    const options = parseOptions(args, { valued: "o O rcfile", ordered: true });
    const [text] = options.operands;
    if (options.has("c") && !options.has("n") && text?.kind === "literal") run(text.text, { ...walk, stack: [] });
  } else if (name === "eval") {
    const isLiteral = args.every(({ kind }) => kind === "literal");
    if (isLiteral) run(args.map(({ text }) => text).join(" "), walk);
  } else if (name === "rp-cli" || name === "rpce-cli") {
    if (!walk.unmarked) readRepoPromptCli(args, walk.folder, walk.evidence, walk.output);
  } else {
    programs.get(name)?.(args, filesIn(walk, stdin));
  }
}
