import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { fail, npmRun } from "../support/programs.mjs";
import { withScope } from "../support/project.ts";
import { cleanUp } from "./clean-up.ts";
import { collector } from "./collector.ts";
import { warmUp } from "./contenders.ts";
import { inEditor, PARTS } from "./editor.ts";
import { createFigures } from "./figures.ts";
import { find } from "./find.ts";
import { gitUndo } from "./git.ts";
import { ignoredFolders } from "./ignored.ts";
import { longSession } from "./long-session.ts";
import { createTree, prompts, unwatched } from "./prompts.ts";
import { readTool } from "./read-tool.ts";
import { inTerminal } from "./terminal.ts";
import { wide } from "./wide.ts";

const SECTIONS = {
  prompts: [prompts, "start, prompts, undo and redo in a big repository"],
  unwatched: [unwatched, "the same with the watcher off and a model that takes 1 s a turn"],
  wide: [wide, "node_modules, no git, nested repositories, and huge files"],
  long: [longSession, "the cost of a prompt early and late in a session of 1,000"],
  terminal: [inTerminal, "/timeline among 1,000 prompts, and /diff, /keep and /reject of 1,000 files"],
  git: [gitUndo, "undo of a staging, a commit and a switch of branch"],
  ignored: [ignoredFolders, "5,000 guarded files, beside a node_modules of ten times as many"],
  editor: [inEditor, "VS Code with a session of 1,000 prompts, and a prompt of 10,000 files"],
  find: [find, "a search, a hover and a file's history among 200 sessions and 10,000 prompts"],
  cleanup: [cleanUp, "a clean-up that frees a session of 1,000 and of 10,000 files"],
  collector: [collector, "the files-touched collector"],
  read: [readTool, "the read tool beside Pi's own"],
};

const USAGE = `Usage: npm run bench -- [SECTION…] [--folder DIR] [--scale 1] [--rounds 7] [--part PARTS] [--json]
  --folder  measure a copy of DIR in place of the generated repository of 50,000 files
  --scale   multiplies the size of every generated input
  --part    some parts of the editor section, with commas between them: ${Object.keys(PARTS).join(", ")}
${Object.entries(SECTIONS)
  .map(([name, [, about]]) => `  ${name.padEnd(10)}${about}`)
  .join("\n")}`;

const { values, positionals } = await Promise.try(parseArgs, {
  allowPositionals: true,
  options: {
    folder: { type: "string" },
    scale: { type: "string", default: "1" },
    rounds: { type: "string", default: "7" },
    part: { type: "string" },
    json: { type: "boolean" },
  },
}).catch(() => fail(USAGE));
const [scale, rounds] = [Number(values.scale), Number(values.rounds)];
if (!(scale > 0 && rounds >= 1) || positionals.some((name) => !Object.hasOwn(SECTIONS, name))) fail(USAGE);
if (values.part?.split(",").some((name) => !Object.hasOwn(PARTS, name))) fail(USAGE);

npmRun("build");
await warmUp();
await withScope(async (scope) => {
  let tree: unknown;
  const options = {
    rounds,
    part: values.part,
    folder: values.folder && resolve(process.env.INIT_CWD ?? ".", values.folder),
    scaled: (size) => Math.ceil(size * scale),
    tree: () => (tree ??= createTree(scope, options)),
  };
  const machine = `${availableParallelism()} × ${cpus()[0].model}, ${process.platform}, Node ${process.version}`;
  if (!values.json) console.log(`${machine}. Repeated figures are medians.`);
  for (const name of positionals.length > 0 ? positionals : Object.keys(SECTIONS)) {
    const [measure, about] = SECTIONS[name];
    const figures = createFigures();
    if (!values.json) console.log(`\n${name}: ${about}`);
    await measure(figures, options);
    if (values.json) console.log(JSON.stringify({ section: name, machine, figures: figures.table() }));
    else console.table(figures.table());
  }
});
