import { spawnSync } from "node:child_process";

/** Runs a program in this terminal, and returns whether it succeeded. */
export const succeeds = (program, ...args) => spawnSync(program, args, { stdio: "inherit" }).status === 0;

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Runs an npm script. Only its errors are shown. */
export function npmRun(script) {
  const { status } = spawnSync("npm", ["run", "--silent", script], { stdio: ["ignore", "ignore", "inherit"] });
  if (status !== 0) fail(`npm run ${script} failed.`);
}
