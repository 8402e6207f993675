// Start, prompts, undo and redo in one big workspace.
import { cpSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createProject } from "../support/project.ts";
import { bash, hiddenBash, read, write } from "../support/script.ts";
import { BARE, BASELINE, HINTED, OURS, withContender } from "./contenders.ts";
import { commitAndPack, range, settle, writeSources } from "./trees.ts";

/** A generated repository, or a copy of `folder`, with up to 1,000 source files to change, spread all over it. */
export function createTree(scope, { folder, scaled }) {
  const tree = createProject(scope);
  if (folder) cpSync(folder, tree.cwd, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  else {
    writeSources(tree, "src", scaled(50_000));
    commitAndPack(tree);
  }
  // Without this, git in the copy of a linked work tree would write to the original's index.
  if (tree.exists(".git") && !lstatSync(tree.path(".git")).isDirectory()) {
    tree.write({ ".git": null });
    commitAndPack(tree);
  }
  const all = tree.exists(".git") ? tree.git("ls-files").split("\n") : readdirSync(tree.cwd, { recursive: true });
  const sources = all
    .filter((path) => /^\w[\w/.-]*\.(c|h|ts|js|py|go|rs|java)$/.test(path) && !path.includes("node_modules"))
    .filter((path) => lstatSync(tree.path(path), { throwIfNoEntry: false })?.isFile());
  if (sources.length < 3) throw new Error("The benchmark needs a workspace with at least three source files.");
  const count = Math.min(1000, sources.length);
  const many = range(count).map((index) => sources[Math.floor((index * sources.length) / count)]);
  return { ...tree, many, few: [0, 1, 2].map((third) => many[Math.floor((third * count) / 3)]) };
}

async function forEachContender(tree, figures, more, measure) {
  const original = Object.fromEntries(tree.many.map((path) => [path, readFileSync(tree.path(path))]));
  for (const contender of [BARE, BASELINE, OURS, ...more]) {
    await settle(tree);
    await withContender(contender, tree.cwd, figures, measure);
    tree.write(original);
  }
}

async function smallPrompts(run, { few }, { rounds }, options) {
  await run.time("start and first prompt", async () => {
    await run.start(options);
    await run.prompt("First", bash(`echo >> ${few[0]}`));
  });
  for (const round of range(rounds)) {
    await run.afterPause("prompt, 3 reads", () => run.prompt("Read", ...few.map((path) => read(path, { limit: 20 }))));
    await run.afterPause("prompt, 3 writes", () =>
      run.prompt("Write", ...few.map((path) => write(path, `${round}\n`))),
    );
    const calls = [bash("ls"), ...few.map((path) => hiddenBash(`echo more >> ${path}`)), bash("true")];
    await run.promptUndoRedo(["prompt, 5 shell calls", "undo, 3 files", "redo, 3 files"], few, ...calls);
  }
}

export async function prompts(figures, options) {
  const tree = options.tree();
  await forEachContender(tree, figures, [HINTED], async (run) => {
    await smallPrompts(run, tree, options);
    const list = `${run.project.root}/list`;
    run.project.write({ [list]: tree.many.join("\n") });
    const rows = ["prompt", "undo", "redo"].map((name) => `${name}, ${tree.many.length} files`);
    await run.probe("stalls");
    for (const round of range(Math.min(options.rounds, 3))) {
      await run.promptUndoRedo(
        rows,
        tree.many,
        bash(`while read -r f || [ "$f" ]; do echo ${round} >> "$f"; done < ${list}`),
      );
    }
    run.add("longest stall of Pi's thread in those, ms", (await run.probe()).stallMs);
    await sleep(12_000); // V8 tidies its heap some seconds after work ends.
    await run.probe();
    await sleep(3000);
    run.add("CPU in 3 idle seconds, ms", (await run.probe()).cpuMs);
    await run.finish();
  });
}

export async function unwatched(figures, options) {
  const tree = options.tree();
  const slow = { latencyMs: 1000, settings: { timeline: { watch: false } } };
  await forEachContender(tree, figures, [], (run) =>
    smallPrompts(run, tree, { rounds: Math.min(options.rounds, 3) }, slow),
  );
}
