// Workspaces and files of awkward kinds, each at a tenth of its size and at full size.
import { createCipheriv } from "node:crypto";
import { createProject, withScope } from "../support/project.ts";
import { bash, hiddenBash } from "../support/script.ts";
import { BARE, BASELINE, OURS, withContender } from "./contenders.ts";
import { commitAndPack, range, settle, sourceText, writeSources } from "./trees.ts";

const TARGET = "target.dat";
const small = (version) => sourceText(version, 20);
const noise = (version, bytes) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, version), Buffer.alloc(16)).update(Buffer.alloc(bytes));

/** `prepare` fills the workspace after the first commit; `content` is a version of the file that a prompt rewrites. */
const INPUTS = [
  {
    unit: "files in node_modules",
    size: 50_000,
    prepare: (project, size) => writeSources(project, "node_modules", size),
  },
  {
    unit: "files without git",
    size: 20_000,
    prepare(project, size) {
      project.write({ ".git": null });
      writeSources(project, "data", size);
    },
  },
  {
    unit: "nested repositories",
    size: 200,
    prepare(project, size) {
      for (const folder of range(size).map((index) => `repositories/${index}`)) {
        writeSources(project, folder, 30);
        for (const command of ["init -q", "add -A", "commit -qm First"])
          project.git("-C", folder, ...command.split(" "));
      }
    },
  },
  { unit: "lines of lock file", size: 50_000, content: sourceText },
  {
    unit: "KB in one line",
    size: 5000,
    content: (version, size) => sourceText(version, size * 20).replaceAll("\n", ""),
  },
  { unit: "KB of binary", size: 90_000, content: (version, size) => noise(version, size * 1000) },
];

async function measure({ unit, prepare, content = small }, size, figures, scope) {
  const project = createProject(scope, { ".gitignore": "node_modules\n", [TARGET]: content(1, size) });
  writeSources(project, "src", 100);
  commitAndPack(project);
  prepare?.(project, size);
  const replacement = `${project.root}/replacement`;
  project.write({ [replacement]: content(2, size) });

  const prefix = `${size} ${unit}: `;
  for (const contender of [BARE, BASELINE, OURS]) {
    await settle(project);
    await withContender(contender, project.cwd, figures, async (run) => {
      await run.time(`${prefix}start and first prompt`, async () => {
        await run.start();
        await run.prompt("First", bash("true"));
      });
      const rows = ["prompt", "undo", "redo"].map((name) => prefix + name);
      await run.promptUndoRedo(rows, [TARGET], hiddenBash(`cp ${replacement} ${TARGET}`));
      await run.finish(prefix);
    });
    project.write({ [TARGET]: content(1, size) });
  }
}

export async function wide(figures, { scaled }) {
  for (const input of INPUTS) {
    for (const size of new Set([scaled(input.size / 10), scaled(input.size)])) {
      await withScope((scope) => measure(input, size, figures, scope));
    }
  }
}
