// The tests share one window and one session, and run in order.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { startEditor } from "../support/editor.ts";
import { startPi } from "../support/pi.ts";
import { createProject } from "../support/project.ts";
import { bash, createGate, edit, hiddenBash, read, say, teach, think, write } from "../support/script.ts";
import { eventually, until } from "../support/wait.ts";

const numbered = (prefix, length = 60) => Array.from({ length }, (_, at) => `${prefix} ${at + 1}\n`).join("");
const HOSTILE_NAME = "<img src=x onerror=alert(1)> [a](command:workbench.action.closeAllEditors).txt";
const HOSTILE_TEXT = '<b>Bold</b> <a href="command:workbench.action.closeAllEditors">x</a> [y](command:z) $(bug)';

const project = createProject({ after }, { "a.txt": numbered("line"), "notes.txt": "mine\n", ".gitignore": ".env\n" });
project.commit();
const editor = await startEditor(project);
const { keyboard } = editor.page;

const pageOf = (index) =>
  editor.page.locator("iframe.webview.ready").nth(index).contentFrame().frameLocator("#active-frame");
const viewer = pageOf(0);
const chat = pageOf(1);
const button = (name, within = viewer) => within.getByRole("button", { name, exact: true });
const file = (name) => viewer.getByRole("group", { name, exact: true });
const shows = (locator, texts) => eventually(async () => assert.deepEqual(await locator.allTextContents(), texts));
const showsFiles = (...names) => shows(viewer.locator(".file .name"), names);
const showsMarks = (...marks) => shows(viewer.getByRole("tab"), marks);

async function goTo(number) {
  await viewer.getByRole("tab", { name: `Prompt ${number},` }).click();
  await viewer.getByRole("button", { name: `Prompt ${number} of` }).waitFor();
}

const hasKeyboard = () => until(() => viewer.locator("body").evaluate(() => document.hasFocus()));

async function closeTab(name) {
  await editor.page.locator(".tab.active", { hasText: name }).getByRole("button", { name: "Close" }).click();
  await editor.activeTab("Pi Diff Viewer").waitFor();
}

await editor.command("Pi Timeline: Open Diff Viewer");
await viewer.getByText("No prompts yet").waitFor();

const bare = await startPi(project, { bridge: false });
await bare.prompt("Before the bridge", write("early.txt", "early\n"));
const { sessionFile } = await bare.state();
await bare.stop();
const pi = await startPi(project, { args: ["--session", sessionFile] });
await pi.prompt(
  "Spell two numbers",
  edit("a.txt", "line 10\n", "line ten\n"),
  edit("a.txt", "line 50\n", "line fifty\n"),
  say("Both are words now."),
);
await showsMarks("?1", "●2");
project.write({ "notes.txt": "mine, between prompts\n" });
await pi.prompt("Only talk", say("Hello."));
await pi.prompt(
  HOSTILE_TEXT,
  [write(HOSTILE_NAME, `${HOSTILE_TEXT}\n`), write(".env", "KEY=secret\n")],
  hiddenBash("head -c 9 /dev/zero > zero.bin"),
  say(HOSTILE_TEXT),
);

test("arrow keys step through the prompts, and change nothing", async () => {
  const before = project.state();
  await showsMarks("?1", "●2", "○3", "●4");
  await editor.command("Pi Timeline: Open Diff Viewer");
  await hasKeyboard();
  await keyboard.press("g");
  await editor.pick("Before the bridge");
  await viewer.getByText("it ran while the bridge was not recording").waitFor();
  await showsFiles();

  await hasKeyboard();
  await keyboard.press("ArrowRight");
  await button("Prompt 2 of 4").waitFor();
  await shows(viewer.locator(".file :is(del, ins)"), ["10", "ten", "50", "fifty"]);
  await shows(viewer.locator(".fold"), ["6 unchanged lines", "33 unchanged lines", "7 unchanged lines"]);
  assert.match(await viewer.locator(".snapshots").textContent(), /^From snapshot [0-9a-f]{8} to [0-9a-f]{8}$/);
  const [old, fresh] = await Promise.all(["del", "ins"].map((side) => viewer.locator(side).first().boundingBox()));
  assert.ok(old.y === fresh.y && old.x < fresh.x, "the two sides are level");

  await keyboard.press("ArrowRight");
  await viewer.getByRole("heading", { name: "No changes" }).waitFor();
  await keyboard.press("s");
  await showsFiles("a.txt", "notes.txt");
  await shows(viewer.locator(".file .badge"), ["Not Pi's"]);
  assert.equal(await viewer.getByRole("button", { name: "Revert" }).count(), 0);
  await button("This prompt").click();
  await showsFiles();
  assert.deepEqual(project.state(), before);
});

