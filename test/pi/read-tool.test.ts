import assert from "node:assert/strict";
import { test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { read } from "../support/script.ts";
import { startTerminal } from "../support/terminal.ts";

const long = Array.from({ length: 3000 }, (_, n) => `${n + 1}\n`).join("");
const PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";

let prompts = 0;
const results = async (pi, ...calls) => (await pi.prompt(`Read ${++prompts}`, ...calls)).results;
const lastLine = async (pi, call) => (await results(pi, call))[0].text.split("\n").at(-1);

/** An extension whose /tools command shows the active tools. */
const TOOLS = `export default (pi) => pi.registerCommand("tools", { handler: async (_, ctx) => ctx.ui.notify(JSON.stringify(
  pi.getAllTools().filter(({ name }) => pi.getActiveTools().includes(name)))) });`;
const activeRead = async (pi) =>
  JSON.parse((await pi.command("/tools")).notices[0]).find(({ name }) => name === "read");

test("limits come from the call, then from the settings, and /reload applies a change", async (t) => {
  const project = createProject(t, { long, "../tools.js": TOOLS });
  const pi = await startPi(project, { extensions: [project.path("../tools.js")] });
  const [plain, clamped, byBytes, nulls, negative] = await results(
    pi,
    read("long"),
    read("long", { limit: 9999, limitBytes: 999_999 }),
    read("long", { offset: 50, offsetBytes: 2, limitBytes: 5 }),
    read("long", { offset: 3000, limit: null, offsetBytes: null }),
    read("long", { limit: -1 }),
  );
  assert.match(plain.text, /\n100\n\n\[Showing lines 1-100 of 3000\. Use offset=101 to continue or offsetBytes=292 /);
  assert.equal(plain.result.structuredContent, plain.text);
  assert.match(clamped.text, /lines 1-2000 of/);
  assert.partialDeepStrictEqual(clamped.result.details.truncation, {
    maxLines: 2000,
    maxBytes: 51200,
    truncatedBy: "lines",
  });
  assert.match(byBytes.text, /^2\n3\n\n\[Showing lines 2-3 of/);
  assert.equal(nulls.text, "3000\n");
  assert.match(negative.text, /limit must be a whole number/);

  project.settings({ readTool: { maxLines: 9, maxBytes: "many" } });
  assert.deepEqual((await pi.reload()).notices, [
    'Pi Timeline: readTool.maxBytes must be a positive integer, not "many". Using 5120.',
  ]);
  assert.match(await lastLine(pi, read("long")), /lines 1-9 of/);
  assert.match((await activeRead(pi)).description, /9 lines or 5120 bytes/);

  project.settings({ readTool: false });
  await pi.reload();
  assert.equal((await activeRead(pi)).sourceInfo.source, "builtin");

  project.settings({ readTool: {}, defaultTools: ["bash"] });
  const withoutRead = await startPi(project, { extensions: [project.path("../tools.js")] });
  assert.equal(await activeRead(withoutRead), undefined);
  await withoutRead.reload();
  assert.equal(await activeRead(withoutRead), undefined);
  assert.equal(
    [...pi.notices, ...withoutRead.notices].filter((notice) => /reads are now paged.*"readTool": false/.test(notice))
      .length,
    1,
  );
});

test("a call that asks for lines gets them, and instructions are read whole, up to the ceilings", async (t) => {
  const wide = `${"x".repeat(99)}\n`.repeat(600);
  const instructions = ["skills/a/SKILL.md", "docs/AGENTS.md", "docs/claude.md", "docs/AGENTS.override.md"];
  const files = Object.fromEntries([...instructions, "wide", "MY-SKILL.md"].map((name) => [name, wide]));
  const pi = await startPi(createProject(t, files));
  const cases = [
    [read("wide"), 51],
    [read("wide", { limit: 500 }), 500],
    [read("wide", { limit: 600 }), 512],
    [read("wide", { limit: 500, limitBytes: 1000 }), 10],
    [read("wide", { limitBytes: 50_000 }), 100],
    ...instructions.map((name) => [read(name), 512]),
    [read(instructions[0], { limit: 3 }), 3],
    [read("MY-SKILL.md"), 51],
  ];
  assert.deepEqual(
    (await results(pi, ...cases.map(([call]) => call))).map(({ result }) => result.details.truncation.outputLines),
    cases.map(([, lines]) => lines),
  );
});

test("a project's settings count only when it is trusted", async (t) => {
  const project = createProject(t, { long, ".pi/settings.json": '{ "readTool": { "maxLines": 3 } }' });
  project.settings({ readTool: { maxLines: 8, maxLimitLines: 10 } });
  const trusted = await startPi(project, { args: ["--approve"] });
  assert.match(await lastLine(trusted, read("long")), /lines 1-3 of/);
  assert.match(await lastLine(trusted, read("long", { limit: 50 })), /lines 1-10 of/);
  assert.match(await lastLine(await startPi(project, { args: ["--no-approve"] }), read("long")), /lines 1-8 of/);
});

test("images, path lookup and a missing file are as in bare Pi", async (t) => {
  const files = { "image.dat": Buffer.from(PIXEL, "base64"), "Shot 9.41\u202fAM.txt": "shot", "../home/note": "note" };
  const project = createProject(t, files);
  const calls = ["image.dat", "Shot 9.41 AM.txt", "~/note", `file://${project.home}/note`, "missing"].map((path) =>
    read(path),
  );
  const outcomes = async (pi) =>
    (await results(pi, ...calls)).map(({ result }) => [result.content, result.structuredContent]);
  const pi = await startPi(project);
  const ours = await outcomes(pi);
  assert.deepEqual(ours, await outcomes(await startPi(project, { bridge: false })));
  assert.equal(ours[0][1].type, "image");

  project.run("mkfifo", "../pipe");
  assert.match(await lastLine(pi, read("../pipe")), /not a regular file/);
  assert.match(await lastLine(pi, read(".")), /is a directory/);
});

test("another extension's read stays, even one that is registered late", async (t) => {
  const remote = `export default (pi) => pi.on("session_start", () => pi.registerTool({
    name: "read", label: "read", description: "Remote", parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: "remote" }] }) }));`;
  const project = createProject(t, { long, "../remote.js": remote });
  const pi = await startPi(project, { extensions: [project.path("../remote.js")] });
  assert.equal(await lastLine(pi, read("long")), "remote");
  assert.deepEqual(pi.notices, []);
});

test("in the terminal, a call with byte parameters shows its range", async (t) => {
  const terminal = await startTerminal(createProject(t, { long }));
  await terminal.prompt("Read", read("long", { offset: 5, limit: 2 }), read("long", { offsetBytes: 4, limitBytes: 6 }));
  await terminal.waitFor(/read long:5-6\s+read long\s+bytes 4-9/);
  terminal.press("C-o");
  await terminal.waitFor("[Truncated: showing 2 of 3000 lines (2 line limit)]");
});
