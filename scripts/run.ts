import { spawnSync } from "node:child_process";

/** Runs a program in this terminal, and returns whether it succeeded. */
export const succeeds = (program, ...args) => spawnSync(program, args, { stdio: "inherit" }).status === 0;

export function fail(message) {
  console.error(message);
  process.exit(1);
}

export function npmRun(script) {
  if (!succeeds("npm", "run", "--silent", script)) fail(`npm run ${script} failed.`);
}