test("markup and command links are text, and an ignored file stays folded until clicked", async () => {
  await goTo(4);
  await showsFiles(".env", HOSTILE_NAME, "zero.bin");
  await shows(viewer.locator(".prompt-text"), [HOSTILE_TEXT]);
  await shows(file(HOSTILE_NAME).locator(".line"), [HOSTILE_TEXT]);
  await file("zero.bin").getByText("A binary file (9 bytes).").waitFor();
  assert.equal(await viewer.locator("a, b, img").count(), 0);
  const parse = () => viewer.locator("body").evaluate((body) => body.insertAdjacentHTML("beforeend", "<b></b>"));
  await assert.rejects(parse, /TrustedHTML/);

  assert.doesNotMatch(await viewer.locator("body").textContent(), /secret/);
  await viewer.getByRole("button", { name: ".env, added, Ignored" }).click();
  await shows(file(".env").locator(".line"), ["KEY=secret"]);
});

test("Show in Chat opens the transcript at the prompt, and leads back to the changes", async () => {
  await button("Show in Chat").click();
  await shows(chat.locator("[aria-current=true] :is(.user, .answer) .text"), [HOSTILE_TEXT, HOSTILE_TEXT]);
  assert.equal(await chat.locator("a, b, img").count(), 0);
  const second = chat.getByRole("article", { name: "Prompt 2" });
  await second.locator("summary").first().click();
  await second.locator("pre", { hasText: "line ten" }).waitFor();
  await button("Review Changes", second).click();
  await button("Prompt 2 of 4").waitFor();
  await closeTab("Pi Chat");
});

test("a click, or Enter on a change, opens the native diff at that line", async () => {
  await button("33 unchanged lines").click();
  await viewer.locator(".new", { hasText: "line 30" }).click();
  await editor.statusItem("Ln 30,").waitFor();
  await closeTab("a.txt");

  await goTo(2);
  for (const line of [10, 50]) {
    for (const key of ["n", "Enter"]) await keyboard.press(key);
    await editor.statusItem(`Ln ${line},`).waitFor();
    await closeTab("a.txt");
    await hasKeyboard();
  }
});

test("a running prompt is followed without losing the reader's place", async () => {
  const [first, second] = [createGate(project), createGate(project)];
  const done = pi.prompt(
    "Work for a while",
    write("m.txt", numbered("m", 200)),
    [first.model, write("b.txt", numbered("b")), write("m.txt", `${numbered("new", 30)}${numbered("m", 200)}last\n`)],
    [second.model, say("Done.")],
  );
  await first.reached();
  await showsMarks("?1", "●2", "○3", "●4", "…5");
  await goTo(5);
  const line = viewer.getByText("m 100", { exact: true });
  await line.scrollIntoViewIfNeeded();
  const place = await line.boundingBox();

  project.write({ "notes.txt": "mine, during a prompt\n" });
  first.open();
  await showsFiles("b.txt", "m.txt", "notes.txt");
  await viewer.getByText("last", { exact: true }).waitFor();
  assert.ok(Math.abs((await line.boundingBox()).y - place.y) < 1, "the line has not moved");
  second.open();
  await done;
  await button("Revert File", file("m.txt")).waitFor();
  await shows(file("notes.txt").locator(".badge"), ["Not Pi's"]);
  assert.equal(await button("Revert File", file("notes.txt")).count(), 0);
});

test("a hunk, a file and a prompt are reverted, and marked so in a diff that stays as it was", async () => {
  await button("Revert File", file("b.txt")).click();
  await eventually(() => assert.equal(project.exists("b.txt"), false));
  await shows(file("b.txt").locator(".badge"), ["Reverted"]);
  await goTo(2);
  await viewer.getByRole("group", { name: "Line 50: 1 line removed, 1 added" }).hover();
  await button("Revert Change at Line 50").click();
  await eventually(() => assert.equal(project.read("a.txt"), numbered("line").replace("line 10", "line ten")));
  await shows(viewer.locator(".badge"), ["Partly reverted", "Reverted"]);
  await shows(viewer.locator(".reverted:focus ins"), ["fifty"]);
  await button("Revert Prompt").click();
  await eventually(() => assert.equal(project.read("a.txt"), numbered("line")));
  await shows(viewer.locator("ins"), ["ten", "fifty"]);
  await shows(viewer.locator(".prompt .badge"), ["Reverted"]);
  assert.equal(await viewer.getByRole("button", { name: /^Revert/ }).count(), 0);

  await pi.command("/undo 4");
  await goTo(5);
  await shows(viewer.locator(".prompt .badge"), ["Undone"]);
  assert.equal(await viewer.getByRole("button", { name: "Revert" }).count(), 0);
});

test("the tab comes back at the same prompt and scope after a reload", async () => {
  await goTo(3);
  await button("Up to this prompt").click();
  await showsFiles("a.txt", "notes.txt");
  await editor.reload();
  await button("Prompt 3 of 5").waitFor();
  await showsFiles("a.txt", "notes.txt");
});

