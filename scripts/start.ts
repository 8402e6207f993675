// npm start                  opens an editor on a sample project, where a scripted model plays a few prompts
// npm start -- --own-model   the same project with your own Pi settings and model, and no script
// npm start -- --browser     uses code-server even if `code` is installed
import { spawn } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { startCodeServer } from "../test/support/code-server.ts";
import { ensureProgram, fail, npmRun, onPath, succeeds } from "../test/support/programs.mjs";
import { withScope } from "../test/support/project.ts";
import { suggested } from "./sample/prompts.ts";
import { createSample } from "./sample/sample.ts";

const flag = { type: "boolean" };
const { values: options } = await Promise.try(parseArgs, { options: { "own-model": flag, browser: flag } }).catch(
  (error) => fail(`${error.message}. The options are --own-model and --browser.`),
);

/** A remote window's `code` only talks to that window, and would install the extension in the user's own profile. */
function findDesktopEditor() {
  const { DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
  const hasScreen = process.platform === "darwin" || DISPLAY || WAYLAND_DISPLAY;
  const code = onPath("code");
  return hasScreen && !WSL_DISTRO_NAME && !code?.includes("remote-cli") ? code : undefined;
}

async function openOnDesktop(code, { project, profile }, env) {
  if (!succeeds(code, ...profile.args, ...profile.installArgs)) throw new Error("Could not install the extension.");
  console.log("\nThe sample is opening in VS Code. Close its window to stop.");
  const args = [...profile.args, "--new-window", "--wait", project.cwd];
  await once(spawn(code, args, { env, stdio: "inherit" }), "exit");
}

async function serve({ project, profile }, env) {
  const { url, password, exited } = await startCodeServer(project, profile, env);
  console.log(`\nOpen      ${url}?folder=${project.cwd}\nPassword  ${password}\n\nCtrl+C stops it.`);
  await exited;
}

const code = options.browser ? undefined : findDesktopEditor();
if (!code) await Promise.try(ensureProgram, "code-server").catch((error) => fail(error.message));
npmRun("package");

await withScope(async (scope) => {
  const sample = createSample(scope);
  const { project } = sample;
  // Keeps the user's home folder, which a desktop editor needs, and replaces only Pi's part of it.
  const { PATH, PI_OFFLINE, MODEL_LATENCY_MS } = project.env;
  const scripted = { PI_CODING_AGENT_DIR: project.agentDir, PI_CODING_AGENT_SESSION_DIR: undefined };
  const env = { ...process.env, PATH, ...(options["own-model"] ? {} : { ...scripted, PI_OFFLINE, MODEL_LATENCY_MS }) };

  console.log(`\nThe sample is in ${project.cwd}, and is removed when you stop.`);
  if (!options["own-model"])
    console.log(
      `When its prompts have played, reject the stray console.log in cart.js, try /revert 3 or /undo, or type: ${suggested[0]}`,
    );
  await (code ? openOnDesktop(code, sample, env) : serve(sample, env));
});
