// A real Pi in RPC mode, with the built bridge and the scripted model. It is stopped when the test ends.
//
//   const pi = await startPi(project);
//   await pi.prompt("Add a file", write("a.txt", "one\n"));      // turns as in script.ts
//   pi.answer = (dialog) => dialog.options?.[1] ?? true;         // string: value, boolean: confirm, undefined: cancel
//   const { notices, dialogs } = await pi.command("/undo");
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters as plain } from "node:util";
import { repository } from "./project.ts";
import { teach } from "./script.ts";
import { PATIENCE_MS } from "./wait.ts";

const DIALOGS = new Set(["select", "confirm", "input", "editor"]);

/** The arguments that load the bridge (unless `bridge` is false) and any other `extensions`. */
export const piArguments = ({ bridge = repository, extensions = [], args = [] }) => [
  ...[bridge || [], extensions].flat().flatMap((path) => ["-e", path]),
  ...args,
];

/** What Pi showed in these records: `notices` as plain text, `dialogs` as Pi's requests. */
function shown(records) {
  const requests = records.filter((record) => record.type === "extension_ui_request");
  return {
    notices: requests.filter(({ method }) => method === "notify").map(({ message }) => plain(message)),
    dialogs: requests.filter(({ method }) => DIALOGS.has(method)),
  };
}

function reply(answer) {
  if (answer === undefined) return { cancelled: true };
  return typeof answer === "boolean" ? { confirmed: answer } : { value: answer };
}

class RpcPi {
  /** Everything that Pi has sent, in order, across restarts. */
  records = [];
  stderr = "";
  /** Answers a dialog; may be async. By default: yes, and the first option. */
  answer = (dialog) => (dialog.method === "confirm" ? true : dialog.options?.[0]);
  #events = new EventEmitter().setMaxListeners(0);
  #project;
  #options;
  #contextLog;

  constructor(project, options) {
    this.#project = project;
    this.#options = options;
    if (options.answer) this.answer = options.answer;
    this.#contextLog = join(project.root, `context-${randomUUID()}.json`);
    project.defer(() => this.kill());
  }

  async start(moreArgs = []) {
    const { cwd = this.#project.cwd, runtime = process.execPath, env } = this.#options;
    this.process = spawn(runtime, [this.#project.pi, "--mode", "rpc", ...piArguments(this.#options), ...moreArgs], {
      cwd,
      env: { ...this.#project.env, MODEL_CONTEXT_LOG: this.#contextLog, ...env },
    });
    this.exited = once(this.process, "close");
    this.process.on("close", () => this.#events.emit("record", { type: "exit" }));
    this.process.stdin.on("error", () => {}); // The exit is reported by whatever is waiting.
    this.process.stderr.on("data", (data) => {
      this.stderr += data;
    });
    // Not readline, which also splits at the Unicode line separators that JSON may contain.
    let unfinished = "";
    this.process.stdout.setEncoding("utf8").on("data", (data) => {
      const lines = data.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      for (const line of lines) this.#receive(JSON.parse(line));
    });
    await this.state();
  }

  async #receive(record) {
    this.records.push(record);
    this.#events.emit("record", record);
    if (record.type === "extension_ui_request" && DIALOGS.has(record.method)) {
      this.#send({ type: "extension_ui_response", id: record.id, ...reply(await this.answer(record)) });
    }
  }

  #send(record) {
    this.process.stdin.write(`${JSON.stringify(record)}\n`);
  }

  /** The next record of a type, or that passes a test. Rejects if Pi exits or takes too long. */
  next(wanted) {
    const matches = typeof wanted === "string" ? ({ type }) => type === wanted : wanted;
    const { promise, resolve, reject } = Promise.withResolvers();
    const fail = (reason) => reject(new Error(`${reason} while waiting for ${wanted}\n${this.stderr}`));
    const listener = (record) => {
      if (matches(record)) resolve(record);
      else if (record.type === "exit") fail("Pi exited");
    };
    const timer = setTimeout(fail, this.#options.patienceMs ?? PATIENCE_MS, "Timed out");
    const forget = () => {
      clearTimeout(timer);
      this.#events.off("record", listener);
    };
    this.#events.on("record", listener);
    promise.then(forget, forget);
    return promise;
  }

  /** Sends any command of Pi's docs/rpc-commands.md and returns its data: `request("fork", { entryId })`. */
  async request(type, fields = {}) {
    const id = randomUUID();
    const response = this.next((record) => record.id === id);
    this.#send({ id, type, ...fields });
    const { success, error, data } = await response;
    if (!success) throw new Error(`${type}: ${error}`);
    return data;
  }

  /** Sends a message. Fails if an extension throws meanwhile. */
  async #say(message, finished) {
    const from = this.records.length;
    const { disposition } = await this.request("prompt", { message });
    if ((disposition === "handled") === Boolean(finished)) throw new Error(`"${message}" was ${disposition}`);
    await finished;
    const records = this.records.slice(from);
    const failure = records.find(({ type }) => type === "extension_error");
    if (failure) throw new Error(`An extension failed in ${failure.event}: ${failure.error}`);
    return records;
  }

  /** Runs a prompt to its end. Returns `notices`, `dialogs` and its tool `results`: `{ text, isError, result }`. */
  async prompt(text, ...turns) {
    teach(this.#project, text, ...turns);
    const records = await this.#say(text, this.next("agent_settled"));
    const results = records
      .filter(({ type }) => type === "tool_execution_end")
      .map((end) => ({ ...end, text: end.result.content.map((part) => part.text ?? "").join("") }));
    return { ...shown(records), results };
  }

  /** Runs a slash command to its end. Returns the `notices` and `dialogs` that it showed. */
  async command(text) {
    return shown(await this.#say(text));
  }

  /** Moves in the session tree, as /tree does. */
  navigate = (entryId) => this.command(`/navigate ${entryId}`);
  reload = () => this.command("/reload-extensions");
  state = () => this.request("get_state");
  entries = async () => (await this.request("get_entries")).entries;
  leaf = async () => (await this.request("get_entries")).leafId;

  /** The id of the latest user entry with this text. */
  async promptId(text) {
    const { messages } = await this.request("get_fork_messages");
    return messages.findLast((message) => message.text === text).entryId;
  }

  /** All notices so far. */
  get notices() {
    return shown(this.records).notices;
  }

  /** The latest widget, as plain text. */
  get widget() {
    return plain(this.records.findLast(({ method }) => method === "setWidget")?.widgetLines?.join("\n") ?? "");
  }

  /** The messages of the model's latest request. */
  get context() {
    return JSON.parse(readFileSync(this.#contextLog, "utf8"));
  }

  /** Lets Pi exit by itself, and fails if it does not. */
  async stop() {
    const exit = this.next("exit");
    this.process.stdin.end();
    await exit;
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.exited;
  }

  /** Ends Pi, by `kill` if `crash` is set, and opens the same session in a new process. */
  async restart({ crash = false } = {}) {
    const { sessionFile } = await this.state();
    await (crash ? this.kill() : this.stop());
    await this.start(["--session", sessionFile]);
  }
}

/**
 * Options: `args`, `env`, `cwd`, `settings` (Pi's global ones), `extensions` (more paths), `bridge` (another path,
 * or false for none), `runtime` (in place of Node), `patienceMs`, `answer` (for a dialog at start).
 */
export async function startPi(project, options = {}) {
  if (options.settings) project.settings(options.settings);
  const pi = new RpcPi(project, options);
  await pi.start();
  return pi;
}
