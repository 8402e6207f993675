// What the install tests share: a source repository as it would be published, and a user with an empty home folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { hiddenBash, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";

const output = (program, ...args) => execFileSync(program, args, { cwd: repository, encoding: "utf8" }).trim();

/** A git repository of the checkout as it is now, with nothing built or installed. */
export function publishSource(t) {
  const source = createProject(t, {}, { name: "owner/pi-timeline" });
  for (const path of output("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (path && existsSync(join(repository, path))) cpSync(join(repository, path), source.path(path));
  }
  source.commit();
  return source;
}

export function createUser(t) {
  const user = createProject(t, { "kept.txt": "kept\n", "changed.txt": "before\n", "deleted.txt": "deleted\n" });
  user.commit();
  return user;
}

/** Lets the project's npm reach the registry as this machine's does, and use its cache. */
export function allowNpm({ env }) {
  for (const [name, value] of Object.entries(process.env)) {
    if (/^(npm_config_(registry|cafile)|\w+_proxy|node_extra_ca_certs|ssl_cert_file)$/i.test(name)) env[name] = value;
  }
  for (const name of ["userconfig", "cache"]) env[`npm_config_${name}`] = output("npm", "config", "get", name);
  Object.assign(env, { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" });
}

/** Pi records a prompt, undoes it and redoes it; returns its last state. By default it loads what is installed. */
export async function assertRecordsAndUndoes(user, options = {}) {
  const pi = await startPi(user, { bridge: false, ...options });
  const before = user.state();
  await pi.prompt(
    "Change things",
    write("new/file.txt", "new\n"),
    hiddenBash("echo after > changed.txt; rm deleted.txt"),
  );
  assert.deepEqual([user.read("changed.txt"), user.exists("deleted.txt")], ["after\n", false]);
  const after = user.state();

  await pi.command("/undo");
  assert.deepEqual(user.state(), before);
  await pi.command("/redo");
  assert.deepEqual(user.state(), after);

  const state = await pi.state();
  await pi.stop();
  assert.equal(pi.stderr, "");
  assert.deepEqual(
    pi.records.filter(({ notifyType }) => notifyType === "warning" || notifyType === "error"),
    [],
  );
  return state;
}

/** The terminal UI complains of nothing more than it does without the package. */
export async function assertStartsWithoutWarning(t, user) {
  const complaints = async (project) => {
    const terminal = await startTerminal(project, { bridge: false, rows: 100, settings: { quietStartup: false } });
    await terminal.prompt("Hello");
    return terminal.screen().match(/^.*(warning|error|issues|conflict).*$/gim);
  };
  assert.deepEqual(await complaints(user), await complaints(createUser(t)));
}
