// npm test                         lint, types and every suite but `platforms`, which runs only when it is named
// npm test -- FILTER… [--FLAG=…]   the test files whose path contains a filter; flags go to `node --test`
import { globSync } from "node:fs";
import { availableParallelism } from "node:os";
import { ensureProgram, fail, npmRun, succeeds } from "../test/support/programs.mjs";

/** In the order of running, with what each needs. One that mostly waits runs more files at once than there are cores. */
const SUITES = [
  { name: "unit" },
  { name: "pi", script: "build", programs: ["tmux"], filesPerCore: 1.5 },
  { name: "install", script: "package", programs: ["bun", "tmux", "code-server"] },
  { name: "editor", script: "package", programs: ["code-server", "chromium"] },
  {
    name: "platforms",
    script: "build",
    programs: ["tmux", "mkntfs", "mkfs.exfat", "mkfs.ext4", "wine", "wineserver", "node.exe", "bash.exe"],
    needsRoot: true,
  },
];

/**
 * Runs a command with mounts and processes of its own, all of which the kernel takes away however the command ends.
 * The shell stays as the first process, to reap orphans.
 */
const ISOLATED = ["unshare", "--mount-proc", "--pid", "--kill-child", "sh", "-c", '"$@"; exit', "sh"];

const flags = process.argv.slice(2).filter((arg) => arg.startsWith("-"));
const filters = process.argv.slice(2).filter((arg) => !arg.startsWith("-"));
const isSuite = (filter) => SUITES.some(({ name }) => name === filter);
function matches(file, filter) {
  if (isSuite(filter)) return file.startsWith(`test/${filter}/`);
  return file.includes(filter) && (!file.startsWith("test/platforms/") || filter.includes("platforms/"));
}
const isChosen = (file) => (filters.length > 0 ? filters : [""]).some((filter) => matches(file, filter));

const suites = SUITES.map((suite) => ({
  ...suite,
  files: globSync(`test/${suite.name}/**/*.test.ts`).filter(isChosen).sort(),
})).filter(({ files }) => files.length > 0);
const unmatched = filters.find((filter) => !suites.some(({ files }) => files.some((file) => matches(file, filter))));
if (unmatched) fail(`No test file matches "${unmatched}".`);

if (suites.some(({ needsRoot }) => needsRoot) && !succeeds(...ISOLATED, "true"))
  fail("The platform tests mount disks, so they need Linux and root. In a container, they also need --privileged.");

try {
  for (const program of suites.flatMap(({ programs = [] }) => programs)) ensureProgram(program);
} catch (error) {
  fail(error.message);
}

const results = [];
function stage(name, run) {
  console.log(`\n== ${name}`);
  const start = performance.now();
  results.push({ name, passed: run(), seconds: Math.round((performance.now() - start) / 1000) });
}

if (filters.length === 0) {
  for (const script of ["lint", "types"]) stage(script, () => succeeds("npm", "run", "--silent", script));
}
// Packaging builds too.
const builder = ["package", "build"].find((name) => suites.some(({ script }) => script === name));
if (builder) npmRun(builder);
const runner = ["--test", "--test-reporter=spec", "--test-timeout=300000"];
for (const { name, files, filesPerCore = 1, needsRoot } of suites) {
  const concurrency = `--test-concurrency=${Math.floor(availableParallelism() * filesPerCore)}`;
  const node = [...(needsRoot ? ISOLATED : []), process.execPath];
  stage(name, () => succeeds(...node, ...runner, concurrency, ...flags, ...files));
}

console.log();
for (const { name, passed, seconds } of results) console.log(`${passed ? "passed" : "FAILED"}  ${name} (${seconds} s)`);
process.exitCode = results.every(({ passed }) => passed) ? 0 : 1;
