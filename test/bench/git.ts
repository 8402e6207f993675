// Prompts that stage, commit and switch branch, and their undo and redo, in a repository and in one a tenth its size.
import assert from "node:assert/strict";
import { withScope } from "../support/project.ts";
import { bash } from "../support/script.ts";
import { BARE, OURS, withContender } from "./contenders.ts";
import { createTree } from "./prompts.ts";
import { range, settle } from "./trees.ts";

const BRANCH = "bench-other";

async function measure(run, tree, rounds, isUndone) {
  const few = tree.few.join(" ");
  const look = () => ["status -sb --untracked-files=no", "rev-parse HEAD"].map((text) => tree.git(...text.split(" ")));
  const [start, home] = [tree.git("rev-parse", "HEAD"), tree.git("branch", "--show-current")];
  await run.start();
  await run.prompt("First", bash("git --version"));
  for (const _ of range(rounds)) {
    for (const [name, command] of Object.entries({
      "staging of 3 files": `echo 1 | tee -a ${few}; git add ${few}`,
      "commit of 3 files": `echo 1 | tee -a ${few}; git -c gc.auto=0 commit -qm Bench ${few}`,
      "switch of 100 files": `git switch -q ${BRANCH}`,
    })) {
      const before = look();
      await run.afterPause(`${name}: prompt`, () => run.prompt(name, bash(command)));
      if (isUndone) {
        await run.afterPause(`${name}: undo`, () => run.pi.command("/undo"));
        assert.deepEqual(look(), before, name);
      } else {
        tree.git("switch", "-q", home);
        tree.git("reset", "-q", "--hard", start);
      }
    }
  }
  await run.finish();
}

export async function gitUndo(figures, options) {
  const sizes = options.folder ? [options] : [{ scaled: (size) => options.scaled(size / 10) }, options];
  for (const size of sizes) {
    await withScope(async (scope) => {
      const tree = createTree(scope, size);
      tree.git("switch", "-qc", BRANCH);
      tree.write(Object.fromEntries(tree.many.slice(0, 100).map((path) => [path, `${tree.read(path)}other\n`])));
      tree.commit();
      tree.git("switch", "-qc", "bench-home", "HEAD~");
      const files = tree.git("ls-files").split("\n").length;
      for (const contender of [BARE, OURS]) {
        await settle(tree);
        await withContender({ ...contender, name: `${contender.name}, ${files}` }, tree.cwd, figures, (run) =>
          measure(run, tree, Math.min(options.rounds, 3), contender === OURS),
        );
      }
    });
  }
}
