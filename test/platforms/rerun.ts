// Runs a file of tests in a process of its own, under other conditions, as one test of this suite.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../support/project.ts";

/** To be left out wherever birth times are missing or can be set. */
export const MOVED_IN = {
  "a file moved in from a folder": "without sure birth times, undo saves it instead; see names-and-times.test.ts",
};

/**
 * `file` is relative to `test/`. `leftOut` gives the reason for each test that is not run, by a part of its name, and
 * each is reported as skipped. `node` is the command that runs Node. The output goes to a file in the `project`'s
 * root, as Node under Wine cannot write to a pipe of Linux's.
 */
export async function rerun(t, project, file, { env, leftOut = {}, node = [process.execPath] }) {
  const [path, log] = [join("test", file), join(project.root, "output")];
  for (const [name, reason] of Object.entries(leftOut)) await t.test(name, { skip: reason });
  const flags = Object.keys(leftOut).map((name) => `--test-skip-pattern=${RegExp.escape(name)}`);
  const output = openSync(log, "w");
  const child = spawn(node[0], [...node.slice(1), "--test-reporter=spec", ...flags, path], {
    cwd: repository,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env },
    stdio: ["ignore", output, output],
    signal: t.signal,
  });
  closeSync(output);
  const [code] = await once(child, "exit");
  const report = readFileSync(log, "utf8");
  const passed = Number(report.match(/ pass (\d+)/)?.[1]);
  assert.ok(code === 0 && passed > 0, report);
  t.diagnostic(`${passed} passed`);
}
