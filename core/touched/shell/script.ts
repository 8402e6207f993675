// This folder finds the files that shell text touches, without running it. This file walks the text in the order in
// which the shell would run it. It takes every branch, and goes through every loop once.
import {
  type Assignment,
  type Command,
  type CommandArgument,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import type { Evidence } from "../common/evidence.ts";
import { type Arg, among, expandWord, isLiteral, parseOptions } from "./arguments.ts";
import { noteOutcomes, type Outcome } from "./outcomes.ts";
import { programs } from "./programs.ts";
import { TEST_OPERATORS } from "./read-only.ts";
import { reporterFor } from "./reporter.ts";
import {
  addAlternatives,
  assign,
  changeFolder,
  enter,
  forgetAssignments,
  markOpenEnded,
  possibleFolders,
  readVariable,
  type ShellState,
} from "./state.ts";
import { type Invocation, isDisplayVariable, unwrap } from "./wrappers.ts";

const MAX_CHARACTERS = 1_000_000;
const MAX_COMMANDS = 10_000;
const SHELLS = new Set(["bash", "sh", "zsh", "dash", "ksh"]);

/** Reads a run of a program that programs.ts does not know. */
type OtherProgramReader = (name: string, args: Arg[], folder: string | undefined) => void;

interface ScriptState extends ShellState {
  functions: Map<string, SyntaxNode>;
  /** All subshells share this limit, so that functions that call each other cannot keep the analysis going for long. */
  budget: { commands: number };
  /** All subshells share this map. */
  outcomes: Map<SyntaxNode, Outcome>;
  readOtherProgram: OtherProgramReader;
}

/** Adds what `text` does to the evidence, starting in `folder` if that is known. Throws past the command limit. */
export function readScript(
  text: string,
  folder: string | undefined,
  evidence: Evidence,
  readOtherProgram: OtherProgramReader,
): void {
  run(text, "succeeded", {
    evidence,
    folder,
    start: folder,
    isFolderCertain: true,
    folderChanges: 0,
    variables: new Map(),
    possibleLinks: [],
    alternatives: [],
    stack: [],
    madeFolders: new Set(),
    functions: new Map(),
    budget: { commands: MAX_COMMANDS },
    outcomes: new Map(),
    readOtherProgram,
  });
}

function run(text: string, outcome: Outcome | undefined, shell: ScriptState): void {
  const tooLong = text.length > MAX_CHARACTERS;
  const script = parse(tooLong ? text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS) + 1) : text);
  if (tooLong) shell.evidence.gaps.push(`the command is longer than ${MAX_CHARACTERS} characters`);
  else if (script.errors?.length) shell.evidence.gaps.push("the command does not parse as Bash");
  if (outcome) noteOutcomes(script, outcome, shell.outcomes);
  visit(script, shell);
}

/** Calls `read`, and notes on the actions that it adds whether `node` is sure to have run. */
function labelActions(node: SyntaxNode, { evidence: { actions }, outcomes }: ScriptState, read: () => void): void {
  const start = actions.length;
  const label = outcomes.has(node) ? "unconditional" : "conditional";
  read();
  for (const action of actions.slice(start)) action.shell ??= label;
}

/** Whether the walk follows all that a node itself can do. Its children are asked in their turn. */
function isUnderstood(node: SyntaxNode): boolean {
  switch (node.type) {
    // These can run code or assign variables in ways that the walk does not follow, or can outlive the call.
    case "ArithmeticCommand":
    case "ArithmeticExpansion":
    case "ArithmeticFor":
    case "Coproc":
    case "ExtendedGlob":
    case "FileDescriptorVariable":
    case "Function":
    case "Select":
      return false;
    case "Statement":
      return !node.background;
    case "CommandExpansion":
    case "ProcessSubstitution":
      return node.script !== undefined && !node.script.errors?.length;
    case "Assignment":
      return !node.index && !node.append && node.value.type === "Word";
    case "ParameterExpansion": {
      const { operation } = node;
      const onlyReads =
        !operation || (/^(?:Default|Remove|Replace|Case)$/.test(operation.type) && !operation.operator.includes("="));
      return onlyReads && !node.index && node.prefix !== "!";
    }
    case "TestUnary":
    case "TestBinary":
      return !node.operator.startsWith("-") || among(TEST_OPERATORS, node.operator.slice(1));
    // A name that is given as bytes may not be the one that the parser decodes.
    case "AnsiCQuoted":
      return !/\\[\dcuUx]/.test(node.text);
    // Bash expands the `~` in an argument that looks like an assignment.
    case "Word":
      return !/^\w+=(?:.*:)?~/s.test(node.text);
    default:
      return true;
  }
}

/** Returns a function to call where the commands that are walked from now on may have failed or been skipped. */
function checkpoint(shell: ScriptState): () => void {
  const { variables, folderChanges } = shell;
  return () => {
    forgetAssignments(shell, variables);
    if (shell.folderChanges !== folderChanges) shell.isFolderCertain = false;
  };
}

