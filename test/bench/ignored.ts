// A small project with large ignored folders: `data`, whose files are guarded, and `node_modules`, whose are not.
import assert from "node:assert/strict";
import { createProject, folderState, withScope } from "../support/project.ts";
import { bash, hiddenBash } from "../support/script.ts";
import { BARE, OURS, withContender } from "./contenders.ts";
import { commitAndPack, range, settle, writeSources } from "./trees.ts";

async function measure(run, paths, rounds, isOurs) {
  await run.time("start and first prompt", async () => {
    await run.start();
    await run.prompt("First", hiddenBash("true"));
  });
  for (const [name, path] of Object.entries(paths)) {
    for (const _ of range(rounds)) {
      const turn = hiddenBash(`echo more >> ${path}`);
      const rows = ["prompt", "undo", "redo"].map((what) => `${what}, ${name}`);
      await (isOurs
        ? run.promptUndoRedo(rows, [path], turn)
        : run.afterPause(rows[0], () => run.prompt(rows[0], turn)));
    }
  }
  run.add("peak memory so far, MB", (await run.probe()).peakMb);
  if (isOurs) {
    const before = folderState(run.project.path("data"));
    await run.afterPause("prompt, rm -r data", () => run.prompt("Remove", bash("rm -r data")));
    await run.afterPause("undo, rm -r data", () => run.pi.command("/undo"));
    assert.deepEqual(folderState(run.project.path("data")), before);
  }
  await run.finish();
}

export async function ignoredFolders(figures, { scaled, rounds }) {
  for (const size of new Set([scaled(500), scaled(5000)])) {
    await withScope(async (scope) => {
      const project = createProject(scope, { ".gitignore": "node_modules\ndata\n" });
      const [source] = writeSources(project, "src", 100);
      commitAndPack(project);
      const [guarded] = writeSources(project, "data", size);
      writeSources(project, "node_modules", size * 10);
      const paths = { "a source file": source, "a guarded file": guarded };
      for (const contender of [BARE, OURS]) {
        await settle(project);
        await withContender({ ...contender, name: `${contender.name}, ${size}` }, project.cwd, figures, (run) =>
          measure(run, paths, Math.min(rounds, 3), contender === OURS),
        );
      }
    });
  }
}
