// The tests of capture again, where the watcher only gives hints, as on macOS and Windows.
import { test } from "node:test";
import { createProject, hintsOnly } from "../support/project.ts";
import { MOVED_IN, rerun } from "./rerun.ts";

const UNWATCHED = { "with the watcher off": "it takes no hints, and `npm test` runs it" };

/** The property tests have the watcher on for odd seeds, and git for 1 but not for 3. */
for (const [when, hints, seed] of [
  ["300 ms late", 300, 1],
  ["never", "never", 3],
]) {
  const run = (t, file, leftOut, more) =>
    rerun(t, createProject(t), `pi/${file}.test.ts`, {
      leftOut,
      env: { PROJECT_ENV: JSON.stringify(hintsOnly(hints, more)), SEEDS: process.env.SEEDS ?? `${seed}-${seed}` },
    });
  test(`capture, when hints come ${when}`, (t) => run(t, "capture", { ...UNWATCHED, ...MOVED_IN }));
  test(`busy-folder, when hints come ${when}`, (t) => run(t, "busy-folder", UNWATCHED));
  test(`history-model, when hints come ${when}`, (t) => run(t, "history-model"));
  test(`busy-model, when hints come ${when}`, (t) => run(t, "busy-model"));
  test(`busy-model, with slow sweeps, when hints come ${when}`, (t) =>
    run(t, "busy-model", {}, { SLOW_FILE: ".gitignore", SLOW_MS: "90" }));
}
