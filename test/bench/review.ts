// What a reviewer waits for in VS Code.
import { statSync } from "node:fs";
import { bash, edit, hiddenBash, write } from "../support/script.ts";
import { until } from "../support/wait.ts";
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

async function manyFiles(run, editor, count, rounds) {
  const { page } = editor;
  const [folder, files] = [`many-${count}`, `${count.toLocaleString("en")} files`];
  writeSources(run.project, folder, count);
  await run.prompt(`Look at ${files}`, hiddenBash("true"));
  for (const round of range(rounds)) {
    await run.pause();
    const listed = await watchFor(page, STATUS, `${files} to review`);
    await run.prompt(
      `Change ${files}, ${round}`,
      hiddenBash(`find ${folder} -type f | xargs perl -pi -e 's/compute/${round}compute/ if /, 5\\)/'`),
    );
    const endedAt = Date.now();
    run.add(`from the end of a prompt of ${files} to their list, ms`, (await listed()).shownAt - endedAt);
    await until(async () => /\+[\d,]+ −[\d,]+(?![\d,]| …)/.test(await editor.row("Timeline", "Change").innerText()));
    await keepAll(editor);
    const offer = editor.statusItem("Take Back Keep");
    await timeClick(run, `from Take Back Keep to ${files} listed`, offer, page, STATUS, `${files} to review`);
    const keep = editor.view("Review").getByRole("button", { name: "Keep All" });
    await editor.view("Review").hover();
    await timeClick(run, `from Keep All to ${files} kept`, keep, page, STATUS, "Take Back Keep");
  }
}

/** A file in which one line in a hundred is pending. */
async function longFile(run, editor, count, round) {
  const { page } = editor;
  const [name, size] = [`long-${count}-${round}.txt`, `a file of ${count.toLocaleString("en")} lines`];
  run.project.write({ [name]: sourceText(name, count) });
  await keepAll(editor);
  await run.prompt(`Comment ${name}`, bash(`sed -i '1~100s/^/pending /' ${name}`));
  const row = editor.row("Review", name);
  await timeClick(run, `click to the pending diff of ${size}`, row, page, `.editor.modified .view-lines`, "pending");
  await editor.command("View: Close All Editors");
  const [opened, marked] = [await watchFor(page, ".view-line", "pending"), await watchFor(page, TINT, "")];
  await editor.openFile(name);
  run.add(`from the text of ${size} to its marks, ms`, (await marked()).shownAt - (await opened()).shownAt);
  const keep = page.locator(".codelens-decoration").getByRole("button", { name: "Keep" }).first();
  await timeClick(run, `keeping a change in ${size}`, keep, page, ".pane-header", `+${count / 100 - 1} `);
  await editor.command("View: Close All Editors");
}

export async function review(run, editor, { rounds }) {
  await keepAll(editor);
  await run.prompt("One more", write("other.txt", "other\n"));
  for (const round of range(rounds)) await marks(run, editor, round);
  await typing(run, editor);
}

export async function longFiles(run, editor, { rounds }) {
  for (const count of [1000, 10_000, 50_000])
    for (const round of range(rounds)) await longFile(run, editor, count, round);
}

export async function lists(run, editor, { rounds }) {
  await keepAll(editor);
  for (const count of [100, 1000]) await manyFiles(run, editor, count, Math.min(rounds, 3));
  await manyFiles(run, editor, 10_000, 1);
}
