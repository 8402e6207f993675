// What a reviewer waits for in VS Code.
import { statSync } from "node:fs";
import { edit, hiddenBash, write } from "../support/script.ts";
import { probe, timeClick, watchFor } from "./page-times.ts";
import { range, sourceText, writeSources } from "./trees.ts";

const TINT = ".view-overlays .cdr[class*=TextEditorDecorationType]";
const STATUS = ".statusbar-item";

async function keepAll(editor) {
  await editor.command("Pi Timeline: Keep All");
  await editor.statusItem("to review").waitFor({ state: "hidden" });
}

async function marks(run, editor, round) {
  const { page } = editor;
  const name = `marked-${round}.txt`;
  run.project.write({ [name]: `first\n${sourceText(name, 20)}last\n${sourceText(round, 200)}` });
  await editor.openFile(name);
  await run.pause();
  const [text, tint] = [await watchFor(page, ".view-line", "FIRST"), await watchFor(page, TINT, "")];
  await run.prompt(`Mark ${round}`, edit(name, "first", "FIRST"));
  const writtenAt = statSync(run.project.path(name)).mtimeMs;
  run.add("from a tool's write to the editor's new text, ms", (await text()).shownAt - writtenAt);
  run.add("from a tool's write to its marks, ms", (await tint()).shownAt - writtenAt);

  await editor.command("View: Close All Editors");
  await run.pause();
  const [opened, marked] = [await watchFor(page, ".view-line", "FIRST"), await watchFor(page, TINT, "")];
  await editor.openFile(name);
  run.add("from an opened file's text to its marks, ms", (await marked()).shownAt - (await opened()).shownAt);

  await run.prompt(`Mark ${round} again`, edit(name, "last", "LAST"));
  const lens = (prompt, button) =>
    page.locator(".codelens-decoration", { hasText: prompt }).getByRole("button", { name: button });
  await lens("again", "Reject").waitFor();
  await timeClick(run, "from Reject to the editor's old text", lens("again", "Reject"), page, ".view-line", "last");
  await lens("again", "Reject").waitFor({ state: "detached" });
  await timeClick(run, "from Keep to the view's new count", lens("Mark", "Keep"), page, STATUS, "1 file to review");
  await editor.command("View: Close All Editors");
}

async function typing(run, editor) {
  const lines = sourceText("long", 10_000).split(/(?<=\n)/);
  run.project.write({ "plain.txt": lines.join(""), "long.txt": lines.join("") });
  await run.prompt("Long", write("long.txt", lines.map((line, at) => (at % 100 ? line : `// ${line}`)).join("")));
  for (const [name, kind] of [
    ["plain.txt", "plain"],
    ["long.txt", "pending"],
  ]) {
    await editor.openFile(name);
    await run.pause();
    const { keyMs, pauseMs } = await probe(run, editor, "Type");
    run.add(`CPU of the host for a key in a ${kind} file of 10,000 lines, ms`, keyMs);
    run.add(`CPU of the host once typing pauses in that ${kind} file, ms`, pauseMs);
    await editor.command("File: Revert File");
  }
  await editor.command("View: Close All Editors");
}

async function manyFiles(run, editor, rounds) {
  writeSources(run.project, "many", 1000);
  for (const round of range(rounds)) {
    await keepAll(editor);
    const listed = await watchFor(editor.page, STATUS, "1,000 files to review");
    await run.prompt(
      `Many ${round}`,
      hiddenBash(`find many -type f | xargs perl -pi -e 's/compute/${round}compute/ if /, 5\\)/'`),
    );
    const endedAt = Date.now();
    run.add("from the end of a prompt of 1,000 files to their list, ms", (await listed()).shownAt - endedAt);
    await keepAll(editor);
    const offer = editor.statusItem("Take Back Keep");
    await timeClick(
      run,
      "from Take Back Keep to 1,000 files listed",
      offer,
      editor.page,
      STATUS,
      "1,000 files to review",
    );
  }
}

export async function review(run, editor, { rounds }) {
  await keepAll(editor);
  await run.prompt("One more", write("other.txt", "other\n"));
  for (const round of range(rounds)) await marks(run, editor, round);
  await typing(run, editor);
  await manyFiles(run, editor, Math.min(rounds, 3));
}
