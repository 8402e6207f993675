// A scratch workspace with a home folder of its own, removed when the test ends.
//
//   const project = createProject(t, { "a.txt": "one\n" });   // for a whole file: createProject({ after }, …)
//   project.commit();                                         // makes it a git repository, and commits everything
//   const before = project.state();
//   …
//   assert.deepEqual(project.state(), before);
//
// Any Pi started with `project.env` has the scripted model, and `pi` on that PATH is the real Pi. $PROJECT_ENV
// holds more variables for it, as JSON.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { constants, tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

export const repository = resolve(import.meta.dirname, "../..");
/** $PI_CLI names the script of another Pi to test with. */
export const piCli =
  process.env.PI_CLI ?? join(repository, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");

/** The variables under which Pi's watcher only gives hints. `hints` and `more` are explained in hints-hook.cjs. */
export const hintsOnly = (hints, more) => ({
  NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "hints-hook.cjs"))}`,
  HINTS: String(hints),
  ...more,
});

/** Every path under a folder, but for `.git`, with its kind, mode and exact bytes. Links are not followed. */
export function folderState(folder, prefix = "") {
  const state = {};
  for (const name of fs.readdirSync(folder).sort()) {
    if (name === ".git") continue;
    const path = join(folder, name);
    const stats = fs.lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) state[prefix + name] = `link ${fs.readlinkSync(path)}`;
    else if (stats.isFile()) state[prefix + name] = `file ${mode} ${fs.readFileSync(path, "latin1")}`;
    else if (!stats.isDirectory()) state[prefix + name] = `special ${mode}`;
    else Object.assign(state, { [prefix + name]: `folder ${mode}` }, folderState(path, `${prefix}${name}/`));
  }
  return state;
}

/** The test's own PATH without npm's additions, so that the only `pi` is the one in the home folder. */
const systemPath = () => process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));

function furnishHome(home, path, pi) {
  fs.mkdirSync(join(home, "bin"), { recursive: true });
  fs.symlinkSync(process.execPath, join(home, "bin/node"));
  fs.symlinkSync(pi, join(home, "bin/pi"));
  fs.mkdirSync(join(home, ".pi/agent/extensions/model"), { recursive: true });
  // Beside a link, an older Pi would look for the model's imports. A copy would be transpiled anew for each test.
  const model = { pi: { extensions: [join(import.meta.dirname, "scripted-model.ts")] } };
  fs.writeFileSync(join(home, ".pi/agent/extensions/model/package.json"), JSON.stringify(model));
  // Without a stored key, Pi may choose its model before it has learnt that this one is available.
  fs.writeFileSync(join(home, ".pi/agent/auth.json"), JSON.stringify({ scripted: { type: "api_key", key: "unused" } }));
  // A login shell resets the PATH.
  for (const file of [".bashrc", ".bash_profile"]) {
    fs.writeFileSync(join(home, file), `export PATH='${path.replaceAll("'", "'\\''")}'\nPS1='$ '\n`);
  }
  fs.writeFileSync(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
}

/**
 * `files` is as for `write`. Options: `home` shares another project's home folder; `name` names the workspace
 * folder; `cwd` uses an existing folder instead, which is not removed; `pi` is the script of another Pi.
 */
export function createProject(t, files = {}, options = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "pi-timeline-")));
  const { name = "project", cwd = join(root, name), home = join(root, "home"), pi = piCli } = options;
  const cleanups = [() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 })];
  t.after(async () => {
    const errors = [];
    for (const cleanup of cleanups.toReversed()) await (async () => cleanup())().catch((error) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  });

  const env = {
    PATH: [join(home, "bin"), ...systemPath()].join(delimiter),
    HOME: home,
    LANG: "C.UTF-8",
    SHELL: "/bin/bash",
    PI_OFFLINE: "1",
    GIT_CONFIG_NOSYSTEM: "1",
    ...JSON.parse(process.env.PROJECT_ENV ?? "{}"),
  };
  fs.mkdirSync(cwd, { recursive: true });
  if (!options.home) furnishHome(home, env.PATH, pi);

  const project = {
    /** Holds `cwd` and `home`, and is the place for anything that must be outside both. */
    root,
    cwd,
    home,
    agentDir: join(home, ".pi/agent"),
    env,
    pi,
    /** Runs when the test ends, before the folders are removed; the latest first. */
    defer: (cleanup) => void cleanups.push(cleanup),
    path: (path) => resolve(cwd, path),
    read: (path) => fs.readFileSync(project.path(path), "utf8"),
    exists: (path) => fs.lstatSync(project.path(path), { throwIfNoEntry: false }) !== undefined,
    state: () => folderState(cwd),

    /** Path → text or bytes, `{ content, mode }`, `{ link }`, or `null` to delete. "dir/" makes a folder. */
    write(entries) {
      for (const [relative, entry] of Object.entries(entries)) {
        const path = project.path(relative);
        if (entry === null) {
          fs.rmSync(path, { recursive: true });
          continue;
        }
        fs.mkdirSync(dirname(path), { recursive: true });
        if (relative.endsWith("/")) fs.mkdirSync(path, { recursive: true });
        else if (typeof entry.link === "string") fs.symlinkSync(entry.link, path);
        else fs.writeFileSync(path, entry.content ?? entry);
        if (entry.mode) fs.chmodSync(path, entry.mode);
      }
    },

    /** Runs a program in the workspace and returns its output. */
    run: (program, ...args) =>
      execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity }).trimEnd(),
    git: (...args) => project.run("git", ...args),
    commit(message = "Commit") {
      if (!project.exists(".git")) project.git("init", "-q", "-b", "main");
      project.git("add", "-A");
      project.git("-c", "gc.auto=0", "commit", "-q", "--allow-empty", "-m", message);
    },

    /** Adds to Pi's global settings. */
    settings(more) {
      const file = join(project.agentDir, "settings.json");
      const current = project.exists(file) ? JSON.parse(project.read(file)) : {};
      project.write({ [file]: JSON.stringify({ ...current, ...more }, null, 2) });
    },
  };
  project.write(files);
  return project;
}

// What node:test's `t` is to the harnesses, for scripts and the benchmark.

const open = new Set();

async function exitCleanly(signal) {
  for (const close of [...open].reverse()) await close();
  process.exit(128 + constants.signals[signal]);
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, exitCleanly);

/** Gives `use` a scope for `createProject`, and cleans up when it ends or the process is told to stop. */
export async function withScope(use) {
  const cleanups = new AsyncDisposableStack();
  let closing: Promise<void>;
  const close = () => (closing ??= cleanups.disposeAsync());
  open.add(close);
  try {
    return await use({ after: (cleanup) => cleanups.defer(cleanup) });
  } finally {
    await close();
    open.delete(close);
  }
}
