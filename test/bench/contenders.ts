import assert from "node:assert/strict";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { startPi } from "../support/pi.ts";
import { createProject, hintsOnly, withScope } from "../support/project.ts";
import { createFigures } from "./figures.ts";

export const BARE = { name: "bare Pi", bridge: false };
export const BASELINE = { name: "private index", bridge: join(import.meta.dirname, "private-index.ts") };
export const OURS = { name: "Pi Timeline" };
/** The path that macOS and Windows take, on which each open-ended call costs two sweeps. */
export const HINTED = { name: "hints only", env: hintsOnly(0) };

/** What an extension keeps in Pi's folder. A hard link to one of git's objects takes no space. */
function diskMb({ agentDir }) {
  const bytes = readdirSync(agentDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/^(sessions|scripts)\b/.test(relative(agentDir, entry.parentPath)))
    .map((entry) => lstatSync(join(entry.parentPath, entry.name)))
    .reduce((sum, { nlink, blocks }) => sum + (nlink === 1 ? blocks * 512 : 0), 0);
  return bytes / 2 ** 20;
}

/** Gives `use` a new home folder for one contender in the folder `cwd`, and its column of `figures`. */
export const withContender = (contender, cwd, figures, use) =>
  withScope(async (scope) => {
    const project = createProject(scope, {}, { cwd });
    const column = figures.column(contender.name);
    const contentsOf = (paths) => paths.map((path) => readFileSync(project.path(path)));
    const run = {
      ...column,
      project,
      async start({ latencyMs = 0, settings } = {}) {
        const env = { MODEL_CONTEXT_LOG: "", MODEL_LATENCY_MS: String(latencyMs), ...contender.env };
        const extensions = [join(import.meta.dirname, "probe.ts")];
        run.pi = await startPi(project, { bridge: contender.bridge, extensions, env, settings, patienceMs: 600_000 });
      },

      /** Runs a prompt, whose tool calls must all succeed. */
      async prompt(text, ...turns) {
        const { results } = await run.pi.prompt(text, ...turns);
        assert.equal(results.find(({ isError }) => isError)?.text, undefined);
        return results;
      },

      /** Times a prompt that changes `paths`, then its undo and its redo, and checks the bytes after each. */
      async promptUndoRedo([promptRow, undoRow, redoRow], paths, ...turns) {
        const before = contentsOf(paths);
        await column.afterPause(promptRow, () => run.prompt(promptRow, ...turns));
        if (contender === BARE) return;
        const after = contentsOf(paths);
        for (const [row, command, expected] of [
          [undoRow, "/undo", before],
          [redoRow, "/redo", after],
        ]) {
          await column.afterPause(row, () => run.pi.command(command));
          const wrong = contentsOf(paths).findIndex((bytes, index) => !bytes.equals(expected[index]));
          assert.equal(paths[wrong], undefined, `${contender.name}: ${paths[wrong]} is wrong after ${row}`);
        }
      },

      probe: async (args = "") => JSON.parse((await run.pi.command(`/probe ${args}`)).notices.at(-1)),

      /** Stops Pi, and notes its memory and disk use. */
      async finish(prefix = "") {
        column.add(`${prefix}peak memory, MB`, (await run.probe()).peakMb);
        await run.pi.stop();
        column.add(`${prefix}disk, MB`, diskMb(project));
      },
    };
    await use(run);
  });

/** Fills Pi's cache of transpiled extensions, which the first contender would otherwise pay for. */
export async function warmUp() {
  for (const contender of [BASELINE, OURS]) {
    await withContender(contender, undefined, createFigures(), (run) => run.start());
  }
}