function visit(node: SyntaxNode, shell: ScriptState): void {
  if (shell.evidence.forecast && !isUnderstood(node)) markOpenEnded(shell);
  switch (node.type) {
    case "Statement": {
      const before = possibleFolders(shell);
      const { folderChanges } = shell;
      visit(node.command, node.background ? { ...shell } : shell);
      if (shell.folder !== before[0]) addAlternatives(shell, before);
      // The next statement runs even if a `cd` in this one failed.
      if (shell.folderChanges !== folderChanges) shell.isFolderCertain = false;
      break;
    }
    case "AndOr": {
      const passed = new Set<string>();
      const doubt = checkpoint(shell);
      node.commands.forEach((command, index) => {
        const isFallback = node.operators[index - 1] === "||";
        if (isFallback) {
          addAlternatives(shell, [...passed]);
          doubt();
        }
        for (const folder of possibleFolders(shell)) passed.add(folder);
        visit(command, shell);
        if (isFallback) doubt();
      });
      doubt();
      break;
    }
    case "Pipeline":
    case "CompoundList": {
      const doubt = checkpoint(shell);
      const runsSubshells = node.type === "Pipeline" && node.commands.length > 1;
      for (const command of node.commands) visit(command, runsSubshells ? { ...shell } : shell);
      doubt();
      break;
    }
    case "For":
    case "While": {
      const { isOutOfOrder } = shell;
      shell.isOutOfOrder = true;
      // An earlier round of the loop may have assigned any variable.
      forgetAssignments(shell);
      if (node.type === "For") assign(shell, node.name.value);
      visitChildren(node, shell);
      shell.isOutOfOrder = isOutOfOrder;
      break;
    }
    case "Subshell":
    case "Coproc":
      visit(node.body, { ...shell });
      break;
    case "CommandExpansion":
    case "ArithmeticCommandExpansion":
    case "ProcessSubstitution": {
      const isOutOfOrder = shell.isOutOfOrder || node.type === "ProcessSubstitution";
      if (node.script) visit(node.script, { ...shell, namesOnly: true, isOutOfOrder });
      break;
    }
    case "Function":
      shell.functions.set(node.name.value, node.body);
      break;
    case "Redirected":
      for (const redirection of node.redirects) visit(redirection, shell);
      labelActions(node, shell, () => redirect(node.redirects, shell));
      visit(node.command, shell);
      break;
    case "Command":
      labelActions(node, shell, () => runCommand(node, shell));
      break;
    default:
      visitChildren(node, shell);
  }
}

const expand = (word: CommandArgument, shell: ScriptState) => expandWord(word, (name) => readVariable(shell, name));

const visitChildren = (node: SyntaxNode, shell: ScriptState) => forEachChild(node, (child) => void visit(child, shell));

/** Marks the files written, and returns the one that feeds standard input. */
function redirect(redirects: readonly Redirection[], shell: ScriptState): Arg | undefined {
  let stdin: Arg | undefined;
  for (const redirection of redirects) {
    if (redirection.type !== "Redirect" || !redirection.target) continue;
    const { operator, descriptor, target } = redirection;
    const paths = expand(target, shell);
    if (paths.length > 1 || (operator !== "<" && paths[0]?.kind === "glob")) markOpenEnded(shell);
    if (operator === "<") {
      if (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 0)) stdin = paths[0];
    } else if (operator === "<>") {
      reporterFor(shell).name(paths);
    } else if (operator !== "<&" && !(operator === ">&" && /^\d*-?$/.test(target.value))) {
      reporterFor(shell).touch("write", paths);
    }
  }
  return stdin;
}

function runAssignment({ name, value, append, index }: Assignment, shell: ScriptState): void {
  // In an assignment, braces and patterns are plain text, and `~` also expands after a colon.
  const values = value.type === "Word" && !append && !index && !value.text.includes(":~") ? expand(value, shell) : [];
  assign(shell, name, values.length === 1 ? values[0] : undefined);
}

/** Follows the substitutions and assignments of a command, which matter only for a forecast. */
function visitWords(command: Command, shell: ScriptState): void {
  forEachChild(command, (child) => {
    visit(child, shell);
    if (child.type !== "Assignment") return;
    if (!command.name) runAssignment(child, shell);
    if (command.name ? !isDisplayVariable(child.name) : command.redirects.length > 0) markOpenEnded(shell);
  });
}

function runCommand(command: Command, shell: ScriptState): void {
  if (--shell.budget.commands < 0) throw new Error(`it runs more than ${MAX_COMMANDS} commands`);
  if (shell.evidence.forecast) visitWords(command, shell);
  const stdin = redirect(command.redirects, shell);
  if (!command.name) return;
  const words = [command.name, ...command.args].flatMap((word) => expand(word, shell));
  const invocation = unwrap(words, () => markOpenEnded(shell));
  if (!invocation) return;
  const body = shell.functions.get(command.name.value);
  // The script may have ended here, so nothing after this is sure to have run.
  if (invocation.name === "exit") shell.outcomes.clear();
  if (body) callFunction(command.name.value, body, shell);
  else invoke(invocation, stdin, shell.outcomes.get(command), shell);
}

function callFunction(name: string, body: SyntaxNode, shell: ScriptState): void {
  const { namesOnly } = shell;
  shell.functions.delete(name);
  shell.namesOnly = true;
  visit(body, shell);
  shell.namesOnly = namesOnly;
  shell.functions.set(name, body);
}

function invoke(
  { name, args, folders }: Invocation,
  stdin: Arg | undefined,
  outcome: Outcome | undefined,
  outer: ScriptState,
): void {
  const shell = folders.length > 0 ? { ...outer } : outer;
  for (const folder of folders) enter(shell, folder);
  if (name === "cd" || name === "pushd" || name === "popd") {
    changeFolder(shell, name, args);
    return;
  }
  const program = programs.get(name);
  if (!program?.(args, reporterFor(shell, stdin))) markOpenEnded(shell);
  if (SHELLS.has(name)) {
    const options = parseOptions(args, { valued: "o O rcfile", ordered: true });
    const [text] = options.operands;
    if (options.has("c") && !options.has("n") && text?.kind === "literal")
      run(text.text, outcome, { ...shell, stack: [], variables: new Map() });
  } else if (name === "eval") {
    if (args.every(isLiteral)) run(args.map(({ text }) => text).join(" "), outcome, shell);
  } else if (!program && !shell.namesOnly) {
    shell.readOtherProgram(name, args, shell.folder);
  }
}
