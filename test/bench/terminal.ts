// /timeline and the review's commands in a real terminal, from the key to the screen. Sending the key and reading the
// screen are included. The columns are a tenth of the size and the full size.
import assert from "node:assert/strict";
import { count } from "../../core/words.ts";
import { createProject, withScope } from "../support/project.ts";
import { bash, write } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";
import { PATIENCE_MS, shows } from "../support/wait.ts";
import { OURS, withContender } from "./contenders.ts";
import { commitAndPack, range, sourceText, writeSources } from "./trees.ts";

async function startTimed(run, args) {
  const terminal = await startTerminal(run.project, { args });
  /** `waitFor` looks too seldom for this. */
  const key = (row, name, wanted) =>
    run.afterPause(row, () => {
      terminal.press(name);
      for (const deadline = Date.now() + PATIENCE_MS; !shows(terminal.screen(), wanted); )
        if (Date.now() > deadline) throw new Error(`${wanted} is not on this screen:\n${terminal.screen()}`);
    });
  return {
    ...terminal,
    key,
    command(row, text, wanted) {
      terminal.type(`\x1b[200~${text}\x1b[201~`);
      return key(row, "Enter", wanted);
    },
    async leave(...keys) {
      terminal.press(...keys);
      await terminal.waitForGone("Timeline  ");
    },
  };
}

/** Each round resumes the session in a new Pi, so that there is a first time in each. */
async function manyPrompts(run, files, rounds) {
  await run.start();
  for (const [index, path] of files.entries()) {
    await run.prompt(`Prompt ${index + 1}`, write(path, sourceText(index, 5)));
    run.pi.records.length = 0;
  }
  const { sessionFile } = await run.pi.state();
  await run.pi.stop();
  for (const _ of range(rounds)) {
    const terminal = await startTimed(run, ["--session", sessionFile]);
    await terminal.waitFor("files pending");
    for (const when of ["for the first time", "again"]) {
      await terminal.key("a letter in Pi's editor, to compare", "Z", "\nZ");
      terminal.press("BSpace");
      await terminal.command(`open /timeline ${when}`, "/timeline", `Timeline  ${count(files.length, "prompt")}`);
      await terminal.key(`search ${when}`, "7", "found");
      await terminal.leave("C-c", "C-c");
    }
    await terminal.submit("/quit");
    await terminal.waitFor("To resume this session");
  }
}

/** Each round's prompt changes every file. Its changes are looked at, rejected, brought back and kept. */
async function manyFiles(run, files, rounds) {
  const terminal = await startTimed(run, []);
  const [amount, first] = [count(files.length, "file"), `file 1 of ${files.length}`];
  for (const round of range(rounds)) {
    const before = run.project.state();
    await terminal.prompt(`Round ${round}`, bash(`find src -type f -exec sed -i '3s/$/ ${round}/' {} +`));
    await terminal.waitFor(`${amount} pending`);
    await terminal.command("/diff", "/diff", first);
    await terminal.key("next file", "Right", "file 2 of");
    await terminal.key("keep one file", "K", "Kept the changes");
    await terminal.key("take that back", "u", "Took back");
    await terminal.leave("q");
    await terminal.submit("/timeline");
    await terminal.waitFor("more files");
    terminal.press(...Array(7).fill("Down"));
    await terminal.key("open its step", "Enter", new RegExp(`Prompt ${round + 1} .*${first}`, "s"));
    await terminal.leave("q");
    await terminal.command("/reject, to its question", "/reject", "will change");
    await terminal.key("/reject, from the answer", "Enter", /Rejected the changes.*\n(.*\n)? *\n Undo/);
    assert.deepEqual(run.project.state(), before);
    await terminal.command("/undo of that", "/undo", /Undid the reject.*\n(.*\n){0,2} *\n Undo/);
    await terminal.waitFor(`${amount} pending`);
    await terminal.command("/keep", "/keep", /Kept the changes.*\n(.*\n)? *\n Undo/);
  }
}

export async function inTerminal(figures, { scaled, rounds }) {
  for (const size of new Set([scaled(100), scaled(1000)].map((size) => Math.max(size, 10)))) {
    for (const measure of [manyPrompts, manyFiles]) {
      await withScope(async (scope) => {
        const project = createProject(scope);
        const files = writeSources(project, "src", size);
        commitAndPack(project);
        const column = { ...OURS, name: `${size} prompts or files` };
        await withContender(column, project.cwd, figures, (run) => measure(run, files, Math.min(rounds, 3)));
      });
    }
  }
}
