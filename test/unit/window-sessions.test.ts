import assert from "node:assert/strict";
import { appendFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { storeFolder } from "../../core/locations.ts";
import { promptKey } from "../../core/session/entries.ts";
import { databaseFile } from "../../core/store/database.ts";
import { leaseName, tryLock } from "../../core/store/locks.ts";
import { Store } from "../../core/store/store.ts";
import { createProject } from "../support/project.ts";
import { eventually, until } from "../support/wait.ts";
import { connectBridge, startWindow } from "../support/window-model.ts";

const timestamp = "2026-01-01T00:00:00.000Z";
const message = (id, parentId, message) => ({ type: "message", id, parentId, timestamp, message });
const user = (id, parentId, content = id) => message(id, parentId, { role: "user", content });
const lines = (values, end = "\n") => values.map((value) => JSON.stringify(value) + end).join("");
const header = (id, cwd) => ({ type: "session", version: 3, id, timestamp, cwd });
const texts = (session) => session.history.prompts.map((prompt) => prompt.text);
const sessionPath = ({ agentDir }, cwd, id) =>
  join(agentDir, "sessions", `--${cwd.slice(1).replaceAll("/", "-")}--`, `${id}.jsonl`);

function saveSession(project, id, entries, { cwd = project.cwd, age = 0, file = sessionPath(project, cwd, id) } = {}) {
  project.write({ [file]: lines([header(id, cwd), ...entries]) });
  utimesSync(file, 1e9 - age, 1e9 - age);
  return file;
}

async function show(t, textOf) {
  const project = createProject(t);
  const file = sessionPath(project, project.cwd, "s");
  project.write({ [file]: textOf(header("s", project.cwd)) });
  const { sessions } = await startWindow(project);
  return { project, file, session: sessions.current };
}

const TWO = [user("a", null, "Ünï\u2028code"), { type: "from_the_future", id: "x", parentId: "a" }, user("b", "x")];

for (const [name, textOf] of Object.entries({
  "a clean file": (head) => lines([head, ...TWO]),
  "CRLF line ends": (head) => lines([head, ...TWO], "\r\n"),
  "a byte order mark": (head) => `\ufeff${lines([head, ...TWO])}`,
  "blank lines": (head) => `\n${lines([head, ...TWO], "\n \n\n")}`,
  "no final line end": (head) => lines([head, ...TWO]).trimEnd(),
  "a cut-off last line": (head) => lines([head, ...TWO, user("c", "b")]).slice(0, -20),
  "lines that are no entries": (head) => `${lines([head, null, 7, [], {}, ...TWO])}{oops\n`,
  "Pi's first format": ({ version, ...head }) => lines([head, ...TWO.map(({ id, parentId, ...entry }) => entry)]),
})) {
  test(`a session is read from ${name}`, async (t) => {
    const { session } = await show(t, textOf);
    assert.deepEqual([texts(session), session.entries.length, session.fault], [["Ünï\u2028code", "b"], 3, undefined]);
    assert.equal(session.history.prompts[0].missing.reason, "unrecorded");
  });
}

test("a file that grows without a bridge is followed, also through half a character", async (t) => {
  const { file, session } = await show(t, (head) => lines([head, user("a", null)]));
  const { entries } = session;
  const next = Buffer.from(lines([user("b", "a", "é")]));
  const half = next.indexOf("é") + 1;
  appendFileSync(file, next.subarray(0, half));
  await session.refresh();
  assert.deepEqual(texts(session), ["a"]);
  appendFileSync(file, next.subarray(half));
  await eventually(() => assert.deepEqual(texts(session), ["a", "é"]));
  assert.equal(session.entries, entries);

  appendFileSync(file, lines([user("c", "a")]));
  await eventually(() => assert.deepEqual(texts(session), ["a", "c"]));
  assert.notEqual(session.entries, entries);
});

test("a file that is rewritten, damaged or deleted is read again, or the cause is named", async (t) => {
  const { project, file, session } = await show(t, (head) => lines([head, user("a", null)]));
  const rewrite = async (text) => {
    project.write({ [file]: text });
    await session.refresh();
  };
  const head = lines([header("s", project.cwd)]);
  await rewrite(head + lines([user("p", null), user("q", "p")]));
  assert.deepEqual([texts(session), session.fault], [["p", "q"], undefined]);
  await rewrite(`${head}{"id":"p", torn\n${lines([user("r", "p")])}`);
  assert.deepEqual(texts(session), ["r"]);
  assert.match(session.fault, /line 2 of .* is damaged/);
  await rewrite(lines([{ not: "a session" }]));
  assert.match(session.fault, /does not begin with a session header/);
  await rewrite(head + lines([user("x", "y"), user("y", "x")]));
  assert.deepEqual(texts(session), ["x", "y"]);
  rmSync(file);
  await session.refresh();
  assert.match(session.fault, /it was deleted/);
});

test("a long session is read whole, and its bulk is not kept", async (t) => {
  const bulk = "x".repeat(700_000);
  const content = [
    { type: "text", text: bulk },
    { type: "image", data: bulk },
  ];
  const command = { type: "toolCall", id: "c", name: "bash", arguments: { command: `${"true; ".repeat(2000)}rm a` } };
  const { session } = await show(t, (head) =>
    lines([
      head,
      ...Array.from({ length: 1500 }, (_, n) => user(`${n}`, n ? `${n - 1}` : null)),
      message("call", "1499", { role: "assistant", content: [command] }),
      message("result", "call", { role: "toolResult", toolName: "bash", content, details: { output: bulk } }),
    ]),
  );
  assert.equal(session.history.prompts.at(-1).number, 1500);
  assert.deepEqual(session.entries.at(-2).message.content, [command]);
  assert.ok(JSON.stringify(session.entries.at(-1)).length < 5000);
});

test("a store may appear, be damaged, be newer or be deleted", async (t) => {
  const { project, session } = await show(t, (head) => lines([head, user("a", null)]));
  const folder = storeFolder(project.agentDir, project.cwd);
  const replaceStore = async (change) => {
    rmSync(folder, { recursive: true, force: true });
    const store = new Store(folder, "write");
    store.prompts.put(promptKey({ id: "a", timestamp }), "s", { session: "s", finished: true });
    change?.(store);
    store.close();
    await session.refresh();
  };
  const seen = () => [Boolean(session.store), session.history.prompts[0].session];
  assert.deepEqual(seen(), [false, undefined]);
  await replaceStore();
  assert.deepEqual([...seen(), session.fault], [true, "s", undefined]);

  await replaceStore((store) => store.db.sql("PRAGMA user_version = 99").run());
  assert.match(session.fault, /newer Pi Timeline/);
  await replaceStore((store) => store.db.sql("DROP TABLE calls").run());
  assert.match(session.fault, /calls/);
  assert.deepEqual(seen(), [false, undefined]);

  rmSync(folder, { recursive: true });
  project.write({ [databaseFile(folder)]: "not a database ".repeat(100) });
  await session.refresh();
  assert.match(session.fault, /store is damaged/);

  await replaceStore();
  assert.deepEqual([...seen(), session.fault], [true, "s", undefined]);
  rmSync(folder, { recursive: true });
  await session.refresh();
  assert.deepEqual([...seen(), session.fault], [false, undefined, undefined]);
});

test("an unfinished prompt keeps its changes while its calls stay, and is interrupted once no Pi runs it", async (t) => {
  const turn = message("t", "a", { role: "assistant", content: [] });
  const { project, session } = await show(t, (head) => lines([head, user("a", null), turn]));
  const store = new Store(storeFolder(project.agentDir, project.cwd), "write");
  const lease = tryLock(store.folder, leaseName("s"));
  project.defer(() => store.close());
  const key = promptKey({ id: "a", timestamp });
  const changing = (path) => ({
    turn: "t",
    call: "c",
    changes: [{ path, before: "absent", after: "folder:755" }],
    uncovered: [],
  });
  const reread = async (keys) => {
    session.invalidate(keys);
    await session.refresh();
    return session.history.prompts[0];
  };
  store.prompts.put(key, "s", { session: "s", finished: false });
  store.calls.put(`${key}#0`, key, changing("one"));
  const first = await reread();
  assert.equal(session.wasInterrupted(first), false);
  assert.equal((await reread([key])).changes, first.changes);
  for (const [path, keys] of [
    ["two", [key]],
    ["three", undefined],
  ]) {
    store.calls.put(`${key}#0`, key, changing(path));
    assert.equal((await reread(keys)).changes[0].path, path);
  }
  lease.release();
  assert.equal(session.wasInterrupted(await reread()), true);
});

test("past sessions are those of the window's folders, wherever their files are", async (t) => {
  const project = createProject(t, { "sub/": "", "../project-two/": "", "../second/": "" });
  const [sub, sibling, second] = ["sub", "../project-two", "../second"].map(project.path);
  const link = join(project.root, "link");
  symlinkSync(project.cwd, link);
  const rename = (id, name) => ({ type: "session_info", id, parentId: "a", name });
  saveSession(project, "named", [user("a", null), rename("m", "Old"), rename("n", "Its name")], { age: 1 });
  saveSession(project, "sub", [user("a", null, "In a subfolder\nand more")], { cwd: sub, age: 2 });
  saveSession(project, "second", [user("a", null, "Second root")], { cwd: second, age: 3 });
  saveSession(project, "sibling", [user("a", null)], { cwd: sibling });
  saveSession(project, "empty", []);
  project.write({ [sessionPath(project, project.cwd, "junk")]: "junk\n" });
  const file = join(project.root, "elsewhere.jsonl");
  saveSession(project, "kept", [user("a", null, "Through a link")], { cwd: link, file, age: 4 });
  const store = new Store(storeFolder(project.agentDir, project.cwd), "write");
  store.sessions.put("kept", "", { file, cwd: link, drift: [{ path: "a.txt" }] });
  store.close();

  const { sessions } = await startWindow(project, { folders: [project.cwd, second] });
  const labels = await Array.fromAsync(sessions.past(), async (past) => (await sessions.catalog.named(past)).label);
  assert.deepEqual(labels, ["Its name", "In a subfolder", "Second root", "Through a link"]);
  assert.deepEqual([...sessions.catalog.unreadable.values()], ["line 1 is damaged"]);
  assert.equal(sessions.current.label, "Its name");
  const kept = await sessions.open("kept");
  assert.deepEqual([kept.workspace, kept.drift], [project.cwd, ["a.txt"]]);
  assert.equal(await sessions.open("sibling"), undefined);
});

test("sessions are found in the folders that Pi's sessionDir settings name", async (t) => {
  const project = createProject(t, {
    ".git/": "",
    "app/.pi/settings.json": '{"sessionDir": "chats"}',
    "../other/": "",
  });
  const [app, shared] = [project.path("app"), join(project.root, "shared")];
  project.settings({ sessionDir: shared });
  project.write({ ".pi/settings.json": '{"sessionDir": 7}' });
  for (const [age, [id, cwd, folder]] of [
    ["by the project", app, join(app, "chats")],
    ["by the user", project.cwd, shared],
    ["of another folder", project.path("../other"), shared],
  ].entries()) {
    saveSession(project, id, [user("a", null, id)], { cwd, age, file: join(folder, `${age}.jsonl`) });
  }
  const { sessions } = await startWindow(project, { folders: [app] });
  assert.deepEqual(await Array.fromAsync(sessions.past(), ({ label }) => label), ["by the project", "by the user"]);
});

test("a session without a file comes over the link, and stays when its Pi exits", async (t) => {
  const project = createProject(t);
  saveSession(project, "past", [user("p", null)]);
  const { sessions } = await startWindow(project);
  const bridge = await connectBridge(project, { session: "unsaved" });
  bridge.send("entries", { entries: [user("a", null), user("b", "a"), user("c", "a")] });
  bridge.update({ leaf: "b" });
  await eventually(() => assert.deepEqual(texts(sessions.current), ["a", "b"]));
  bridge.socket.close();
  await until(() => !sessions.current.bridge);
  await sessions.choose();
  assert.deepEqual(texts(sessions.current), ["a", "b"]);
});

test("the views follow the active Pi unless a session is pinned, also after a reload", async (t) => {
  const project = createProject(t);
  saveSession(project, "past", [user("p", null)]);
  let window = await startWindow(project);
  const shown = (id) => eventually(() => assert.equal(window.sessions.current?.id, id));
  const connected = async (size) => {
    await until(() => window.server.bridges.size === size);
    await window.sessions.choose();
  };
  const one = await connectBridge(project, { session: "one", pid: 1 });
  await shown("one");
  const two = await connectBridge(project, { session: "two", pid: 2 });
  await shown("two");
  one.update({ busy: true });
  await shown("one");
  await connectBridge(project, { session: "past", pid: 3, headless: true });
  await connected(3);
  assert.equal(window.sessions.current.id, "one");

  await window.sessions.pin("past");
  assert.equal(window.sessions.current.bridge, undefined);
  two.update({ busy: true });
  await until(() => window.sessions.running[0].id === "two");
  await connected(3);
  assert.equal(window.sessions.current.id, "past");

  window.server.dispose();
  window = await startWindow(project, { choice: window.choice });
  const again = await connectBridge(project, { session: "two", pid: 2 });
  await connectBridge(project, { session: "one", pid: 1 });
  await connected(2);
  assert.equal(window.sessions.current.id, "past");
  await window.sessions.pin(undefined);
  assert.equal(window.sessions.current.id, "two");
  again.socket.close();
  await shown("one");
});
