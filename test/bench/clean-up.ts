// A clean-up that frees an expired session. It runs in the background from Pi's start.
import assert from "node:assert/strict";
import { DAY_MS } from "../../core/settings.ts";
import { hiddenBash } from "../support/script.ts";
import { makeCleanupDue, sql } from "../support/timeline.ts";
import { until } from "../support/wait.ts";
import { OURS, withContender } from "./contenders.ts";
import { writeSources } from "./trees.ts";

async function measure(run, count) {
  const { project } = run;
  const contents = () => sql(project, "SELECT count(*) AS count FROM contents")[0].count;
  writeSources(project, "../generated", count);
  await run.start();
  await run.prompt("Generate", hiddenBash("cp -R ../generated ."));
  await run.prompt("Remove", hiddenBash("rm -r generated"));
  await run.pi.stop();
  const before = contents();
  sql(project, "UPDATE sessions SET time = time - ?", 365 * DAY_MS);
  const isDone = makeCleanupDue(project);

  await run.time(`${count} files: start of Pi`, () => run.start());
  await run.probe("stalls");
  await run.time(`${count} files: from then to the end of the clean-up`, () => until(isDone));
  run.add(`${count} files: longest stall of Pi's thread, ms`, (await run.probe()).stallMs);
  assert.ok(before - contents() >= count, "the session's contents are still there");
  await run.finish(`${count} files: `);
}

export async function cleanUp(figures, { scaled }) {
  for (const count of new Set([1000, 10_000].map(scaled))) {
    await withContender(OURS, undefined, figures, (run) => measure(run, count));
  }
}
