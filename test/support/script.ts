// Tells the scripted model what to do. A script is a list of turns (model requests). A turn is one of the parts
// below, or a list of them: its tool calls then run in parallel. After the last turn the model answers "Done."
//
//   teach(project, "Rename it", read("a.txt"), [say("Moving."), bash("mv a.txt b.txt")], say("Renamed."));
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { until } from "./wait.ts";

export const call = (tool, args) => ({ tool, args });
export const bash = (command) => call("bash", { command });
export const read = (path, more = {}) => call("read", { path, ...more });
export const write = (path, content) => call("write", { path, content });
export const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });
/** A shell call whose text does not show which files it changes. */
export const hiddenBash = (command) => bash(`echo ${Buffer.from(command).toString("base64")} | base64 -d | sh`);
/** Text from the model. A turn without tool calls ends the prompt. */
export const say = (text) => ({ text });
export const think = (thinking) => ({ thinking });
/** Makes its turn fail the first time, once the parts `sentBefore` have streamed. Pi retries a message such as "overloaded". */
export const failOnce = (error, ...sentBefore) => ({ error, sentBefore });

export const scriptFile = (agentDir, prompt) =>
  join(agentDir, "scripts", `${createHash("sha1").update(prompt.trim()).digest("hex")}.json`);

/** Every Pi with this project's home folder plays these turns for a prompt with this text. */
export function teach({ agentDir }, prompt, ...turns) {
  const file = scriptFile(agentDir, prompt);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify(turns.map((turn) => [turn].flat())));
  renameSync(`${file}.new`, file);
}

/**
 * Holds a prompt until the test lets it go on.
 *   const gate = createGate(project);
 *   const done = pi.prompt("Text", write("a", "1"), [gate.model, write("b", "2")]);  // or bash(`…; ${gate.shell}`)
 *   await gate.reached();  …  gate.open();  await done;
 */
export function createGate({ root }) {
  const [reached, opened] = ["reached", "opened"].map((name) => join(root, `${name}-${randomUUID()}`));
  return {
    /** Part of a turn: the model waits before it answers. */
    model: { gate: { reached, opened } },
    /** A shell command that waits. It gives up when the project is removed. */
    shell: `sh -c 'touch ${reached}; while [ -e ${reached} ] && [ ! -e ${opened} ]; do sleep 0.02; done'`,
    reached: () => until(() => existsSync(reached)),
    open: () => writeFileSync(opened, ""),
  };
}