test("a fork lists only its own prompts and names its baseline; many files come as they are scrolled to", async () => {
  await pi.request("clone");
  await pi.prompt("In the fork", bash("for n in $(seq 100 229); do echo $n > f$n.txt; done"));
  await button("Show That Session").click();
  await showsMarks("●6");
  await viewer.getByText(/^Baseline [0-9a-f]{8}, inherited at the fork point, after prompt 5$/).waitFor();
  await viewer.getByRole("heading", { name: "130 files changed" }).waitFor();
  await file("f100.txt").locator(".line").waitFor();
  assert.ok((await viewer.locator(".line").count()) < 40, "files far below are not drawn");

  await eventually(async () => {
    await viewer.locator("footer").scrollIntoViewIfNeeded();
    assert.deepEqual(await file("f229.txt").locator(".line").allTextContents(), ["229"]);
  });
  await viewer.getByRole("searchbox").fill("F177");
  await showsFiles("f177.txt");
});

test("a reload keeps the reader's place, far down the list and inside a file", async () => {
  await pi.prompt("Long files", bash('for n in $(seq 100 179); do seq -f "$n %g" 450 > long$n.txt; done'));
  await goTo(7);
  await button("Show More Files").evaluate((more) => more.click());
  await file("long170.txt").evaluate((card) => card.scrollIntoView());
  await file("long169.txt").locator(".line").first().waitFor();
  const top = await file("long170.txt").evaluate((card) => card.getBoundingClientRect().top);
  assert.ok(top > 0 && top < 150, "a file that is drawn above it does not push it away");
  await file("long170.txt").getByRole("button", { name: "Show More" }).click();
  const line = viewer.getByText("170 420", { exact: true });
  await line.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const { y } = await line.boundingBox();
  await editor.reload();
  await eventually(async () => assert.ok(Math.abs((await line.boundingBox()).y - y) < 2));
});

test("Home and End go all the way, past files that are not drawn yet", async () => {
  await file("long170.txt").locator(".file-toggle").click();
  await keyboard.press("Home");
  await file("long100.txt").locator(".line").first().waitFor();
  assert.equal(await viewer.locator("body").evaluate(() => scrollY), 0);
  await keyboard.press("End");
  for (const name of ["long179.txt", "long178.txt"]) await file(name).locator(".line").first().waitFor();
  assert.ok(await file("long179.txt").evaluate((card) => card.getBoundingClientRect().top < innerHeight));
});

test("the transcript shows thinking, images and Markdown, and loads nothing", async () => {
  const pixel = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
  project.write({ "shot.gif": Buffer.from(pixel, "base64") });
  const answer = [
    "## What I found",
    "The **header** is *off* by `2px`, and a < b && c.",
    "1. Open it:\n   ```css\n   a { top: 0 }\n   ```\n2. Save\n   - [x] twice",
    "| File | Lines |\n|---|---|\n| a.css | 3 |",
    "> See [the guide](docs/guide.md) and ![a shot](shot.gif).",
  ].join("\n\n");
  teach(project, "What is wrong here?", [think("The picture\nmay tell."), read("shot.gif")], say(answer));
  const images = [{ type: "image", data: pixel, mimeType: "image/gif" }];
  await Promise.all([pi.next("agent_settled"), pi.request("prompt", { message: "What is wrong here?", images })]);
  await goTo(8);
  await button("Show in Chat").click();
  const exchange = chat.getByRole("article", { name: "Prompt 8" });
  await shows(exchange.locator(".user .text"), ["What is wrong here?\n[image]"]);
  for (const summary of await exchange.locator("summary").all()) await summary.click();
  await exchange.getByText("The picture may tell.").waitFor();
  await exchange.locator("dd", { hasText: /Read image file.*\[image\]/s }).waitFor();
  for (const [selector, texts] of Object.entries({
    h3: ["What I found"],
    ".text > p": ["The header is off by 2px, and a < b && c."],
    "p > :is(strong, em, code)": ["header", "off", "2px"],
    "ol pre": ["a { top: 0 }"],
    "ol ul li": ["[x] twice"],
    ":is(th, td)": ["File", "Lines", "a.css", "3"],
    blockquote: ["See [the guide](docs/guide.md) and ![a shot](shot.gif)."],
    ":is(a, img)": [],
  })) {
    await shows(exchange.locator(`.answer ${selector}`), texts);
  }
  await closeTab("Pi Chat");
  await goTo(7);
});

test("once the store is deleted, the prompt says that its snapshots are gone", async () => {
  await pi.stop();
  project.write({ [join(project.agentDir, "timeline", "stores")]: null });
  await viewer.getByRole("heading", { name: "Snapshot missing: cleaned up" }).waitFor();
  await showsFiles();
});
