// code-server on loopback, behind a password, with the packaged extension in a profile of its own.
import { execFile, spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "./programs.mjs";
import { repository } from "./project.ts";
import { until } from "./wait.ts";

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "workbench.tips.enabled": false,
  "chat.disableAIFeatures": true,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.openRepositoryInParentFolders": "never",
  "security.workspace.trust.enabled": false,
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "terminal.integrated.stickyScroll.enabled": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "remote.autoForwardPorts": false,
};

/** Variables that would override the address or the password, or hand the arguments to another server. */
const OVERRIDES_OFF = Object.fromEntries(
  ["CODE_SERVER_HOST", "PORT", "PASSWORD", "HASHED_PASSWORD", "VSCODE_IPC_HOOK_CLI"].map((name) => [name, undefined]),
);

/** A profile for `code` or code-server, which `args` select. `configure` changes settings of a running code-server. */
export function createProfile(project, userSettings = {}) {
  const folder = join(project.root, "editor");
  const save = (scope, settings) =>
    project.write({ [join(folder, "data", scope, "settings.json")]: JSON.stringify(settings) });
  save("User", { ...QUIET_SETTINGS, ...userSettings });
  // code-server watches the machine's settings file, but not the user's.
  const machineSettings = {};
  save("Machine", machineSettings);
  return {
    folder,
    serverConfig: join(folder, "config.yaml"),
    configure: (more) => save("Machine", Object.assign(machineSettings, more)),
    args: ["--user-data-dir", join(folder, "data"), "--extensions-dir", join(folder, "extensions")],
    installArgs: ["--install-extension", join(repository, "pi-timeline.vsix")],
  };
}

/** conda-forge's launcher takes any `node` from the PATH, but the server works only with the one beside it. */
function codeServerCommand() {
  const launcher = findProgram("code-server");
  const direct = ["../node", "../../share/code-server/out/node/entry.js"].map((path) => join(launcher, path));
  return direct.every((path) => existsSync(path)) ? direct : [launcher];
}

/** The arguments for `spawn` or `execFile`. */
function invocation(profile, env, ...args) {
  const [program, ...entry] = codeServerCommand();
  const own = { ...OVERRIDES_OFF, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: profile.folder };
  const options = { env: { ...env, ...own }, detached: true };
  return [program, [...entry, "--config", profile.serverConfig, ...profile.args, ...args], options];
}

export const installExtension = ({ env }, profile) =>
  promisify(execFile)(...invocation(profile, env, ...profile.installArgs));

/** Returns the server's `url`, `password` and when it has `exited`. It is stopped with the project. */
export async function startCodeServer(project, profile, env = project.env) {
  const password = randomBytes(12).toString("hex");
  // Given the password itself, the server would run Argon2 for each request. A random one needs no slow hash.
  const config = `bind-addr: 127.0.0.1:0\nauth: password\nhashed-password: "${hash("sha256", password)}"\n`;
  project.write({ [profile.serverConfig]: config });
  await installExtension(project, profile);

  const off = ["telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy"];
  const server = spawn(...invocation(profile, env, ...off.map((name) => `--disable-${name}`)));
  const exited = once(server, "exit");
  function kill() {
    if (server.exitCode === null && server.signalCode === null) process.kill(-server.pid, "SIGKILL");
  }
  process.once("exit", kill); // An interrupted test skips its clean-up.
  project.defer(async () => {
    process.off("exit", kill);
    kill();
    await exited;
  });
  let output = "";
  for (const stream of [server.stdout, server.stderr]) {
    stream.on("data", (data) => {
      output += data;
    });
  }
  const url = await until(
    () => /HTTP server listening on (\S+)/.exec(output)?.[1],
    () => `code-server to start:\n${output}`,
  );
  return { url, password, exited };
}
