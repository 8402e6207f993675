// Shorthands for tests in which the user, a server or another agent works beside Pi.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { bash, createGate } from "./script.ts";

/** Just over the time after which what changes during a call is no longer surely Pi's. */
export const LONG_MS = 2100;

let serial = 0;

/** Runs a prompt under a text of its own, and fails if one of its calls does. Returns the text. */
export async function work(pi, ...turns) {
  const text = `Task ${++serial}`;
  const { results } = await pi.prompt(text, ...turns);
  assert.equal(results.find((result) => result.isError)?.text, undefined);
  return text;
}

/** Runs a prompt whose turns, which `script` makes from a gate, stand at that gate while `meanwhile` runs. */
export async function interleave(project, pi, script, meanwhile) {
  const gate = createGate(project);
  const done = work(pi, ...script(gate));
  await gate.reached();
  await meanwhile();
  gate.open();
  return done;
}

/** Runs `turns`, and then a long command of unknown effect, during which `meanwhile` runs. */
export const duringLongCall = (project, pi, meanwhile, ...turns) =>
  interleave(
    project,
    pi,
    (gate) => [...turns, bash(gate.shell)],
    () => Promise.all([meanwhile(), sleep(LONG_MS)]),
  );

/**
 * Runs a command, and answers its question with the option that matches `choice`: by default the first, and with
 * `null` none. Returns what Pi `said`, and all that it `asked`.
 */
export async function answering(pi, command, choice = /./) {
  const usual = pi.answer;
  pi.answer = ({ options }) => (choice === null ? undefined : (options?.find((text) => choice.test(text)) ?? !options));
  const { notices, dialogs } = await pi.command(command).finally(() => {
    pi.answer = usual;
  });
  const asked = dialogs.flatMap(({ title, message = [], options = [] }) => [title, message, options].flat());
  return { said: notices.join("\n"), asked: asked.join("\n") };
}

/** Runs /undo, which must ask nothing. Returns what it said. */
export async function undoUnasked(pi) {
  const { said, asked } = await answering(pi, "/undo");
  assert.equal(asked, "");
  return said;
}

/** The text of each file, or `undefined` for one that is absent. */
export const contents = (project, ...paths) =>
  paths.map((path) => (project.exists(path) ? project.read(path) : undefined));

/** Writes an extension outside the workspace, and returns its path. `body` can use `pi`, `fs` and `sleep`. */
export function writeExtension(project, body) {
  const path = project.path(`../extension-${++serial}.mjs`);
  const imports = `import fs from "node:fs"; import { setTimeout as sleep } from "node:timers/promises";`;
  project.write({ [path]: `${imports}\nexport default (pi) => {${body}};` });
  return path;
}

/** Starts a Node program in the workspace that is not Pi's. `run` has it evaluate more code, and waits for that. */
export async function startProgram(project, code) {
  const loop = `require("readline").createInterface(process.stdin).on("line", (line) => { eval(line); console.log(); })
    .on("close", () => process.exit());`;
  const child = spawn(process.execPath, ["--no-warnings", "-e", `${code};${loop}`], {
    cwd: project.cwd,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [closed, lines] = [once(child, "close"), createInterface(child.stdout)[Symbol.asyncIterator]()];
  const program = {
    async run(more) {
      child.stdin.write(`${more}\n`);
      assert.equal((await lines.next()).done, false);
    },
    async kill() {
      child.kill("SIGKILL");
      await closed;
    },
  };
  project.defer(program.kill);
  await program.run("");
  return program;
}
