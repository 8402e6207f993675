// Usage: node scripts/set-up.mjs SCRIPT [ARGUMENT…]
// Installs the npm dependencies if need be, then runs a script with the Node among them. Runs on Node 20.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

if (process.platform === "win32") {
  console.error("The sample, the tests and the benchmark need a POSIX system. Run this command in WSL.");
  process.exit(1);
}

process.chdir(join(import.meta.dirname, ".."));
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const { dependencies, devDependencies } = readJson("package.json");
const node = resolve("node_modules/node/bin/node");

function isInstalled([name, wanted]) {
  const manifest = join("node_modules", name, "package.json");
  return existsSync(manifest) && readJson(manifest).version === wanted.split("@").at(-1);
}

const hasNode = () =>
  spawnSync(node, ["--version"], { encoding: "utf8" }).stdout?.trim() === `v${devDependencies.node}`;

if (!Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled) || !hasNode()) {
  console.log("Installing the npm dependencies");
  // The engine warnings that the log level hides are about the Node that runs npm, not the one that it installs.
  const flags = ["--include=dev", "--no-audit", "--no-fund", "--loglevel=error"];
  if (spawnSync("npm", ["ci", ...flags], { stdio: "inherit" }).status !== 0) process.exit(1);
  if (!hasNode()) {
    console.error('The "node" package did not install its program. Allow npm to run install scripts, and try again.');
    process.exit(1);
  }
}

const PATH = [resolve("node_modules/.bin"), process.env.PATH].join(delimiter);
const child = spawn(node, process.argv.slice(2), { stdio: "inherit", env: { ...process.env, PATH } });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
// A signal sent to npm alone ends the shell between it and this process, and goes no further.
const shell = process.ppid;
setInterval(() => process.ppid !== shell && child.kill(), 1000);
child.on("exit", (code) => process.exit(code ?? 1));
