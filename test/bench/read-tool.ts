// The read tool beside Pi's own, each time as a whole prompt of one call.
import { createProject, withScope } from "../support/project.ts";
import { read } from "../support/script.ts";
import { BARE, OURS, withContender } from "./contenders.ts";
import { range, sourceText } from "./trees.ts";

const BLOCK_LINES = 1000;

export async function readTool(figures, { scaled, rounds }) {
  const block = sourceText("block", BLOCK_LINES);
  for (const blocks of new Set([scaled(170), scaled(1700)])) {
    await withScope(async (scope) => {
      const text = block.repeat(blocks);
      const project = createProject(scope, { ".gitignore": "*.log\n", "lines.log": text });
      project.write({ "one-line.log": text.replaceAll("\n", " ") });
      const prefix = `${Math.round(text.length / 1000)} KB: `;
      const calls = {
        "first page": read("lines.log", { limit: 100 }),
        "last page": read("lines.log", { offset: blocks * BLOCK_LINES - 100, limit: 100 }),
        "one long line": read("one-line.log"),
      };
      for (const contender of [BARE, OURS]) {
        await withContender(contender, project.cwd, figures, async (run) => {
          await run.start();
          for (const [row, call] of range(rounds).flatMap(() => Object.entries(calls))) {
            await run.afterPause(prefix + row, () => run.prompt(row, call));
          }
          await run.finish(prefix);
        });
      }
    });
  }
}
