import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { decodePath, encodePath } from "../paths.ts";
import { firstLine } from "../words.ts";

/** No program of the project's runs on our behalf. The hooks' folder is one that cannot exist. */
const SETTINGS = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "log.showSignature=false"];

const PATIENCE_MS = 30_000;

/** Pi may itself run under git, in a hook, whose variables would point us at another repository. */
function environment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/.test(name));
  return { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1" };
}

/**
 * On a Mac without Apple's developer tools, `/usr/bin/git` only opens a dialog that offers them. We then name the git
 * that they would bring, which fails to start as any program does that is not installed.
 */
export function gitProgram(
  platform: string,
  path = "",
  askForTools = () => spawnSync("/usr/bin/xcode-select", ["-p"]),
) {
  const first = platform === "darwin" && path.split(delimiter).find((folder) => fs.existsSync(join(folder, "git")));
  return first === "/usr/bin" && askForTools().status === 2 ? "/Library/Developer/CommandLineTools/usr/bin/git" : "git";
}

let foundProgram: string | undefined;
const program = () => (foundProgram ??= gitProgram(process.platform, process.env.PATH));

/** Runs in `home`, a folder of ours: Windows looks for a program in the working folder first. */
export function startGit(home: string, args: string[], variables: NodeJS.ProcessEnv = {}) {
  const env = { ...environment(), ...variables };
  const child = spawn(program(), [...SETTINGS, ...args], { cwd: home, env, windowsHide: true });
  child.stdin.on("error", () => {});
  child.stderr.resume();
  return child;
}

interface RunOptions {
  /** Of several parts, the next is asked for once git has been given the last. */
  input?: Buffer | string | Generator<Buffer> | undefined;
  /** Takes the output a part at a time, instead of its being gathered and returned. */
  onOutput?: (part: Buffer) => void;
  /** An index to use instead of the repository's own. */
  index?: string | undefined;
  /** The command answers "none" by exiting with status 1. */
  mayFindNothing?: boolean;
}

async function send(input: Buffer | string | Generator<Buffer>, stdin: Writable): Promise<void> {
  const parts = typeof input === "string" ? [encodePath(input)] : Buffer.isBuffer(input) ? [input] : input;
  for (const part of parts) await new Promise((done) => stdin.write(part, done));
  stdin.end();
}

/** git's output. Rejects, with git's own words, if it is not installed, fails or hangs. */
async function outputOf(home: string, args: string[], options: RunOptions): Promise<Buffer> {
  const parts: Buffer[] = [];
  const { input = "", index, mayFindNothing, onOutput = (part: Buffer) => parts.push(part) } = options;
  const child = startGit(home, args, index ? { GIT_INDEX_FILE: index } : {});
  const timer = setTimeout(() => child.kill(), PATIENCE_MS);
  try {
    const [errors, [status]] = await Promise.all([
      child.stderr.toArray().then(Buffer.concat),
      once(child, "close"),
      child.stdout.forEach((part) => void onOutput(part)),
      send(input, child.stdin),
    ]);
    if (status === 0 || (status === 1 && mayFindNothing)) return Buffer.concat(parts);
    throw new Error(`git failed: ${firstLine(errors.toString(), 300).replace(/\.$/, "") || "it was stopped"}`);
  } finally {
    clearTimeout(timer);
    child.kill();
  }
}

/** git's output, or undefined if it is not installed, fails or hangs. */
export const runGit = (home: string, args: string[], input?: Buffer): Promise<Buffer | undefined> =>
  outputOf(home, args, { input }).catch(() => undefined);

/** git's output, for a caller that cannot wait for a promise. Throws if git fails. */
export function runGitNow(args: string[]): Buffer {
  const options = { cwd: homedir(), env: environment(), timeout: PATIENCE_MS, maxBuffer: Infinity, windowsHide: true };
  return execFileSync(program(), [...SETTINGS, ...args], { ...options, stdio: "pipe" });
}

function isInRepository(folder: string): boolean {
  return fs.existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}

/** Runs git's commands on one work tree. Each method rejects if git fails. */
export class Git {
  readonly workTree: string;
  readonly #home: string;

  constructor(workTree: string, home: string) {
    this.workTree = workTree;
    this.#home = home;
  }

  /** git is not started outside a repository. */
  async run(args: string[], options: RunOptions = {}): Promise<Buffer> {
    if (!isInRepository(this.workTree)) throw new Error("git failed: not a git repository");
    return outputOf(this.#home, ["-C", this.workTree, ...args], options);
  }

  /** The lines of the output, or its records if `args` has `-z`. Bytes that are not UTF-8 are kept as in a path. */
  async lines(args: string[], options: RunOptions = {}): Promise<string[]> {
    const records = (await this.run(args, options)).toString("latin1").split(args.includes("-z") ? "\0" : "\n");
    return records.slice(0, -1).map((record) => decodePath(Buffer.from(record, "latin1")));
  }
}

/** Input for a command that reads one item from each line. */
export const asLines = (items: readonly string[], end = "\n") => items.map((item) => item + end).join("");
